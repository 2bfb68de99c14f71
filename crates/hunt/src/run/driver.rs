//! Brings a run to its next point of rest, and judges how long to wait for what it should find there.

use std::cell::Cell;
use std::time::Duration;

use super::job::{Manner, Stay, Stop};
use super::meddler::Meddler;
use super::stage::Stage;
use super::user::User;
use super::waiting::{Wait, Waited};
use super::{forcing, recovery};
use crate::checks::exit;
use crate::checks::goal::{self, Amiss, Unmet};
use crate::history::{Arrival, Conduct, Entry, Obligation, Record, Tolerated};
use crate::model::violation::{Miss, Point};

/// How long a controller has to reach its goal after a forced reconcile, at the least.
const AFTER_FORCING: Duration = Duration::from_secs(1);
/// A look ahead ends early once it has taken so many leaps, or made so many entries.
const LONGEST_LOOK: (usize, usize) = (1500, 30_000);
/// Work on a timer has been given up once so many of its rounds have failed to come.
const ROUNDS_TO_WAIT_FOR: u32 = 3;

pub(super) struct Driver<'a> {
    pub stage: Stage<'a>,
    pub user: User<'a>,
    meddler: Meddler,
    /// The record as it was at the start.
    pub record: &'a Record,
    /// Where the run had missed its goal. What follows only tells whether it recovers, and is not judged.
    pub forced_from: Option<usize>,
    pub conduct: Conduct,
    pub has_overtaken: bool,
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

    pub fn end(&mut self) -> Result<(), Stop> {
        let panic = self.stage.controllers.panic().filter(|_| self.stage.scenario.allows(exit::CHECK.name));
        panic.map_or(Ok(()), |panic| Err(panic.into()))
    }

    /// A controller may define a kind as it starts, or in answer to any step.
    pub fn check_names(&self) -> Result<(), Stop> {
        let Stage { scenario, observer, position, .. } = &self.stage;
        Ok(observer.check_names(&scenario.steps[*position..], *position == scenario.steps.len())?)
    }

    pub fn note_rest(&mut self, point: Point, arrival: Arrival) -> Result<(), Stop> {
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
    pub async fn come_to_rest(&mut self, point: Point) -> Result<bool, Stop> {
        while self.arrive(point).await? {
            if !self.stage.injector.strike_at_rest() {
                return Ok(true);
            }
            self.stage.attend()?;
            if !self.stage.injector.variations.is_empty() {
                return self.vary(point).await.and(Err(Stop::Over));
            }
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
    pub async fn be_patient(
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
        let paths = forcing::paths(&self.stage, self.record);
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
        self.dwell(point, length, is_pointless).await?;
        self.note_rest(point, Arrival::Lingered)
    }

    pub async fn dwell(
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
                && (observer.debt.is_some()
                    || goal::unmet(scenario, None, (&observer.present, &observer.rhythms), point, Vec::new)
                        .is_none())
        };
        let longest_round =
            if scenario.times.is_virtual { scenario.times.patience() } else { Duration::ZERO };
        let wait = Wait::for_silence(scenario.times.moment()).with_patience(longest_round, &|_| false);
        self.stage.until(wait, is_between_rounds).await.map(drop)
    }

    /// It notes the state once on the way, when every retry has come and no periodic resync has.
    pub async fn look_ahead(&mut self) -> Result<(), Stop> {
        let (times, is_spent) = (self.stage.scenario.times, budget(&self.stage));
        let near = times.patience().min(times.horizon());
        self.linger(Point::End, near, &is_spent).await?;
        if near < times.horizon() && !is_spent(&self.stage) {
            self.linger(Point::End, times.horizon() - near, &is_spent).await?;
        }
        Ok(())
    }

    /// Tells a controller that is stuck from one that has only lost its wake-up, and would get another from its periodic
    /// resync or from a forced reconcile. Gives whether it then reaches the goal.
    pub async fn try_to_recover(&mut self, miss: &Miss, goal: impl Fn(&Stage) -> bool) -> Option<bool> {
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
        self.meddler.annotate_for_a_moment(&forcing::paths(&self.stage, self.record)).await;
        let patience = times.settled().max(AFTER_FORCING.min(times.patience()));
        Some(matches!(
            self.stage.until(wait.with_patience(patience, &|_| false), &goal).await,
            Ok(Waited::Reached)
        ))
    }
}
