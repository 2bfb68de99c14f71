//! Which plans to try, and in which order.

mod attempt;
mod bookmark;
mod candidates;
mod combinations;
mod coverage;
mod lanes;
mod packing;
mod selection;
mod shard;
mod shrink;
mod survey;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, VecDeque};

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

pub(crate) use attempt::{Attempt, Fate, Purpose};
pub(crate) use bookmark::Bookmark;
pub use coverage::Coverage;
pub(crate) use selection::Filter;
pub use selection::Selection;
pub use shard::Shard;
pub(crate) use shrink::shrink;

use crate::faults::{Span, Worth};
use crate::history::{Baseline, Record};
use crate::plan::{Fault, Plan};
use crate::scenario::Scenario;
use candidates::{Candidate, Menu};
use combinations::{Combinations, Sequel};
use lanes::Lanes;
use survey::Survey;

/// So many runs have only single faults, unless the likely ones run out. From then on a large scenario shares its budget.
const SINGLES_FIRST: usize = 100;
/// What a run shows is learned once three times as many plans have been given out, within these bounds. That makes
/// the plans the same in whichever order the runs end, and lets so many go ahead of one that is slow.
const DELAYS_OF_A_LESSON: (usize, usize) = (4, 256);

#[derive(Default)]
pub(crate) struct Bounds {
    pub seed: u64,
    /// The most faults that are made to meet in one plan. With 1, none are packed either.
    pub depth: usize,
    /// Try only the plans that are near this one.
    pub around: Option<Plan>,
    /// These go before all others.
    pub first: Vec<Plan>,
    pub shard: Shard,
    pub filter: Filter,
    /// Where earlier hunts have stopped.
    pub earlier: Bookmark,
}

/// All that a run changes about the plans to come.
#[derive(Default)]
struct Lesson {
    /// Single faults that it had no room for, and those that it has shown to be possible.
    singles: Vec<Candidate>,
    /// The faults of a pack that ran clean.
    packed: Vec<Fault>,
    sequel: Option<Sequel>,
}

/// The whole search: single faults, packed where they can be, and then pairs and triples by turns with the rest.
pub(crate) struct Search<'a> {
    menu: Menu<'a>,
    first: VecDeque<Plan>,
    survey: Survey<'a>,
    singles: Lanes<'a>,
    combinations: Combinations<'a>,
    random: ChaCha8Rng,
    /// By the number of their attempt.
    lessons: BTreeMap<usize, Lesson>,
    given: usize,
    learned: usize,
    bookmark: Bookmark,
}

impl<'a> Search<'a> {
    pub fn new(scenario: &'a Scenario, baseline: &'a Baseline, bounds: &'a Bounds) -> Self {
        let menu = Menu::new(scenario, baseline, &bounds.filter);
        let mut random = ChaCha8Rng::seed_from_u64(bounds.seed);
        let fits = |plan: &&Plan| {
            plan.0.first().is_some_and(|first| bounds.shard.owns(first))
                && plan.0.iter().all(|fault| bounds.filter.admits(fault))
        };
        let mut search = Search {
            first: bounds.first.iter().filter(fits).cloned().collect(),
            survey: Survey::new(menu.clone(), bounds, &mut random),
            singles: Lanes::new(scenario, bounds.depth > 1),
            combinations: Combinations::new(menu.clone(), bounds),
            lessons: BTreeMap::new(),
            given: 0,
            learned: 0,
            bookmark: bounds.earlier.clone(),
            menu,
            random,
        };
        let spans = bounds.earlier.spans.iter().map(|fault| Candidate::of(fault.clone(), Worth::Major));
        let mut candidates = search.survey.without_a_request();
        candidates.extend(spans);
        search.enter(candidates);
        search.survey_further();
        search
    }

    /// `None` if there is nothing to try until more has been reported.
    pub fn next(&mut self) -> Option<Attempt> {
        let (fewest, most) = DELAYS_OF_A_LESSON;
        while self.learned + (2 * self.learned).clamp(fewest, most) <= self.given {
            self.learn()?;
        }
        loop {
            if let Some((faults, purpose)) = self.draw() {
                self.given += 1;
                return Some(Attempt::new(self.given - 1, faults, purpose));
            }
            self.learn()?;
        }
    }

