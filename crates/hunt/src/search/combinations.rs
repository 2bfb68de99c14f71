//! Pairs and triples. Each extends a plan that ran clean by a fault of what that run went on to do.
//!
//! There are far too many to try, so they are drawn by lot. The odds favour a plan that reached states not seen
//! before, a request that no baseline run makes, and one that comes while the last fault is still felt.

use std::collections::{BTreeMap, HashMap, HashSet};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shakedown_objects::Str;
use shakedown_objects::route::Verb;

use super::candidates::{Candidate, Menu};
use super::{Bounds, Purpose};
use crate::faults::{Site, Worth};
use crate::history::{Course, Record};
use crate::plan::{Fault, Plan};

/// Only so many of the luckiest plans are kept, which bounds the memory of a long hunt.
const KEPT: usize = 10_000;
const ODDS_OF_A_SPAN: f64 = 30.0;
/// A fault that comes more requests than this after another is as good as alone.
const REACH_OF_A_FAULT: usize = 100;
/// One turn in so many goes to a fault that has only run in a pack.
const TURNS_FOR_GROUNDWORK: usize = 3;

/// A random time, the sooner the better its odds, and a serial number. The bits of a positive float sort as it does.
type Ticket = (u64, usize);

/// What can be built on a run.
pub(super) struct Sequel {
    plan: Plan,
    states: Vec<u64>,
    /// The same plan, with one more step going first.
    longer: Option<Plan>,
    followers: Vec<Follower>,
}

struct Follower {
    candidate: Candidate,
    /// How many writes come between the last fault and its own.
    distance: usize,
    /// It comes while an earlier fault still stands.
    overlaps: bool,
    state: u64,
}

fn factor(applies: bool, factor: f64) -> f64 {
    if applies { factor } else { 1.0 }
}

pub(super) struct Combinations<'a> {
    menu: Menu<'a>,
    bounds: &'a Bounds,
    random: ChaCha8Rng,
    baseline_states: HashSet<u64>,
    states: HashSet<u64>,
    /// How often a fault has been offered after one of a family, at a resource.
    offered: HashMap<(usize, Str, Fault), u32>,
    waiting: BTreeMap<Ticket, Plan>,
    groundwork: BTreeMap<Ticket, Fault>,
    given: usize,
    tickets: usize,
    now: f64,
    /// How many plans were not kept, by name.
    pub passed_over: BTreeMap<&'static str, usize>,
}

impl<'a> Combinations<'a> {
    pub fn new(menu: Menu<'a>, bounds: &'a Bounds) -> Self {
        let usual = menu.baseline.courses.iter().flat_map(|course| &course.circumstances);
        let baseline_states: HashSet<u64> = usual.map(|circumstances| circumstances.state).collect();
        Combinations {
            menu,
            bounds,
            // A hunt that goes on from another draws other lots.
            random: ChaCha8Rng::seed_from_u64(bounds.seed.wrapping_add((bounds.earlier.len() as u64) << 32)),
            groundwork: BTreeMap::new(),
            given: 0,
            states: baseline_states.clone(),
            baseline_states,
            offered: HashMap::new(),
            waiting: BTreeMap::new(),
            tickets: 0,
            now: 0.0,
            passed_over: BTreeMap::new(),
        }
    }

