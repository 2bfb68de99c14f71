//! The course of a run: come to rest, take a step, and so on to the end.

use std::cell::Cell;
use std::collections::HashSet;
use std::time::Duration;

use shakedown_objects::Value;

use super::job::{Manner, Stay, Stop};
use super::meddler::Meddler;
use super::recovery;
use super::stage::Stage;
use super::user::{Reception, User};
use super::waiting::{Wait, Waited};
use crate::checks::exit;
use crate::checks::goal::{self, Amiss, Unmet};
use crate::history::{Arrival, Conduct, Entry, Halt, Obligation, Record, Tolerated};
use crate::model::USER;
use crate::model::violation::{Miss, Point};
use crate::model::world::DEFINITION;
use crate::scenario::rules::Rule;
use crate::scenario::{Action, Step};

/// How long a controller has to reach its goal after a forced reconcile, at the least.
const AFTER_FORCING: Duration = Duration::from_secs(1);
/// A look ahead ends early once it has taken so many leaps, or made so many entries.
const LONGEST_LOOK: (usize, usize) = (1500, 30_000);
/// Work on a timer has been given up once so many of its rounds have failed to come.
const ROUNDS_TO_WAIT_FOR: u32 = 3;

pub(super) struct Driver<'a> {
    pub stage: Stage<'a>,
    user: User<'a>,
    meddler: Meddler,
    /// The record as it was at the start.
    record: &'a Record,
    /// Where the run had missed its goal. What follows only tells whether it recovers, and is not judged.
    pub forced_from: Option<usize>,
    pub conduct: Conduct,
    has_overtaken: bool,
    /// How many moves the faults had made when the cluster was last at rest.
    moves_at_rest: usize,
}

/// Tells when a wait that begins now has cost as much as a look ahead may.
fn budget(stage: &Stage) -> impl Fn(&Stage) -> bool + use<> {
    let cost = |stage: &Stage| {
        Some(stage.journal.read()).map(|history| (history.leaps(), history.len())).unwrap_or_default()
    };
    let (leaps, entries) = cost(stage);
    move |stage| cost(stage).0 - leaps >= LONGEST_LOOK.0 || cost(stage).1 - entries >= LONGEST_LOOK.1
}

