//! The single faults that are still to be tried. Each family has its turns, so that none waits for another.

use std::collections::{BTreeMap, HashMap};

use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::candidates::Candidate;
use super::packing::Pack;
use crate::faults::{FAMILIES, Worth};
use crate::plan::{Fault, Request};
use crate::scenario::Scenario;

/// A pack is filled from so many of the faults that are next.
const REACH_OF_A_PACK: usize = 200;
/// Every family has had a turn by then, which is just after the second of those with the most.
const END_OF_THE_FIRST_ROUND: usize = 17;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Sort {
    /// Its victim is a built-in controller.
    is_built_in: bool,
    /// It is the long form of a fault that has a brief one too.
    is_long: bool,
    family: usize,
    lets_a_step_go_first: bool,
}

/// By its worth, how many like it came before, whether it strikes a read, and when it was added.
type Place = (Worth, usize, bool, usize);

#[derive(Default)]
struct Lane {
    waiting: BTreeMap<Place, Fault>,
    last_turn: usize,
}

pub(super) struct Lanes<'a> {
    scenario: &'a Scenario,
    packs: bool,
    lanes: BTreeMap<Sort, Lane>,
    /// How many faults of a kind and a length there have been, at one sort of request in one step.
    alike: HashMap<(String, Option<u32>, Option<Request>, usize), usize>,
    added: usize,
    now: usize,
}

impl Sort {
    /// When a lane's turn comes for a fault of that worth. The unit of time is arbitrary.
    fn next_turn(self, last: usize, worth: Worth) -> usize {
        let by_worth = match worth {
            Worth::Prime => 36,
            Worth::Major => 48,
            Worth::Minor | Worth::Pruned => 192,
        };
        let wait = by_worth / FAMILIES[self.family].turns;
        match self.is_built_in || self.is_long {
            true => last + 3 * wait,
            false if last == 0 && worth < Worth::Minor => wait.min(END_OF_THE_FIRST_ROUND),
            false => last + wait,
        }
    }
}

impl<'a> Lanes<'a> {
    pub fn new(scenario: &'a Scenario, packs: bool) -> Self {
        Lanes { scenario, packs, lanes: BTreeMap::new(), alike: HashMap::new(), added: 0, now: 0 }
    }

    pub fn add(&mut self, mut candidates: Vec<Candidate>, random: &mut ChaCha8Rng) {
        candidates.shuffle(random);
        for Candidate { fault, worth, .. } in candidates {
            let Fault { kind, at, seconds, through_step } = &fault;
            let request = at.trigger().map(|it| it.request.clone());
            let earlier =
                self.alike.entry((kind.name().to_owned(), *seconds, request, at.after_step())).or_default();
            let sort = Sort {
                is_built_in: !self.scenario.tests(&fault.victim()),
                is_long: seconds.is_some() && fault.family().at_length.is_some(),
                family: fault.rank(),
                lets_a_step_go_first: through_step.is_some(),
            };
            let place = (worth, *earlier, at.verb().is_some_and(|verb| !verb.writes()), self.added);
            self.lanes.entry(sort).or_default().waiting.insert(place, fault);
            (*earlier, self.added) = (*earlier + 1, self.added + 1);
        }
    }

    pub fn waiting(&self) -> impl Iterator<Item = &Fault> {
        self.lanes.values().flat_map(|lane| lane.waiting.values())
    }

    pub fn has_a_likely_one(&self) -> bool {
        self.lanes.values().filter_map(|lane| lane.waiting.keys().next()).any(|place| place.0 < Worth::Minor)
    }

    /// The faults of the next run.
    pub fn next(&mut self) -> Option<Vec<(Fault, Worth)>> {
        let turns = self.lanes.iter_mut().filter_map(|(sort, lane)| {
            let (worth, ..) = *lane.waiting.keys().next()?;
            Some((sort.next_turn(lane.last_turn, worth), worth, lane))
        });
        let (due, best, lane) = turns.min_by_key(|(due, ..)| *due)?;
        self.now = self.now.max(due);
        lane.last_turn = self.now;
        let (mut pack, reach) = (Pack::default(), if self.packs { REACH_OF_A_PACK } else { 1 });
        // The likeliest to break a check keep to themselves, since a pack that does is taken apart.
        let next =
            lane.waiting.iter().take(reach).take_while(|(place, _)| best != Worth::Prime || place.0 == best);
        let offered =
            next.map_while(|(place, fault)| (!pack.is_full()).then(|| pack.take(fault).then_some(*place)));
        let places = Vec::from_iter(offered.flatten());
        places.into_iter().map(|place| Some((lane.waiting.remove(&place)?, place.0))).collect()
    }
}
