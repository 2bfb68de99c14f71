//! Which plans to try, and in which order.

use std::collections::{HashSet, VecDeque};

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::baseline::Baseline;
use crate::plan::{Disturbance, Fault, Plan};
use crate::run::{Ending, Outcome};
use crate::scenario::Scenario;
use crate::trigger::{Request, Sighting, Trigger};

/// Holds each request that can matter and crashes at each write. When a held request left room for the user's
/// next step, that step goes first in the next plan, and so on until a wait stands in the way.
pub(crate) struct Search {
    queue: VecDeque<Plan>,
}

impl Search {
    pub fn new(scenario: &Scenario, baseline: &Baseline, seed: u64) -> Self {
        let mut known = HashSet::new();
        let mut singles = Vec::new();
        for run in &baseline.sightings {
            for position in 0..run.len() {
                let trigger = Trigger::naming(run, position, &baseline.sightings);
                if known.insert(trigger.clone()) {
                    singles.extend(
                        faults(scenario, baseline, &run[..position], &run[position])
                            .iter()
                            .map(|fault| Disturbance::new(fault.clone(), trigger.clone())),
                    );
                }
            }
        }
        singles.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        // A request that only some calm runs make would give a finding that only sometimes replays.
        let is_flighty = |single: &Disturbance| !baseline.sightings.iter().all(|run| single.at.fires_in(run));
        singles.sort_by_cached_key(|single| {
            let Request { actor, verb, .. } = &single.at.request;
            (is_flighty(single), !scenario.tests(actor), single.fault == Fault::CrashBefore, !verb.writes())
        });
        Search { queue: singles.into_iter().map(|single| Plan(vec![single])).collect() }
    }

    pub fn next(&mut self) -> Option<Plan> {
        self.queue.pop_front()
    }

    pub fn left(&self) -> impl Iterator<Item = &Plan> {
        self.queue.iter()
    }

    pub fn learn(&mut self, plan: &Plan, outcome: &Outcome) {
        // A longer plan would only break the same rule again.
        if matches!(&outcome.ending, Ending::Violated(violation) if !violation.may_heal) {
            return;
        }
        for (&position, &step) in &outcome.notes.could_span {
            let disturbance = &plan.0[position];
            if disturbance.fault == Fault::Hold && disturbance.through_step < Some(step) {
                let mut longer = plan.clone();
                longer.0[position].through_step = Some(step);
                self.queue.push_front(longer);
            }
        }
    }
}

fn faults(
    scenario: &Scenario,
    baseline: &Baseline,
    earlier: &[Sighting],
    sighting: &Sighting,
) -> &'static [Fault] {
    // A crash before a write is the same as one after the write before it, if nothing lasting lies between.
    let follows_its_own = earlier.iter().rfind(|earlier| earlier.request.verb.writes()).is_some_and(|last| {
        last.step == sighting.step && last.request.actor == sighting.request.actor && !baseline.uses_run_dir
    });
    match (scenario.tests(&sighting.request.actor), sighting.request.verb.writes()) {
        (true, true) if follows_its_own => return &[Fault::Hold, Fault::CrashAfter],
        (true, true) => return &[Fault::Hold, Fault::CrashAfter, Fault::CrashBefore],
        (true, false) => {}
        (false, true) => return &[Fault::Hold],
        (false, false) => return &[],
    }
    // Holding a read is like holding the next write, unless a later step changes what the read would see.
    let reads = |target| {
        baseline.catalog.address(&target).is_ok_and(|written| {
            written.resource == sighting.request.resource
                && (sighting.name.is_empty() || sighting.name == written.name)
        })
    };
    let mut later = scenario.steps.iter().filter(|step| step.number > sighting.step);
    if later.any(|step| step.targets().is_none_or(|targets| targets.into_iter().any(reads))) {
        &[Fault::Hold]
    } else {
        &[]
    }
}
