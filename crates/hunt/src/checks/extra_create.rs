//! `extra-create`: a controller has a Job, or a pod that runs once, run more often than it does when all goes well.
//!
//! Any other object that is made once too often either stays, which `end-state` sees, or is cleaned up with no harm done.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use shakedown_objects::{Str, Value};

use super::Check;
use super::case::{Case, Control, Judged};
use super::naming::Authors;
use crate::history::{Baseline, Record, Tolerated};
use crate::model::masks::stable_name;
use crate::model::pods::is_a_pod;
use crate::model::violation::{Evidence, Point, Violation};
use crate::model::world;
use crate::scenario::Scenario;

pub(super) const CHECK: Check = Check { name: "extra-create", judge };

/// The creation of something that has gone on to succeed.
struct Work {
    actor: Str,
    position: usize,
    revision: u64,
    object: Value,
}

/// By the objects' stable labels.
#[derive(Default)]
struct Done(BTreeMap<String, Vec<Work>>);

fn has_succeeded(object: &Value) -> bool {
    // A server also ends with status 0 when its pod is deleted.
    is_a_pod(object) && object.at("status.phase") == "Succeeded" && !object.is_being_deleted()
        || (object.api_version(), object.kind()) == ("batch/v1", "Job")
            && object.at("status.succeeded").int() > 0
}

impl Done {
    fn of(record: &Record, scenario: &Scenario) -> Arc<Done> {
        record.reading(|| {
            let (history, ignored) = (&record.history, record.ignored(scenario));
            let (mut made, mut done) = (HashMap::new(), Done::default());
            for (position, change) in history.changes_in(0..history.len()) {
                let object = change.subject();
                if let Some(actor) =
                    history.author(change).filter(|it| change.before.is_none() && scenario.tests(it))
                {
                    let work = Work {
                        actor: actor.clone(),
                        position,
                        revision: change.revision,
                        object: object.clone(),
                    };
                    made.insert(object.uid(), work);
                }
                let counts = has_succeeded(object) && !ignored.covers(&world::kind_of(object), "");
                if let Some(work) = counts.then(|| made.remove(object.uid())).flatten() {
                    done.0.entry(world::stable_label(object)).or_default().push(work);
                }
            }
            done
        })
    }

    fn count(&self, label: &str) -> usize {
        self.0.get(label).map_or(0, Vec::len)
    }
}

fn judge(case @ Case { scenario, record, .. }: &Case) -> Judged<Vec<Violation>> {
    let Some(Baseline { runs, rhythms, .. }) = case.comparable() else { return Ok(Vec::new()) };
    let mut violations = Vec::new();
    for (label, works) in &Done::of(record, scenario).0 {
        let count = |run: &Record| Done::of(run, scenario).count(label);
        let usual = BTreeSet::from_iter(runs.iter().map(|run| count(run)));
        // Of what no baseline run has, or what comes on a timer, nothing says how often it should run.
        let is_fixed = usual.len() == 1 && !rhythms.iter().any(|it| it.come_and_go(label));
        let Some(mut allowed) = usual.first().copied().filter(|it| is_fixed && (1..works.len()).contains(it))
        else {
            continue;
        };
        let is_tolerated = |it: &Work| case.tolerates(Tolerated::Deletion, label, it.position);
        if works[allowed..].iter().any(is_tolerated) {
            continue;
        }
        let mut controls = case.folded_before(record.history.len())?;
        controls.extend(case.controls([Control::Lingering(Point::End)])?);
        allowed = controls.into_iter().map(count).fold(allowed, usize::max);
        let Some(Work { actor, revision, object, .. }) = works.get(allowed) else { continue };
        let violation = Violation::new(
            CHECK.name,
            Authors::of(record, scenario).generic(object.kind(), &stable_name(object)),
            format!("{actor} runs {label} more often than it does without faults"),
            vec![format!(
                "completions of that name: {} in this run, but {allowed} in a baseline run",
                works.len()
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
