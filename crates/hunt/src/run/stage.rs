//! All that goes on during a run, whatever step it is at.

use std::time::Duration;

use shakedown_clock::Timing;

use super::cluster::Cluster;
use super::controllers::Controllers;
use super::exit::Exit;
use super::injector::Injector;
use super::job::{Follower, Manner, Stay, Stop};
use super::journal::Journal;
use super::lookout::{Lookout, Rest};
use super::neighbours::Neighbours;
use super::observer::Observer;
use super::outsiders::Outsiders;
use super::readiness;
use super::repetition::Loop;
use super::stride::{self, Outlook};
use super::timekeeper::Timekeeper;
use super::vigil::TIMEOUTS_OF_THE_STARVED;
use crate::checks::{exit, hot_loop};
use crate::history::{Baseline, Entry, Halt, MAX_HISTORY_BYTES};
use crate::model::error::Error;
use crate::plan::Fault;
use crate::scenario::{Scenario, Step};

/// Rules that read the clock are checked this often, until the silence has grown long.
const TICK: Duration = Duration::from_millis(500);

pub(super) struct Stage<'a> {
    pub scenario: &'a Scenario,
    pub manner: &'a Manner,
    pub baseline: Option<&'a Baseline>,
    pub cluster: &'a Cluster,
    pub journal: &'a Journal,
    pub observer: Observer<'a>,
    pub controllers: Controllers<'a>,
    pub neighbours: Neighbours<'a>,
    pub injector: Injector<'a>,
    pub follower: Option<Follower>,
    /// The position of the step that is next.
    pub position: usize,
    pub timekeeper: &'a Timekeeper,
    pub lookout: Lookout,
    pub outsiders: Outsiders,
    /// No controller was starting at the last look, unless its own request was held.
    pub are_up: bool,
}

impl<'a> Stage<'a> {
    /// Attends until the next look is due, and then tells whether the run is at rest.
    pub async fn look(&mut self) -> Result<Option<Rest>, Stop> {
        loop {
            tokio::select! {
                biased;
                napped = self.lookout.nap() => break napped.map_err(Error::machine("set a timer"))?,
                () = self.journal.written() => {}
            }
            self.attend()?;
        }
        self.attend()?;
        let waits = |request| {
            self.injector.holds(request) || self.cluster.gateway().is_waiting_for_a_webhook(request)
        };
        let is_unanswered = self.observer.in_flight.iter().any(|request| !waits(*request));
        let is_busy = is_unanswered
            || self.cluster.is_working()
            || self.lookout.awaits_delivery(self.cluster.gateway().backlog());
        let are_idle = || self.controllers.are_idle() && self.neighbours.are_idle();
        let rest = self.lookout.look(self.timekeeper, self.journal, is_busy, are_idle).await;
        let rest = rest.map_err(|why| Stop::Unfit(why.to_owned()))?;
        let (length, has_errands) =
            (self.observer.seen(), self.outsiders.are_awaited(self.timekeeper, &self.journal.read()));
        self.neighbours.check(self.has_had_a_fault()).map_err(Halt::Spoilt)?;
        self.watch_for_exits()?;
        self.watch_starts()?;
        let is_still = !has_errands.map_err(Stop::Unfit)? && self.journal.read().len() == length;
        let Some(rest) = rest.filter(|_| is_still) else { return Ok(None) };
        if self.timekeeper.catch_up() {
            self.lookout.follow_a_leap(self.timekeeper, self.journal).await;
            return Ok(None);
        }
        self.observer.rested += rest.lasted * u32::from(!self.timekeeper.is_virtual);
        if self.observer.ticked_at.is_some_and(|last| self.journal.now() - last >= TICK) {
            self.journal.write(Entry::Tick);
            self.attend()?;
        }
        Ok(Some(rest))
    }

    /// Goes no further than `limit`. On the real clock time passes by itself.
    pub async fn leap(&mut self, rest: Rest, limit: Duration) -> Result<(), Stop> {
        if !self.timekeeper.is_virtual {
            return Ok(());
        }
        let Observer { rhythms, rested, ticked_at, .. } = &self.observer;
        let outlook = Outlook {
            silence: self.observer.silence(),
            of_programs: rest.left,
            loose: self.timekeeper.until_timer(Timing::Loose),
            limit: self.timekeeper.until_timer(Timing::Exact).map_or(limit, |left| left.min(limit)),
            longest_stride: rhythms
                .longest_stride(*rested, stride::FRACTION)
                .min(self.scenario.times.longest_stride),
            sampling: self.controllers.are_starting().then_some(readiness::POLL).or(ticked_at.map(|_| TICK)),
        };
        let (by, past) = outlook.leap();
        let leaders = if past.is_zero() { Vec::new() } else { self.journal.read().leaders() };
        self.journal.write(Entry::Leap { by, past });
        self.timekeeper.leap(by, &leaders);
        self.lookout.follow_a_leap(self.timekeeper, self.journal).await;
        self.attend()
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

    /// The next step that acts, if it may come early. One that expects a refusal might then not get it.
    pub fn next_action(&self) -> Option<&'a Step> {
        self.scenario.steps[self.position..]
            .iter()
            .find(|step| step.awaited().is_none())
            .filter(|step| step.acts() && !step.refused)
    }

