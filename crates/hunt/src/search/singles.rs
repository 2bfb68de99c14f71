//! Plans with one fault, unlike ones first.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::candidates::Candidate;
use super::{Strategy, spanning};
use crate::faults::{FAMILIES, Span, Worth};
use crate::history::Record;
use crate::plan::{Fault, Plan};
use crate::scenario::Scenario;

/// Whether its faults are long ones, the rank of their family, and whether their victim is a built-in controller.
type Lane = (bool, usize, bool);

/// Holding a controller under test is the way to the commonest races, so that lane has several turns in a round.
const TURNS_OF_HOLDS: usize = 3;

/// Takes a plan from each lane in turn, so that no family waits for another.
pub(super) struct Singles<'a> {
    scenario: &'a Scenario,
    lanes: BTreeMap<Lane, VecDeque<Plan>>,
    turns: VecDeque<Lane>,
    sitting_out: HashSet<Lane>,
    /// Steps that go before a held request find the most, so they wait for no turn.
    early_steps: Vec<Plan>,
    given: HashSet<Plan>,
}

impl<'a> Singles<'a> {
    pub fn new(scenario: &'a Scenario, mut candidates: Vec<Candidate>, random: &mut ChaCha8Rng) -> Self {
        candidates.shuffle(random);
        let mut alike = HashMap::new();
        candidates.sort_by_cached_key(
            |Candidate { fault: Fault { kind, at, seconds, .. }, worth, .. }| {
                let earlier = alike
                    .entry((
                        kind.name().to_owned(),
                        at.trigger().map(|it| it.request.clone()),
                        at.after_step(),
                        *seconds,
                    ))
                    .or_insert(0);
                *earlier += 1;
                (*worth != Worth::Prime, *earlier, at.verb().is_some_and(|verb| !verb.writes()))
            },
        );
        let mut singles = Singles {
            scenario,
            lanes: BTreeMap::new(),
            turns: VecDeque::new(),
            sitting_out: HashSet::new(),
            early_steps: Vec::new(),
            given: HashSet::new(),
        };
        for Candidate { fault, .. } in candidates {
            singles.lane(&fault).push_back(Plan(vec![fault]));
        }
        singles.turns.make_contiguous().sort();
        singles
    }

    fn lane(&mut self, fault: &Fault) -> &mut VecDeque<Plan> {
        let lane @ (is_long, _, is_built_in) =
            (fault.seconds.is_some(), fault.rank(), !self.scenario.tests(&fault.victim()));
        if !self.turns.contains(&lane) {
            let share = if fault.family().span == Span::IsAnEarlyStep && !is_long && !is_built_in {
                TURNS_OF_HOLDS
            } else {
                1
            };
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
            // A bad day has fewer ways to go wrong than an order has, so its lane sits out every other round.
            if FAMILIES[lane.1].at_rest.is_some() && !self.sitting_out.insert(lane) {
                self.sitting_out.remove(&lane);
                self.turns.push_back(lane);
            } else if let Some(plan) = self.lanes.get_mut(&lane)?.pop_front() {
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

    fn learn(&mut self, record: &Record) {
        let Some(longer) =
            self.given.contains(&record.plan).then(|| spanning(self.scenario, record)).flatten()
        else {
            return;
        };
        let fault = longer.0[0].clone();
        match fault.family().span {
            Span::IsAnEarlyStep if self.scenario.tests(&fault.victim()) => self.early_steps.push(longer),
            Span::IsAnEarlyStep | Span::Promising => self.lane(&fault).push_front(longer),
            Span::Ordinary => self.lane(&fault).push_back(longer),
        }
    }
}