    /// Must be told of each attempt's first run. `is_clean` is false if that broke a check, or may have.
    ///
    /// Gives the plans that it has tried, to be [crossed off](Search::cross_off) once they have a verdict.
    pub fn report(&mut self, attempt: &Attempt, record: &Record, is_clean: bool) -> Vec<Plan> {
        let (mut lesson, scenario) = (Lesson::default(), self.menu.scenario);
        let mut tried =
            Vec::from_iter((attempt.purpose == Purpose::Combination).then(|| attempt.plan.clone()));
        for (position, fate) in
            attempt.fates(record).enumerate().filter(|_| attempt.purpose == Purpose::Singles)
        {
            let (fault, worth) = (&attempt.plan.0[position], attempt.worths[position]);
            if fate == Fate::Postponed {
                lesson.singles.push(Candidate::of(fault.clone(), worth));
                continue;
            }
            tried.push(Plan(vec![fault.clone()]));
            if let Some(longer) = self.menu.spanning(record, position) {
                let worth = if longer.family().span == Span::Ordinary { Worth::Minor } else { worth };
                self.bookmark.spans.push(longer.clone());
                lesson.singles.push(Candidate::of(longer, worth));
            }
            lesson
                .packed
                .extend((attempt.is_a_pack() && is_clean && fate == Fate::Tried).then(|| fault.clone()));
        }
        if is_clean && !attempt.is_a_pack() && record.first_not_injected().is_none() {
            lesson.sequel = Some(self.combinations.sequel_of(record, &record.course(scenario)));
        }
        self.lessons.insert(attempt.number, lesson);
        tried
    }

    /// A hunt that goes on from this one leaves them out.
    pub fn cross_off(&mut self, plans: &[Plan]) {
        plans.iter().for_each(|plan| self.bookmark.note(plan));
    }

    /// Adds what was not tried.
    pub fn close(mut self, coverage: &mut BTreeMap<String, Coverage>) -> Closed {
        let unlearned = std::mem::take(&mut self.lessons).into_values();
        self.enter(unlearned.flat_map(|lesson| lesson.singles).collect());
        let waiting = self.singles.waiting().map(Fault::name).chain(self.combinations.waiting());
        let left = waiting.map(|name| (name, 1)).chain(self.combinations.passed_over.clone());
        let left = left
            .chain(self.survey.remainder())
            .map(|(name, left)| (name, Coverage { left, ..Coverage::default() }));
        for (name, counts) in left.chain(self.survey.set_aside.clone()) {
            *coverage.entry(name.to_owned()).or_default() += counts;
        }
        Closed {
            not_applicable: coverage::not_applicable(&self.menu, coverage),
            is_left_out: self.given == 0 && self.survey.has_shared && self.singles.waiting().next().is_none(),
            bookmark: self.bookmark.tidied(),
        }
    }

    fn draw(&mut self) -> Option<(Vec<(Fault, Worth)>, Purpose)> {
        let whole =
            |(plan, purpose): (Plan, _)| (plan.0.into_iter().map(|it| (it, Worth::Major)).collect(), purpose);
        if let Some(plan) = self.first.pop_front() {
            return Some(whole((plan, Purpose::Combination)));
        }
        while !self.singles.has_a_likely_one() && self.survey_further() {}
        let shares = self.given > SINGLES_FIRST || !self.singles.has_a_likely_one();
        let Search { singles, combinations, .. } = self;
        let mut combination = || combinations.next().map(whole);
        let in_its_turn = (shares && self.given % 3 == 2).then(&mut combination).flatten();
        in_its_turn.or_else(|| Some((singles.next()?, Purpose::Singles))).or_else(combination)
    }

    /// `None` if the next lesson has yet to come.
    fn learn(&mut self) -> Option<()> {
        let Lesson { singles, packed, sequel } = self.lessons.remove(&self.learned)?;
        self.learned += 1;
        self.enter(singles);
        self.combinations.build_on(packed);
        sequel.into_iter().for_each(|sequel| self.combinations.learn(sequel));
        Some(())
    }

    /// False once all requests have been looked at.
    fn survey_further(&mut self) -> bool {
        self.survey.further().map(|candidates| self.enter(candidates)).is_some()
    }

    fn enter(&mut self, candidates: Vec<Candidate>) {
        let (new, earlier) = self.survey.sift(candidates);
        self.singles.add(new, &mut self.random);
        self.combinations.build_on(earlier);
    }
}

/// How a search has ended.
pub(crate) struct Closed {
    /// The faults that had no plan, and why.
    pub not_applicable: BTreeMap<String, String>,
    /// It had no plan only because all are other shards'.
    pub is_left_out: bool,
    pub bookmark: Bookmark,
}
