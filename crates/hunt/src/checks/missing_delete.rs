//! `missing-delete`: an object outlives a step in which a controller replaces it when all goes well.
//!
//! The state at rest cannot show that, since a pod that was never restarted looks just like its successor.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use shakedown_objects::Value;

use super::Check;
use super::case::{Case, Judged};
use super::lives::{Deletion, Lives};
use super::naming::Authors;
use crate::history::{Arrival, Baseline, Entry, Record, Tolerated};
use crate::model::masks::stable_name;
use crate::model::violation::{Evidence, Violation};
use crate::model::world;
use crate::scenario::Scenario;

pub(super) const CHECK: Check = Check { name: "missing-delete", judge };

/// The stretch of a history from a step that came at rest to the next rest.
struct Stretch {
    step: usize,
    start: usize,
    end: usize,
}

/// A controller may rightly never see a step that another has overtaken, so none follows an early step.
fn stretches(record: &Record) -> Vec<Stretch> {
    let (mut all, mut open) = (Vec::new(), None);
    for (position, entry) in record.history.entries().iter().enumerate() {
        match entry {
            Entry::Step { early: true, .. } => break,
            Entry::Step { number, .. } => open = Some((*number, position)),
            Entry::Rest { arrival: Arrival::Reached, .. } => {
                all.extend(open.take().map(|(step, start)| Stretch { step, start, end: position }))
            }
            _ => {}
        }
    }
    all
}

/// Each step with the stable label of something that was there before it, and that a controller deleted in answer.
struct Replaced(BTreeSet<(usize, String)>);

impl Replaced {
    fn of(record: &Record, scenario: &Scenario) -> Arc<Replaced> {
        record.reading(|| {
            let (lives, mut replaced) = (Lives::of(record, scenario), BTreeSet::new());
            for Stretch { step, start, end } in stretches(record) {
                let births = record.history.changes_in(start..end).filter(|(_, it)| it.before.is_none());
                let new = BTreeSet::from_iter(births.map(|(_, change)| change.subject().uid()));
                let counts =
                    |it: &Deletion| (start..end).contains(&it.position) && !new.contains(it.object.uid());
                let labels = lives.deletions.iter().filter(|(_, deletions)| deletions.iter().any(counts));
                replaced.extend(labels.map(|(label, _)| (step, label.clone())));
            }
            Replaced(replaced)
        })
    }
}

/// What lives at both ends of a stretch while no namesake comes or goes, by its stable label.
fn survivors(record: &Record, Stretch { start, end, .. }: &Stretch) -> HashMap<String, Value> {
    let before = record.history.world_before(*start);
    let mut living = HashMap::from_iter(before.all().map(|it| (world::stable_label(it), it.clone())));
    for (_, change) in record.history.changes_in(*start..*end) {
        if change.versions().is_none_or(|(_, after)| after.is_being_deleted()) {
            living.remove(&world::stable_label(change.subject()));
        }
    }
    living
}

fn judge(case @ Case { scenario, record, .. }: &Case) -> Judged<Vec<Violation>> {
    let Some(Baseline { runs, rhythms, .. }) = case.comparable() else { return Ok(Vec::new()) };
    let (own, baseline) =
        (Replaced::of(record, scenario), Vec::from_iter(runs.iter().map(|run| Replaced::of(run, scenario))));
    let is_due = |it: &&(usize, String)| {
        baseline.iter().all(|run| run.0.contains(it))
            && !rhythms.iter().any(|rhythms| rhythms.come_and_go(&it.1))
    };
    let (undone, mut violations) =
        (Vec::from_iter(baseline[0].0.difference(&own.0).filter(is_due)), Vec::new());
    for stretch in stretches(record).iter().filter(|it| undone.iter().any(|(step, _)| *step == it.step)) {
        let survivors = survivors(record, stretch);
        for (step, label) in undone.iter().filter(|(step, _)| *step == stretch.step) {
            let is_tolerated = || {
                case.tolerates(Tolerated::Difference, label, stretch.end - 1)
                    || case.has_a_tolerance(|it| it.of == Tolerated::Succession)
            };
            let Some(object) = survivors.get(label).filter(|_| !is_tolerated()) else { continue };
            let violation = Violation::new(
                CHECK.name,
                Authors::of(record, scenario).generic(object.kind(), &stable_name(object)),
                format!("{label} is never replaced after step {step}"),
                vec!["in every baseline run, a controller deletes it after that step".to_owned()],
            );
            let (objects, span) = (vec![label.clone()], Some(stretch.start..stretch.end));
            violations.push(violation.with(Evidence {
                objects,
                span,
                is_comparison: true,
                ..Evidence::default()
            }));
        }
    }
    Ok(violations)
}
