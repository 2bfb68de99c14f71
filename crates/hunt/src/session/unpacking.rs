//! Taking apart a pack that has not run clean, until each fault is cleared or is seen by itself.

use futures::FutureExt;
use futures::future::{LocalBoxFuture, try_join_all};

use super::bench::Trial;
use super::trials::Trials;
use crate::checks::Ending;
use crate::model::error::Result;
use crate::plan::Plan;

/// The runs that have the last word become side trials. That is the pack's own too, if no part of it breaks the same
/// check. Gives the checks that were broken.
pub(super) fn unpack<'a>(trials: &'a Trials<'a>, pack: Trial) -> LocalBoxFuture<'a, Result<Vec<String>>> {
    async move {
        let (mut others, own) = (pack.record.struck_plan().0, pack.violation().map(|it| it.check.clone()));
        let is_among = |broken: &[String]| own.as_ref().is_some_and(|check| broken.contains(check));
        let (is_whole, mut broken) = (others.len() < 2 || matches!(pack.ending, Ending::Clean), Vec::new());
        if !is_whole {
            // A fault that does harm mostly keeps the later ones from striking.
            broken = clear(trials, Plan(others.split_off(others.len() - 1))).await?;
            let parts = others.chunks(others.len().div_ceil(if is_among(&broken) { 1 } else { 2 }));
            broken.extend(try_join_all(parts.map(|part| clear(trials, Plan(part.to_vec())))).await?.concat());
        }
        if is_whole || own.is_some() && !is_among(&broken) {
            broken.extend(own);
            trials.add_a_side_trial(pack);
        }
        Ok(broken)
    }
    .boxed_local()
}

/// Runs some faults as a pack, and then those that did not get their turn in it.
async fn clear<'a>(trials: &'a Trials<'a>, mut faults: Plan) -> Result<Vec<String>> {
    let mut broken = Vec::new();
    while !faults.0.is_empty() {
        let trial = trials.try_pack(trials.bench.pool.ticket().await, &faults).await?;
        let struck = trial.record.struck_plan().0;
        faults.0.retain(|fault| !struck.is_empty() && !struck.contains(fault));
        broken.extend(unpack(trials, trial).await?);
    }
    Ok(broken)
}
