//! Every fault that a run's requests and points of rest allow, and how much each is worth trying.

use shakedown_objects::Str;

use crate::faults::{
    EARLY_STEP, FAMILIES, Family, Setting, Site, Span, Terrain, Worth, at_a_connection, key_of,
};
use crate::history::{Baseline, Course};
use crate::plan::{AtRest, Fault, Occasion, Plan};
use crate::scenario::Scenario;

/// A fault that comes more requests than this after another is as good as alone.
const REACH_OF_A_FAULT: usize = 100;
/// In seconds, which a run on the real clock has to sit through.
const LONGEST_REAL_FAULT: u64 = 5;

pub(super) struct Candidate {
    pub fault: Fault,
    pub worth: Worth,
    /// How many writes come between the last fault, or the start, and its own.
    pub distance: usize,
    /// It comes while an earlier fault still stands.
    pub overlaps: bool,
    pub state: u64,
}

/// Those that could follow a plan, of which this is the course.
pub(super) fn after(
    plan: &Plan,
    scenario: &Scenario,
    baseline: &Baseline,
    course: &Course,
) -> Vec<Candidate> {
    let (terrain, last) = (Terrain::new(scenario, baseline, course), plan.0.last());
    let shares_its_request = last.is_some_and(|last| last.behaviour().watcher().is_some());
    let comes_later = |site: &Site| {
        let request = Some(site.circumstances.request);
        request > course.struck || request == course.struck && shares_its_request
    };
    // Early steps are found by way of holds, so where holds are off the next step goes first outright.
    let may_span = scenario.allows(&key_of(EARLY_STEP)) && plan.debt().is_none();
    let families =
        Vec::from_iter(FAMILIES.iter().filter_map(|family| match scenario.allows(&key_of(family.name)) {
            true => Some((family, false)),
            false => (family.span == Span::IsAnEarlyStep && may_span).then_some((family, true)),
        }));
    let sites = (0..course.sightings.len()).map(|position| terrain.site(position)).filter(comes_later);
    let (mut distance, mut candidates) = (0, Vec::new());
    for site in sites.take(if last.is_some() { REACH_OF_A_FAULT } else { usize::MAX }) {
        let next_step = scenario.action_after(site.sighting.step).map(|step| step.number);
        let (overlaps, state) = (site.position < course.advanced_after, site.circumstances.state);
        for (family, spans) in families.iter().filter(|(_, spans)| !spans || next_step.is_some()) {
            for (kind, worth) in (family.offers)(&site) {
                let (at, through_step) =
                    (Occasion::Request(site.trigger().clone()), next_step.filter(|_| *spans));
                let forms = forms(Fault { kind, at, through_step, seconds: None }, worth, plan, scenario);
                candidates.extend(forms.map(|(fault, worth)| Candidate {
                    fault,
                    worth,
                    distance,
                    overlaps,
                    state,
                }));
            }
        }
        distance += usize::from(site.writes());
    }
    let allowed = families.iter().filter(|(_, spans)| !spans).map(|(family, _)| **family);
    candidates.extend(allowed.flat_map(|family| at_rest(family, &terrain)));
    for (at, precedes_a_write) in course.connections.iter().filter(|_| last.is_none()) {
        let fault = Fault {
            kind: at_a_connection(),
            at: Occasion::Connection(at.clone()),
            through_step: None,
            seconds: None,
        };
        if scenario.allows(&key_of(fault.name())) {
            candidates.extend(alone(fault, Worth::major_if(*precedes_a_write, Worth::Minor), scenario));
        }
    }
    candidates
}

/// For a fault that has no request, and so comes first in its plan.
fn alone(fault: Fault, worth: Worth, scenario: &Scenario) -> impl Iterator<Item = Candidate> + use<> {
    let forms = forms(fault, worth, &Plan::default(), scenario);
    forms.map(|(fault, worth)| Candidate { fault, worth, distance: 0, overlaps: false, state: 0 })
}

fn at_rest(family: &Family, terrain: &Terrain) -> Vec<Candidate> {
    let (scenario, mut candidates) = (terrain.scenario, Vec::new());
    for inventory in terrain.course.rests.iter().filter(|rest| !scenario.is_timed(rest.point)) {
        for actor in scenario.controllers.iter().map(|controller| Str::from(controller.name.as_str())) {
            let setting = Setting { terrain, inventory, actor: &actor };
            for (kind, worth) in family.at_rest.into_iter().flat_map(|offers| offers(&setting)) {
                let at = Occasion::Rest(AtRest { at_rest_after_step: inventory.step, actor: actor.clone() });
                let fault = Fault { kind, at, through_step: None, seconds: None };
                candidates.extend(alone(fault, worth, scenario));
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
) -> impl Iterator<Item = (Fault, Worth)> + use<> {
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
    lengths.into_iter().map(move |(seconds, worth)| (Fault { seconds, ..fault.clone() }, worth))
}
