//! The cluster at one place of a history, as rules and comparisons see it.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use shakedown_objects::route::Verb;
use shakedown_objects::{Str, Value};

use super::entries::{Arrival, Entry, History};
use super::record::Record;
use crate::model::bypass;
use crate::model::catalog::Catalog;
use crate::model::state::{Ignored, Snapshot};
use crate::model::target::Target;
use crate::model::violation::Point;
use crate::model::world::{self, DEFINITION, World};
use crate::scenario::Scenario;
use crate::scenario::rules::{Counts, View};

pub(crate) struct Present {
    pub world: World,
    pub catalog: Catalog,
    pub ignored: Ignored,
    counts: Counts,
    /// The time of day at the last entry, since 1970.
    now: Duration,
    /// The objects that the cluster came with, by UID.
    scenery: HashMap<Str, Value>,
}

impl Present {
    pub fn at_start(scenario: &Scenario, record: &Record) -> Present {
        let start = &record.history.start;
        let scenery = start.iter().filter(|it| it.kind() == DEFINITION || !record.set_up.contains(it.uid()));
        let counts = record.earlier_requests.iter().cloned();
        Present {
            world: World::new(start.iter().cloned()),
            catalog: record.catalog.clone(),
            ignored: record.ignored(scenario).as_ref().clone(),
            counts: counts.fold(Counts::new(), |mut counts, (actor, verb, resource, count)| {
                *counts.entry((actor, verb, resource)).or_default() += count;
                counts
            }),
            now: record.history.began,
            scenery: scenery.map(|object| (object.uid().into(), object.clone())).collect(),
        }
    }

    /// Just before the entry at a position.
    pub fn before(position: usize, scenario: &Scenario, record: &Record) -> Present {
        let mut present = Present::at_start(scenario, record);
        (0..position).for_each(|earlier| present.follow(&record.history, earlier));
        present
    }

    pub fn follow(&mut self, history: &History, position: usize) {
        self.now = history.began + history.time(position);
        let counted = match &history.entries()[position] {
            Entry::Request(call) => call.interest().zip(call.verb()),
            Entry::Change(change) => {
                self.world.apply(change);
                bypass::create(change)
                    .map(|(actor, resource)| ((actor.into(), resource.into()), Verb::Create))
            }
            _ => None,
        };
        if let Some(((actor, resource), verb)) = counted {
            *self.counts.entry((actor, verb, resource)).or_default() += 1;
        }
    }

    pub fn view(&self) -> View<'_> {
        let now = Timestamp::UNIX_EPOCH.checked_add(self.now).unwrap_or(Timestamp::MAX);
        View { world: &self.world, catalog: &self.catalog, counts: &self.counts, now }
    }

    /// An object with that stable label, unless all are being deleted.
    pub fn living(&self, label: &str) -> Option<&Value> {
        let is_meant = |it: &&Value| label.starts_with(it.kind()) && world::stable_label(it) == label;
        self.world.all().filter(is_meant).find(|object| !object.is_being_deleted())
    }

    pub fn path_of(&self, object: &Value) -> Option<String> {
        self.catalog.path(&Target::of(object)).ok()
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot::take(&self.world, &self.scenery, &self.ignored)
    }
}

/// The state at each rest of a run, in order.
pub(crate) struct States(BTreeMap<Point, Vec<(Arrival, Snapshot)>>);

impl States {
    pub fn at(&self, point: Point, wanted: Arrival) -> impl Iterator<Item = &Snapshot> {
        let rests = self.0.get(&point).into_iter().flatten();
        rests.filter(move |(arrival, _)| *arrival == wanted).map(|(_, state)| state)
    }

    /// The states before two forced reconciles, between them and after them.
    pub fn around_forcing(&self, point: Point) -> Option<[&Snapshot; 3]> {
        self.0.get(&point)?.windows(3).find_map(|rests| match rests {
            [(_, before), (Arrival::Forced, once), (Arrival::Forced, twice)] => Some([before, once, twice]),
            _ => None,
        })
    }

    /// The state in which a run leaves a point, if it has reached it.
    pub fn last(&self, point: Point) -> Option<&Snapshot> {
        self.at(point, Arrival::Lingered).last().or_else(|| self.at(point, Arrival::Reached).next())
    }
}

impl Record {
    pub fn ignored(&self, scenario: &Scenario) -> Arc<Ignored> {
        self.reading(|| Ignored::resolve(&scenario.ignore, &self.catalog).0)
    }

    pub fn states(&self, scenario: &Scenario) -> Arc<States> {
        self.reading(|| {
            let (mut present, mut states) = (Present::at_start(scenario, self), States(BTreeMap::new()));
            for (position, entry) in self.history.entries().iter().enumerate() {
                present.follow(&self.history, position);
                if let Entry::Rest { point, arrival } = entry {
                    states.0.entry(*point).or_default().push((arrival.clone(), present.snapshot()));
                }
            }
            states
        })
    }
}
