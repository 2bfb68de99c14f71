//! Learns every secret that crosses the wire, in either direction.

use shakedown_objects::route::Route;
use shakedown_objects::{Value, wire};

use super::call::Call;
use super::entries::{Entry, History};
use crate::model::USER;
use crate::model::secrets::{Learned, Source};
use crate::scenario::Scenario;

pub(crate) fn learn(learned: &mut Learned, entries: &[Entry], history: &History, scenario: &Scenario) {
    let source_of = |call: Option<&Call>| match call.and_then(|call| call.actor.as_deref()) {
        Some(actor) if scenario.tests(actor) => Source::Made,
        _ => Source::Given,
    };
    for entry in entries {
        let mut read = |request, source, contents: &dyn Fn() -> Value| {
            if let Some(route) = history.call(request).and_then(|call| call.route.as_ref()) {
                learn_from(learned, route, contents, &source);
            }
        };
        match entry {
            Entry::Request(call) => read(call.id, source_of(Some(call)), &|| wire::body(&call.body)),
            Entry::Response { request, body, .. } => read(*request, Source::Given, &|| wire::body(body)),
            Entry::Event { request, frame } => {
                read(*request, Source::Given, &|| wire::event(frame).unwrap_or_default().1)
            }
            Entry::Change(change) => {
                let is_the_users = history.is_by(USER, change);
                learned.note(change.subject(), if is_the_users { &Source::Given } else { &Source::Made });
            }
            _ => {}
        }
    }
}

fn learn_from(learned: &mut Learned, route: &Route, contents: &dyn Fn() -> Value, source: &Source) {
    match (route.group.as_str(), route.resource.as_str(), route.subresource.as_str()) {
        ("", "secrets", _) => learned.note_contents(&contents(), source),
        ("", "serviceaccounts", "token") => learned.add(contents().at("status.token").text(), source),
        ("authentication.k8s.io", "tokenreviews", _) => {
            learned.add(contents().at("spec.token").text(), source)
        }
        _ => {}
    }
}
