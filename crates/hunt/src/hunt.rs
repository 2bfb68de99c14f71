//! A hunt: calm runs, then plans until they or the budget run out. A violation is confirmed before it is reported.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::time::Duration;

use futures::future::{LocalBoxFuture, try_join_all};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::time::{Instant, timeout_at};

use crate::checks::Violation;
use crate::error::Result;
use crate::finding::Finding;
use crate::plan::Plan;
use crate::run::{Ending, Outcome};
use crate::scenario::Scenario;
use crate::search::Search;
use crate::trial::{Bench, Trials, reproducing};

/// How often a plan that broke a check is run again.
const CONFIRMATIONS: usize = 3;

#[derive(Clone, Debug)]
pub struct HuntOptions {
    /// It starts once the build is done. The calm runs always finish.
    pub budget: Duration,
    /// The most plans to try. The calm runs count as one.
    pub runs: Option<NonZero<usize>>,
    pub jobs: Option<NonZero<usize>>,
    pub seed: u64,
    /// Stop at the first finding.
    pub first: bool,
}

#[derive(Default)]
pub struct Summary {
    /// Plans that were tried, the calm one included. Runs that confirm a finding are not counted.
    pub runs: usize,
    /// Runs that the budget cut short, that never came to rest, or whose violation did not come back.
    pub inconclusive: usize,
    pub elapsed: Duration,
    pub findings: Vec<Finding>,
    /// By the name of the disturbance.
    pub coverage: BTreeMap<&'static str, Coverage>,
    /// What varies among calm runs, and so was not compared.
    pub masks: Vec<String>,
}

#[derive(Clone, Copy, Default)]
pub struct Coverage {
    pub tried: usize,
    /// Of those tried, how many never met their request.
    pub missed: usize,
    pub left: usize,
}

pub async fn hunt(scenario: &Scenario, options: &HuntOptions) -> Result<Summary> {
    let bench = Bench::prepare(scenario, options.jobs).await?;
    let began = Instant::now();
    let mut summary = Summary { runs: 1, ..Summary::default() };
    match bench.calibrate().await? {
        Ok(trials) => {
            summary.masks = trials.baseline.end.masks();
            let search = Search::new(scenario, &trials.baseline, options.seed);
            let hunt = Hunt {
                trials: &trials,
                options,
                search,
                summary: &mut summary,
                tasks: FuturesUnordered::new(),
                probing: 0,
                causes: BTreeMap::new(),
            };
            hunt.pursue(began + options.budget).await?;
        }
        Err(calm) => summary.findings.extend(Finding::of(scenario, &Plan::default(), &calm)),
    }
    summary.elapsed = began.elapsed();
    Ok(summary)
}

enum Done {
    Probed(Plan, Box<Outcome>),
    Examined { cause: String, verdict: Examination },
}

enum Examination {
    /// The controller put it right within its patience.
    Healed,
    NeverAgain,
    Found(Box<Finding>),
}

/// All that is known of the violations with one cause.
#[derive(Default)]
struct Cause {
    /// Plans to examine if the ones being examined disappoint.
    in_reserve: Vec<(Plan, Violation)>,
    examining: usize,
    best: Option<Finding>,
}

impl Cause {
    fn is_proven(&self) -> bool {
        self.best.as_ref().is_some_and(Finding::is_reliable)
    }
}

struct Hunt<'a> {
    trials: &'a Trials<'a>,
    options: &'a HuntOptions,
    search: Search,
    summary: &'a mut Summary,
    tasks: FuturesUnordered<LocalBoxFuture<'a, Result<Done>>>,
    probing: usize,
    causes: BTreeMap<String, Cause>,
}

