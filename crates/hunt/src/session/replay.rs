//! A finding's plan again.

use std::sync::Arc;

use futures::future::try_join_all;
use shakedown_objects::{Str, Value};

use super::bench::{Bench, How, Trial};
use super::examination::settle;
use super::opening::{Opening, open};
use super::options::RunOptions;
use super::trials::{FIRST_BASELINE, Trials};
use crate::checks::Ending;
use crate::explain::story;
use crate::findings::Finding;
use crate::history::Record;
use crate::model::error::Result;
use crate::model::text::Line;
use crate::scenario::Scenario;

#[non_exhaustive]
pub struct Replayed {
    pub runs: usize,
    /// Runs in which every fault was injected, or that reproduced the finding before it could be.
    pub fired: usize,
    pub reproduced: usize,
    /// As these runs showed it: the same violation if it came back, or else any other.
    pub finding: Option<Finding>,
    pub divergence: Option<Divergence>,
    /// The cluster at that finding's violation, for [`Cluster::frozen`](shakedown_cluster::Cluster::frozen).
    pub scene: Option<Vec<(Str, Value)>>,
}

impl Replayed {
    /// A plan that never fired shows nothing, least of all a fix.
    pub fn shows_nothing(&self) -> bool {
        self.fired == 0 && self.finding.is_none()
    }
}

/// A fault whose request never came, and what happened in its place.
pub struct Divergence {
    pub expected: String,
    pub happened: Vec<Line>,
}

pub async fn replay(
    finding: &Finding,
    scenario: &Scenario,
    times: usize,
    options: RunOptions,
) -> Result<Replayed> {
    finding.plan.check_reach(scenario)?;
    let first_runs = if finding.plan.0.is_empty() { times.max(FIRST_BASELINE) } else { FIRST_BASELINE };
    let Opening { bench, runs, .. } = open(scenario, options, first_runs, Some(finding.slow_pods)).await?;
    let (mut trials, baseline) = run_again(&bench, runs, finding, times).await?;
    let scenario = &bench.scenario;
    trials.sort_by_key(|trial| !trial.shows(&finding.violation));
    let divergence = |trial: &Trial| {
        let missed = &finding.plan.0
            [trial.record.first_not_injected().filter(|_| !trial.shows(&finding.violation))?];
        let happened = story::tell(scenario, &trial.record, missed.at.after_step(), &Default::default());
        Some(Divergence { expected: missed.behaviour().expectation(&missed.at), happened })
    };
    let divergences: Vec<_> = trials.iter().filter_map(divergence).collect();
    let reason = |trial: &Trial| {
        if let Ending::Inconclusive(reason) = &trial.ending { Some(reason.clone()) } else { None }
    };
    if let Some(reasons) =
        trials.iter().map(reason).collect::<Option<Vec<_>>>().filter(|_| divergences.is_empty())
    {
        return Err(scenario
            .place
            .mistake(format_args!("the replay shows nothing, since {}; see `-v`", reasons[0])));
    }
    let shown = trials.iter().find_map(|trial| Some((&trial.record, trial.violation()?)));
    let count_of = |violation| trials.iter().filter(|trial| trial.shows(violation)).count();
    Ok(Replayed {
        runs: times,
        fired: times - divergences.len(),
        reproduced: count_of(&finding.violation),
        finding: shown.map(|(record, violation)| {
            Finding::of(scenario, record, violation, &baseline).seen(count_of(violation), times)
        }),
        scene: shown.map(|(record, violation)| {
            record.history.world_at(violation.evidence.culprit).contents(&record.catalog)
        }),
        divergence: divergences.into_iter().next(),
    })
}

/// Also gives the baseline runs.
async fn run_again(
    bench: &Bench,
    mut first: Vec<Trial>,
    Finding { plan, violation, .. }: &Finding,
    times: usize,
) -> Result<(Vec<Trial>, Vec<Arc<Record>>)> {
    let trials = Trials::new(bench, &first)
        .filter(|_| !plan.0.is_empty() || !first.iter().any(|it| it.shows(violation)));
    let Some(trials) = trials else {
        if !plan.0.is_empty() {
            let broken = first.iter().find_map(Trial::violation).map_or("", |violation| &violation.check);
            return Err(bench
                .scenario
                .place
                .mistake(format_args!("even a baseline run breaks `{broken}` now; see `shakedown run`")));
        }
        first.sort_by_key(|trial| !trial.shows(violation));
        first.truncate(times);
        return Ok((first, Vec::new()));
    };
    trials.replace_unsound_runs().await?;
    let (mut how, mut made) = (How::Plan(plan.clone()), Vec::new());
    // A finding with no fault may need a run that lingers, or that forces reconciles.
    if plan.0.is_empty() {
        trials.doubt_the_baseline().await?;
        let violated = trials.side_trials.take().into_iter().filter(|trial| trial.violation().is_some());
        made.extend(violated.min_by_key(|trial| !trial.shows(violation)));
        how = made.first().map_or(how, |trial| trial.how.clone());
    }
    let runs = (made.len()..times).map(async |_| settle(&trials, trials.run(&how).await?).await);
    made.extend(try_join_all(runs).await?);
    Ok((made, trials.baseline().runs.clone()))
}
