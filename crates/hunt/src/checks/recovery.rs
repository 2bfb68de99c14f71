//! A run has missed its goal. If a forced reconcile brings it there, the controller had only lost its wake-up.

use super::case::Case;
use crate::history::{Present, Tolerance, Tolerated};
use crate::model::text::duration_in_words;
use crate::model::violation::Violation;

/// The cluster once a forced reconcile has followed the last entry, if one has.
pub(super) fn after_forcing(Case { scenario, record, .. }: &Case) -> Option<Present> {
    let aftermath = record.aftermath.as_ref()?;
    let mut present = Present::before(record.history.len(), scenario, record);
    aftermath.iter().for_each(|change| present.world.apply(change));
    Some(present)
}

/// `None` if it was only slow, and a fault allows for that.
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
    violation.recovers_after = case.record.conduct.recovered_after.map(duration_in_words);
    (!case.has_a_tolerance(explains)).then_some(violation)
}