impl<'a> Driver<'a> {
    pub fn new(stage: Stage<'a>, user: User<'a>, meddler: Meddler, record: &'a Record) -> Self {
        let (forced_from, conduct, has_overtaken, moves_at_rest) = Default::default();
        Driver { stage, user, meddler, record, forced_from, conduct, has_overtaken, moves_at_rest }
    }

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
        if self.come_to_rest(Point::End).await? && whole.is_none() && scenario.times.is_virtual {
            self.look_ahead().await?;
        }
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
        self.moves_at_rest = self.stage.injector.moves;
        self.stage.journal.write(Entry::Rest { point, arrival });
        self.stage.attend()
    }

    /// A baseline run waits until the cluster has settled. Any other stays as long as that had news.
    fn wait_at(&self, point: Point) -> Wait<'static> {
        let (times, has_had_a_fault) =
            (self.stage.scenario.times, self.stage.injector.moves != self.moves_at_rest);
        match self.stage.baseline {
            _ if self.stage.scenario.is_timed(point) => Wait::for_silence(times.moment()),
            None => Wait::for_silence(times.settled()),
            Some(baseline) => Wait {
                dwell: baseline.took(self.stage.position),
                ..Wait::for_silence(if has_had_a_fault { times.aftermath() } else { times.moment() })
            },
        }
    }

    /// False if what comes next is early: a fault keeps something back, or the cluster rests elsewhere than in the baseline.
    async fn come_to_rest(&mut self, point: Point) -> Result<bool, Stop> {
        while self.arrive(point).await? {
            if !self.stage.injector.strike_at_rest() {
                return Ok(true);
            }
            self.stage.attend()?;
        }
        Ok(false)
    }

    async fn arrive(&mut self, point: Point) -> Result<bool, Stop> {
        let (plan, differed_at) = (&self.record.plan, Cell::new(None));
        let unmet = |stage @ Stage { scenario, baseline, observer, .. }: &Stage| {
            if let Some(unmet) = recovery::unmet(stage, plan, point) {
                return Some(unmet);
            }
            let tolerances = || plan.tolerances(&stage.journal.read());
            let unmet =
                goal::unmet(scenario, *baseline, (&observer.present, &observer.rhythms), point, tolerances);
            unmet.filter(|unmet| !stage.manner.is_harmless(&unmet.symptom))
        };
        // To compare states is costly, and most leaps change nothing.
        let goal = |stage: &Stage| {
            let version = Some((stage.observer.versions, stage.injector.moves));
            differed_at.get() != version
                && unmet(stage)
                    .inspect(|it| {
                        differed_at.set(version.filter(|_| !matches!(it.sort, Amiss::Rule | Amiss::Duty)))
                    })
                    .is_none()
        };
        let (is_timed, mut waited) = (self.stage.scenario.is_timed(point), Waited::Reached);
        // A fault may strike during the wait, which then asks for a longer silence.
        let mut wait = Wait::for_silence(Duration::ZERO);
        while waited == Waited::Reached && wait.silence < self.wait_at(point).silence {
            wait = self.wait_at(point);
            waited = self.stage.until(wait, |stage| is_timed || goal(stage)).await?;
        }
        self.check_names()?;
        if is_timed && waited == Waited::Reached && !goal(&self.stage) {
            return Ok(false);
        }
        // No comparison shows damage to a field that varies by itself, or that the scenario ignores.
        let is_open = |it: &Obligation| {
            recovery::is_damaged(&self.stage, it) || recovery::ends_the_scenario(&self.stage, it)
        };
        let has_diverged =
            |it: &Obligation| waited == Waited::GaveUp || waited == Waited::Reached && is_open(it);
        if let Some(obligation) = recovery::obligation(&self.stage, plan).filter(has_diverged) {
            return self.recover(point, obligation, wait).await.map(|()| true);
        }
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
            Some(Unmet { symptom, sort }) => {
                let waited = self.be_patient(point, Unmet { symptom, sort }, wait, goal).await?;
                match unmet(&self.stage).filter(|left| left.sort == Amiss::Duty && sort != Amiss::Duty) {
                    Some(duty) if waited.is_err() => self.be_patient(point, duty, wait, goal).await?,
                    _ => waited,
                }
            }
        };
        match waited {
            Ok(Waited::Obstructed) => Ok(false),
            Ok(_) => {
                self.conduct.took.insert(self.stage.position, self.stage.observer.news_since_step());
                self.note_rest(point, Arrival::Reached)?;
                self.stay(point).await.map(|()| true)
            }
            Err(miss) => self.give_up(miss, goal).await.map(|()| false),
        }
    }

    /// The cluster has settled elsewhere than in the baseline, after a fault that allows for that.
    async fn recover(&mut self, point: Point, obligation: Obligation, wait: Wait<'_>) -> Result<(), Stop> {
        let (plan, was_patient) = (&self.record.plan, self.stage.manner.must_be_patient_at(point));
        if was_patient {
            self.stage.controllers.keep_output();
            self.stage.pass(self.stage.scenario.times.patience(), &|_| false).await?;
        }
        let is_paid = |stage: &Stage| recovery::unmet(stage, plan, point).is_none();
        let is_the_last = recovery::ends_the_scenario(&self.stage, &obligation);
        if let Some(unmet) = recovery::unmet(&self.stage, plan, point)
            .filter(|_| !recovery::is_damaged(&self.stage, &obligation))
        {
            // A control run mostly shows that it was never possible, so waiting for it is left to a second run.
            let waited = match is_the_last || was_patient {
                true => Err(Miss { point, symptom: unmet.symptom, was_patient }),
                false => self.be_patient(point, unmet, wait, is_paid).await?,
            };
            if let Err(miss) = waited {
                return self.give_up(miss, is_paid).await;
            }
        }
        let is_the_last = is_the_last || recovery::is_damaged(&self.stage, &obligation);
        self.note_rest(point, Arrival::Diverged { was_patient })?;
        self.force_twice(point).await?;
        if is_the_last || point == Point::End { self.end().and(Err(Stop::Over)) } else { Ok(()) }
    }

    async fn give_up(&mut self, miss: Miss, goal: impl Fn(&Stage) -> bool) -> Result<(), Stop> {
        self.end()?;
        self.note_rest(miss.point, Arrival::Missed(miss.clone()))?;
        self.try_to_recover(&miss, goal).await;
        Err(Stop::Over)
    }

    /// Silence is not failure, since a controller may be asleep on a timer. A baseline run waits until its horizon.
    async fn be_patient(
        &mut self,
        point: Point,
        Unmet { symptom, sort }: Unmet,
        wait: Wait<'_>,
        goal: impl Fn(&Stage) -> bool,
    ) -> Result<Result<Waited, Miss>, Stop> {
        let Stage { scenario, manner, baseline, position, .. } = self.stage;
        let longest = match baseline {
            None => scenario.times.horizon().max(scenario.timeout * u32::from(point != Point::End)),
            Some(baseline) => {
                let duties = baseline
                    .duties
                    .iter()
                    .filter(|_| sort == Amiss::Duty)
                    .map(|duty| duty.interval * ROUNDS_TO_WAIT_FOR);
                let to_come = baseline.took(position).saturating_sub(self.stage.observer.rested_since_step());
                duties.fold(scenario.times.patience() + to_come, Duration::max)
            }
        };
        let (is_known, is_spent) = (Cell::new(false), budget(&self.stage));
        let is_pointless = |stage: &Stage| {
            is_known.set(
                stage.observer.silence() >= scenario.times.settled()
                    && manner.is_a_known_finding(point, &symptom),
            );
            let has_been_patient = stage.observer.rested_since_step() >= scenario.times.patience();
            is_known.get() || baseline.is_none() && has_been_patient && is_spent(stage)
        };
        self.stage.controllers.keep_output();
        let waited = self.stage.until(wait.with_patience(longest, &is_pointless), goal).await?;
        Ok(if waited == Waited::GaveUp {
            Err(Miss { point, symptom, was_patient: !is_known.get() })
        } else {
            Ok(waited)
        })
    }

    async fn stay(&mut self, point: Point) -> Result<(), Stop> {
        let times = self.stage.scenario.times;
        match self.stage.manner {
            Manner::Baseline { stay: Stay::Lingering(there), .. } if *there == point => {
                self.linger(
                    point,
                    if times.is_virtual { times.patience() } else { times.horizon() },
                    &|_| false,
                )
                .await?;
                self.end().and(Err(Stop::Over))
            }
            Manner::Baseline { stay: Stay::Forcing, .. } if !self.stage.scenario.is_timed(point) => {
                self.force_twice(point).await
            }
            _ => Ok(()),
        }
    }

    /// What the second changes, every reconcile does.
    async fn force_twice(&mut self, point: Point) -> Result<(), Stop> {
        let paths = self.objects_to_force();
        for _ in 0..if paths.is_empty() { 0 } else { 2 } {
            self.stage.observer.begin_anew();
            self.stage.during(self.meddler.touch_all(&paths)).await?;
            self.stage.until(Wait::for_silence(self.stage.scenario.times.aftermath()), |_| true).await?;
            self.note_rest(point, Arrival::Forced)?;
        }
        Ok(())
    }

    async fn linger(
        &mut self,
        point: Point,
        length: Duration,
        is_pointless: &dyn Fn(&Stage) -> bool,
    ) -> Result<(), Stop> {
        self.stage.controllers.keep_output();
        self.stage.pass(length, is_pointless).await?;
        // It may have ended in the middle of periodic work.
        let Stage { scenario, .. } = self.stage;
        let is_between_rounds = |Stage { cluster, timekeeper, observer, .. }: &Stage| {
            !cluster.pods().are_changing(&timekeeper.clock)
                && goal::unmet(scenario, None, (&observer.present, &observer.rhythms), point, Vec::new)
                    .is_none()
        };
        let longest_round =
            if scenario.times.is_virtual { scenario.times.patience() } else { Duration::ZERO };
        let wait = Wait::for_silence(scenario.times.moment()).with_patience(longest_round, &|_| false);
        self.stage.until(wait, is_between_rounds).await?;
        self.note_rest(point, Arrival::Lingered)
    }

    /// It notes the state once on the way, when every retry has come and no periodic resync has.
    async fn look_ahead(&mut self) -> Result<(), Stop> {
        let (times, is_spent) = (self.stage.scenario.times, budget(&self.stage));
        let near = times.patience().min(times.horizon());
        self.linger(Point::End, near, &is_spent).await?;
        if near < times.horizon() && !is_spent(&self.stage) {
            self.linger(Point::End, times.horizon() - near, &is_spent).await?;
        }
        Ok(())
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
            .filter_map(|object| present.path_of(object))
            .collect()
    }

    /// Tells a controller that is stuck from one that has only lost its wake-up, and would get another from its periodic
    /// resync or from a forced reconcile. Gives whether it then reaches the goal.
    async fn try_to_recover(&mut self, miss: &Miss, goal: impl Fn(&Stage) -> bool) -> Option<bool> {
        if !miss.was_patient || self.stage.baseline.is_none() {
            return None;
        }
        self.stage.injector.dismiss();
        self.forced_from = Some(self.stage.observer.seen());
        let (times, is_spent) = (self.stage.scenario.times, budget(&self.stage));
        let tolerances = self.record.plan.tolerances(&self.stage.journal.read());
        let wait = Wait::for_silence(times.moment());
        if times.is_virtual && tolerances.iter().all(|tolerance| tolerance.of != Tolerated::SlowRecovery) {
            let rest_of_the_day = times.horizon().saturating_sub(times.patience());
            if self.stage.until(wait.with_patience(rest_of_the_day, &is_spent), &goal).await.ok()?
                == Waited::Reached
            {
                self.conduct.recovered_after =
                    Some(self.stage.observer.rested - self.stage.observer.rhythms.disturbed_at);
                return Some(true);
            }
        }
        self.stage.observer.begin_anew();
        self.meddler.annotate_for_a_moment(&self.objects_to_force()).await;
        let patience = times.settled().max(AFTER_FORCING.min(times.patience()));
        Some(matches!(
            self.stage.until(wait.with_patience(patience, &|_| false), &goal).await,
            Ok(Waited::Reached)
        ))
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
