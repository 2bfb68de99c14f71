//! An object as a flat list of fields, with times, UIDs, versions and the like masked by their type.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use base64::prelude::{BASE64_STANDARD, Engine};
use shakedown_objects::Value;
use shakedown_objects::nesting::deeper;

use super::aliases::Aliases;
use crate::model::masks::{Clock, TIME};
use crate::model::secrets::fingerprint;

/// The JSON of each scalar, by its path. Conditions are keyed by type: `status.conditions[Ready].status`.
pub(crate) type Fields = BTreeMap<String, String>;

/// The mask of an `observedGeneration` that is not the object's generation.
pub(crate) const STALE: &str = "<stale>";

/// What follows the path of a list of conditions, in the two fields that say whether it is a log and how it ends.
pub(super) const IS_A_LOG: &str = "[is a log]";
pub(super) const LAST: &str = "[last]";

/// A field of each object that the cluster came with. Such an object is there in a state that does not list it.
pub(super) const IS_SCENERY: &str = "[is scenery]";

/// What lies past so long a path counts as one field, or a deep object's paths would outweigh it many times.
const LONGEST_PATH: usize = 1024;

pub(super) fn fields(object: &Value, aliases: &Aliases) -> Fields {
    collected(object, &Value::Null, aliases)
}

/// The fields of an object by itself, with nothing known of what its UIDs and names stand for.
pub(crate) fn masked_fields(object: &Value) -> Fields {
    fields(object, &Aliases::default())
}

/// The [`masked_fields`] of two versions of an object, less most of those that they share.
pub(crate) fn differing_fields(before: &Value, after: &Value) -> [Fields; 2] {
    // With the generation, an `observedGeneration` anywhere may cease to be current.
    let is_comparable = before["metadata"]["generation"] == after["metadata"]["generation"];
    [(before, after), (after, before)].map(|(object, other)| {
        collected(object, if is_comparable { other } else { &Value::Null }, &Aliases::default())
    })
}

/// Stands for an object's [`masked_fields`].
pub(crate) fn hash_of_fields(object: &Value) -> u64 {
    let mut sum = 0u64;
    flatten(object, &Value::Null, &Aliases::default(), &mut |path, value| {
        let mut hasher = DefaultHasher::new();
        (path, value).hash(&mut hasher);
        sum = sum.wrapping_add(hasher.finish());
    });
    sum
}

fn collected(object: &Value, other: &Value, aliases: &Aliases) -> Fields {
    let mut fields = Vec::new();
    flatten(object, other, aliases, &mut |path, value| fields.push((path.to_owned(), value.into_owned())));
    fields.into_iter().collect()
}

type Sink<'a> = &'a mut dyn FnMut(&str, Cow<str>);

/// Leaves out the entries of maps that `other` has too.
fn flatten(object: &Value, other: &Value, aliases: &Aliases, sink: Sink) {
    Flattener { aliases, object, path: String::new(), sink }.visit("", object, other);
}

struct Flattener<'a> {
    aliases: &'a Aliases,
    object: &'a Value,
    path: String,
    sink: Sink<'a>,
}

