//! Trying plans on one scenario, against all the states that count as right for it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::num::NonZero;
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::sync::Arc;

use futures::future::{join, join_all, try_join_all};
use tokio::sync::OnceCell;

use crate::baseline::Baseline;
use crate::checks::{END_STATE, Violation};
use crate::error::Result;
use crate::plan::Plan;
use crate::run::{self, Ending, Job, Manner, Outcome};
use crate::runner::Runner;
use crate::scenario::Scenario;
use crate::state::Snapshot;
use crate::superseded;

/// Enough to see what varies by itself.
const CALM_RUNS: usize = 3;

/// A scenario that has been built, and the means to run it.
pub(crate) struct Bench {
    pub scenario: Arc<Scenario>,
    pub runner: Runner,
}

impl Bench {
    pub async fn prepare(scenario: &Scenario, jobs: Option<NonZero<usize>>) -> Result<Bench> {
        run::build(scenario).await?;
        Ok(Bench { scenario: Arc::new(scenario.clone()), runner: Runner::new(jobs) })
    }

    pub async fn run_calmly(&self, times: usize) -> Result<Vec<Outcome>> {
        let job = Job { scenario: self.scenario.clone(), manner: Manner::Calm { lingers: false } };
        try_join_all((0..times).map(|_| self.runner.run(job.clone()))).await
    }

    /// Makes the calm runs. If any of them breaks a rule, there is no baseline, and they are all given back.
    pub async fn calibrate(&self) -> Result<Result<Trials<'_>, Vec<Outcome>>> {
        let calm = self.run_calmly(CALM_RUNS).await?;
        if calm.iter().any(|outcome| outcome.violation().is_some()) {
            return Ok(Err(calm));
        }
        Ok(Ok(Trials {
            bench: self,
            baseline: Arc::new(Baseline::learn(&calm)),
            references: RefCell::default(),
        }))
    }
}

/// A further calm run whose end state is right too.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Reference {
    /// It waits as long as a suspect run does, since a controller may have work on a slow timer.
    Lingering,
    Without(RangeInclusive<usize>),
}

pub(crate) struct Trials<'a> {
    pub bench: &'a Bench,
    pub baseline: Arc<Baseline>,
    references: RefCell<HashMap<Reference, Rc<OnceCell<Option<Snapshot>>>>>,
}

impl Trials<'_> {
    /// Runs a plan, and gives up on its goal after a short silence. A violation that may heal is only a suspicion.
    pub async fn briefly(&self, plan: &Plan) -> Result<Outcome> {
        self.run(plan, false).await
    }

    /// Runs a plan with the scenario's whole patience, expecting it to break `check`.
    pub async fn patiently(&self, plan: &Plan, check: &str) -> Result<Outcome> {
        let linger_meanwhile = async {
            if check == END_STATE {
                self.reference(Reference::Lingering).await;
            }
        };
        join(self.run(plan, true), linger_meanwhile).await.0
    }

    async fn run(&self, plan: &Plan, patient: bool) -> Result<Outcome> {
        let manner = Manner::Disturbed { plan: plan.clone(), baseline: self.baseline.clone(), patient };
        let mut outcome =
            self.bench.runner.run(Job { scenario: self.bench.scenario.clone(), manner }).await?;
        if outcome.violation().is_some_and(|violation| violation.check == END_STATE) {
            let references = superseded::stretches(&outcome.history).into_iter().map(Reference::Without);
            let references = references.chain(patient.then_some(Reference::Lingering));
            let mut expected = self.baseline.end.clone();
            for end in join_all(references.map(|reference| self.reference(reference))).await.iter().flatten()
            {
                expected.also_accept(end);
            }
            if expected.differences(&outcome.end).is_empty() {
                outcome.ending = Ending::Clean;
            }
        }
        Ok(outcome)
    }

    /// `None` if that run cannot be made, as when the server refuses the folded steps.
    async fn reference(&self, reference: Reference) -> Option<Snapshot> {
        let known = self.references.borrow_mut().entry(reference.clone()).or_default().clone();
        let run = async || {
            let scenario = match &reference {
                Reference::Lingering => self.bench.scenario.clone(),
                Reference::Without(stretch) => Arc::new(superseded::without_superseded(
                    &self.bench.scenario,
                    stretch,
                    &self.baseline.catalog,
                )?),
            };
            let manner = Manner::Calm { lingers: reference == Reference::Lingering };
            let outcome = self.bench.runner.run(Job { scenario, manner }).await.ok()?;
            matches!(outcome.ending, Ending::Clean).then_some(outcome.end)
        };
        known.get_or_init(run).await.clone()
    }
}

/// The runs that broke the same check as a violation.
pub(crate) fn reproducing<'a>(
    outcomes: &'a [Outcome],
    violation: &Violation,
) -> impl Iterator<Item = &'a Outcome> {
    outcomes.iter().filter(|outcome| outcome.violation().is_some_and(|found| found.check == violation.check))
}
