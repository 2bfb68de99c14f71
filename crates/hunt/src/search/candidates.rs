//! Every fault that a run's requests allow, and how much each is worth trying.

use crate::faults::{EARLY_STEP, FAMILIES, Site, Span, Terrain, Worth, key_of};
use crate::history::{Baseline, Course};
use crate::plan::Fault;
use crate::scenario::Scenario;

/// A fault that comes more requests than this after another is as good as alone.
const REACH_OF_A_FAULT: usize = 100;

pub(super) struct Candidate {
    pub fault: Fault,
    pub worth: Worth,
    /// How many writes come between the last fault, or the start, and its own.
    pub distance: usize,
    /// It comes while an earlier fault still stands.
    pub overlaps: bool,
    pub state: u64,
}

/// Those that could follow `last`, the fault that struck last in this course.
pub(super) fn after(
    last: Option<&Fault>,
    scenario: &Scenario,
    baseline: &Baseline,
    course: &Course,
) -> Vec<Candidate> {
    let terrain = Terrain::new(scenario, baseline, course);
    let shares_its_request = last.is_some_and(|last| last.behaviour().watcher().is_some());
    let comes_later = |site: &Site| {
        let request = Some(site.circumstances.request);
        request > course.struck || request == course.struck && shares_its_request
    };
    // Early steps are found by way of holds, so where holds are off the next step goes first outright.
    let families = Vec::from_iter(FAMILIES.iter().filter_map(|family| {
        match scenario.allows(&key_of(family.name)) {
            true => Some((family, false)),
            false => (family.span == Span::IsAnEarlyStep && scenario.allows(&key_of(EARLY_STEP)))
                .then_some((family, true)),
        }
    }));
    let sites = (0..course.sightings.len()).map(|position| terrain.site(position)).filter(comes_later);
    let (mut distance, mut candidates) = (0, Vec::new());
    for site in sites.take(if last.is_some() { REACH_OF_A_FAULT } else { usize::MAX }) {
        let next_step = scenario.action_after(site.sighting.step).map(|step| step.number);
        for (family, spans) in families.iter().filter(|(_, spans)| !spans || next_step.is_some()) {
            for (kind, worth) in (family.offers)(&site) {
                let through_step = next_step.filter(|_| *spans);
                let fault = Fault { kind, at: site.trigger().clone(), through_step, seconds: None };
                let is_timed =
                    scenario.times.is_virtual && worth < Worth::Minor && scenario.tests(&fault.victim());
                let long = family.at_length.filter(|(seconds, _)| {
                    is_timed && u64::from(*seconds) < scenario.times.horizon().as_secs()
                });
                let long =
                    long.map(|(seconds, worth)| (Fault { seconds: Some(seconds), ..fault.clone() }, worth));
                candidates.extend([(fault, worth)].into_iter().chain(long).map(|(fault, worth)| Candidate {
                    fault,
                    worth,
                    distance,
                    overlaps: site.position < course.advanced_after,
                    state: site.circumstances.state,
                }));
            }
        }
        distance += usize::from(site.writes());
    }
    candidates
}
