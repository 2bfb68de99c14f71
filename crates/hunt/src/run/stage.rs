//! Waiting for the cluster, while attending to what happens in it.

use std::pin::pin;
use std::time::Duration;

use shakedown_cluster::RealCluster;
use tokio::sync::OwnedSemaphorePermit;
use tokio::task::yield_now;
use tokio::time::{Instant, interval_at, sleep_until};

use super::cluster::Cluster;
use super::controllers::Controllers;
use super::injector::Injector;
use super::job::{Follower, Manner, Stay, Stop};
use super::journal::Journal;
use super::observer::Observer;
use super::repetition::Loop;
use super::vigil::TIMEOUTS_OF_THE_STARVED;
use crate::checks::{exit, hot_loop};
use crate::history::{Baseline, Entry, Halt, MAX_HISTORY_BYTES};
use crate::model::violation::Point;
use crate::plan::Fault;
use crate::scenario::{Scenario, Step};

/// What counts as settled before anything is known of a controller's timers.
const FIRST_SILENCE: Duration = Duration::from_millis(200);
/// The least silence at the end of a run with faults, and before a fault moves on.
const SHORTEST_SILENCE: Duration = Duration::from_millis(15);
/// Enough before a step, when the cluster is where the baseline has it.
const GLANCE: Duration = Duration::from_millis(2);
/// How often threads are looked at: often while a short silence may end the wait, and seldom later.
const SAMPLING: std::ops::RangeInclusive<Duration> = Duration::from_millis(1)..=Duration::from_millis(25);
/// A command may have to be built first, or wait for the cluster itself.
const TIMEOUTS_OF_A_STEP: u32 = 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Waited {
    Reached,
    /// All is quiet, and a fault wants the next step to go first.
    Obstructed,
    GaveUp,
}

/// How long all must be quiet before a goal is looked at.
#[derive(Clone, Copy)]
pub(super) enum Silence {
    None,
    Glance,
    /// No controller is expected to go on by itself.
    Settled,
}

/// How long to wait for a goal at the least, unless there comes a reason not to.
#[derive(Clone, Copy)]
pub(super) struct Patience<'a>(pub Duration, pub &'a dyn Fn() -> bool);

impl Patience<'_> {
    pub const NONE: Patience<'static> = Patience::of(Duration::ZERO);

    pub const fn of(duration: Duration) -> Self {
        Patience(duration, &|| false)
    }
}

/// All that goes on during a run, whatever step it is at.
pub(super) struct Stage<'a> {
    pub scenario: &'a Scenario,
    pub manner: &'a Manner,
    pub baseline: Option<&'a Baseline>,
    pub cluster: &'a Cluster,
    pub journal: &'a Journal,
    pub observer: Observer<'a>,
    pub controllers: Controllers<'a>,
    pub injector: Injector<'a>,
    pub follower: Option<Follower>,
    /// The position of the step that is next.
    pub position: usize,
    pub busy: Option<OwnedSemaphorePermit>,
}

impl<'a> Stage<'a> {
    fn length_of(&self, silence: Silence) -> Duration {
        let stillness = &self.observer.stillness;
        let (floor, silences) =
            self.baseline.map_or((FIRST_SILENCE, stillness.silences), |it| (SHORTEST_SILENCE, it.silences));
        let longest =
            silences.working.max(if stillness.starting { silences.starting } else { Duration::ZERO });
        match silence {
            Silence::None => Duration::ZERO,
            Silence::Glance if self.baseline.is_some() && !stillness.starting => {
                GLANCE.max(self.scenario.settle)
            }
            _ => (longest * 3 / 2).max(floor + self.cluster.reaction_time()).max(self.scenario.settle),
        }
    }

