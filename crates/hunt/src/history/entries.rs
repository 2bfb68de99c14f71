//! Everything that happened in a run, in order.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use shakedown_gateway::Credential;
use shakedown_objects::route::{RequestId, Route};
use shakedown_objects::{Str, Value};

use super::call::Call;
use crate::model::lease;
use crate::model::violation::{Miss, Point};
use crate::model::world::{self, Change, World};
use crate::scenario::Scenario;

/// A run that has this much history is ended, so that a controller that hammers the API cannot use up the memory.
pub(crate) const MAX_HISTORY_BYTES: usize = 256 << 20;
/// What an entry counts as besides its body.
const ENTRY_BYTES: usize = 1 << 10;

/// A fault is known by its position in the plan.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Entry {
    Request(Arc<Call>),
    /// The body of a watch is empty here, and follows as events.
    Response {
        request: RequestId,
        code: u16,
        body: Bytes,
    },
    Unanswered {
        request: RequestId,
    },
    Event {
        request: RequestId,
        frame: Bytes,
    },
    Change(Change),
    /// The user starts a step that acts. It is early if the cluster was not at rest as in the baseline.
    Step {
        number: usize,
        early: bool,
    },
    Rest {
        point: Point,
        arrival: Arrival,
    },
    /// The server has called a webhook, on behalf of a request if that is known.
    Webhook {
        request: Option<RequestId>,
        webhook: Str,
        outcome: Str,
    },
    /// A program opens a TCP connection to a pod, a Service or an outside address: `Pod/db-0:6379`.
    Connection {
        actor: Str,
        peer: String,
    },
    /// A fault strikes, at a request or at rest, and its first phase begins.
    Struck {
        fault: usize,
        request: Option<RequestId>,
    },
    /// A later phase begins.
    Advanced {
        fault: usize,
        phase: usize,
    },
    /// A phase that has begun does not come off, so the fault does not count as injected.
    Misfired {
        fault: usize,
        why: String,
    },
    /// Something else that has become of a fault, in words.
    Remarked {
        fault: usize,
        text: String,
    },
    /// All is at rest, and the clock leaps. It goes so far `past` a timer of the programs', which then fires late.
    Leap {
        by: Duration,
        past: Duration,
    },
    /// All is at rest, and the rules that read the clock are checked.
    Tick,
    /// A replica's process is started again.
    Restarted {
        process: Option<Credential>,
    },
    /// A controller ended by itself.
    Exited {
        controller: String,
        status: String,
    },
}

impl Entry {
    pub fn change(&self) -> Option<&Change> {
        if let Entry::Change(change) = self { Some(change) } else { None }
    }
}

/// How a run came to rest at a point.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Arrival {
    /// In a state that is right. In a baseline run, any state is.
    Reached,
    Missed(Miss),
    /// In another state than the baseline's, after a fault that allows for that. What was owed has been done.
    Diverged {
        /// It has stayed there for the scenario's patience.
        was_patient: bool,
    },
    /// After staying there for the scenario's patience, or until its horizon.
    Lingered,
    /// After a forced reconcile.
    Forced,
    /// After a change of a spec, or after that has been put back.
    Varied {
        was_patient: bool,
    },
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Saved")]
pub(crate) struct History {
    /// The objects that were there before the first entry.
    pub start: Vec<Value>,
    /// The time of day when the run began, since 1970.
    pub began: Duration,
    entries: Vec<Entry>,
    /// One for each entry, since the run began.
    times: Vec<Duration>,
    #[serde(skip)]
    index: Index,
}

#[derive(Deserialize)]
struct Saved {
    start: Vec<Value>,
    began: Duration,
    entries: Vec<Entry>,
    times: Vec<Duration>,
}

impl From<Saved> for History {
    fn from(Saved { start, began, entries, times }: Saved) -> Self {
        let mut history = History { start, began, ..History::default() };
        entries.into_iter().zip(times).for_each(|(entry, time)| history.push(entry, time));
        history
    }
}

#[derive(Clone, Default)]
struct Index {
    /// The APIServices that have changed.
    registrations: Vec<Value>,
    bytes: usize,
    /// The position of each leap, with the sum of the leaps so far.
    leaps: Vec<(usize, Duration)>,
    /// With the position of each.
    calls: HashMap<RequestId, (Arc<Call>, usize)>,
    /// The step that acted last, or 0 before the first.
    step: usize,
    /// How many changes each actor has made since that step.
    changes: HashMap<Str, usize>,
    /// The last change of each lease, by its label.
    leases: HashMap<String, Change>,
}

