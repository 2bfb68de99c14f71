//! One baseline run that is told and not judged, for tools that write scenarios.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use shakedown_objects::route::Verb;
use shakedown_objects::{Value, object};

use super::opening::{Opening, on_a_fit_clock};
use super::options::RunOptions;
use crate::explain::Account;
use crate::history::{Arrival, Call, Complaint, Entry, Record};
use crate::model::error::Result;
use crate::model::state;
use crate::model::world::{self, Change};
use crate::run::Stay;
use crate::scenario::Scenario;

#[derive(Default)]
#[non_exhaustive]
pub struct Rehearsed {
    /// Why it did not get to its end, or the check that it broke.
    pub failure: Option<String>,
    /// The first is before any step, and each further one follows a step that acts.
    pub rests: Vec<Rest>,
    /// What the controllers printed.
    pub output: Vec<String>,
    /// The kinds that they list or watch, as objects with no name. One has a namespace if they look only there.
    pub watched: Vec<Value>,
    /// The objects that they asked for and that never came, with nothing but their names.
    pub sought: Vec<Value>,
    /// Their last request that got 404 for a kind that the cluster does not serve.
    pub unserved: Option<String>,
    /// Who found nobody at an address, with the lines to add.
    pub unanswered: Vec<String>,
    /// The programs of pods that are not well.
    pub ailments: Vec<String>,
    /// A controller ran a command in a pod, and nothing says what that would do.
    pub has_an_unanswered_exec: bool,
    /// A controller made requests, and did not open a port that the scenario waits for.
    pub has_a_closed_port: bool,
    record: Arc<Record>,
}

/// The cluster at a point of rest, and what the controllers have done since the one before.
#[non_exhaustive]
pub struct Rest {
    pub objects: Vec<Value>,
    /// The last version of each object that they have created, changed or deleted.
    pub written: Vec<Value>,
    /// The errors that they keep logging or getting, each by what stays the same in it.
    pub complaints: BTreeMap<String, String>,
    /// Any others that come after they have last created something, and the creates that were refused.
    pub last_errors: Vec<(String, String)>,
    /// The pods whose logs they have read.
    pub logs_read: Vec<String>,
    /// Their Events that tell of trouble.
    pub warnings: Vec<String>,
}

impl Rehearsed {
    /// Of a scenario that could not even begin.
    pub fn failed(failure: String) -> Rehearsed {
        Rehearsed { failure: Some(failure), ..Rehearsed::default() }
    }

    /// A text without the secrets of the run. Only the objects of a [`Rest`] still hold any.
    pub fn hidden(&self, text: &str) -> String {
        self.record.secrets.hidden(text)
    }
}

