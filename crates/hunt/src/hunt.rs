//! A hunt: calm runs, then plans until they or the budget run out. A violation is confirmed before it is reported.

use std::collections::BTreeSet;
use std::num::NonZero;
use std::time::Duration;

use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::time::{Instant, timeout_at};

use crate::advice::Advice;
use crate::causes::Causes;
use crate::checks::Violation;
use crate::coverage;
use crate::error::Result;
use crate::examine::{Examination, examine, shrink};
use crate::finding::Finding;
use crate::plan::Plan;
use crate::run::{Ending, Outcome};
use crate::scenario::Scenario;
use crate::search::{Search, Strategy};
use crate::shard::Shard;
use crate::summary::Summary;
use crate::trial::{Bench, Trials};
use crate::world::Kind;

/// How many plans in a row must show nothing new before [`Until::NothingNew`] ends a hunt.
const PLANS_AFTER_A_FINDING: usize = 20;

/// The longest time without a report of [`Progress`].
const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HuntOptions {
    /// It starts once the build is done. The calm runs always finish.
    pub budget: Duration,
    /// The most plans to try. The calm runs count as one.
    pub runs: Option<NonZero<usize>>,
    pub jobs: Option<NonZero<usize>>,
    pub seed: u64,
    /// The most disturbances in one plan.
    pub depth: NonZero<usize>,
    /// Try this plan, and then only those near it.
    pub around: Option<Plan>,
    pub until: Until,
    pub shard: Shard,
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
            jobs: None,
            seed: 0,
            depth: const { NonZero::new(3).unwrap() },
            around: None,
            until: Until::NothingNew,
            shard: Shard::default(),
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

/// `show` is called often, from the end of the calm runs.
pub async fn hunt(scenario: &Scenario, options: &HuntOptions, show: impl FnMut(Progress)) -> Result<Summary> {
    options.around.iter().try_for_each(|plan| scenario.check_reach(plan))?;
    let bench = Bench::prepare(scenario, options.jobs).await?;
    let began = Instant::now();
    let mut summary = Summary { runs: 1, ..Summary::default() };
    match bench.calibrate().await? {
        Ok(trials) => {
            let mut hunt = Hunt {
                trials: &trials,
                options,
                search: Search::new(scenario, &trials.baseline, options),
                summary: &mut summary,
                tasks: FuturesUnordered::new(),
                probing: 0,
                shrinking: 0,
                causes: Causes::default(),
                last_proof: None,
                kinds: trials.calm[0].notes.kinds.clone(),
            };
            trials.lingering_meanwhile(hunt.pursue(began, show)).await?;
            hunt.conclude();
        }
        Err(calm) => summary.findings.extend(Finding::of(scenario, &Plan::default(), &calm, &[])),
    }
    summary.elapsed = began.elapsed();
    Ok(summary)
}

enum Done {
    Probed(Plan, Box<Outcome>),
    Examined { plan: Plan, cause: String, verdict: Examination },
    Shrunk { from: Box<Finding>, to: Option<Box<Finding>> },
}

struct Hunt<'a> {
    trials: &'a Trials<'a>,
    options: &'a HuntOptions,
    search: Search<'a>,
    summary: &'a mut Summary,
    tasks: FuturesUnordered<LocalBoxFuture<'a, Result<Done>>>,
    probing: usize,
    shrinking: usize,
    causes: Causes,
    /// How many plans had been tried when a cause was last proven.
    last_proof: Option<usize>,
    kinds: BTreeSet<Kind>,
}