impl Flattener<'_> {
    fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.aliases.mask(text, self.object)
    }

    fn visit(&mut self, key: &str, value: &Value, other: &Value) {
        match value {
            Value::Null => {}
            Value::Map(_) | Value::List(_) if self.path.len() > LONGEST_PATH => {
                (self.sink)(&self.path, self.aliases.mask(&value.to_string(), self.object));
            }
            Value::Map(_) => deeper(|| self.visit_entries(value, other, &[])),
            // The order of these lists means nothing.
            Value::List(items) if self.path == "metadata.finalizers" => {
                for finalizer in items.iter() {
                    (self.sink)(&format!("{}[{}]", self.path, finalizer.text()), "true".into());
                }
            }
            Value::List(items) => deeper(|| self.visit_items(key, items)),
            scalar => {
                if let Some(text) = self.scalar(key, scalar) {
                    (self.sink)(&self.path, text);
                }
            }
        }
    }

    fn visit_entries(&mut self, map: &Value, other: &Value, left_out: &[&str]) {
        let length = self.path.len();
        let identity: &[&str] = match self.path.as_str() {
            "" => &["apiVersion", "kind"],
            "metadata" => &["name", "namespace", "uid", "creationTimestamp", "generation", "managedFields"],
            _ => left_out,
        };
        for (key, value) in map.entries().filter(|(key, _)| !identity.contains(&key.as_str())) {
            let other = &other[key.as_str()];
            if value != other {
                self.path.extend([if length == 0 { "" } else { "." }, &self.aliases.mask(key, self.object)]);
                self.visit(key, value, other);
                self.path.truncate(length);
            }
        }
    }

    fn visit_items(&mut self, key: &str, items: &[Value]) {
        let (length, mut items) = (self.path.len(), Vec::from_iter(items));
        // Ports are found by name or number, and controllers in Go often take them from a map.
        if key == "ports" {
            items.sort_by_key(|port| (port["name"].text(), port["port"].int(), port["containerPort"].int()));
        }
        if key == "conditions" && self.aliases.is_across_runs {
            self.note_a_log(&items);
        }
        for (position, item) in items.into_iter().enumerate() {
            let condition =
                item["type"].as_str().filter(|_| key == "conditions" || key.ends_with("Conditions"));
            let is_an_endpoint = item["targetRef"]["kind"] == "Pod";
            let index: Cow<str> = match condition {
                Some(condition) => condition.into(),
                None if key == "ownerReferences" => {
                    format!("{}/{}", item.kind(), self.mask(item["name"].text())).into()
                }
                // Endpoints are in the order of their addresses, which is the order of arrival.
                None if is_an_endpoint => self.mask(item["targetRef"]["name"].text()),
                None => position.to_string().into(),
            };
            self.path.extend(["[", &index, "]"]);
            match condition {
                Some(_) => self.visit_entries(item, &Value::Null, &["type"]),
                // Replicas may share a masked name, and the pods themselves say where they run.
                None if is_an_endpoint => {
                    self.visit_entries(item, &Value::Null, &["nodeName", "zone", "hints"])
                }
                None => self.visit(key, item, &Value::Null),
            }
            self.path.truncate(length);
        }
    }

    /// Some operators append a condition for each thing that happens. Only the last of those says where they are.
    fn note_a_log(&mut self, conditions: &[&Value]) {
        let types: HashSet<&str> =
            conditions.iter().filter_map(|condition| condition["type"].as_str()).collect();
        let Some(last) = conditions.last().filter(|_| !types.is_empty()) else { return };
        (self.sink)(
            &format!("{}{LAST}", self.path),
            format!("{} {}", last["type"].text(), last["status"].text()).into(),
        );
        if types.len() < conditions.len() {
            (self.sink)(&format!("{}{IS_A_LOG}", self.path), "true".into());
        }
    }

    fn scalar(&self, key: &str, value: &Value) -> Option<Cow<'static, str>> {
        let ends_with = |end: &str| {
            key.as_bytes()
                .get(key.len().wrapping_sub(end.len())..)
                .is_some_and(|own| own.eq_ignore_ascii_case(end.as_bytes()))
        };
        let is_secret = || self.path.starts_with("data.") || key.ends_with("last-applied-configuration");
        Some(match value {
            _ if ends_with("resourceversion") => return None,
            // A note of what a tool last saw, such as `last-applied-configuration`, follows from the rest.
            _ if self.aliases.is_across_runs && key.contains("/last-") && ends_with("-configuration") => {
                return None;
            }
            _ if is_secret() && self.object.kind() == "Secret" => {
                let bytes = BASE64_STANDARD.decode(value.text()).unwrap_or_else(|_| value.text().into());
                let text = str::from_utf8(&bytes).map(|text| self.mask(text));
                fingerprint(text.as_ref().map_or(&bytes, |text| text.as_bytes())).into()
            }
            _ if key == "observedGeneration" => {
                if *value == self.object["metadata"]["generation"] { "<current>" } else { STALE }.into()
            }
            _ if ends_with("generation") && self.aliases.is_across_runs => "<generation>".into(),
            _ if ends_with("generation") => format!("<generation {value}>").into(),
            Value::Int(_) if ends_with("nodeport") => "<port>".into(),
            Value::Int(number) if Clock(self.object).is_a_time(*number) => TIME.into(),
            Value::Float(number) if Clock(self.object).is_a_time(*number as i64) => TIME.into(),
            Value::String(text) => match self.mask(text) {
                Cow::Owned(masked) if masked.starts_with('<') => masked.into(),
                masked => serde_json::to_string(&masked).expect("a text has a JSON form").into(),
            },
            _ => value.to_string().into(),
        })
    }
}
