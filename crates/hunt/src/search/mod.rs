//! Which plans to try, and in which order.

mod candidates;
mod combinations;
mod coverage;
mod shard;
mod shrink;
mod singles;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

pub use coverage::Coverage;
pub(crate) use coverage::not_applicable;
pub use shard::Shard;
pub(crate) use shrink::shrink;

use crate::faults::{EARLY_STEP, Worth, key_of};
use crate::history::{Baseline, Record};
use crate::plan::{Fault, Plan};
use crate::scenario::Scenario;
use candidates::Candidate;
use combinations::Combinations;
use singles::Singles;

/// So many plans have one fault before any has more. From then on a large scenario shares its budget.
const SINGLES_FIRST: usize = 100;

/// A source of plans.
pub(crate) trait Strategy {
    /// `None` if there is nothing to try until more has been learned.
    fn next(&mut self) -> Option<Plan>;

    /// Is told of each run that ended clean.
    fn learn(&mut self, record: &Record);
}

pub(crate) struct Bounds {
    pub seed: u64,
    /// The most faults in one plan.
    pub depth: usize,
    /// Try this plan, and then only those near it.
    pub around: Option<Plan>,
    pub shard: Shard,
}

/// The whole search: the singles that are worth most, then combinations and the other singles by turns.
pub(crate) struct Search<'a> {
    /// The plan to search around, which is tried first.
    centre: Option<Plan>,
    major: Singles<'a>,
    minor: Singles<'a>,
    combinations: Combinations<'a>,
    pruned: Vec<&'static str>,
    /// The names of the plans that are other shards'.
    elsewhere: BTreeSet<&'static str>,
    given: usize,
}

impl<'a> Search<'a> {
    pub fn new(scenario: &'a Scenario, baseline: &'a Baseline, bounds: &Bounds) -> Self {
        let mut candidates: Vec<Candidate> = baseline
            .courses
            .iter()
            .flat_map(|course| candidates::after(&Plan::default(), scenario, baseline, course))
            .collect();
        candidates.sort_by_key(|candidate| candidate.worth);
        let mut offers = HashMap::new();
        candidates
            .retain(|it| *offers.entry(it.fault.clone()).and_modify(|count| *count += 1).or_insert(1) == 1);
        let elsewhere = candidates.extract_if(.., |candidate| !bounds.shard.owns(&candidate.fault));
        let elsewhere = elsewhere.map(|candidate| candidate.fault.name()).collect();
        for Candidate { fault, worth, .. } in &mut candidates {
            if bounds.around.as_ref().is_some_and(|centre| !is_near(fault, centre)) {
                *worth = Worth::Pruned;
            }
            // What only some baseline runs have would give a finding that only sometimes replays.
            let is_rare = match fault.at.trigger() {
                Some(trigger) => {
                    baseline.courses.iter().any(|course| course.sightings.find(trigger).is_none())
                }
                None => offers[&*fault] < baseline.courses.len(),
            };
            if is_rare {
                *worth = Worth::Minor.max(*worth);
            }
        }
        let pruned = candidates.extract_if(.., |candidate| candidate.worth == Worth::Pruned);
        let pruned = pruned.map(|candidate| candidate.fault.name()).collect();
        let (minor, major) = candidates.into_iter().partition(|candidate| candidate.worth == Worth::Minor);
        let mut random = ChaCha8Rng::seed_from_u64(bounds.seed);
        Search {
            major: Singles::new(scenario, major, &mut random),
            minor: Singles::new(scenario, minor, &mut random),
            combinations: Combinations::new(scenario, baseline, bounds.depth, random),
            centre: bounds
                .around
                .clone()
                .filter(|centre| centre.0.first().is_some_and(|first| bounds.shard.owns(first))),
            pruned,
            elsewhere,
            given: 0,
        }
    }

    /// Whether it has no plan only because all are other shards'.
    pub fn is_left_out(&self) -> bool {
        !self.elsewhere.is_empty()
            && self.given == 0
            && self.major.left().chain(self.minor.left()).next().is_none()
    }

    /// Adds what was not tried.
    pub fn account(&self, coverage: &mut BTreeMap<String, Coverage>) {
        let mut add = |name: &str, counts| *coverage.entry(name.to_owned()).or_default() += counts;
        self.elsewhere.iter().for_each(|name| add(name, Coverage::default()));
        self.pruned.iter().for_each(|name| add(name, Coverage { pruned: 1, ..Coverage::default() }));
        let waiting = self.major.left().chain(self.minor.left()).chain(self.combinations.left());
        for (name, left) in waiting.map(|plan| (plan.name(), 1)).chain(self.combinations.passed_over.clone())
        {
            add(name, Coverage { left, ..Coverage::default() });
        }
    }
}

impl Strategy for Search<'_> {
    fn next(&mut self) -> Option<Plan> {
        let Search { centre, major, minor, combinations, given, .. } = self;
        let order: [&mut dyn Strategy; 3] = match *given % 6 {
            2 | 5 if *given > SINGLES_FIRST => [combinations, major, minor],
            0 | 3 => [major, minor, combinations],
            _ => [major, combinations, minor],
        };
        centre
            .take()
            .or_else(|| order.into_iter().find_map(|strategy| strategy.next()))
            .inspect(|_| *given += 1)
    }

    fn learn(&mut self, record: &Record) {
        self.major.learn(record);
        self.minor.learn(record);
        self.combinations.learn(record);
    }
}

/// Whether a fault comes during the same steps as one of a plan, and meets the same actor or resource.
fn is_near(fault: &Fault, centre: &Plan) -> bool {
    centre.0.iter().any(|known| {
        (known.at.after_step()..=known.through_step.unwrap_or(known.at.after_step()))
            .contains(&fault.at.after_step())
            && (known.victim() == fault.victim() || known.at.resource() == fault.at.resource())
    })
}

/// Where the last fault left room for the user's next step, the plan in which that step goes first.
fn spanning(scenario: &Scenario, record: &Record) -> Option<Plan> {
    // What is owed after a change of the cluster is only known at rest.
    let mut longer = Some(record.plan.clone()).filter(|plan| plan.debt().is_none())?;
    let step = record.conduct.could_span.get(&longer.0.len().checked_sub(1)?).copied();
    let last =
        longer.0.last_mut().filter(|last| step > last.through_step && last.behaviour().can_span(&last.at))?;
    last.through_step = step;
    scenario.allows(&key_of(EARLY_STEP)).then_some(longer)
}
