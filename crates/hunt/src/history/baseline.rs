//! What the runs without faults teach.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use super::call::Interest;
use super::course::Course;
use super::duty::Duty;
use super::entries::Arrival;
use super::record::{Conduct, Record};
use super::rhythm::Rhythms;
use crate::model::secrets::Secrets;
use crate::model::state::{Difference, Expectation};
use crate::model::violation::Point;
use crate::scenario::Scenario;

pub(crate) struct Baseline {
    pub runs: Vec<Arc<Record>>,
    /// One for each run.
    pub courses: Vec<Arc<Course>>,
    pub expected: BTreeMap<Point, Expectation>,
    pub rhythms: Vec<Arc<Rhythms>>,
    pub duties: Vec<Duty>,
    /// The longest [`Conduct::took`]. That of the end goes on to the last change that is not routine.
    took: BTreeMap<usize, Duration>,
    /// The most writes that changed something in one run.
    pub writes: usize,
    pub watched: BTreeSet<Interest>,
    pub stale_lists: BTreeSet<Interest>,
    pub secrets: Secrets,
    /// The same up to the scenario's patience, if the cluster changes later than that. A run that is compared only
    /// after such a change has had its periodic resync, which hides a dropped retry.
    pub interim: Option<Box<Baseline>>,
}

impl Baseline {
    /// Takes one or more runs that ended clean.
    pub fn learn(scenario: &Scenario, runs: Vec<Arc<Record>>) -> Self {
        let has_a_far_change = |run: &Arc<Record>| {
            run.last_late_change(scenario).is_some_and(|(position, _)| position > run.history.interim())
        };
        let interim = runs.iter().any(has_a_far_change).then(|| Baseline::of(scenario, runs.clone(), true));
        Baseline { interim: interim.map(Box::new), ..Baseline::of(scenario, runs, false) }
    }

    fn of(scenario: &Scenario, runs: Vec<Arc<Record>>, is_interim: bool) -> Self {
        let states: Vec<_> = runs.iter().map(|run| run.states(scenario)).collect();
        let expected = |point| {
            let reached = states.iter().filter_map(|states| {
                states.at(point, Arrival::Lingered).next().filter(|_| is_interim).or(states.last(point))
            });
            (point, Expectation::learn(&Vec::from_iter(reached)))
        };
        let courses: Vec<_> = runs.iter().map(|run| run.course(scenario)).collect();
        let conducts = || runs.iter().map(|run| &run.conduct);
        let mut took = BTreeMap::<usize, Duration>::new();
        for run in runs.iter().filter(|_| scenario.times.is_virtual) {
            let since_the_step =
                |position| run.history.time(position) - run.history.time(run.history.start_of_step(position));
            let late = run
                .last_late_change_before(
                    if is_interim { run.history.interim() } else { run.history.len() },
                    scenario,
                )
                .map(|(position, _)| (scenario.steps.len(), since_the_step(position)));
            for (position, time) in run.conduct.took.clone().into_iter().chain(late) {
                took.insert(position, time.max(took.get(&position).copied().unwrap_or_default()));
            }
        }
        let writes = |run: &Arc<Record>| run.history.changes_in(0..run.history.end_of_steps()).count();
        Baseline {
            expected: scenario.points().map(expected).collect(),
            rhythms: runs.iter().map(|run| run.rhythms(scenario)).collect(),
            duties: if is_interim { Vec::new() } else { Duty::shared_by(&runs, scenario) },
            interim: None,
            took,
            writes: runs.iter().map(writes).max().unwrap_or(0),
            watched: conducts().flat_map(|conduct| conduct.watched.iter().cloned()).collect(),
            stale_lists: courses.iter().flat_map(|course| course.stale_lists.iter().cloned()).collect(),
            secrets: Secrets::of_all(runs.iter().map(|run| &run.secrets)),
            courses,
            runs,
        }
    }

    /// Takes the position of a step, or that after the last.
    pub fn took(&self, position: usize) -> Duration {
        self.took.get(&position).copied().unwrap_or_default()
    }

    /// Whether a difference may only come from periodic work.
    pub fn has_a_rhythm_for(&self, difference: &Difference) -> bool {
        self.rhythms.iter().any(|rhythms| rhythms.explain(difference))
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
