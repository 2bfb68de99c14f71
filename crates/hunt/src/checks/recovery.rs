//! A run has missed its goal. If a forced reconcile brings it there, the controller had only lost its wake-up.

use super::case::Case;
use crate::history::{Call, Entry, History, Objects, Present, Tolerance, Tolerated};
use crate::model::violation::Violation;
use crate::scenario::Scenario;

/// The cluster once a forced reconcile has followed the last entry, if one has.
pub(super) fn after_forcing(Case { scenario, record, .. }: &Case) -> Option<Present> {
    let aftermath = record.aftermath.as_ref()?;
    let mut present = Present::before(record.history.len(), scenario, record);
    aftermath.iter().for_each(|change| present.world.apply(change));
    Some(present)
}

/// `None` if it was only slow, and a fault or the scenario's `backoff` allows for that.
pub(super) fn unless_excused(case: &Case, mut violation: Violation) -> Option<Violation> {
    if violation.recovers_when_forced != Some(true) {
        return Some(violation);
    }
    let (end, objects) = (case.record.history.len() - 1, &violation.evidence.objects);
    // A rule or a `wait` does not say which objects keep it from coming true.
    let explains = |tolerance: &Tolerance| match objects.as_slice() {
        [] => tolerance.of == Tolerated::SlowRecovery && tolerance.span.contains(&end),
        objects => objects.iter().any(|label| tolerance.covers(Tolerated::SlowRecovery, label, end)),
    };
    if case.has_a_tolerance(explains) {
        return None;
    }
    let Scenario { backoff, patience, .. } = case.scenario;
    let Some((failed_at, actor)) = never_retried(&case.record.history, case.scenario) else {
        return Some(violation);
    };
    // From outside, a retry that is minutes away looks like one that was dropped. Only the scenario can tell.
    if backoff.is_zero() || backoff < patience {
        violation
            .details
            .push(format!("no retry came within {patience:?}; if {actor} pauses longer, set `backoff`"));
        return Some(violation);
    }
    case.used.borrow_mut().push(Tolerance {
        of: Tolerated::SlowRecovery,
        objects: Objects::Any,
        span: failed_at..end + 1,
        why: format!(
            "{actor} stalls for {backoff:?} when one request fails; its first retries should come sooner"
        ),
        habit: Some("slow-retry"),
    });
    None
}

/// A request of a controller's that has failed since the first fault, and that it has not sent again with success.
pub(crate) fn never_retried<'a>(history: &'a History, scenario: &Scenario) -> Option<(usize, &'a str)> {
    let mut failed: Vec<(usize, &Call)> = Vec::new();
    for (position, entry) in history.entries().iter().enumerate().skip(history.strike(0)?.0) {
        let (request, code) = match entry {
            Entry::Response { request, code, .. } => (request, Some(*code)),
            Entry::Unanswered { request } => (request, None),
            // A new process looks at everything again.
            Entry::Restarted { process } => {
                failed.retain(|(_, call)| call.process != *process);
                continue;
            }
            _ => continue,
        };
        let Some(call) = history
            .call(*request)
            .filter(|call| call.actor.as_ref().is_some_and(|actor| scenario.tests(actor)))
        else {
            continue;
        };
        let Some(verb) = call.request().map(|request| request.verb) else { continue };
        failed.retain(|(_, earlier)| earlier.route != call.route);
        // A read that finds nothing has not failed.
        if code.is_none_or(|code| code == 429 || code >= 500 || code >= 400 && verb.writes()) {
            failed.push((position, call));
        }
    }
    failed.last().and_then(|(position, call)| Some((*position, call.actor.as_deref()?)))
}
