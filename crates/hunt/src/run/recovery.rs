//! How far a run has got with what it owes after a fault that has changed the cluster.

use super::stage::Stage;
use crate::checks::goal::{Amiss, Unmet};
use crate::checks::{no_recovery, owed};
use crate::history::Obligation;
use crate::model::violation::Point;
use crate::plan::Plan;

/// Most runs have none, and those are spared the search of their history.
pub(super) fn obligation(stage: &Stage, plan: &Plan) -> Option<Obligation> {
    stage.observer.debt.as_ref().and_then(|_| plan.obligation(&stage.journal.read()))
}

/// Whether such a fault has struck, and the cluster has not come to rest since.
pub(super) fn is_under_way(stage: &Stage, plan: &Plan) -> bool {
    obligation(stage, plan).is_some_and(|it| !it.was_met_before(&stage.journal.read(), stage.observer.seen()))
}

pub(super) fn ends_the_scenario(stage: &Stage, obligation: &Obligation) -> bool {
    obligation.debt_at(&stage.journal.read(), stage.observer.seen()).ends_the_scenario()
}

pub(super) fn is_damaged(Stage { journal, observer, .. }: &Stage, obligation: &Obligation) -> bool {
    obligation.damage(&journal.read(), observer.seen(), &observer.present.world).is_some()
}

pub(super) fn unmet(stage: &Stage, plan: &Plan, point: Point) -> Option<Unmet> {
    let obligation = obligation(stage, plan).filter(|_| stage.scenario.allows(no_recovery::CHECK.name))?;
    let debt = obligation.debt_at(&stage.journal.read(), stage.observer.seen()).clone();
    let unpaid = owed::unpaid(stage.scenario, stage.baseline?, &stage.observer.present, point, &debt);
    unpaid.first().map(|first| Unmet { symptom: format!("{point} {}", first.subject), sort: Amiss::Rule })
}
