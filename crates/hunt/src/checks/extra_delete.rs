//! `extra-delete`: a controller deletes more objects of one name than it does when all goes well.

use std::collections::BTreeSet;
use std::sync::Arc;

use shakedown_objects::Value;

use super::Check;
use super::case::{Case, Control, Judged};
use super::lives::{Deletion, Lives};
use super::naming::Authors;
use crate::history::{Baseline, Record, Tolerated};
use crate::model::masks::stable_name;
use crate::model::state;
use crate::model::violation::{Evidence, Point, Violation};

pub(super) const CHECK: Check = Check { name: "extra-delete", judge };

/// Whether an object was created with a field on which all its namesakes in the baseline agree, and it does not.
fn is_born_differently(object: &Value, label: &str, baseline: &[Arc<Lives>]) -> bool {
    let usual = baseline.iter().filter_map(|run| run.births.get(label)).flatten();
    let (usual, own) = (Vec::from_iter(usual.map(state::masked_fields)), state::masked_fields(object));
    let Some(first) = usual.first() else { return false };
    let is_agreed = |field: &String| usual.iter().all(|other| other.get(field) == first.get(field));
    first.iter().any(|(field, value)| own.get(field) != Some(value) && is_agreed(field))
}

fn judge(case: &Case) -> Judged<Vec<Violation>> {
    let Some(Baseline { runs, rhythms, .. }) = case.comparable() else { return Ok(Vec::new()) };
    let Case { scenario, record, .. } = case;
    let (own, baseline) =
        (Lives::of(record, scenario), Vec::from_iter(runs.iter().map(|run| Lives::of(run, scenario))));
    let mut violations = Vec::new();
    for (label, deletions) in
        own.deletions.iter().filter(|(label, _)| !rhythms.iter().any(|it| it.come_and_go(label)))
    {
        let usual = BTreeSet::from_iter(baseline.iter().map(|run| run.deleted(label)));
        // What only this run has made, it may take away again.
        let is_a_stray =
            own.births.contains_key(label) && baseline.iter().all(|run| !run.births.contains_key(label));
        let Some(mut allowed) =
            usual.first().copied().filter(|it| usual.len() == 1 && deletions.len() > *it && !is_a_stray)
        else {
            continue;
        };
        // To replace a pod that a webhook has missed is a repair, and so is to remove an oddity of its own making.
        let is_a_repair = |Deletion { birth, position, .. }: &Deletion| {
            let is_kept =
                || runs[0].history.at_rest_after(record.history.step_at(*position), label).is_some();
            birth.as_ref().is_some_and(|(born, is_its_own)| {
                is_born_differently(born, label, &baseline) && !(*is_its_own && is_kept())
            })
        };
        let counts =
            |it: &&Deletion| !is_a_repair(it) && !case.tolerates(Tolerated::Deletion, label, it.position);
        let deletions = Vec::from_iter(deletions.iter().filter(counts));
        let most_in = |controls: Vec<&Record>| {
            controls.iter().map(|run| Lives::of(run, scenario).deleted(label)).max().unwrap_or(0)
        };
        if deletions.len() > allowed {
            allowed = allowed.max(most_in(case.folded_before(record.history.len())?));
        }
        if deletions.len() > allowed {
            allowed = allowed.max(most_in(case.controls([Control::Lingering(Point::End)])?));
        }
        let Some(Deletion { actor, revision, object, .. }) = deletions.get(allowed) else { continue };
        let violation = Violation::new(
            CHECK.name,
            Authors::of(record, scenario).generic(object.kind(), &stable_name(object)),
            match allowed {
                0 => format!("{actor} deletes {label}, which it keeps when there are no faults"),
                _ => format!("{actor} deletes {label} more often than it does without faults"),
            },
            vec![format!(
                "deletions of that name: {} in this run, but {allowed} in a baseline run",
                deletions.len()
            )],
        );
        violations.push(violation.with(Evidence {
            culprit: Some(*revision),
            is_comparison: true,
            ..Evidence::default()
        }));
    }
    Ok(violations)
}
