//! The course of a run: come to rest, take a step, and so on to the end.

use std::time::Duration;

use super::driver::Driver;
use super::job::{Manner, Stay, Stop};
use super::recovery;
use super::stage::Stage;
use super::user::Reception;
use super::waiting::{Wait, Waited};
use crate::checks::goal::{Amiss, Unmet};
use crate::history::{Entry, Halt};
use crate::model::violation::Point;
use crate::scenario::rules::Rule;
use crate::scenario::{Action, Step};

impl<'a> Driver<'a> {
    pub async fn play(&mut self) -> Result<(), Stop> {
        let scenario = self.stage.scenario;
        self.stage.observer.check_names(&scenario.steps, false)?;
        self.stage.observer.check_rules(None)?;
        for (position, step) in scenario.steps.iter().enumerate() {
            self.stage.position = position;
            match &step.action {
                Action::Wait(rule) => self.wait(step, rule).await?,
                Action::Sleep(length) => _ = self.stage.pass(*length, &|_| false).await?,
                _ => self.act(step).await?,
            }
        }
        self.stage.position = scenario.steps.len();
        let whole = self.stage.baseline;
        if let Some(interim) = whole.and_then(|baseline| baseline.interim.as_deref()) {
            (self.stage.baseline, self.conduct.is_within_the_interim) = (Some(interim), true);
            if !self.come_to_rest(Point::End).await? {
                return self.end();
            }
            (self.stage.baseline, self.conduct.is_within_the_interim) = (whole, false);
        }
        let is_fleeting = matches!(self.stage.manner, Manner::Baseline { stay: Stay::Fleeting, .. });
        if self.come_to_rest(Point::End).await?
            && whole.is_none()
            && scenario.times.is_virtual
            && !is_fleeting
        {
            self.look_ahead().await?;
        }
        self.end()
    }

    /// Waits for what a step needs. `details` says what is amiss.
    async fn until_unstuck(
        &mut self,
        step: &Step,
        silence: Duration,
        goal: impl Fn(&Stage) -> bool,
        details: impl FnOnce(&Stage) -> Vec<String>,
    ) -> Result<(), Stop> {
        let (point, symptom) = (Point::BeforeStep(step.number), format!("stuck at step {}", step.number));
        let miss = loop {
            let unmet = Unmet { symptom: symptom.clone(), sort: Amiss::Rule };
            match self.be_patient(point, unmet, Wait::for_silence(silence), &goal).await? {
                Ok(Waited::Obstructed) => _ = self.stage.advance(|_| true)?,
                Ok(_) => return Ok(()),
                Err(miss) => break miss,
            }
        };
        self.stage.observer.check_names(&[], true)?;
        let details = details(&self.stage);
        let recovers_when_forced = self.try_to_recover(&miss, goal).await;
        Err(Halt::Stuck { step: step.number, details, miss, recovers_when_forced }.into())
    }

    async fn wait(&mut self, step: &Step, rule: &'a Rule) -> Result<(), Stop> {
        self.stage.until(Wait::for_silence(self.stage.scenario.times.moment()), |_| true).await?;
        self.check_names()?;
        // After a fault that has changed the cluster, what is owed is asked at the next point of rest.
        let plan = &self.record.plan;
        let is_moot = |stage: &Stage| {
            recovery::is_under_way(stage, plan) || stage.observer.debt.is_some() && !rule.is_about_state()
        };
        self.stage.observer.wait_for(rule);
        let details = |stage: &Stage| {
            [vec![rule.source.clone()], rule.why_false(stage.observer.present.view(), None)].concat()
        };
        self.until_unstuck(
            step,
            Duration::ZERO,
            |stage| stage.observer.awaited.is_none() || is_moot(stage),
            details,
        )
        .await?;
        self.conduct.took.insert(self.stage.position, self.stage.observer.rested_since_step());
        Ok(())
    }

    async fn act(&mut self, step: &Step) -> Result<(), Stop> {
        let point = Point::BeforeStep(step.number);
        let mut early = !self.come_to_rest(point).await?;
        let Some(baseline) = self.stage.baseline else { return self.act_in_the_baseline(step).await };
        let mut retried = false;
        loop {
            let lull = self.stage.injector.lull();
            let refusal = match self.attempt(step, early).await? {
                Reception::Refused { cause, output } if !step.refused => {
                    format!("{cause} {output}").trim_end().to_owned()
                }
                Reception::UnknownKind(error) => error.cause().to_owned(),
                Reception::BeingDeleted
                    if !baseline.shows(|run| run.applied_to_deleted.contains(&step.number)) =>
                {
                    "its object is still being deleted".to_owned()
                }
                _ => return Ok(()),
            };
            // As a user would, try again once the cluster has settled, and then whenever it has moved on.
            // A fault may itself be the cause, by way of a webhook, and can end with no change to show for it.
            self.stage.attend()?;
            let had_a_fault = lull.is_none() || lull != self.stage.injector.lull();
            let progress = self.stage.observer.changes;
            while self.stage.advance(|_| true)? {}
            let has_moved_on = |stage: &Stage| !retried || had_a_fault || stage.observer.changes > progress;
            self.until_unstuck(step, self.stage.scenario.times.aftermath(), has_moved_on, |_| vec![refusal])
                .await?;
            // A part of the step may have been accepted, so the cluster cannot be compared with the baseline.
            (early, retried) = (early || self.stage.injector.is_obstructing(), true);
        }
    }

    async fn act_in_the_baseline(&mut self, step: &Step) -> Result<(), Stop> {
        let error = match (self.attempt(step, false).await?, step.refused) {
            (Reception::UnknownKind(error), _) => return Err(error.into()),
            (Reception::Refused { cause, output }, false) if output.is_empty() => step.place.mistake(cause),
            (Reception::Refused { cause, output }, false) => step.place.failed(cause, output),
            (Reception::Refused { .. }, true) | (Reception::Accepted, false) => return Ok(()),
            (Reception::BeingDeleted, false) => {
                return Ok(_ = self.conduct.applied_to_deleted.insert(step.number));
            }
            (_, true) => step.place.mistake("this step says `refused: true`, and was accepted"),
        };
        Err(Halt::Spoilt(error).into())
    }

    async fn attempt(&mut self, step: &Step, early: bool) -> Result<Reception, Stop> {
        self.has_overtaken |= early;
        self.stage.journal.write(Entry::Step { number: step.number, early });
        let Action::Fault(fault) = &step.action else {
            return Ok(self.stage.during(self.user.take(step)).await??);
        };
        self.stage.attend()?;
        let begun = match self
            .stage
            .injector
            .take_a_step(fault, (&mut self.stage.controllers, &mut self.stage.observer))
        {
            Ok(beginning) => self.stage.during(beginning).await?,
            Err(cause) => Err(cause),
        };
        Ok(begun.map_or_else(
            |cause| Reception::Refused { cause, output: String::new() },
            |()| Reception::Accepted,
        ))
    }
}
