//! Writes records for tests, with no process and no clock. All requests are for ConfigMaps, and the controller is `c`.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use shakedown_gateway::Credential;
use shakedown_objects::route::{RequestId, Route};
use shakedown_objects::{Value, builtin, yaml};

use super::{Arrival, Call, Entry, Printed, Record};
use crate::model::catalog::Catalog;
use crate::model::violation::{Miss, Point};
use crate::model::world::Change;
use crate::plan::Fault;
use crate::scenario::{Scenario, Switches};

/// With two steps, of which the second deletes.
pub(crate) fn scenario(rest: &str) -> Scenario {
    let steps = "steps: [run: [one], delete: ConfigMap/a]";
    let text = format!("version: 1\ncontrollers: [{{name: c, command: [c]}}]\n{steps}\n{rest}");
    let switches = Switches {
        faults: vec!["hold".into(), "crash".into()],
        checks: vec!["end-state".into(), "periodic-work".into(), "no-recovery".into()],
    };
    Scenario::parse(text.into(), Path::new("scenario.yaml"), &switches).unwrap()
}

pub(crate) struct Script {
    pub record: Record,
    objects: HashMap<String, Value>,
    revision: u64,
    now: Duration,
}

impl Script {
    /// It begins at the first step.
    pub fn new() -> Script {
        let maps = builtin::resources().iter().filter(|facts| facts.kind == "ConfigMap").cloned();
        let printed = Printed {
            controller: "c".into(),
            name: "c".into(),
            process: Some(Credential(0)),
            lines: Vec::new(),
        };
        let record = Record { catalog: Catalog(maps.collect()), printed: vec![printed], ..Record::default() };
        Script { record, objects: HashMap::new(), revision: 0, now: Duration::ZERO }.step(1)
    }

    pub fn note(mut self, entry: Entry) -> Script {
        self.now += Duration::from_millis(1);
        self.record.history.push(entry, self.now);
        self
    }

    pub fn after(self, milliseconds: u64) -> Script {
        Script { now: self.now + Duration::from_millis(milliseconds), ..self }
    }

    pub fn leap(self, seconds: u64) -> Script {
        let by = Duration::from_secs(seconds);
        self.note(Entry::Leap { by, past: by / 2 }).after(seconds * 1000)
    }

    pub fn log(mut self, line: &str) -> Script {
        self.record.printed[0].lines.push((self.now, line.to_owned()));
        self
    }

    pub fn rest(self, point: Point, arrival: Arrival) -> Script {
        self.note(Entry::Rest { point, arrival })
    }

    pub fn step(self, number: usize) -> Script {
        self.rest(Point::BeforeStep(number), Arrival::Reached).note(Entry::Step { number, early: false })
    }

    /// Gives the script, and the id of the request. `name` is `name` or `namespace/name`.
    fn request(self, actor: &str, method: &str, name: &str, query: &str) -> (Script, RequestId) {
        let (namespace, name) = name.split_once('/').unwrap_or(("default", name));
        let (id, path) = (
            RequestId(self.record.history.len()),
            format!("/api/v1/namespaces/{namespace}/configmaps/{name}"),
        );
        let call = Call {
            id,
            actor: Some(actor.into()),
            process: Some(Credential(usize::from(actor != "c"))),
            route: Route::parse(method, path.trim_end_matches('/'), query),
            line: format!("{method} {path}"),
            query: query.to_owned(),
            is_apply: false,
            body: Default::default(),
        };
        (self.note(Entry::Request(call.into())), id)
    }

    fn answer(self, request: RequestId, code: u16, body: &Value) -> Script {
        self.note(Entry::Response { request, code, body: body.to_string().into() })
    }

    pub fn read(self, name: &str) -> Script {
        let object = self.objects[name].clone();
        let (script, request) = self.request("c", "GET", name, "");
        script.answer(request, 200, &object)
    }

    pub fn list_any_version(self) -> Script {
        self.request("c", "GET", "", "resourceVersion=0").0
    }

    pub fn fail(self, name: &str, code: u16) -> Script {
        let (script, request) = self.request("c", "PATCH", name, "");
        script.answer(request, code, &yaml::parse("message: refused").unwrap())
    }

    /// A write with no precondition. `contents` are fields of the object, or empty to delete it.
    pub fn write(self, actor: &str, name: &str, contents: &str) -> Script {
        let (mut script, request) =
            self.request(actor, if contents.is_empty() { "DELETE" } else { "PATCH" }, name, "");
        script.revision += 1;
        let (revision, before) = (script.revision, script.objects.remove(name));
        let after = (!contents.is_empty()).then(|| {
            let kind = if contents.starts_with("kind:") { "" } else { "kind: ConfigMap, " };
            let mut object = yaml::parse(&format!("{{apiVersion: v1, {kind}{contents}}}")).unwrap();
            let (namespace, name) = name.split_once('/').unwrap_or(("default", name));
            let uid = before.as_ref().map_or(format!("uid-{revision}"), |before| before.uid().to_owned());
            for (key, value) in [
                ("namespace", namespace),
                ("name", name),
                ("uid", &uid),
                ("resourceVersion", &revision.to_string()),
            ] {
                object["metadata"].set(key, value);
            }
            object
        });
        script.objects.extend(after.clone().map(|object| (name.to_owned(), object)));
        let body = after.clone().unwrap_or_default();
        script
            .note(Entry::Change(Change { revision, before, after, origin: Some(request) }))
            .answer(request, 200, &body)
    }

    /// The last request has met a fault of this kind, as a finding's file writes that.
    pub fn struck(mut self, kind: &str) -> Script {
        let call = self.record.history.calls_from(0).last().unwrap().clone();
        let at = serde_json::json!({ "after_step": 1, "actor": call.actor, "verb": call.verb(), "resource": "configmaps", "skip": 0 });
        let fault: Fault = serde_json::from_str(&format!(r#"{{"fault": {kind}, "at": {at}}}"#)).unwrap();
        self.record.plan.0.push(fault);
        let fault = self.record.plan.0.len() - 1;
        self.note(Entry::Struck { fault, request: Some(call.id) })
    }

    /// Takes the second step, and comes to rest after it.
    pub fn end(self) -> Arc<Record> {
        self.step(2).rest(Point::End, Arrival::Reached).saved()
    }

    /// Waits in vain before the second step. `forced` is what a forced reconcile then does.
    pub fn miss(self, forced: impl FnOnce(Script) -> Script) -> Arc<Record> {
        let miss = Miss { point: Point::BeforeStep(2), symptom: "amiss".into(), was_patient: true };
        let script = self.rest(miss.point, Arrival::Missed(miss));
        let (end, mut script) = (script.record.history.len(), forced(script));
        script.record.aftermath = Some(script.record.history.split_off(end));
        script.saved()
    }

    /// As it is when read back from a file.
    pub fn saved(self) -> Arc<Record> {
        serde_json::from_str(&serde_json::to_string(&self.record).unwrap()).unwrap()
    }
}
