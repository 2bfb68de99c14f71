//! From a suspicion to a violation, from that to a finding that is confirmed, and from that to the smallest one.

use std::collections::BTreeSet;

use futures::future::try_join_all;

use super::bench::{How, Trial};
use super::trials::{Trials, WIDEST_BASELINE};
use crate::checks::Ending;
use crate::findings::Finding;
use crate::model::error::Result;
use crate::model::violation::Violation;
use crate::search;

/// How often a run that broke a check is made again.
const CONFIRMATIONS: usize = 4;
/// A run in which the faults miss their requests clears nobody.
const ATTEMPTS_TO_STRIKE_AGAIN: usize = 3;

/// Runs a suspect's plan again with patience where it lacked that, until it is a violation or none.
pub(super) async fn settle(trials: &Trials<'_>, mut trial: Trial) -> Result<Trial> {
    let (plan, mut patient_at) = (trial.record.struck_plan(), BTreeSet::new());
    while let Some(suspected) = trial.violation().cloned()
        && suspected.suspicion().is_some_and(|miss| patient_at.insert(miss.point))
    {
        let has_struck = |again: &Trial| again.violation().is_some() || again.record.struck_plan() == plan;
        let mut struck = None;
        for _ in 0..ATTEMPTS_TO_STRIKE_AGAIN {
            struck = Some(trials.try_plan(trials.bench.pool.ticket().await, &plan, &patient_at).await?)
                .filter(has_struck);
            if struck.is_some() {
                break;
            }
        }
        let reason =
            format!("it seemed to break `{}`, but its faults were never triggered again", suspected.check);
        trial = struck.unwrap_or(Trial { ending: Ending::Inconclusive(reason), ..trial });
    }
    Ok(trial)
}

pub(super) fn finding_of(trials: &Trials<'_>, trial: &Trial) -> Option<Finding> {
    Some(Finding::of(&trials.bench.scenario, &trial.record, trial.violation()?, &trials.baseline().runs))
}

/// Adds how often it comes back. `None` if more baseline runs show that it was never wrong.
pub(super) async fn confirm(trials: &Trials<'_>, trial: Trial, finding: Finding) -> Result<Option<Finding>> {
    let how = if let How::Plan(_) = trial.how { How::Plan(finding.plan.clone()) } else { trial.how.clone() };
    let again = try_join_all((0..CONFIRMATIONS).map(|_| trials.run(&how))).await?;
    let reproduced = again.iter().filter(|trial| trial.shows(&finding.violation)).count();
    if reproduced < CONFIRMATIONS && finding.violation.evidence.is_comparison {
        trials.widen_to(WIDEST_BASELINE).await?;
        if trials.judged(trial).await?.violation().is_none() {
            return Ok(None);
        }
    }
    Ok(Some(finding.seen(1 + reproduced, 1 + CONFIRMATIONS)))
}

/// The same check broken as reliably by fewer faults, if it can be.
pub(super) async fn shrink(trials: &Trials<'_>, finding: &Finding) -> Result<Option<Finding>> {
    let is_alike = |violation: &Violation| violation.check == finding.violation.check;
    search::shrink(&finding.plan, async |plan| {
        let trial = trials.run(&How::Plan(plan)).await?;
        let trial =
            if trial.violation().is_some_and(is_alike) { settle(trials, trial).await? } else { trial };
        let Some(simpler) =
            trial.violation().filter(|it| is_alike(it)).and_then(|_| finding_of(trials, &trial))
        else {
            return Ok(None);
        };
        Ok(confirm(trials, trial, simpler).await?.filter(|simpler| simpler.reproduced >= finding.reproduced))
    })
    .await
}
