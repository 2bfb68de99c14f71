//! A scenario that has been built, and the means to run it and to judge a run by itself.

use std::num::NonZero;
use std::sync::Arc;

use futures::future::try_join_all;

use super::options::RunOptions;
use super::pool::{Pool, Ticket};
use crate::checks::{self, Case, Controls, Ending, Judged, Verdict, endless_error};
use crate::explain::{Account, Commentary};
use crate::history::{Baseline, Halt, Record};
use crate::model::error::{Error, Result};
use crate::model::text::duration_in_words;
use crate::model::violation::Violation;
use crate::plan::Plan;
use crate::run::{Definitions, Follower, Job, Manner, Stay};
use crate::scenario::{SHOWN_LINES, Scenario};

/// How a run is made, so that it can be made again.
#[derive(Clone, PartialEq)]
pub(super) enum How {
    Baseline(Stay),
    Plan(Plan),
}

/// A run that has been judged.
#[derive(Clone)]
pub(super) struct Trial {
    pub how: How,
    pub record: Arc<Record>,
    pub ending: Ending,
}

impl Trial {
    pub fn violation(&self) -> Option<&Violation> {
        if let Ending::Violated(violation) = &self.ending { Some(violation) } else { None }
    }

    pub fn shows(&self, known: &Violation) -> bool {
        self.violation().is_some_and(|violation| violation.is_like(known))
    }

    /// Whether it can be a part of the baseline. A controller that keeps complaining may still do its work.
    pub fn is_sound(&self) -> bool {
        self.violation().is_none_or(|violation| violation.check == endless_error::CHECK.name)
            && self.record.is_complete()
    }
}

pub(super) fn judge(
    scenario: &Scenario,
    record: &Record,
    baseline: Option<&Baseline>,
    controls: &Controls,
) -> Judged<Verdict> {
    checks::judge(Case::new(scenario, record, baseline, record.plan.tolerances(&record.history), controls))
}

pub(super) struct Bench {
    pub scenario: Arc<Scenario>,
    pub pool: Pool,
    options: RunOptions,
    definitions: Arc<Definitions>,
}

impl Bench {
    /// Takes a scenario that has been prepared.
    pub fn new(scenario: Scenario, options: RunOptions) -> Bench {
        let is_one_at_a_time = scenario.runs_would_clash() || options.requests.is_some();
        let pool = Pool::new(
            if is_one_at_a_time { NonZero::new(1) } else { options.jobs },
            scenario.times.is_virtual,
        );
        Bench { scenario: Arc::new(scenario), pool, options, definitions: Arc::default() }
    }

    /// The run's own thread reads its record and gives a first verdict, so that judging too uses every core.
    pub async fn perform(
        &self,
        ticket: Ticket,
        scenario: &Arc<Scenario>,
        manner: Manner,
    ) -> Result<(Arc<Record>, Judged<Verdict>)> {
        // One baseline run stands for all.
        let is_told =
            matches!(manner, Manner::Faulted { .. } | Manner::Baseline { ordinal: 0, stay: Stay::Brief });
        let follower = self.options.requests.filter(|_| is_told).map(|show| {
            let (scenario, plan) = (scenario.clone(), manner.plan());
            Box::new(move || {
                let (scenario, plan) = (scenario.clone(), plan.clone());
                let mut commentary = Commentary::start(&scenario, &plan, show);
                Box::new(move |history: &_| commentary.catch_up(&scenario, &plan, history)) as Follower
            }) as Box<_>
        });
        let job = Job { scenario: scenario.clone(), manner, follower, definitions: self.definitions.clone() };
        let read = |job: &Job, record: Record| {
            if !job.manner.is_a_pack() {
                record.course(&job.scenario);
            }
            let verdict = judge(&job.scenario, &record, job.manner.baseline(), &Controls::new());
            (Arc::new(record), verdict)
        };
        self.pool.run(ticket, job, read).await
    }

    pub async fn baseline_run(&self, ordinal: usize, stay: Stay) -> Result<Trial> {
        let (record, verdict) = self
            .perform(self.pool.ticket().await, &self.scenario, Manner::Baseline { ordinal, stay })
            .await?;
        let verdict = verdict.expect("only a comparison with the baseline needs a control run");
        Ok(Trial { how: How::Baseline(stay), record, ending: verdict.ending })
    }

    pub async fn baseline_runs(&self, times: usize, stay: Stay) -> Result<Vec<Trial>> {
        try_join_all((0..times).map(|ordinal| self.baseline_run(ordinal, stay))).await
    }

    /// Takes the runs with which a job begins. What keeps one from its end is a mistake in the scenario, unless others
    /// get there.
    pub fn check_first_runs(&self, trials: &[Trial]) -> Result<()> {
        if let Some((show, first)) = self.options.logs.zip(trials.first()) {
            Account::logs(&first.record).iter().for_each(|(time, line)| show(*time, line));
        }
        let is_flaky = trials.iter().any(Trial::is_sound);
        for Trial { record, .. } in trials {
            let error = match &record.halt {
                Some(Halt::Spoilt(error)) => error.clone(),
                Some(Halt::Stuck { step, details, .. }) if !is_flaky => {
                    self.failed_wait(record, *step, details)
                }
                _ => continue,
            };
            return Err(record.secrets.hidden_in_error(error));
        }
        Ok(())
    }

    fn failed_wait(&self, record: &Record, step: usize, details: &[String]) -> Error {
        let account = Account::of(&self.scenario, record)
            .lines()
            .into_iter()
            .map(|(heading, line)| format!("{heading}: {line}"));
        let lines = details.iter().skip(1).cloned().chain(account).map(|line| format!("\n  {line}"));
        let (history, end) = (&record.history, record.history.len());
        let waited =
            self.scenario.timeout.max(history.skipped(end) - history.skipped(history.start_of_step(end)));
        let cause = format!(
            "this wait did not come true within {}{}",
            duration_in_words(waited),
            String::from_iter(lines)
        );
        let logs = Account::logs(record);
        let last = logs[logs.len().saturating_sub(SHOWN_LINES)..]
            .iter()
            .map(|(_, line)| format!("{}: {}\n", line.actor, line.text));
        let place = &self.scenario.steps[step - 1].place;
        if logs.is_empty() {
            place.mistake(cause)
        } else {
            place.failed(cause + "\n  the controllers ran", last.collect())
        }
    }
}
