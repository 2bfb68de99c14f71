//! One baseline run with its checks: an ordinary end-to-end test.

use futures::future::try_join_all;

use super::opening::{Opening, open};
use super::options::RunOptions;
use super::tally::Tally;
use crate::checks::endless_error;
use crate::findings::{Finding, Summary};
use crate::model::error::Result;
use crate::run::Stay;
use crate::scenario::Scenario;

/// If a controller is still complaining when the run comes to rest, a second run waits there to see whether it stops.
pub async fn run_baseline(scenario: &Scenario, options: RunOptions) -> Result<Summary> {
    let Opening { bench, runs: mut trials, began } = open(scenario, options, 1, None).await?;
    let doubts = if trials[0].is_sound() {
        endless_error::doubts(&bench.scenario, &trials[0].record)
    } else {
        Vec::new()
    };
    trials.extend(
        try_join_all(doubts.into_iter().map(|point| bench.baseline_run(0, Stay::Lingering(point)))).await?,
    );
    let finding = trials
        .iter()
        .find_map(|trial| Some(Finding::of(&bench.scenario, &trial.record, trial.violation()?, &[])));
    let summary =
        Tally::new(&bench.scenario, &trials[0].record, None).close(None, finding.into_iter().collect());
    Ok(Summary {
        elapsed: began.elapsed(),
        needs_no_plan: true,
        never_reacted: false,
        advice: Default::default(),
        ..summary
    })
}