    fn has_had_a_fault(&self) -> bool {
        self.injector.moves > 0
    }

    fn watch_starts(&mut self) -> Result<(), Stop> {
        let (history, in_flight) = (self.journal.read(), &self.observer.in_flight);
        let held = in_flight.iter().filter(|request| self.injector.holds(**request));
        let held: Vec<_> = held.filter_map(|request| history.call(*request)?.process).collect();
        if self.controllers.note_starts(&history, self.injector.is_obstructing()) {
            self.observer.hear_news();
        }
        self.are_up = self.controllers.are_up(&held, self.injector.moves > 0).map_err(Stop::Halted)?;
        Ok(())
    }

    /// Ends a run that has not come to rest for too long.
    pub fn bear_unrest(&mut self, restless: Duration) -> Result<(), Stop> {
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
        for process in self.injector.mishaps.take_those_to_start() {
            self.injector.restart(process, &mut self.controllers)?;
        }
        if let Some(since) = self.injector.mishaps.blackout() {
            return self.watch_for_exits_in_a_blackout(since);
        }
        let (exit, announced) = (self.controllers.next_exit(), self.controllers.panic());
        if !self.has_had_a_fault() {
            // A panic counts at the end, if the controller lives that long.
            let Some(exit) = exit else { return Ok(()) };
            // It lives through the steps, or it could not be tested at all. So to end later is a finding.
            let stays_longer =
                matches!(self.manner, Manner::Baseline { stay: Stay::Lingering(_) | Stay::Forcing, .. });
            let history = self.journal.read();
            return Err(match stays_longer || history.end_of_steps() < history.len() {
                true => announced.or(exit.panic()).unwrap_or_else(|| exit.halt("ends by itself")),
                false => Halt::Spoilt(exit.error()),
            }
            .into());
        }
        exit.iter().try_for_each(|exit| self.note_an_exit(exit))?;
        let panic =
            announced.or_else(|| exit.as_ref()?.panic()).filter(|_| self.scenario.allows(exit::CHECK.name));
        match (panic.or_else(|| exit.as_ref()?.crash_loop()), exit) {
            (Some(halt), _) => Err(halt.into()),
            (None, Some(exit)) => Ok(self.injector.restart(exit.process, &mut self.controllers)?),
            (None, None) => Ok(()),
        }
    }

    /// A leader that has lost its Lease, and a process that cannot start, may end in any way that they like.
    fn watch_for_exits_in_a_blackout(&mut self, since: usize) -> Result<(), Stop> {
        let Some(exit) = self.controllers.next_exit() else { return Ok(()) };
        self.note_an_exit(&exit)?;
        let is_its_start =
            |entry: &Entry| matches!(entry, Entry::Restarted { process } if *process == exit.process);
        let has_a_reason = Some(self.journal.read()).is_some_and(|history| {
            self.injector.mishaps.is_cut_off(exit.name) && !history.leases_of(exit.process).is_empty()
                || history.entries()[since..].iter().any(is_its_start)
                || !history.rests().any(|(position, ..)| position < since)
        });
        let panic = self.controllers.panic().or(exit.panic());
        if let Some(panic) = panic.filter(|_| !has_a_reason && self.scenario.allows(exit::CHECK.name)) {
            return Err(panic.into());
        }
        self.controllers.forgive(exit.process);
        self.injector.mishaps.keep_down(exit.process);
        Ok(())
    }

    fn note_an_exit(&mut self, exit: &Exit) -> Result<(), Stop> {
        self.journal
            .write(Entry::Exited { controller: exit.name.to_owned(), status: exit.status.to_string() });
        self.observer.catch_up(self.journal)
    }

    pub fn hot_loop(&self) -> Option<&Loop> {
        self.observer
            .repetition
            .hot_loop(self.journal.now())
            .filter(|_| self.scenario.allows(hot_loop::CHECK.name))
    }

    pub fn spoilt(&self, cause: &str) -> Stop {
        let place = self.scenario.steps.get(self.position).map_or(&self.scenario.place, |step| &step.place);
        Halt::Spoilt(self.controllers.blame(place, cause)).into()
    }
}
