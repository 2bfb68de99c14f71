//! A run's writes, requests, watch events and log lines, in one order.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use shakedown_cluster::{CERT_MANAGER, MANAGER, controller_names};
use shakedown_objects::route::{RequestId, Verb};
use shakedown_objects::{Value, wire};

use super::fields::{self, FieldChange};
use crate::explain::narration::{self, Narrator};
use crate::history::{Call, Entry, Precondition, Record};
use crate::model::text::{Line, Mark};
use crate::model::violation::Violation;
use crate::model::world::{self, Change};
use crate::scenario::Scenario;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sort {
    /// It changed an object.
    Write,
    /// A request that failed. Not finding an object is an answer to a read.
    Refusal,
    /// Any other request.
    Read,
    /// A watch gave a controller an event.
    Notice,
    Log,
    /// A fault, an exit, a command, or the verdict.
    Note,
}

#[derive(Serialize, Deserialize)]
#[non_exhaustive]
pub struct Event {
    /// Since the first event.
    pub milliseconds: f64,
    /// The step that acted last.
    pub step: usize,
    pub sort: Sort,
    pub line: Line,
    /// Of a write: the version that it made, its request, and what it changed.
    pub revision: Option<u64>,
    pub request: Option<String>,
    pub fields: Vec<FieldChange>,
    /// It is the write of the trace's `departure`, or of its `moment`.
    pub is_departure: bool,
    pub is_moment: bool,
    /// Its actor is one of the controllers of Kubernetes itself.
    pub is_built_in: bool,
}

impl Event {
    fn new(sort: Sort, line: Line) -> Event {
        let (revision, request, fields) = Default::default();
        Event {
            is_built_in: controller_names().chain([MANAGER, CERT_MANAGER]).any(|name| name == line.actor),
            milliseconds: 0.0,
            step: 0,
            sort,
            line,
            revision,
            request,
            fields,
            is_departure: false,
            is_moment: false,
        }
    }

    pub(super) fn stands_out(&self) -> bool {
        self.line.mark.is_some() || self.is_departure || self.is_moment
    }
}

pub(super) fn of(scenario: &Scenario, record: &Record, violation: &Violation) -> Vec<Event> {
    let Record { plan, history, secrets, printed, printed_by_others, .. } = record;
    let mut reader = Reader {
        record,
        narrator: Narrator::new(scenario, plan, violation.evidence.culprit),
        effective: history.changes().filter_map(|change| change.origin).collect(),
    };
    let read = |(position, entry)| {
        let event = reader.event(entry)?;
        Some((history.time(position), Event { step: reader.narrator.step, ..event }))
    };
    let mut timed: Vec<_> = history.entries().iter().enumerate().filter_map(read).collect();
    for replica in printed.iter().chain(printed_by_others) {
        timed.extend(
            replica
                .lines
                .iter()
                .map(|(time, text)| (*time, Event::new(Sort::Log, Line::new(&replica.name, text.clone())))),
        );
    }
    timed.sort_by_key(|(time, _)| *time);
    if let Some((end, _)) = timed.last()
        && timed.iter().all(|(_, event)| event.line.mark != Some(Mark::Violation))
    {
        let verdict = Line { mark: Some(Mark::Violation), ..Line::new("", violation.summary.clone()) };
        timed.push((*end, Event::new(Sort::Note, verdict)));
    }

    let (began, mut step) = (timed.first().map(|(time, _)| *time).unwrap_or_default(), 0);
    let placed = timed.into_iter().map(|(time, mut event)| {
        step = step.max(event.step);
        event.line.text = fields::shown(&event.line.text, secrets);
        Event { milliseconds: (time - began).as_secs_f64() * 1e3, step, ..event }
    });
    placed.collect()
}

struct Reader<'a> {
    record: &'a Record,
    narrator: Narrator<'a>,
    /// The requests that changed something.
    effective: HashSet<RequestId>,
}

