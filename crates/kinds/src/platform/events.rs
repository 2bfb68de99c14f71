//! Events, which two groups serve from one storage. All rules read the stored, core form.

use shakedown_objects::{Problems, Value, list, names};

use super::cells;
use crate::field::{Field, inspect};
use crate::table::{Column, since};
use crate::{Names, Strategy, Traits};

/// What the core group and `events.k8s.io` call the same fields.
const RENAMED: [(&str, &str); 7] = [
    ("involvedObject", "regarding"),
    ("message", "note"),
    ("reportingComponent", "reportingController"),
    ("source", "deprecatedSource"),
    ("firstTimestamp", "deprecatedFirstTimestamp"),
    ("lastTimestamp", "deprecatedLastTimestamp"),
    ("count", "deprecatedCount"),
];

/// The texts that the core form holds even when they are empty.
const REPORTER: [&str; 2] = ["reportingComponent", "reportingInstance"];
const REFERENCE: [&str; 7] =
    ["kind", "namespace", "name", "uid", "apiVersion", "resourceVersion", "fieldPath"];

pub(super) struct CoreEvent;

impl Strategy for CoreEvent {
    fn traits(&self) -> Traits {
        Traits { names: Names::PathSegment, ..super::CREATED_BY_UPDATE }
    }

    fn validate_create(&self, event: &Value, problems: &mut Problems) {
        inspect(event, problems, |event| validate(event, "reportingComponent"));
    }

    fn selectable(&self, event: &Value, field: &str) -> Option<String> {
        if field == "source" {
            return Some(source(event).0.to_owned());
        }
        select(event, field, "involvedObject.", "reportingComponent")
    }

    fn columns(&self) -> Vec<Column> {
        let names = [
            "Last Seen",
            "Type",
            "Reason",
            "Object",
            "Subobject*",
            "Source*",
            "Message",
            "First Seen*",
            "Count*",
        ];
        names.into_iter().map(cells::text).chain([Column::NAME.wide()]).collect()
    }

    fn cells(&self, event: &Value) -> Value {
        let first_given =
            |paths: &[&str]| paths.iter().map(|path| event.at(path)).find(|value| value.is_set());
        let times = ["series.lastObservedTime", "lastTimestamp", "firstTimestamp", "eventTime"];
        let [last, first] =
            [&times[..], &times[2..]].map(|paths| since(first_given(paths).unwrap_or(&Value::Null)));
        let target = &event["involvedObject"];
        let kind = target["kind"].text().to_lowercase();
        let (component, host) = source(event);
        list![
            last,
            event["type"].text(),
            event["reason"].text(),
            cells::joined([kind.as_str()].into_iter().chain(target["name"].as_str()), "/"),
            target["fieldPath"].text(),
            if host.is_empty() { component.to_owned() } else { format!("{component}, {host}") },
            event["message"].text().trim(),
            first,
            first_given(&["series.count", "count"]).map_or(1, Value::int),
            event.name()
        ]
    }
}

pub(super) struct Event;

impl Event {
    fn stored(&self, event: &Value) -> Value {
        let mut event = event.clone();
        self.to_storage(&mut event);
        event
    }
}

impl Strategy for Event {
    fn traits(&self) -> Traits {
        Traits { stored_as: Some("v1"), ..super::CREATED_BY_UPDATE }
    }

    fn validate_create(&self, event: &Value, problems: &mut Problems) {
        inspect(&self.stored(event), problems, |event| {
            validate(event, "reportingController");
            validate_series(event);
            event.child("eventTime").require();
            if !matches!(event["type"].text(), "Normal" | "Warning") {
                event.child("type").invalid_as("", format!("has invalid value: {}", event["type"].text()));
            }
            for field in ["firstTimestamp", "lastTimestamp", "count", "source"] {
                if !event[field].is_empty() {
                    event.child(field).invalid_as("", "needs to be unset");
                }
            }
        });
    }

