//! Every fault that a run's requests and points of rest allow, and how much each is worth trying.

use shakedown_objects::Str;

use super::selection::Filter;
use crate::faults::{
    EARLY_STEP, FAMILIES, Family, Setting, Site, Span, Terrain, Worth, at_a_connection, key_of,
};
use crate::history::{Baseline, Course, Record};
use crate::plan::{AtRest, Fault, Occasion, Plan};
use crate::scenario::Scenario;

/// In seconds, which a run on the real clock has to sit through.
const LONGEST_REAL_FAULT: u64 = 5;

pub(super) struct Candidate {
    pub fault: Fault,
    pub worth: Worth,
}

impl Candidate {
    pub fn of(fault: Fault, worth: Worth) -> Candidate {
        Candidate { fault, worth }
    }

    pub fn demote(&mut self) {
        self.worth = self.worth.max(Worth::Minor);
    }
}

/// The faults that a hunt may choose from.
#[derive(Clone)]
pub(super) struct Menu<'a> {
    pub scenario: &'a Scenario,
    pub baseline: &'a Baseline,
    pub filter: &'a Filter,
    /// Each with whether the next step goes first outright.
    families: Vec<(&'static Family, bool)>,
    may_span: bool,
}

impl<'a> Menu<'a> {
    pub fn new(scenario: &'a Scenario, baseline: &'a Baseline, filter: &'a Filter) -> Self {
        let allows = |name| scenario.allows(&key_of(name)) && filter.allows(&key_of(name));
        // Early steps are found by way of holds, so where holds are off the next step goes first outright.
        let families = FAMILIES.iter().filter_map(|family| match allows(family.name) {
            true => Some((*family, false)),
            false => (family.span == Span::IsAnEarlyStep && allows(EARLY_STEP)).then_some((*family, true)),
        });
        let may_span = scenario.allows(&key_of(EARLY_STEP)) && !filter.skips(&key_of(EARLY_STEP));
        Menu { scenario, baseline, filter, families: families.collect(), may_span }
    }

    pub fn terrain<'c>(&self, course: &'c Course) -> Terrain<'c>
    where
        'a: 'c,
    {
        Terrain::new(self.scenario, self.baseline, course)
    }

    /// Those that could strike at a request after a plan.
    pub fn at(&self, site: &Site, plan: &Plan) -> Vec<Candidate> {
        let next_step = self.scenario.action_after(site.sighting.step).map(|step| step.number);
        let (next_step, mut candidates) = (next_step.filter(|_| plan.debt().is_none()), Vec::new());
        for (family, spans) in self.families.iter().filter(|(_, spans)| !spans || next_step.is_some()) {
            for (kind, worth) in (family.offers)(site) {
                let (at, through_step) =
                    (Occasion::Request(site.trigger().clone()), next_step.filter(|_| *spans));
                candidates.extend(forms(
                    Fault { kind, at, through_step, seconds: None },
                    worth,
                    plan,
                    self.scenario,
                ));
            }
        }
        candidates
    }

    /// Those at rest and at connections, which come first in their plans.
    pub fn without_a_request(&self, terrain: &Terrain) -> Vec<Candidate> {
        let families = self.families.iter().filter(|(_, spans)| !spans).map(|(family, _)| family);
        let mut candidates = Vec::from_iter(families.flat_map(|family| at_rest(family, terrain)));
        for (at, precedes_a_write) in &terrain.course.connections {
            let at = Occasion::Connection(at.clone());
            let fault = Fault { kind: at_a_connection(), at, through_step: None, seconds: None };
            if self.scenario.allows(&key_of(fault.name())) {
                let worth = Worth::major_if(*precedes_a_write, Worth::Minor);
                candidates.extend(forms(fault, worth, &Plan::default(), self.scenario));
            }
        }
        candidates
    }

    /// Where the fault at a position left room for the user's next step, the same fault with that step going first.
    pub fn spanning(&self, record: &Record, position: usize) -> Option<Fault> {
        let (fault, step) = (&record.plan.0[position], record.conduct.could_span.get(&position).copied());
        // What is owed after a change of the cluster is only known at rest.
        let is_fair = record.plan.debt().is_none() && fault.behaviour().can_span(&fault.at);
        (self.may_span && is_fair && step > fault.through_step && record.history.has_injected(position))
            .then(|| Fault { through_step: step, ..fault.clone() })
    }
}

fn at_rest(family: &Family, terrain: &Terrain) -> Vec<Candidate> {
    let (scenario, mut candidates) = (terrain.scenario, Vec::new());
    for inventory in terrain.course.rests.iter().filter(|rest| !scenario.is_timed(rest.point)) {
        for actor in scenario.controllers.iter().map(|controller| Str::from(controller.name.as_str())) {
            let setting = Setting { terrain, inventory, actor: &actor };
            for (kind, worth) in family.at_rest.into_iter().flat_map(|offers| offers(&setting)) {
                let at = Occasion::Rest(AtRest { at_rest_after_step: inventory.step, actor: actor.clone() });
                let fault = Fault { kind, at, through_step: None, seconds: None };
                candidates.extend(forms(fault, worth, &Plan::default(), scenario));
            }
        }
    }
    candidates
}

/// A fault at each length that it can have after a plan, in this scenario.
fn forms(
    fault: Fault,
    worth: Worth,
    plan: &Plan,
    scenario: &Scenario,
) -> impl Iterator<Item = Candidate> + use<> {
    let (behaviour, times) = (fault.behaviour(), scenario.times);
    // What is owed is judged at a true rest, with nothing else in the way.
    let is_fair = behaviour.debt(&fault.at).is_none()
        || plan.0.is_empty() && scenario.rests_freely_after(fault.at.after_step());
    // A restart would undo a step's `stop`, or fail where the baseline's process goes on working.
    let is_fair = is_fair
        && !(scenario.has_a_fault_at(scenario.point_after(fault.at.after_step())) && fault.restarts());
    let is_timed = times.is_virtual && worth < Worth::Minor && scenario.tests(&fault.victim());
    let mut lengths =
        Vec::from_iter(behaviour.lengths().iter().map(|(seconds, most)| (Some(*seconds), worth.max(*most))));
    if lengths.is_empty() {
        let long =
            fault.family().at_length.filter(|_| is_timed).map(|(seconds, worth)| (Some(seconds), worth));
        lengths.extend([(None, worth)].into_iter().chain(long));
    }
    let longest = if times.is_virtual { times.horizon().as_secs() } else { LONGEST_REAL_FAULT };
    lengths.retain(|(seconds, _)| is_fair && seconds.is_none_or(|seconds| u64::from(seconds) < longest));
    lengths.into_iter().map(move |(seconds, worth)| Candidate::of(Fault { seconds, ..fault.clone() }, worth))
}