impl Reader<'_> {
    fn event(&mut self, entry: &Entry) -> Option<Event> {
        let Record { plan, history, .. } = self.record;
        let (mut event, call) = match (entry, self.narrator.line(entry, history)) {
            (Entry::Response { .. } | Entry::Unanswered { .. } | Entry::Event { .. }, _) => {
                return self.traffic(entry);
            }
            (Entry::Webhook { webhook, outcome, .. }, None) => {
                (Event::new(Sort::Read, narration::webhook(webhook, outcome)), None)
            }
            (Entry::Connection { actor, peer }, _) => {
                (Event::new(Sort::Read, narration::connection(actor, peer)), None)
            }
            (Entry::Change(change), line) => (self.write(change, line?), history.cause(change)),
            (
                Entry::Struck { fault, .. }
                | Entry::Advanced { fault, .. }
                | Entry::Misfired { fault, .. }
                | Entry::Remarked { fault, .. },
                line,
            ) => {
                let is_the_victims = plan.0[*fault].behaviour().watcher().is_none();
                (
                    Event::new(Sort::Note, line?),
                    history.strike(*fault).and_then(|(_, call)| call).filter(|_| is_the_victims),
                )
            }
            (_, line) => (Event::new(Sort::Note, line?), None),
        };
        if let Some(replica) = call.and_then(|call| self.record.replica(call)) {
            event.line.actor = replica.to_owned();
        }
        Some(event)
    }

    fn write(&self, change: &Change, line: Line) -> Event {
        let Record { history, secrets, .. } = self.record;
        let request = history.cause(change).map(|call| {
            let precondition = if self.is_blind(call) { ", with no precondition" } else { "" };
            secrets.hidden(&(call.in_words() + precondition))
        });
        let before = change.before.as_ref().unwrap_or(&Value::Null);
        let fields = change.after.as_ref().map(|after| fields::changes(before, after, secrets));
        let (revision, fields) = (Some(change.revision), fields.unwrap_or_default());
        Event { revision, request, fields, ..Event::new(Sort::Write, line) }
    }

    /// Only the requests of controllers under test are recorded with their bodies.
    fn is_blind(&self, call: &Call) -> bool {
        call.route.as_ref().is_some_and(|route| matches!(route.verb, Verb::Update | Verb::Patch))
            && self.record.replica(call).is_some()
            && !Precondition::of(call).guards_content()
    }

    fn traffic(&self, entry: &Entry) -> Option<Event> {
        let history = &self.record.history;
        if let Entry::Event { request, frame } = entry {
            let replica = self.record.replica(history.call(*request)?)?;
            return Some(Event::new(Sort::Notice, Line::new(replica, notice(frame)?)));
        }
        let (call, line) = narration::exchange(entry, history)?;
        let route = call.route.as_ref().filter(|route| !history.is_chatter(route))?;
        let sort = match entry {
            Entry::Response { code: ..300, .. } if self.effective.contains(&call.id) => return None,
            Entry::Response { code: ..300, .. } => Sort::Read,
            Entry::Response { code: 404, .. } if !route.verb.writes() => Sort::Read,
            _ => Sort::Refusal,
        };
        let actor = self.record.replica(call).map_or(line.actor, str::to_owned);
        let effect = if sort == Sort::Read && route.verb.writes() { ", no change" } else { "" };
        Some(Event::new(sort, Line::new(&actor, line.text + effect)))
    }
}

fn notice(frame: &[u8]) -> Option<String> {
    let (kind, object) = wire::event(frame)?;
    if kind == "ERROR" {
        return Some(format!("is told that its watch has failed ({})", object["code"]));
    }
    let (label, version) = (world::label_of(&object), object.resource_version());
    (!object.name().is_empty() && !world::is_chatter_object(&object))
        .then(|| format!("is told that {label} was {} (version {version})", kind.to_lowercase()))
}