impl History {
    pub fn push(&mut self, entry: Entry, time: Duration) {
        self.index.bytes += ENTRY_BYTES;
        match &entry {
            Entry::Request(call) => {
                self.index.bytes += call.body.len();
                self.index.calls.insert(call.id, (call.clone(), self.entries.len()));
            }
            Entry::Response { body, .. } | Entry::Event { frame: body, .. } => self.index.bytes += body.len(),
            Entry::Change(change) => {
                let object = change.subject();
                if lease::resource(object).is_some() {
                    self.index.leases.insert(world::label_of(object), change.clone());
                }
                if object.kind() == world::API_SERVICE {
                    self.index.registrations.push(object.clone());
                }
                if let Some(actor) =
                    self.author(change).filter(|_| !world::is_chatter_object(object)).cloned()
                {
                    *self.index.changes.entry(actor).or_default() += 1;
                }
            }
            Entry::Leap { by, .. } => self.index.leaps.push((self.len(), self.skipped(self.len()) + *by)),
            Entry::Step { number, .. } => (self.index.step, self.index.changes) = (*number, HashMap::new()),
            _ => {}
        }
        self.entries.push(entry);
        self.times.push(time);
    }

    /// Takes off the entries from a position on, and gives the changes among them.
    pub fn split_off(&mut self, position: usize) -> Vec<Change> {
        let later = self.changes_in(position..self.len()).map(|(_, change)| change.clone()).collect();
        self.entries.truncate(position);
        self.times.truncate(position);
        later
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn time(&self, position: usize) -> Duration {
        self.times[position]
    }

    /// How much time has been skipped before a position. Unlike [`History::time`], no busy machine stretches it.
    pub fn skipped(&self, position: usize) -> Duration {
        let earlier = &self.index.leaps[..self.index.leaps.partition_point(|(leap, _)| *leap < position)];
        earlier.last().map_or(Duration::ZERO, |(_, sum)| *sum)
    }

    pub fn leaps(&self) -> usize {
        self.index.leaps.len()
    }

    /// Where the last step that acted before a position began, or 0.
    pub fn start_of_step(&self, position: usize) -> usize {
        self.entries[..position].iter().rposition(|entry| matches!(entry, Entry::Step { .. })).unwrap_or(0)
    }

    /// Where the run first came to rest after its last step, or else its end. What follows is its look ahead.
    pub fn end_of_steps(&self) -> usize {
        self.rests().find(|(_, point, _)| *point == Point::End).map_or(self.len(), |(position, ..)| position)
    }

    /// Where its look ahead had lasted the scenario's patience, or else its end.
    pub fn interim(&self) -> usize {
        let mut lingered = self.rests().filter(|(.., arrival)| **arrival == Arrival::Lingered);
        lingered.next().map_or(self.len(), |(position, ..)| position)
    }

    pub fn has_lingered_at(&self, wanted: Point) -> bool {
        self.rests().any(|(_, point, arrival)| point == wanted && *arrival == Arrival::Lingered)
    }

    pub fn is_overfull(&self) -> bool {
        self.index.bytes > MAX_HISTORY_BYTES
    }

    pub fn call(&self, request: RequestId) -> Option<&Arc<Call>> {
        self.index.calls.get(&request).map(|(call, _)| call)
    }

    pub fn position_of(&self, request: RequestId) -> Option<usize> {
        self.index.calls.get(&request).map(|(_, position)| *position)
    }

    pub fn cause(&self, change: &Change) -> Option<&Arc<Call>> {
        self.call(change.origin?)
    }

    pub fn author(&self, change: &Change) -> Option<&Str> {
        self.cause(change)?.actor.as_ref()
    }

    pub fn is_by(&self, actor: &str, change: &Change) -> bool {
        self.author(change).is_some_and(|author| author == actor)
    }

    pub fn is_by_a_controller(&self, scenario: &Scenario, change: &Change) -> bool {
        self.author(change).is_some_and(|author| scenario.tests(author))
    }

    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.changes_in(0..self.len()).map(|(_, change)| change)
    }

    /// Each with its position.
    pub fn changes_in(&self, span: Range<usize>) -> impl DoubleEndedIterator<Item = (usize, &Change)> {
        span.filter_map(|at| Some((at, self.entries[at].change()?)))
    }

    pub fn calls_from(&self, position: usize) -> impl Iterator<Item = &Arc<Call>> {
        let entries = self.entries[position..].iter();
        entries.filter_map(|entry| if let Entry::Request(call) = entry { Some(call) } else { None })
    }

    /// Each with its position.
    pub fn rests(&self) -> impl DoubleEndedIterator<Item = (usize, Point, &Arrival)> {
        self.entries.iter().enumerate().filter_map(|(position, entry)| match entry {
            Entry::Rest { point, arrival } => Some((position, *point, arrival)),
            _ => None,
        })
    }

    /// From a position to where the cluster is next at rest, or else to the end.
    pub fn until_rest(&self, from: usize) -> Range<usize> {
        let mut rests = self.rests().filter(|(_, _, arrival)| **arrival == Arrival::Reached);
        from..rests.find(|(position, ..)| *position > from).map_or(self.len(), |(position, ..)| position)
    }