    /// The names of the plans.
    pub fn waiting(&self) -> impl Iterator<Item = &'static str> {
        self.waiting.values().map(Plan::name)
    }

    /// Takes faults that have been tried, but not in a run of their own.
    pub fn build_on(&mut self, faults: Vec<Fault>) {
        for fault in faults.into_iter().filter(|_| self.bounds.depth > 1) {
            let odds = factor(!self.menu.scenario.tests(&fault.victim()), 0.3);
            let ticket = self.ticket(odds);
            self.groundwork.insert(ticket, fault);
        }
    }

    pub fn next(&mut self) -> Option<(Plan, Purpose)> {
        self.given += 1;
        if (self.waiting.is_empty() || self.given.is_multiple_of(TURNS_FOR_GROUNDWORK))
            && let Some((_, fault)) = self.groundwork.pop_first()
        {
            return Some((Plan(vec![fault]), Purpose::Groundwork));
        }
        let ((time, _), plan) = self.waiting.pop_first()?;
        self.now = f64::from_bits(time);
        Some((plan, Purpose::Combination))
    }

    /// Takes a run that was clean, and met all of its faults.
    pub fn sequel_of(&self, record: &Record, course: &Course) -> Sequel {
        let plan = record.plan.clone();
        let last = plan.0.len() - 1;
        let shares_its_request = plan.0[last].behaviour().watcher().is_some();
        let comes_later = |site: &Site| {
            let request = Some(site.circumstances.request);
            request > course.struck || request == course.struck && shares_its_request
        };
        let terrain = self.menu.terrain(course);
        let sites = (0..course.sightings.len()).map(|position| terrain.site(position)).filter(comes_later);
        let (mut distance, mut followers, mut known) = (0, Vec::new(), HashSet::new());
        for site in sites.take(if plan.0.len() < self.bounds.depth { REACH_OF_A_FAULT } else { 0 }) {
            let (overlaps, state) = (site.position < course.advanced_after, site.circumstances.state);
            let mut candidates = self.menu.at(&site, &plan);
            candidates.retain(|it| {
                it.worth != Worth::Pruned
                    && self.menu.filter.admits(&it.fault)
                    && known.insert(it.fault.clone())
            });
            followers.extend(candidates.into_iter().map(|candidate| Follower {
                candidate,
                distance,
                overlaps,
                state,
            }));
            distance += usize::from(site.writes());
        }
        let longer = self.menu.spanning(record, last).filter(|_| last > 0);
        Sequel {
            longer: longer.map(|fault| Plan([&plan.0[..last], &[fault]].concat())),
            states: course.circumstances.iter().map(|circumstances| circumstances.state).collect(),
            followers,
            plan,
        }
    }

    pub fn learn(&mut self, Sequel { plan, states, longer, followers }: Sequel) {
        let novelty = states.into_iter().filter(|state| self.states.insert(*state)).count();
        let (promise, last) = (factor(novelty > 0, 3.0), &plan.0[plan.0.len() - 1]);
        longer.into_iter().for_each(|longer| self.enter(ODDS_OF_A_SPAN * promise, longer));
        let promise =
            promise * factor(plan.0.len() > 1, 0.05) * factor(!self.menu.scenario.tests(&last.victim()), 0.3);
        for follower in followers {
            let odds = promise * self.odds(last, &follower);
            self.enter(odds, Plan([&plan.0[..], &[follower.candidate.fault]].concat()));
        }
    }

    fn ticket(&mut self, odds: f64) -> Ticket {
        let time = self.now - (1.0 - self.random.random::<f64>()).ln() / odds;
        self.tickets += 1;
        (time.to_bits(), self.tickets)
    }

    fn enter(&mut self, odds: f64, plan: Plan) {
        if self.bounds.earlier.has(&plan.0) {
            return;
        }
        let ticket = self.ticket(odds);
        self.waiting.insert(ticket, plan);
        if self.waiting.len() > KEPT
            && let Some((_, unluckiest)) = self.waiting.pop_last()
        {
            *self.passed_over.entry(unluckiest.name()).or_default() += 1;
        }
    }

    fn odds(&mut self, last: &Fault, follower: &Follower) -> f64 {
        let Follower { candidate: Candidate { fault, worth }, distance, overlaps, state } = follower;
        let (at, is_usual) = (&fault.at, self.baseline_states.contains(state));
        let is_new = !self
            .menu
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
            * factor(!self.menu.scenario.tests(&fault.victim()), 0.2)
            / f64::from(*offers)
    }
}