    fn validate_update(&self, event: &Value, old: &Value, problems: &mut Problems) {
        let old = self.stored(old);
        inspect(&self.stored(event), problems, |event| {
            validate(event, "reportingController");
            if event["series"] != old["series"] {
                validate_series(event);
            }
            let history =
                ["involvedObject", "reason", "message", "source", "firstTimestamp", "lastTimestamp", "count"];
            let rest = [
                "reason",
                "type",
                "eventTime",
                "action",
                "related",
                "reportingComponent",
                "reportingInstance",
            ];
            for field in history.into_iter().chain(rest).filter(|field| event[*field] != old[*field]) {
                let name = if field == "reportingComponent" { "reportingController" } else { field };
                let (changed, rule) = (event.child(name).holding(&event[field]), "field is immutable");
                match field {
                    "involvedObject" | "related" => changed.invalid_struct("ObjectReference", rule),
                    "source" => changed.invalid_struct("EventSource", rule),
                    "firstTimestamp" | "lastTimestamp" | "eventTime" => {
                        changed.invalid_as(changed.value, rule)
                    }
                    "count" => changed.invalid_number(rule),
                    _ => changed.invalid(rule),
                }
            }
        });
    }

    fn selectable(&self, event: &Value, field: &str) -> Option<String> {
        select(event, field, "regarding.", "reportingController")
    }

    fn columns(&self) -> Vec<Column> {
        CoreEvent.columns()
    }

    fn cells(&self, event: &Value) -> Value {
        CoreEvent.cells(&self.stored(event))
    }

    fn to_storage(&self, event: &mut Value) {
        RENAMED.iter().for_each(|(core, newer)| rename(event, newer, core));
        REPORTER.iter().for_each(|field| event.set_default(field, ""));
        event.set("apiVersion", "v1");
    }

    fn to_served(&self, event: &mut Value) {
        for field in REPORTER {
            if event[field].is_empty() {
                event.remove(field);
            }
        }
        RENAMED.iter().for_each(|(core, newer)| rename(event, core, newer));
        event.get_mut("series").into_iter().for_each(|series| series.set_default("count", 0));
        event.set("apiVersion", "events.k8s.io/v1");
    }
}

fn rename(event: &mut Value, from: &str, to: &str) {
    if let Some(value) = event.remove(from) {
        event[to] = value;
    }
}

fn select(event: &Value, field: &str, reference: &str, reporter: &str) -> Option<String> {
    let is_selectable = ["reason", "type", reporter].contains(&field)
        || field.strip_prefix(reference).is_some_and(|rest| REFERENCE.contains(&rest));
    is_selectable.then(|| event.at(field).text().to_owned())
}

/// The component that reported an event, and its instance.
fn source(event: &Value) -> (&str, &str) {
    let either = |older: &str, newer: &str| cells::or(&event["source"][older], event[newer].text());
    (either("component", "reportingComponent"), either("host", "reportingInstance"))
}

/// An event with `eventTime` comes from a newer recorder, and is held to more.
fn validate(event: &Field, reporter: &str) {
    let (target, is_timed) = (event["involvedObject"]["namespace"].text(), event["eventTime"].is_set());
    let fits = match (target, is_timed) {
        ("", false) => event.namespace() == "default",
        ("", true) => matches!(event.namespace(), "default" | "kube-system"),
        _ => is_timed || event.namespace() == target,
    };
    if !fits {
        event.child("involvedObject.namespace").invalid_as(target, "does not match event.namespace");
    }
    if !is_timed {
        return;
    }
    let reporter = event.child(reporter).holding(&event["reportingComponent"]);
    reporter.require();
    reporter.check(names::qualified_name);
    for (name, limit) in [("reportingInstance", 128), ("action", 128), ("reason", 128), ("message", 1024)] {
        let field = event.child(name);
        if (name == "message" || field.require()) && field.text().len() > limit {
            field.invalid_as("", format!("can have at most {limit} characters"));
        }
    }
}

fn validate_series(event: &Field) {
    if let Some(series) = event.optional("series") {
        if series["count"].int() < 2 {
            series.child("count").invalid_as("", "should be at least 2");
        }
        series.child("lastObservedTime").require();
    }
}
