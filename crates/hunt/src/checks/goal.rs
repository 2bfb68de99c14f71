//! What a run waits for at a point of rest. The run asks this while it goes, and the checks ask the same of its record.

use super::{periodic_work, rules, succession};
use crate::history::{Baseline, Present, Rhythms, Tolerance, Tolerated};
use crate::model::text::digest;
use crate::model::violation::Point;
use crate::scenario::Scenario;

/// The name of the check that minds a [`Amiss::Difference`].
pub(super) const END_STATE: &str = "end-state";

pub(crate) struct Unmet {
    /// Another run that is amiss in just that way has the same.
    pub symptom: String,
    pub sort: Amiss,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Amiss {
    Rule,
    /// Work on a timer has not been done.
    Duty,
    /// The state is not the baseline's. That may be right, once a step has overtaken another.
    Difference,
    /// The same, and the scenario does not mind.
    Unchecked,
}

/// `tolerances` gives those that are in force.
pub(crate) fn unmet(
    scenario: &Scenario,
    baseline: Option<&Baseline>,
    (present, rhythms): (&Present, &Rhythms),
    point: Point,
    tolerances: impl FnOnce() -> Vec<Tolerance>,
) -> Option<Unmet> {
    let mut unmet_rules = rules::unmet(scenario, present).filter(|it| !scenario.accepts(&it.id));
    if let Some(violation) = (point == Point::End).then(|| unmet_rules.next()).flatten() {
        return Some(Unmet { symptom: violation.id, sort: Amiss::Rule });
    }
    let baseline = baseline?;
    difference(scenario, baseline, present, point, tolerances).or_else(|| {
        let undone = periodic_work::undone(scenario, baseline, rhythms);
        let duty = undone.first().filter(|_| point == Point::End)?;
        Some(Unmet { symptom: digest(&format!("{:?}", duty.beat)), sort: Amiss::Duty })
    })
}

pub(super) fn difference(
    scenario: &Scenario,
    baseline: &Baseline,
    present: &Present,
    point: Point,
    tolerances: impl FnOnce() -> Vec<Tolerance>,
) -> Option<Unmet> {
    let is_checked = scenario.allows(END_STATE);
    let expected = baseline.expected.get(&point).filter(|_| is_checked || point != Point::End)?;
    let mut differences = expected.differences_but(present.snapshot(), |it| baseline.has_a_rhythm_for(it));
    let tolerances = if differences.is_empty() { Vec::new() } else { tolerances() };
    differences.retain(|difference| {
        !tolerances
            .iter()
            .any(|it| it.covers(Tolerated::Difference, &difference.object.label(), it.span.start))
    });
    if differences.is_empty()
        || tolerances.iter().any(|tolerance| succession::explains(tolerance, &differences))
        || succession::is_among_answering_pods(scenario, &present.world, &differences)
    {
        return None;
    }
    let sort = if is_checked { Amiss::Difference } else { Amiss::Unchecked };
    Some(Unmet { symptom: digest(&format!("{point} {differences:?}")), sort })
}