    /// Waits until `goal` holds after a silence. It gives up only when its patience has passed and the cluster is at
    /// rest, so a starved controller gets its time. Faults move on as they fall due.
    pub async fn until(
        &mut self,
        silence: Silence,
        goal: impl Fn(&Self) -> bool,
        patience: Patience<'_>,
    ) -> Result<Waited, Stop> {
        let (Patience(patience, is_pointless), timeout) = (patience, self.scenario.timeout);
        let (mut began, mut moves, mut missed_at) = (Instant::now(), self.injector.moves, None);
        let mut excusable = RealCluster::LONGEST_SILENCE;
        loop {
            self.attend()?;
            let is_awaiting = self.injector.awaits_a_controller();
            if is_awaiting || std::mem::replace(&mut moves, self.injector.moves) != moves {
                began = Instant::now();
            }
            let asleep = self.observer.stillness.quiet_for();
            let quiet = if is_awaiting { Duration::ZERO } else { asleep };
            let (needed, settled) = (self.length_of(silence), self.length_of(Silence::Settled));
            let obstructed = self.injector.is_obstructing();
            if quiet >= needed && (needed.is_zero() || !obstructed) && missed_at != Some(self.observer.seen())
            {
                if goal(self) {
                    self.observer.stillness.starting &= quiet < settled;
                    return Ok(Waited::Reached);
                }
                missed_at = Some(self.observer.seen());
            }

            let is_blocked = quiet >= settled || !is_awaiting && self.observer.repetition.is_futile();
            let restless = self.observer.stillness.restless_since(began + patience);
            if obstructed && (is_blocked || began.elapsed() >= timeout) {
                let next = self.next_action().filter(|_| is_blocked).map(|step| step.number);
                if !self.advance(|fault| next.is_none_or(|next| fault.through_step < Some(next)))? {
                    return Ok(Waited::Obstructed);
                }
            } else if asleep >= settled.max(FIRST_SILENCE) {
                self.observer.repetition.rested();
                if !is_awaiting && (began.elapsed() >= patience || is_pointless()) {
                    return Ok(Waited::GaveUp);
                }
                self.busy = None;
            } else if let Some(hot) = self.hot_loop() {
                let was_patient = hot.duration() >= self.scenario.patience.min(timeout);
                if was_patient || self.manner.is_a_known_finding(Point::End, &hot.symptom()) {
                    return Err(hot.halt(was_patient).into());
                }
            } else {
                self.bear_unrest(restless)?;
            }

            let due =
                self.observer.stillness.sampled_at + (asleep / 3).clamp(*SAMPLING.start(), *SAMPLING.end());
            tokio::select! {
                () = self.journal.written() => {}
                () = sleep_until(due) => {
                    // What is on the wire must be read before its sender's sleep is taken for rest.
                    yield_now().await;
                    self.attend()?;
                    let is_working = self.cluster.is_working();
                    // The time that a real cluster takes is not the controllers'.
                    if is_working {
                        let excused = self.observer.stillness.sampled_at.max(began).elapsed().min(excusable);
                        (began, excusable) = (began + excused, excusable - excused);
                    }
                    self.sample(is_working)?;
                }
            }
        }
    }

    /// Does something of the user's, and goes on attending meanwhile.
    pub async fn during<T>(&mut self, work: impl Future<Output = T>) -> Result<T, Stop> {
        let (mut work, began) = (pin!(work), Instant::now());
        let longest = self.scenario.timeout.saturating_mul(TIMEOUTS_OF_A_STEP);
        let mut heard = began;
        let mut looks = interval_at(began + FIRST_SILENCE, FIRST_SILENCE);
        loop {
            tokio::select! {
                biased;
                done = &mut work => return Ok(done),
                () = self.journal.written() => {
                    self.attend()?;
                    heard = Instant::now();
                }
                _ = looks.tick() => {
                    self.watch_for_exits()?;
                    if began.elapsed() >= longest {
                        return Err(self.spoilt(&format!("this step did not end within {longest:?}")));
                    }
                    // A command may itself be waiting for what is kept back.
                    let is_quiet = heard.elapsed() >= FIRST_SILENCE && self.controllers.are_idle() && !self.cluster.is_working();
                    if is_quiet && began.elapsed() >= self.scenario.timeout / 10 {
                        self.advance(|_| true)?;
                    }
                }
            }
        }
    }

    /// Deals with all that has happened since the last look.
    pub fn attend(&mut self) -> Result<(), Stop> {
        self.cluster.check()?;
        self.follower.iter_mut().for_each(|follower| follower(&self.journal.read()));
        self.observer.catch_up(self.journal)?;
        if self.journal.read().is_overfull() {
            let (limit, unrest) = (MAX_HISTORY_BYTES >> 20, self.observer.unrest());
            let overfull = || {
                self.spoilt(&format!(
                    "the run's requests, answers and events have passed {limit} MiB: {unrest}"
                ))
            };
            return Err(self.hot_loop().map_or_else(overfull, |hot| hot.halt(true).into()));
        }
        Ok(self.injector.begin_those_that_struck((&mut self.controllers, &mut self.observer))?)
    }