    /// The cluster just before the entry at a position.
    pub fn world_before(&self, position: usize) -> World {
        let mut world = World::new(self.start.iter().cloned());
        self.changes_in(0..position).for_each(|(_, change)| world.apply(change));
        world
    }

    /// The cluster just after a revision, or else at the end.
    pub fn world_at(&self, revision: Option<u64>) -> World {
        let mut changes = self.changes_in(0..self.len());
        let next = changes.find(|(_, change)| revision.is_some_and(|last| change.revision > last));
        self.world_before(next.map_or(self.len(), |(position, _)| position))
    }

    /// The Leases whose present holder one process has written.
    pub fn leases_of(&self, process: Option<Credential>) -> Vec<&Value> {
        let is_its_own = |change: &&Change| self.cause(change).is_some_and(|call| call.process == process);
        let leases = self.index.leases.values().filter(is_its_own).filter_map(|change| change.after.as_ref());
        leases.filter(|lease| !lease::holder(lease).is_empty()).collect()
    }

    /// The processes that hold a Lease.
    pub fn leaders(&self) -> Vec<Option<Credential>> {
        let authors = self.index.leases.values().filter_map(|change| Some(self.cause(change)?.process));
        authors.filter(|process| !self.leases_of(*process).is_empty()).collect()
    }

    /// Whether an aggregated API server answers it, so that no change shows what it does.
    pub fn is_aggregated(&self, route: &Route) -> bool {
        let takes_it = |object: &Value| {
            object.kind() == world::API_SERVICE
                && object.at("spec.service").is_set()
                && object.at("spec.group") == route.group.as_str()
        };
        route.group.contains('.') && self.index.registrations.iter().chain(&self.start).any(takes_it)
    }

    /// Whether a request is about [chatter](world::is_chatter), or about an object that has turned out to be a lease.
    pub fn is_chatter(&self, Route { group, resource, namespace, name, .. }: &Route) -> bool {
        let is_meant = |object: &Value| {
            lease::resource(object) == Some(resource)
                && object.namespace() == namespace
                && object.name() == name
        };
        world::is_chatter(group, resource)
            || group.is_empty() && self.index.leases.values().map(Change::subject).any(is_meant)
    }

    /// Where a fault struck, and its request if it had one.
    pub fn strike(&self, of: usize) -> Option<(usize, Option<&Arc<Call>>)> {
        self.entries.iter().enumerate().find_map(|(position, entry)| match entry {
            Entry::Struck { fault, request } if *fault == of => {
                Some((position, request.and_then(|it| self.call(it))))
            }
            _ => None,
        })
    }

    /// Whether a fault struck and came off.
    pub fn has_injected(&self, of: usize) -> bool {
        let misfired = |entry: &Entry| matches!(entry, Entry::Misfired { fault, .. } if *fault == of);
        self.strike(of).is_some() && !self.entries.iter().any(misfired)
    }

    /// The stretches of steps before a position, by number, that a controller may have seen as one.
    pub fn overtaken_steps(&self, before: usize) -> Vec<(usize, usize)> {
        let (mut overtaken, mut stretches) = (Vec::new(), Vec::new());
        for entry in &self.entries[..before] {
            if let Entry::Step { number, early } = entry {
                overtaken.retain(|earlier| *early && earlier != number);
                stretches.extend(overtaken.iter().map(|first| (*first, *number)));
                overtaken.push(*number);
            }
        }
        stretches.sort();
        stretches.dedup();
        stretches
    }

    /// An object, by its stable label, as it is when the cluster comes to rest after a step.
    pub fn at_rest_after(&self, step: usize, label: &str) -> Option<&Value> {
        let (rest, ..) = self.rests().find(|(_, point, _)| *point > Point::BeforeStep(step))?;
        let (_, last) =
            self.changes_in(0..rest).rfind(|(_, change)| world::stable_label(change.subject()) == label)?;
        last.after.as_ref()
    }

    /// The step that acted last before a position, or 0.
    pub fn step_at(&self, position: usize) -> usize {
        let number =
            |entry: &Entry| if let Entry::Step { number, .. } = entry { Some(*number) } else { None };
        self.entries[..position].iter().rev().find_map(number).unwrap_or(0)
    }

    pub fn step(&self) -> usize {
        self.index.step
    }

    pub fn changes_since_step(&self, actor: &str) -> usize {
        self.index.changes.get(actor).copied().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_history_is_overfull_only_past_its_limit() {
        let event = Entry::Event { request: RequestId(0), frame: vec![0; (1 << 20) - ENTRY_BYTES].into() };
        let mut history = History::default();
        (0..256).for_each(|_| history.push(event.clone(), Duration::ZERO));
        assert!(!history.is_overfull());
        history.push(Entry::Unanswered { request: RequestId(0) }, Duration::ZERO);
        assert!(history.is_overfull());
    }
}