impl Hunt<'_> {
    async fn pursue(&mut self, began: Instant, mut show: impl FnMut(Progress)) -> Result<()> {
        let deadline = began + self.options.budget;
        while !(self.options.until == Until::FirstFinding && self.last_proof.is_some() && self.shrinking == 0)
        {
            let now = Instant::now();
            let (runs, findings) = (self.summary.runs, self.causes.found());
            show(Progress { runs, findings, elapsed: now - began, left: deadline - now });
            if now < deadline {
                self.probe_more();
            }
            let next_look = deadline.min(now + PROGRESS_INTERVAL);
            let Ok(next) = timeout_at(next_look, self.tasks.next()).await else {
                if next_look < deadline {
                    continue;
                }
                self.summary.runs += self.probing;
                self.summary.cut_short = self.probing;
                self.summary.unconfirmed = self.causes.undecided();
                self.summary.inconclusive += self.summary.cut_short + self.summary.unconfirmed;
                break;
            };
            match next.transpose()? {
                Some(Done::Probed(plan, outcome)) => self.probed(plan, &outcome),
                Some(Done::Examined { plan, cause, verdict }) => self.examined(&plan, &cause, verdict),
                Some(Done::Shrunk { from, to }) => self.shrunk(&from, to),
                None => break,
            }
        }
        self.tasks.clear();
        Ok(())
    }

    fn conclude(self) {
        let Hunt { trials, summary, .. } = self;
        let scenario = &trials.bench.scenario;
        self.search.account(&mut summary.coverage);
        summary.not_applicable = coverage::not_applicable(scenario, &summary.coverage);
        summary.idle_rules = coverage::idle_rules(scenario, &trials.baseline.catalog, &self.kinds);
        let hide = |text: &String| trials.baseline.secrets.hidden(text);
        summary.masks = trials.baseline.end.masks().iter().map(hide).collect();
        let advice = trials.advice.take().into_iter();
        summary.advice = advice.map(|advice| Advice { text: hide(&advice.text), ..advice }).collect();
        summary.findings = self.causes.into_findings();
    }

    fn probe_more(&mut self) {
        let after_a_finding = match self.options.until {
            Until::FirstFinding => self.last_proof,
            Until::NothingNew => self.last_proof.map(|runs| runs + PLANS_AFTER_A_FINDING),
            Until::Exhausted => None,
        };
        let allowed = self
            .options
            .runs
            .map(NonZero::get)
            .into_iter()
            .chain(after_a_finding)
            .min()
            .unwrap_or(usize::MAX);
        while self.probing < self.trials.bench.runner.width() && self.summary.runs + self.probing < allowed {
            let Some(plan) = self.search.next() else { break };
            let trials = self.trials;
            self.probing += 1;
            let task = async move {
                trials.run(&plan, false).await.map(|outcome| Done::Probed(plan, outcome.into()))
            };
            self.tasks.push(task.boxed_local());
        }
    }

    fn probed(&mut self, plan: Plan, outcome: &Outcome) {
        self.probing -= 1;
        self.trials.bench.runner.adapt_to(outcome);
        self.summary.runs += 1;
        self.kinds.extend(outcome.notes.kinds.iter().cloned());
        let coverage = self.summary.coverage.entry(plan.name()).or_default();
        coverage.tried += 1;
        coverage.missed += usize::from(!outcome.history.has_struck(plan.0.len() - 1));
        match &outcome.ending {
            Ending::Clean => self.search.learn(&plan, outcome),
            Ending::Inconclusive => self.summary.inconclusive += 1,
            Ending::NotApplicable => coverage.not_applicable += 1,
            Ending::Violated(violation) => {
                let suspects = self.causes.suspect(plan, violation);
                self.examine(suspects);
            }
        }
    }

    fn examine(&mut self, suspects: Vec<(Plan, Violation)>) {
        for (plan, violation) in suspects {
            let trials = self.trials;
            let task = async move {
                Ok(Done::Examined {
                    verdict: examine(trials, &plan, &violation).await?,
                    plan,
                    cause: violation.cause,
                })
            };
            self.tasks.push(task.boxed_local());
        }
    }

    fn examined(&mut self, plan: &Plan, cause: &str, verdict: Examination) {
        match verdict {
            Examination::Healed(outcome) if matches!(outcome.ending, Ending::Clean) => {
                self.search.learn(plan, &outcome)
            }
            Examination::Healed(_) => {}
            Examination::NeverAgain => self.summary.inconclusive += 1,
            Examination::Found(finding) => self.found(finding),
        }
        let suspects = self.causes.examined(cause, plan);
        self.examine(suspects);
    }

    fn found(&mut self, finding: Box<Finding>) {
        let (proven, trials) = (self.causes.proven(), self.trials);
        if self.causes.record(&finding) && finding.plan.0.len() > 1 {
            self.shrinking += 1;
            let task = async move {
                Ok(Done::Shrunk { to: shrink(trials, &finding).await?.map(Box::new), from: finding })
            };
            self.tasks.push(task.boxed_local());
        }
        if self.causes.proven() > proven {
            self.last_proof = Some(self.summary.runs);
        }
    }

    fn shrunk(&mut self, from: &Finding, to: Option<Box<Finding>>) {
        self.shrinking -= 1;
        if let Some(simpler) = to {
            self.causes.withdraw(from);
            self.found(simpler);
        }
    }
}
