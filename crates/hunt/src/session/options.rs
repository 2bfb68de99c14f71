//! What a caller can ask of a job.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use tokio::sync::watch;

use crate::model::text::{Line, digest};
use crate::plan::Plan;
use crate::scenario::Scenario;
use crate::search::{Selection, Shard};

/// Each line comes with its time since the start of its run.
type Show = fn(Duration, &Line);

#[derive(Clone, Copy, Debug, Default)]
pub struct RunOptions {
    /// The most runs at a time. By default several for each core.
    pub jobs: Option<NonZero<usize>>,
    /// Is shown each run's title, and its requests as they end. Runs then go one at a time.
    pub requests: Option<Show>,
    /// Is shown what the controllers printed in the first baseline run.
    pub logs: Option<Show>,
    /// Is told why the runs use the real clock, if the scenario has not asked for that.
    pub on_real_clock: Option<fn(&str)>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HuntOptions {
    /// No plan is started after it. It begins once the build is done.
    pub budget: Duration,
    /// The most runs to make. The baseline counts as one.
    pub runs: Option<NonZero<usize>>,
    pub seed: u64,
    /// The most faults that are made to meet in one plan. With 1, no run has several.
    pub depth: NonZero<usize>,
    /// Try this plan, and then only those near it.
    pub around: Option<Plan>,
    pub selection: Selection,
    /// Leave out what earlier hunts in `out` have tried.
    pub resumes: bool,
    pub until: Until,
    pub shard: Shard,
    pub each_run: RunOptions,
    /// Where findings are saved as soon as they are seen, and the plans of inconclusive runs.
    pub out: Option<PathBuf>,
    /// Once this holds a reason, the hunt ends at once with what it has.
    pub interruption: Option<watch::Receiver<Option<String>>>,
}

/// When a hunt that has found something ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Until {
    FirstFinding,
    /// Soon after, unless more turns up.
    NothingNew,
    Exhausted,
}

impl Default for HuntOptions {
    fn default() -> Self {
        HuntOptions {
            budget: Duration::from_secs(60),
            runs: None,
            seed: 0,
            depth: const { NonZero::new(3).unwrap() },
            around: None,
            selection: Selection::default(),
            resumes: false,
            until: Until::NothingNew,
            shard: Shard::default(),
            each_run: RunOptions::default(),
            out: None,
            interruption: None,
        }
    }
}

impl HuntOptions {
    /// What all the shards of one hunt share, and those of another do not.
    pub fn fingerprint(&self, scenarios: &[Scenario]) -> String {
        let texts = Vec::from_iter(scenarios.iter().map(|scenario| scenario.fingerprint()));
        digest(&serde_json::json!([texts, self.seed, self.depth, self.around, self.selection]).to_string())
    }

    pub(super) async fn interrupted(&self) -> String {
        let reason = async { self.interruption.clone()?.wait_for(Option::is_some).await.ok()?.clone() };
        match reason.await {
            Some(reason) => reason,
            None => std::future::pending().await,
        }
    }
}

/// How far a hunt has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    pub runs: usize,
    /// Some may yet turn out to be one.
    pub findings: usize,
    pub elapsed: Duration,
    /// What is left of the budget.
    pub left: Duration,
}