impl Hunt<'_> {
    async fn pursue(mut self, deadline: Instant) -> Result<()> {
        while !(self.options.first && self.causes.values().any(Cause::is_proven)) {
            if Instant::now() < deadline {
                self.probe_more();
            }
            match timeout_at(deadline, self.tasks.next()).await {
                Ok(Some(done)) => match done? {
                    Done::Probed(plan, outcome) => self.probed(plan, &outcome),
                    Done::Examined { cause, verdict } => self.examined(cause, verdict),
                },
                Ok(None) => break,
                Err(_) => {
                    let unproven = self.causes.values().filter(|cause| cause.best.is_none());
                    self.summary.runs += self.probing;
                    self.summary.inconclusive += self.probing
                        + unproven.map(|cause| cause.examining + cause.in_reserve.len()).sum::<usize>();
                    break;
                }
            }
        }
        for disturbance in self.search.left().flat_map(|plan| &plan.0) {
            self.summary.coverage.entry(disturbance.name()).or_default().left += 1;
        }
        self.summary.findings.extend(self.causes.into_values().filter_map(|cause| cause.best));
        Ok(())
    }

    fn probe_more(&mut self) {
        let allowed = self.options.runs.map_or(usize::MAX, NonZero::get);
        while self.probing < self.trials.bench.runner.width && self.summary.runs + self.probing < allowed {
            let Some(plan) = self.search.next() else { break };
            let trials = self.trials;
            self.probing += 1;
            self.tasks.push(
                async move { trials.briefly(&plan).await.map(|outcome| Done::Probed(plan, outcome.into())) }
                    .boxed_local(),
            );
        }
    }

    fn probed(&mut self, plan: Plan, outcome: &Outcome) {
        self.probing -= 1;
        self.summary.runs += 1;
        for (position, disturbance) in plan.0.iter().enumerate() {
            let coverage = self.summary.coverage.entry(disturbance.name()).or_default();
            coverage.tried += 1;
            coverage.missed += usize::from(!outcome.history.has_struck(position));
        }
        self.search.learn(&plan, outcome);
        match &outcome.ending {
            Ending::Clean => {}
            Ending::Inconclusive => self.summary.inconclusive += 1,
            Ending::Violated(violation) => {
                let cause = self.causes.entry(violation.cause.clone()).or_default();
                if !cause.is_proven() {
                    cause.in_reserve.push((plan, violation.clone()));
                }
                if cause.examining == 0 {
                    self.examine_reserve(&violation.cause);
                }
            }
        }
    }

    fn examine_reserve(&mut self, name: &str) {
        let cause = self.causes.entry(name.to_owned()).or_default();
        for (plan, violation) in cause.in_reserve.drain(..) {
            let trials = self.trials;
            cause.examining += 1;
            let task = async move {
                Ok(Done::Examined {
                    verdict: examine(trials, &plan, &violation).await?,
                    cause: violation.cause,
                })
            };
            self.tasks.push(task.boxed_local());
        }
    }

    fn examined(&mut self, name: String, verdict: Examination) {
        let cause = self.causes.entry(name.clone()).or_default();
        cause.examining -= 1;
        match verdict {
            Examination::Healed => {}
            Examination::NeverAgain => self.summary.inconclusive += 1,
            Examination::Found(finding) => {
                if cause.best.as_ref().is_none_or(|best| best.reproduced < finding.reproduced) {
                    cause.best = Some(*finding);
                }
            }
        }
        if cause.is_proven() {
            cause.in_reserve.clear();
        }
        self.examine_reserve(&name);
    }
}

/// Runs a plan again. If its violation may heal, the first of those runs is a patient one, and must show it.
async fn examine(trials: &Trials<'_>, plan: &Plan, suspected: &Violation) -> Result<Examination> {
    let mut outcomes = Vec::new();
    if suspected.may_heal {
        outcomes.push(trials.patiently(plan, &suspected.check).await?);
        if reproducing(&outcomes, suspected).next().is_none() {
            return Ok(if matches!(outcomes[0].ending, Ending::Clean) {
                Examination::Healed
            } else {
                Examination::NeverAgain
            });
        }
    }
    outcomes.extend(try_join_all((outcomes.len()..CONFIRMATIONS).map(|_| trials.briefly(plan))).await?);
    let finding = Finding::of(&trials.bench.scenario, plan, &outcomes);
    Ok(finding.map_or(Examination::NeverAgain, |finding| Examination::Found(finding.into())))
}