pub async fn rehearse(scenario: &Scenario, options: RunOptions) -> Result<Rehearsed> {
    let Opening { bench, runs, .. } = on_a_fit_clock(scenario, options, (1, Stay::Fleeting), None).await?;
    let (scenario, record) = (&bench.scenario, runs[0].record.clone());
    let history = &record.history;
    let broken = runs[0]
        .violation()
        .map(|it| [std::slice::from_ref(&it.summary), &it.details[..]].concat().join("\n"));
    let ends =
        Vec::from_iter(history.rests().filter(|(.., it)| **it == Arrival::Reached).map(|(end, ..)| end));
    let starts = [0].into_iter().chain(ends.iter().copied());

    let is_theirs = |call: &&Arc<Call>| call.actor.as_ref().is_some_and(|actor| scenario.tests(actor));
    let lists = history.calls_from(0).filter(|call| matches!(call.verb(), Some(Verb::List | Verb::Watch)));
    let answered = |status: u16| {
        history.entries().iter().filter_map(move |entry| match entry {
            Entry::Response { request, code, .. } if *code == status => history.call(*request),
            _ => None,
        })
    };
    let not_found = answered(404).filter(|call| call.verb() == Some(Verb::Get));
    let is_unserved =
        |call: &&Arc<Call>| call.route.as_ref().is_some_and(|it| record.catalog.of_route(it).is_none());
    let unserved =
        not_found.clone().filter(is_theirs).rfind(is_unserved).map(|call| record.secrets.hidden(&call.line));
    let mut sought = asked_for(&record, not_found.filter(is_theirs));
    sought.retain(|it| {
        history.changes().all(|change| world::label_of(change.subject()) != world::label_of(it))
    });
    let mut watched = asked_for(&record, lists.filter(is_theirs));
    watched.iter_mut().for_each(|it| _ = it["metadata"].remove("name"));
    Ok(Rehearsed {
        failure: bench.check_first_runs(&runs).err().map(|error| error.to_string()).or(broken),
        rests: starts.zip(&ends).map(|(start, end)| rest(scenario, &record, start..*end)).collect(),
        output: Account::logs(&record).into_iter().map(|(_, line)| line.text).collect(),
        unanswered: record.conduct.unanswered.iter().map(|line| record.secrets.hidden(line)).collect(),
        ailments: record.conduct.ailments.iter().map(|line| record.secrets.hidden(line)).collect(),
        has_an_unanswered_exec: answered(501)
            .any(|call| call.route.as_ref().is_some_and(|it| it.subresource == "exec")),
        has_a_closed_port: record.conduct.has_a_closed_port,
        watched,
        sought,
        unserved,
        record: record.clone(),
    })
}

fn asked_for<'a>(record: &Record, calls: impl Iterator<Item = &'a Arc<Call>>) -> Vec<Value> {
    let objects = calls.filter_map(|call| call.route.as_ref()).filter_map(|route| {
        let facts = record.catalog.of_route(route)?;
        let metadata = object! { "name" => &route.name, "namespace" => &route.namespace };
        let object =
            object! { "apiVersion" => facts.api_version(), "kind" => &facts.kind, "metadata" => metadata };
        (!world::is_chatter_object(&object) && !record.secrets.show_in(&route.name))
            .then(|| (object.to_string(), object))
    });
    BTreeMap::from_iter(objects).into_values().collect()
}

fn rest(scenario: &Scenario, record: &Record, span: Range<usize>) -> Rest {
    let (history, secrets) = (&record.history, &record.secrets);
    let is_theirs = |change: &Change| history.is_by_a_controller(scenario, change);
    let changes = history.changes_in(span.clone()).map(|(_, change)| change);
    let theirs = changes.filter(|it| is_theirs(it) && state::is_progress(it));
    let written = BTreeMap::from_iter(theirs.map(|it| (world::label_of(it.subject()), it.subject().clone())));
    let complaints = record.lasting_complaints(&span).into_iter();
    let mut births =
        history.changes_in(span.clone()).filter(|(_, it)| it.before.is_none() && state::is_progress(it));
    let since = births.rfind(|(_, change)| is_theirs(change)).map_or(span.start, |(position, _)| position);
    let is_late = |complaint: &Complaint| {
        let start = if complaint.pattern.starts_with("create ") { span.start } else { since };
        complaint.times.iter().any(|time| (history.time(start)..history.time(span.end)).contains(time))
    };
    let told = |it: &Complaint| (secrets.starred(&it.pattern), it.in_words(secrets));
    let calls = history.entries()[span.clone()].iter().filter_map(|entry| match entry {
        Entry::Request(call) => call.route.as_ref().filter(|route| route.subresource == "log"),
        _ => None,
    });
    Rest {
        last_errors: record.complaints().iter().filter(|it| is_late(it)).map(told).collect(),
        logs_read: calls.map(|route| secrets.hidden(&route.name)).collect(),
        objects: history.world_before(span.end).all().cloned().collect(),
        written: written.into_values().collect(),
        complaints: complaints.map(|it| told(&it)).collect(),
        warnings: record.objections(scenario, &span).iter().map(|text| secrets.hidden(text)).collect(),
    }
}
