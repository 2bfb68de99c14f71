//! Pairs and triples. Each extends a plan that ran clean by a fault of what that run went on to do.
//!
//! There are far too many to try, so they are drawn by lot. The odds favour a plan that reached states not seen
//! before, a request that no baseline run makes, and one that comes while the last fault is still felt.

use std::collections::{BTreeMap, HashMap, HashSet};

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use shakedown_objects::Str;
use shakedown_objects::route::Verb;

use super::candidates::{self, Candidate};
use super::{Strategy, spanning};
use crate::faults::Worth;
use crate::history::{Baseline, Record};
use crate::plan::{Fault, Plan};
use crate::scenario::Scenario;

/// Only so many of the luckiest plans are kept, which bounds the memory of a long hunt.
const KEPT: usize = 10_000;
const ODDS_OF_A_SPAN: f64 = 30.0;

fn factor(applies: bool, factor: f64) -> f64 {
    if applies { factor } else { 1.0 }
}

pub(super) struct Combinations<'a> {
    scenario: &'a Scenario,
    baseline: &'a Baseline,
    depth: usize,
    random: ChaCha8Rng,
    baseline_states: HashSet<u64>,
    states: HashSet<u64>,
    /// How often a fault has been offered after one of a family, at a resource.
    offered: HashMap<(usize, Str, Fault), u32>,
    /// Each plan is due at a random time, the sooner the better its odds. The bits of a positive float sort as it does.
    waiting: BTreeMap<(u64, usize), Plan>,
    tickets: usize,
    now: f64,
    /// How many plans were not kept, by name.
    pub passed_over: BTreeMap<&'static str, usize>,
}

impl<'a> Combinations<'a> {
    pub fn new(scenario: &'a Scenario, baseline: &'a Baseline, depth: usize, random: ChaCha8Rng) -> Self {
        let usual = baseline.courses.iter().flat_map(|course| &course.circumstances);
        let baseline_states: HashSet<u64> = usual.map(|circumstances| circumstances.state).collect();
        Combinations {
            scenario,
            baseline,
            depth,
            random,
            states: baseline_states.clone(),
            baseline_states,
            offered: HashMap::new(),
            waiting: BTreeMap::new(),
            tickets: 0,
            now: 0.0,
            passed_over: BTreeMap::new(),
        }
    }

    pub fn left(&self) -> impl Iterator<Item = &Plan> {
        self.waiting.values()
    }

    fn enter(&mut self, odds: f64, plan: Plan) {
        let time = self.now - (1.0 - self.random.random::<f64>()).ln() / odds;
        self.tickets += 1;
        self.waiting.insert((time.to_bits(), self.tickets), plan);
        if self.waiting.len() > KEPT
            && let Some((_, unluckiest)) = self.waiting.pop_last()
        {
            *self.passed_over.entry(unluckiest.name()).or_default() += 1;
        }
    }

    fn odds(&mut self, last: &Fault, candidate: &Candidate) -> f64 {
        let Candidate { fault, worth, distance, overlaps, state } = candidate;
        let (at, is_usual) = (&fault.at, self.baseline_states.contains(state));
        let is_new = !self
            .baseline
            .courses
            .iter()
            .any(|course| at.trigger().is_none_or(|at| course.sightings.have_the_like_of(at)));
        let leaves_no_trace = last.family().leaves_no_trace;
        let is_later = at.after_step() > last.through_step.unwrap_or(last.at.after_step());
        let closeness = match distance {
            _ if *overlaps => 4.0,
            _ if is_usual && (is_later || leaves_no_trace) => 0.05,
            ..2 => 3.0,
            _ => 0.7,
        };
        let sort = (last.rank(), last.at.resource(), fault.clone());
        let offers = self.offered.entry(sort).or_default();
        *offers += 1;
        closeness
            * factor(is_new, 6.0)
            * factor(!is_usual, 2.0)
            * factor(at.resource() == last.at.resource(), 1.5)
            * factor(matches!(at.verb(), Some(Verb::Create | Verb::Delete)), 1.5)
            * factor(at.verb().is_some_and(|verb| !verb.writes()), 0.3)
            * factor(*worth == Worth::Minor, 0.1)
            * factor(fault.seconds.is_some(), 0.3)
            * factor(!self.scenario.tests(&fault.victim()), 0.2)
            / f64::from(*offers)
    }
}

impl Strategy for Combinations<'_> {
    fn next(&mut self) -> Option<Plan> {
        let ((time, _), plan) = self.waiting.pop_first()?;
        self.now = f64::from_bits(time);
        Some(plan)
    }

    fn learn(&mut self, record: &Record) {
        let (plan, course) = (&record.plan, record.course(self.scenario));
        let Some(last) = plan.0.last().filter(|_| record.first_not_injected().is_none()) else { return };
        let reached = course.circumstances.iter();
        let novelty = reached.filter(|circumstances| self.states.insert(circumstances.state)).count();
        let promise = factor(novelty > 0, 3.0);
        if let Some(longer) = spanning(self.scenario, record).filter(|_| plan.0.len() > 1) {
            self.enter(ODDS_OF_A_SPAN * promise, longer);
        }
        if plan.0.len() >= self.depth {
            return;
        }
        let promise =
            promise * factor(plan.0.len() > 1, 0.05) * factor(!self.scenario.tests(&last.victim()), 0.3);
        let mut known = HashSet::new();
        for candidate in candidates::after(plan, self.scenario, self.baseline, &course) {
            if candidate.worth != Worth::Pruned && known.insert(candidate.fault.clone()) {
                let odds = promise * self.odds(last, &candidate);
                self.enter(odds, Plan([&plan.0[..], &[candidate.fault]].concat()));
            }
        }
    }
}
