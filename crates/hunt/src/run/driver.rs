//! The course of a run: come to rest, take a step, and so on to the end.

use std::collections::{BTreeSet, HashSet};
use std::time::{Duration, Instant};

use shakedown_objects::Value;

use super::job::{Manner, Stay, Stop};
use super::meddler::Meddler;
use super::stage::{Patience, Silence, Stage, Waited};
use super::user::{Reception, User};
use crate::checks::exit;
use crate::checks::goal::{self, Amiss, Unmet};
use crate::checks::recovery::never_retried;
use crate::history::{Arrival, Entry, Halt, Record};
use crate::model::USER;
use crate::model::target::Target;
use crate::model::violation::{Miss, Point};
use crate::model::world::DEFINITION;
use crate::scenario::rules::Rule;
use crate::scenario::{Scenario, Step};

/// How long a controller has to reach its goal after a forced reconcile.
const AFTER_FORCING: Duration = Duration::from_secs(1);
const LONGEST_BACKOFF_TO_WAIT_OUT: Duration = Duration::from_secs(120);

pub(super) struct Driver<'a> {
    pub stage: Stage<'a>,
    user: User<'a>,
    meddler: Meddler,
    /// The record as it was at the start.
    record: &'a Record,
    /// Where the run had missed its goal, and a reconcile was forced. What follows is not judged.
    pub forced_from: Option<usize>,
    pub applied_to_deleted: BTreeSet<usize>,
    has_overtaken: bool,
}

impl<'a> Driver<'a> {
    pub fn new(stage: Stage<'a>, user: User<'a>, meddler: Meddler, record: &'a Record) -> Self {
        let (forced_from, applied_to_deleted, has_overtaken) = Default::default();
        Driver { stage, user, meddler, record, forced_from, applied_to_deleted, has_overtaken }
    }

    pub async fn play(&mut self) -> Result<(), Stop> {
        let scenario = self.stage.scenario;
        self.stage.observer.check_names(&scenario.steps, false)?;
        self.stage.observer.check_rules(None)?;
        for (position, step) in scenario.steps.iter().enumerate() {
            self.stage.position = position;
            match step.awaited() {
                Some(rule) => self.wait(step, rule).await?,
                None => self.act(step).await?,
            }
        }
        self.stage.position = scenario.steps.len();
        self.come_to_rest(Point::End).await?;
        self.end()
    }

    fn end(&mut self) -> Result<(), Stop> {
        let panic = self.stage.controllers.panic().filter(|_| self.stage.scenario.allows(exit::CHECK.name));
        panic.map_or(Ok(()), |panic| Err(panic.into()))
    }

    /// The kinds and fields that a scenario names are known once the controllers have installed their CRDs.
    fn check_names(&self) -> Result<(), Stop> {
        let Stage { scenario, observer, position, .. } = &self.stage;
        Ok(observer.check_names(&scenario.steps[*position..], true)?)
    }

    fn note_rest(&mut self, point: Point, arrival: Arrival) -> Result<(), Stop> {
        self.stage.journal.write(Entry::Rest { point, arrival });
        self.stage.attend()
    }

    /// False if what comes next is early: a fault keeps something back, or the cluster rests elsewhere than in the baseline.
    async fn come_to_rest(&mut self, point: Point) -> Result<bool, Stop> {
        let (plan, silence) =
            (&self.record.plan, if point == Point::End { Silence::Settled } else { Silence::Glance });
        let unmet = |stage: &Stage| {
            goal::unmet(stage.scenario, stage.baseline, &stage.observer.present, point, || {
                plan.tolerances(&stage.journal.read())
            })
            .filter(|unmet| !stage.manner.is_harmless(&unmet.symptom))
        };
        let goal = |stage: &Stage| unmet(stage).is_none();
        let waited = self.stage.until(silence, goal, Patience::NONE).await?;
        self.check_names()?;
        let waited = match (waited == Waited::GaveUp).then(|| unmet(&self.stage)).flatten() {
            None => Ok(waited),
            // Only a control run can tell whether it is wrong, so waiting for it to change is left to a second run.
            Some(Unmet { symptom, sort })
                if sort == Amiss::Unchecked
                    || sort == Amiss::Difference
                        && self.has_overtaken
                        && !self.stage.manner.must_be_patient_at(point) =>
            {
                self.note_rest(point, Arrival::Missed(Miss { point, symptom, was_patient: false }))?;
                return Ok(false);
            }
            Some(unmet) => self.be_patient(point, unmet, silence, goal).await?,
        };
        match waited {
            Ok(Waited::Obstructed) => Ok(false),
            Ok(_) => {
                self.note_rest(point, Arrival::Reached)?;
                self.stay(point).await.map(|()| true)
            }
            Err(miss) => {
                self.end()?;
                self.note_rest(point, Arrival::Missed(miss.clone()))?;
                self.try_forcing(&miss, goal).await;
                Err(Stop::Over)
            }
        }
    }

