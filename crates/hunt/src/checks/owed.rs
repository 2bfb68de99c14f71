//! What is still owed after a fault that has changed the cluster. The run asks this while it goes, and
//! `no-recovery` asks the same of its record.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::rules;
use crate::history::{Baseline, Debt, Entry, Present, Record};
use crate::model::violation::Point;
use crate::model::world;
use crate::scenario::Scenario;

const MOST_DETAILS: usize = 6;

pub(crate) struct Unpaid {
    /// The same in every run that owes it.
    pub subject: String,
    pub summary: String,
    pub details: Vec<String>,
}

/// For each point that a run reaches, the numbers of the earlier `wait`s that are true at all of its rests there.
pub(super) struct LastingWaits(pub BTreeMap<Point, BTreeSet<usize>>);

impl LastingWaits {
    pub fn of(record: &Record, scenario: &Scenario) -> Arc<LastingWaits> {
        record.reading(|| {
            let (history, mut lasting) = (&record.history, BTreeMap::<_, BTreeSet<_>>::new());
            let mut present = Present::at_start(scenario, record);
            for (position, entry) in history.entries().iter().enumerate() {
                present.follow(history, position);
                let Entry::Rest { point, .. } = entry else { continue };
                let earlier = scenario.steps.iter().filter(|step| Point::BeforeStep(step.number) < *point);
                let met = earlier.filter(|step| {
                    step.awaited()
                        .is_some_and(|rule| rule.is_about_state() && rule.check(present.view(), None).is_ok())
                });
                let met = BTreeSet::from_iter(met.map(|step| step.number));
                lasting.entry(*point).and_modify(|known| *known = &*known & &met).or_insert(met);
            }
            LastingWaits(lasting)
        })
    }
}

pub(super) fn subject_of_a_wait(step: usize) -> String {
    format!("of the wait of step {step}")
}

pub(crate) fn unpaid(
    scenario: &Scenario,
    baseline: &Baseline,
    present: &Present,
    point: Point,
    debt: &Debt,
) -> Vec<Unpaid> {
    match debt {
        Debt::Removal(labels) => return still_there(labels, present).into_iter().collect(),
        Debt::Nothing | Debt::Conformance { .. } => return Vec::new(),
        Debt::Recovery | Debt::Repair(_) | Debt::Endurance => {}
    }
    let lasting = Vec::from_iter(baseline.runs.iter().map(|run| LastingWaits::of(run, scenario)));
    let lasts =
        |number| lasting.iter().all(|run| run.0.get(&point).is_some_and(|waits| waits.contains(&number)));
    let waits = scenario.steps.iter().filter(|step| lasts(step.number)).filter_map(|step| {
        let rule = step.awaited().filter(|rule| rule.check(present.view(), None).is_err())?;
        Some(Unpaid {
            subject: subject_of_a_wait(step.number),
            summary: format!("what step {} waits for never becomes true again", step.number),
            details: [vec![rule.source.clone()], rule.why_false(present.view(), None)].concat(),
        })
    });
    let is_about_state =
        |name: &str| scenario.eventually.iter().any(|rule| rule.name == name && rule.is_about_state());
    let rules = rules::unmet(scenario, present).filter(|it| point == Point::End && is_about_state(&it.check));
    let rules = rules.filter(|it| !scenario.accepts(&it.id)).map(|violation| Unpaid {
        subject: format!("of the {}", violation.id),
        summary: format!("the `eventually` rule “{}” never becomes true again", violation.check),
        details: violation.details,
    });
    waits.chain(rules).collect()
}

fn still_there(labels: &[String], present: &Present) -> Option<Unpaid> {
    let dying = || present.world.all().filter(|object| object.is_being_deleted());
    let stuck = dying().find(|object| labels.contains(&world::stable_label(object)))?;
    let held =
        dying().filter(|object| object.finalizers().next().is_some()).take(MOST_DETAILS).map(|object| {
            format!(
                "{} still has the finalizer {}",
                world::label_of(object),
                Vec::from_iter(object.finalizers()).join(", ")
            )
        });
    Some(Unpaid {
        subject: format!("of a deleted {}", stuck.kind()),
        summary: format!("{} is stuck in deletion", world::label_of(stuck)),
        details: held.collect(),
    })
}
