//! What the runs without faults teach.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::call::Interest;
use super::course::Course;
use super::entries::Arrival;
use super::record::{Conduct, Record, Silences};
use crate::model::secrets::Secrets;
use crate::model::state::Expectation;
use crate::model::violation::Point;
use crate::scenario::Scenario;

pub(crate) struct Baseline {
    pub runs: Vec<Arc<Record>>,
    /// One for each run.
    pub courses: Vec<Arc<Course>>,
    pub expected: BTreeMap<Point, Expectation>,
    pub silences: Silences,
    /// The most writes that changed something in one run.
    pub writes: usize,
    pub watched: BTreeSet<Interest>,
    pub stale_lists: BTreeSet<Interest>,
    pub secrets: Secrets,
}

impl Baseline {
    /// Takes one or more runs that ended clean.
    pub fn learn(scenario: &Scenario, runs: Vec<Arc<Record>>) -> Self {
        let states: Vec<_> = runs.iter().map(|run| run.states(scenario)).collect();
        let expected = |point| {
            let reached = states.iter().filter_map(|states| states.at(point, Arrival::Reached).next());
            (point, Expectation::learn(&Vec::from_iter(reached)))
        };
        let courses: Vec<_> = runs.iter().map(|run| run.course(scenario)).collect();
        let conducts = || runs.iter().map(|run| &run.conduct);
        Baseline {
            expected: scenario.points().map(expected).collect(),
            silences: Silences {
                starting: conducts().map(|conduct| conduct.silences.starting).max().unwrap_or_default(),
                working: conducts().map(|conduct| conduct.silences.working).max().unwrap_or_default(),
            },
            writes: runs.iter().map(|run| run.history.changes().count()).max().unwrap_or(0),
            watched: conducts().flat_map(|conduct| conduct.watched.iter().cloned()).collect(),
            stale_lists: courses.iter().flat_map(|course| course.stale_lists.iter().cloned()).collect(),
            secrets: Secrets::of_all(runs.iter().map(|run| &run.secrets)),
            courses,
            runs,
        }
    }

    pub fn shows(&self, habit: impl Fn(&Conduct) -> bool) -> bool {
        self.runs.iter().any(|run| habit(&run.conduct))
    }

    /// What is not compared at some point of rest, because it varies by itself.
    pub fn masks(&self) -> BTreeSet<String> {
        self.expected.values().flat_map(Expectation::masks).map(|mask| self.secrets.hidden(&mask)).collect()
    }

    /// The objects that only some of the runs have, each at the last point where that is so.
    pub fn disagreements(&self) -> Vec<String> {
        let mut told = BTreeMap::new();
        for (point, expected) in &self.expected {
            told.extend(
                expected.disagreements().iter().map(|it| (it, self.secrets.hidden(&format!("{it} {point}")))),
            );
        }
        told.into_values().collect()
    }
}