    /// Silence is not failure, since a controller may be asleep on a retry timer.
    async fn be_patient(
        &mut self,
        point: Point,
        Unmet { symptom, sort }: Unmet,
        silence: Silence,
        goal: impl Fn(&Stage) -> bool,
    ) -> Result<Result<Waited, Miss>, Stop> {
        let (manner, patience, began) = (self.stage.manner, self.stage.scenario.patience, Instant::now());
        let is_pointless = || {
            if sort == Amiss::Difference && began.elapsed() >= patience / 10 {
                manner.announce_a_long_wait(point);
            }
            manner.is_a_known_finding(point, &symptom)
        };
        let waited = self.stage.until(silence, goal, Patience(patience, &is_pointless)).await?;
        let was_patient = began.elapsed() >= patience;
        Ok(if waited == Waited::GaveUp { Err(Miss { point, symptom, was_patient }) } else { Ok(waited) })
    }

    async fn stay(&mut self, point: Point) -> Result<(), Stop> {
        match self.stage.manner {
            Manner::Baseline { stay: Stay::Lingering(there), .. } if *there == point => {
                self.stage
                    .until(Silence::Settled, |_| false, Patience::of(self.stage.scenario.patience))
                    .await?;
                self.note_rest(point, Arrival::Lingered)?;
                self.end().and(Err(Stop::Over))
            }
            Manner::Baseline { stay: Stay::Forcing, .. } => {
                let paths = self.objects_to_force();
                for _ in 0..if paths.is_empty() { 0 } else { 2 } {
                    self.stage.observer.begin_anew();
                    self.stage.during(self.meddler.touch_all(&paths)).await?;
                    self.stage.until(Silence::Settled, |_| true, Patience::NONE).await?;
                    self.note_rest(point, Arrival::Forced)?;
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// The paths of the user's objects, of the kinds that a controller reads.
    fn objects_to_force(&self) -> Vec<String> {
        let (history, present) = (self.stage.journal.read(), &self.stage.observer.present);
        let written =
            history.changes().filter(|change| history.author(change).is_some_and(|actor| actor == USER));
        let uids: HashSet<&str> = written
            .map(|it| it.subject().uid())
            .chain(self.record.set_up.iter().map(String::as_str))
            .collect();
        let tested = history
            .calls_from(0)
            .filter(|call| call.actor.as_ref().is_some_and(|actor| self.stage.scenario.tests(actor)));
        let kinds: HashSet<&str> = tested
            .filter_map(|call| Some(present.catalog.of_route(call.route.as_ref()?)?.kind.as_str()))
            .collect();
        let is_meant =
            |it: &&Value| uids.contains(it.uid()) && kinds.contains(it.kind()) && it.kind() != DEFINITION;
        let meant = Vec::from_iter(present.world.all().filter(is_meant));
        drop(history);
        meant
            .into_iter()
            .filter(|object| self.stage.cluster.is_the_runs_own(object))
            .filter_map(|object| present.catalog.path(&Target::of(object)).ok())
            .collect()
    }

    /// Tells a controller that is stuck from one that has only lost its wake-up. Gives whether it then reaches the goal.
    async fn try_forcing(&mut self, miss: &Miss, goal: impl Fn(&Stage) -> bool) -> Option<bool> {
        if !miss.was_patient || self.stage.baseline.is_none() {
            return None;
        }
        self.stage.injector.dismiss();
        self.forced_from = Some(self.stage.observer.seen());
        self.stage.observer.begin_anew();
        self.meddler.annotate_for_a_moment(&self.objects_to_force()).await;
        let Scenario { patience, backoff, .. } = *self.stage.scenario;
        let mut waited =
            self.stage.until(Silence::Settled, &goal, Patience::of(AFTER_FORCING.min(patience))).await;
        // kopf keeps to its pause after a failure, whatever happens to the object.
        if matches!(waited, Ok(Waited::GaveUp))
            && (patience..=LONGEST_BACKOFF_TO_WAIT_OUT).contains(&backoff)
            && never_retried(&self.stage.journal.read(), self.stage.scenario).is_some()
        {
            waited = self.stage.until(Silence::Settled, &goal, Patience::of(backoff + AFTER_FORCING)).await;
        }
        Some(matches!(waited, Ok(Waited::Reached)))
    }

    /// Waits for what a step needs. `details` says what is amiss.
    async fn until_unstuck(
        &mut self,
        step: &Step,
        silence: Silence,
        goal: impl Fn(&Stage) -> bool,
        details: impl FnOnce(&Stage) -> Vec<String>,
    ) -> Result<(), Stop> {
        let (point, symptom) = (Point::BeforeStep(step.number), format!("stuck at step {}", step.number));
        let miss = loop {
            let waited = match self.stage.baseline {
                Some(_) => {
                    self.be_patient(
                        point,
                        Unmet { symptom: symptom.clone(), sort: Amiss::Rule },
                        silence,
                        &goal,
                    )
                    .await?
                }
                None => {
                    Ok(self.stage.until(silence, &goal, Patience::of(self.stage.scenario.timeout)).await?)
                }
            };
            match waited {
                Ok(Waited::Reached) => return Ok(()),
                Ok(Waited::Obstructed) => _ = self.stage.advance(|_| true)?,
                Ok(Waited::GaveUp) => break Miss { point, symptom, was_patient: true },
                Err(miss) => break miss,
            }
        };
        self.stage.observer.check_names(&[], true)?;
        let details = details(&self.stage);
        let recovers_when_forced = self.try_forcing(&miss, goal).await;
        Err(Halt::Stuck { step: step.number, details, miss, recovers_when_forced }.into())
    }

    async fn wait(&mut self, step: &Step, rule: &'a Rule) -> Result<(), Stop> {
        self.stage.until(Silence::Glance, |_| true, Patience::NONE).await?;
        self.check_names()?;
        self.stage.observer.wait_for(rule);
        let details = |stage: &Stage| {
            [vec![rule.source.clone()], rule.why_false(stage.observer.present.view(), None)].concat()
        };
        self.until_unstuck(step, Silence::None, |stage| stage.observer.awaited.is_none(), details).await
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
            self.until_unstuck(step, Silence::Settled, has_moved_on, |_| vec![refusal]).await?;
            // A part of the step may have been accepted, so the cluster cannot be compared with the baseline.
            (early, retried) = (early || self.stage.injector.is_obstructing(), true);
        }
    }

    async fn act_in_the_baseline(&mut self, step: &Step) -> Result<(), Stop> {
        let error = match (self.attempt(step, false).await?, step.refused) {
            (Reception::Refused { cause, output }, false) if output.is_empty() => step.place.mistake(cause),
            (Reception::Refused { cause, output }, false) => step.place.failed(cause, output),
            (Reception::Refused { .. }, true) | (Reception::Accepted, false) => return Ok(()),
            (Reception::BeingDeleted, false) => return Ok(_ = self.applied_to_deleted.insert(step.number)),
            (_, true) => step.place.mistake("this step says `refused: true`, and was accepted"),
        };
        Err(Halt::Spoilt(error).into())
    }

    async fn attempt(&mut self, step: &Step, early: bool) -> Result<Reception, Stop> {
        self.has_overtaken |= early;
        self.stage.journal.write(Entry::Step { number: step.number, early });
        Ok(self.stage.during(self.user.take(step)).await??)
    }
}
