//! Finds the single faults that the baseline allows. Of requests that are alike it looks at a few, and at more only
//! when those have been tried, so a large scenario costs no more to plan than its budget can use.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::slice;

use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::Bounds;
use super::candidates::{Candidate, Menu};
use super::coverage::Coverage;
use crate::faults::{Terrain, Worth};
use crate::plan::{Fault, Plan};

const ALIKE_AT_A_TIME: usize = 16;

pub(super) struct Survey<'a> {
    menu: Menu<'a>,
    bounds: &'a Bounds,
    /// One for each baseline run.
    terrains: Vec<Terrain<'a>>,
    /// The positions of one run's requests of one sort in one step, with the number of that run. The last is next.
    unseen: Vec<(usize, Vec<usize>)>,
    known: HashSet<Fault>,
    /// What is not for this hunt to try, by name.
    pub set_aside: BTreeMap<&'static str, Coverage>,
    /// Some plans are other shards'.
    pub has_shared: bool,
}

impl<'a> Survey<'a> {
    pub fn new(menu: Menu<'a>, bounds: &'a Bounds, random: &mut ChaCha8Rng) -> Self {
        let (courses, mut unseen) = (&menu.baseline.courses, Vec::new());
        for (run, course) in courses.iter().enumerate() {
            let mut sorts = BTreeMap::<_, Vec<usize>>::new();
            for (position, sighting) in course.sightings.iter().enumerate() {
                sorts.entry((sighting.step, &sighting.request)).or_default().push(position);
            }
            for mut positions in sorts.into_values() {
                // Some faults are on offer only at the first of a sort.
                positions[1..].shuffle(random);
                positions.reverse();
                unseen.push((run, positions));
            }
        }
        let terrains = courses.iter().map(|course| menu.terrain(course)).collect();
        let (known, set_aside) = Default::default();
        Survey { menu, bounds, terrains, unseen, known, set_aside, has_shared: false }
    }

    pub fn without_a_request(&mut self) -> Vec<Candidate> {
        let mut all =
            Vec::from_iter(self.terrains.iter().flat_map(|terrain| self.menu.without_a_request(terrain)));
        let mut offers = HashMap::new();
        all.iter().for_each(|it| *offers.entry(it.fault.clone()).or_insert(0) += 1);
        all.iter_mut().filter(|it| offers[&it.fault] < self.terrains.len()).for_each(Candidate::demote);
        self.new_among(all)
    }

    /// Those at some more requests. `None` once there are none.
    pub fn further(&mut self) -> Option<Vec<Candidate>> {
        self.unseen.retain(|(_, positions)| !positions.is_empty());
        let mut sites = Vec::new();
        for (run, positions) in &mut self.unseen {
            sites.extend(
                positions.drain(positions.len().saturating_sub(ALIKE_AT_A_TIME)..).map(|it| (*run, it)),
            );
        }
        let candidates = sites.iter().flat_map(|(run, position)| self.at(*run, *position)).collect();
        Some(self.new_among(candidates)).filter(|_| !sites.is_empty())
    }

    /// About how many there are at the requests that it has not looked at, by name. One stands for all like it.
    pub fn remainder(&self) -> Vec<(&'static str, usize)> {
        let of_the_first_run = self.unseen.iter().filter(|(run, _)| *run == 0);
        let of_a_sort = |(_, positions): &(_, Vec<usize>)| {
            let (samples, count) =
                (positions.last().map(|it| self.at(0, *it)).unwrap_or_default(), positions.len());
            let is_to_try = |it: &Candidate| self.is_wanted(it) && self.bounds.shard.owns(&it.fault);
            samples.into_iter().filter(is_to_try).map(move |it| (it.fault.name(), count))
        };
        of_the_first_run.flat_map(of_a_sort).collect()
    }

    /// Gives those that are to be tried, and those that an earlier hunt has tried.
    pub fn sift(&mut self, candidates: Vec<Candidate>) -> (Vec<Candidate>, Vec<Fault>) {
        let (mut new, mut earlier) = (Vec::new(), Vec::new());
        for candidate in candidates.into_iter().filter(|it| self.bounds.filter.admits(&it.fault)) {
            let (fault, is_wanted) = (&candidate.fault, self.is_wanted(&candidate));
            let counts = self.set_aside.entry(fault.name()).or_default();
            if !self.bounds.shard.owns(fault) {
                self.has_shared = true;
            } else if !is_wanted {
                counts.pruned += 1;
            } else if self.bounds.earlier.has(slice::from_ref(fault)) {
                counts.earlier += 1;
                earlier.push(candidate.fault);
            } else if !self.bounds.first.iter().any(|plan| plan.0 == slice::from_ref(fault)) {
                new.push(candidate);
            }
        }
        (new, earlier)
    }

    fn is_wanted(&self, Candidate { fault, worth, .. }: &Candidate) -> bool {
        *worth != Worth::Pruned && self.bounds.around.as_ref().is_none_or(|centre| is_near(fault, centre))
    }

    /// None if an earlier baseline run has that request too.
    fn at(&self, run: usize, position: usize) -> Vec<Candidate> {
        let site = self.terrains[run].site(position);
        let has_it = |terrain: &Terrain| terrain.course.sightings.find(site.trigger()).is_some();
        if self.terrains[..run].iter().any(has_it) {
            return Vec::new();
        }
        let mut candidates = self.menu.at(&site, &Plan::default());
        // What only some baseline runs have would give a finding that only sometimes replays.
        if !self.terrains.iter().all(has_it) {
            candidates.iter_mut().for_each(Candidate::demote);
        }
        candidates
    }

    fn new_among(&mut self, mut candidates: Vec<Candidate>) -> Vec<Candidate> {
        candidates.sort_by_key(|candidate| candidate.worth);
        candidates.retain(|candidate| self.known.insert(candidate.fault.clone()));
        candidates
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
