//! `forced-reconcile`: with no fault at all, one more reconcile changes the state. The controller had missed something.

use super::Check;
use super::case::{Case, Control, Judged};
use super::end_state::Telling;
use crate::history::{Arrival, Baseline, Record};
use crate::model::state::Difference;
use crate::model::violation::{Evidence, Point, Violation};
use crate::scenario::Scenario;

pub(super) const CHECK: Check = Check { name: "forced-reconcile", judge };

const REVISIONS: [&str; 2] = ["ControllerRevision", "ReplicaSet"];

pub(super) fn is_the_same_place(one: &Difference, other: &Difference) -> bool {
    match (one.field(), other.field()) {
        (None, None) => one.object.kind == other.object.kind,
        _ => one.object == other.object && one.nature().split('[').next() == other.nature().split('[').next(),
    }
}

fn follows_from_a_rollout(difference: &Difference) -> bool {
    let kind = difference.object.kind.1.as_str();
    let is_a_workload = ["Deployment", "StatefulSet", "DaemonSet"].contains(&kind);
    ["Pod", "Endpoints", "EndpointSlice"].contains(&kind)
        || REVISIONS.contains(&kind)
        || is_a_workload && (difference.nature().starts_with("status") || difference.is_of_a_mask())
}

/// What the first of two forced reconciles at a point changed, and the second did not change again.
pub(super) fn changes(
    record: &Record,
    scenario: &Scenario,
    baseline: &Baseline,
    point: Point,
) -> Vec<Difference> {
    let (states, expected) = (record.states(scenario), &baseline.expected[&point]);
    let Some([before, once, twice]) = states.around_forcing(point) else { return Vec::new() };
    let mut changes = expected.changes(before.clone(), once.clone());
    // A counter or a time stamp moves with every reconcile.
    let each_time = expected.changes(once.clone(), twice.clone());
    changes.retain(|change| !each_time.iter().any(|again| is_the_same_place(change, again)));
    // If a pod template holds such a value, as a hash of a Secret's version, each reconcile starts a rollout.
    if each_time.iter().any(|it| it.nature() == "extra" && REVISIONS.contains(&it.object.kind.1.as_str())) {
        changes.retain(|change| !follows_from_a_rollout(change));
    }
    changes
}

fn judge(case: &Case) -> Judged<Vec<Violation>> {
    let Some(baseline) = case.baseline.filter(|_| case.was_forced() && case.record.plan.0.is_empty()) else {
        return Ok(Vec::new());
    };
    let (states, mut violations) = (case.record.states(case.scenario), Vec::new());
    for (point, expected) in &baseline.expected {
        let Some([_, once, _]) = states.around_forcing(*point) else { continue };
        let mut changes = changes(case.record, case.scenario, baseline, *point);
        if changes.is_empty() {
            continue;
        }
        // A timer might have done the same a moment later.
        let [lingering] = case.controls([Control::Lingering(*point)])?[..] else { continue };
        changes.retain(|it| !baseline.has_a_rhythm_for(it) && !lingering.rhythms(case.scenario).explain(it));
        if let Some(unforced) = lingering.states(case.scenario).at(*point, Arrival::Lingered).next() {
            let never = expected.changes(unforced.clone(), once.clone());
            changes.retain(|change| {
                never.iter().any(|other| other.object == change.object && other.field() == change.field())
            });
        }
        if !changes.is_empty() {
            let told = Telling::of(case, baseline, &changes);
            let summary =
                format!("a forced reconcile {point} changes the state, so a controller had missed something");
            let history = &case.record.history;
            let there = Vec::from_iter(
                history.rests().filter(|(_, at, _)| at == point).map(|(position, ..)| position),
            );
            let previous =
                history.rests().rfind(|(_, at, _)| at < point).map_or(0, |(position, ..)| position + 1);
            let evidence =
                Evidence { span: Some(previous..there[1]), is_comparison: true, ..Evidence::default() };
            violations.push(
                Violation::new(CHECK.name, &told.subject, summary, told.lines("before that reconcile"))
                    .with(evidence),
            );
        }
    }
    Ok(violations)
}