    /// False if no fault is `due`.
    pub fn advance(&mut self, due: impl Fn(&Fault) -> bool) -> Result<bool, Stop> {
        let mut waits = self.scenario.steps[self.position..].iter().map_while(Step::awaited);
        let could_go_now = self.next_action().filter(|_| waits.all(|rule| self.observer.holds(rule)));
        let reach = (&mut self.controllers, &mut self.observer);
        Ok(self.injector.advance(due, could_go_now.map(|step| step.number), reach)?)
    }

    /// The next step that acts, unless it expects a refusal, which it might not get if it came early.
    fn next_action(&self) -> Option<&'a Step> {
        self.scenario.steps[self.position..]
            .iter()
            .find(|step| step.awaited().is_none())
            .filter(|step| !step.refused)
    }

    fn has_had_a_fault(&self) -> bool {
        self.injector.moves > 0
    }

    fn sample(&mut self, cluster_is_working: bool) -> Result<(), Stop> {
        self.watch_for_exits()?;
        let (history, in_flight) = (self.journal.read(), &self.observer.in_flight);
        let held = in_flight.iter().filter(|request| self.injector.holds(**request));
        let held: Vec<_> = held.filter_map(|request| history.call(*request)?.process).collect();
        self.controllers.note_starts(&history, self.injector.is_obstructing());
        let running = self.controllers.are_up(&held, self.injector.moves > 0).map_err(Stop::Halted)?;
        let answered = in_flight.iter().all(|request| self.injector.holds(*request));
        self.observer
            .stillness
            .sample(running && answered && !cluster_is_working && self.controllers.are_idle());
        Ok(())
    }

    /// Ends a run that has not come to rest for too long.
    fn bear_unrest(&mut self, restless: Duration) -> Result<(), Stop> {
        let timeout = self.scenario.timeout;
        let is_in_vain = self.observer.last_news.elapsed() >= timeout / 2 && restless >= timeout / 2;
        let spinning = self.controllers.spinning(is_in_vain && self.has_had_a_fault());
        // A process that starts has its own time limit.
        let may_be_starved = self.controllers.are_starting() || is_in_vain && self.has_had_a_fault();
        match spinning {
            _ if restless < timeout => Ok(()),
            Some(halt) => Err(halt.into()),
            None if may_be_starved && restless < timeout * TIMEOUTS_OF_THE_STARVED => Ok(()),
            None => Err(self.spoilt(&format!(
                "the cluster did not settle within {timeout:?}: {}",
                self.observer.unrest()
            ))),
        }
    }

    /// After a fault, a controller that exits is started again, as a kubelet would.
    fn watch_for_exits(&mut self) -> Result<(), Stop> {
        let (exit, announced) = (self.controllers.next_exit(), self.controllers.panic());
        if !self.has_had_a_fault() {
            // A panic counts at the end, if the controller lives that long.
            let Some(exit) = exit else { return Ok(()) };
            // It lives through a brief run, or it could not be tested at all. So to end in a longer one is a finding.
            return Err(match self.manner {
                Manner::Baseline { stay: Stay::Lingering(_) | Stay::Forcing, .. } => {
                    announced.or(exit.panic()).unwrap_or_else(|| exit.halt("ends by itself"))
                }
                _ => Halt::Spoilt(exit.error()),
            }
            .into());
        }
        if let Some(exit) = &exit {
            self.journal
                .write(Entry::Exited { controller: exit.name.to_owned(), status: exit.status.to_string() });
            self.observer.catch_up(self.journal)?;
        }
        let panic =
            announced.or_else(|| exit.as_ref()?.panic()).filter(|_| self.scenario.allows(exit::CHECK.name));
        match (panic.or_else(|| exit.as_ref()?.crash_loop()), exit) {
            (Some(halt), _) => Err(halt.into()),
            (None, Some(exit)) => {
                Ok(self.injector.restart(exit.process, (&mut self.controllers, &mut self.observer))?)
            }
            (None, None) => Ok(()),
        }
    }

    fn hot_loop(&self) -> Option<&Loop> {
        self.observer.repetition.hot_loop().filter(|_| self.scenario.allows(hot_loop::CHECK.name))
    }

    fn spoilt(&self, cause: &str) -> Stop {
        let place = self.scenario.steps.get(self.position).map_or(&self.scenario.place, |step| &step.place);
        Halt::Spoilt(self.controllers.blame(place, cause)).into()
    }
}
