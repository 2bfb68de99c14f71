//! Plans with one disturbance, unlike ones first.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::candidates::{Candidate, Worth};
use super::{Strategy, spanning};
use crate::plan::{Disturbance, Family, Plan};
use crate::run::Outcome;
use crate::scenario::Scenario;

/// A family, and whether its victim is a built-in controller.
type Lane = (Family, bool);

/// Holding a controller under test is the way to the commonest races, so that lane has several turns in a round.
const TURNS_OF_HOLDS: usize = 3;

/// Takes a plan from each lane in turn, so that no family waits for another.
pub(super) struct Singles<'a> {
    scenario: &'a Scenario,
    lanes: BTreeMap<Lane, VecDeque<Plan>>,
    turns: VecDeque<Lane>,
    /// Steps that go before a held request find the most, so they wait for no turn.
    early_steps: Vec<Plan>,
    given: HashSet<Plan>,
}

impl<'a> Singles<'a> {
    pub fn new(scenario: &'a Scenario, mut candidates: Vec<Candidate>, random: &mut ChaCha8Rng) -> Self {
        candidates.shuffle(random);
        let mut alike = HashMap::new();
        candidates.sort_by_cached_key(
            |Candidate { disturbance: Disturbance { fault, at, .. }, worth, .. }| {
                let earlier = alike
                    .entry((std::mem::discriminant(fault), at.request.clone(), at.after_step))
                    .or_insert(0);
                *earlier += 1;
                (*worth != Worth::Prime, *earlier, !at.request.verb.writes())
            },
        );
        let mut singles = Singles {
            scenario,
            lanes: BTreeMap::new(),
            turns: VecDeque::new(),
            early_steps: Vec::new(),
            given: HashSet::new(),
        };
        for Candidate { disturbance, .. } in candidates {
            singles.lane(&disturbance).push_back(Plan(vec![disturbance.clone()]));
        }
        singles.turns.make_contiguous().sort();
        singles
    }

    fn lane(&mut self, disturbance: &Disturbance) -> &mut VecDeque<Plan> {
        let lane = (disturbance.fault.family(), !self.scenario.tests(disturbance.victim()));
        if !self.turns.contains(&lane) {
            let share = if lane == (Family::Hold, false) { TURNS_OF_HOLDS } else { 1 };
            self.turns.extend(std::iter::repeat_n(lane, share));
        }
        self.lanes.entry(lane).or_default()
    }

    pub fn left(&self) -> impl Iterator<Item = &Plan> {
        self.lanes.values().flatten().chain(&self.early_steps)
    }

    fn take_turn(&mut self) -> Option<Plan> {
        loop {
            let lane = self.turns.pop_front()?;
            if let Some(plan) = self.lanes.get_mut(&lane)?.pop_front() {
                self.turns.push_back(lane);
                return Some(plan);
            }
        }
    }
}

impl Strategy for Singles<'_> {
    fn next(&mut self) -> Option<Plan> {
        let plan = self.early_steps.pop().or_else(|| self.take_turn())?;
        self.given.insert(plan.clone());
        Some(plan)
    }

    fn learn(&mut self, plan: &Plan, outcome: &Outcome) {
        if !self.given.contains(plan) {
            return;
        }
        if let Some(longer) = spanning(self.scenario, plan, outcome) {
            match &longer.0[0] {
                early if early.family() == Family::EarlyStep && self.scenario.tests(early.victim()) => {
                    self.early_steps.push(longer);
                }
                // To be down while a step lands is much like being held.
                other if matches!(other.family(), Family::Crash | Family::Rewind | Family::Eviction) => {
                    self.lane(other).push_back(longer.clone());
                }
                other => self.lane(other).push_front(longer.clone()),
            }
        }
    }
}
