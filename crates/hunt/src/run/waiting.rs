//! Waiting for the cluster. Faults move on as they fall due, and the clock leaps when nothing else can move.

use std::pin::pin;
use std::time::{Duration, Instant};

use shakedown_cluster::RealCluster;

use super::job::Stop;
use super::stage::Stage;
use crate::model::text::duration_in_words;
use crate::model::violation::Point;

/// A command may have to be built first, or wait for the cluster itself.
const TIMEOUTS_OF_A_STEP: u32 = 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Waited {
    Reached,
    /// All is quiet, and a fault wants the next step to go first.
    Obstructed,
    GaveUp,
}

/// Its durations count only the time in which the run is at rest, so a starved controller gets its time.
#[derive(Clone, Copy)]
pub(super) struct Wait<'a> {
    /// How long all must be quiet before the goal is looked at. With none, a fault may still be standing.
    pub silence: Duration,
    /// It does not end before so long after the last step that acted.
    pub dwell: Duration,
    /// It gives up after so long, counted from the last move of a fault. With `None`, once the cluster has settled.
    pub patience: Option<Duration>,
    pub is_pointless: &'a dyn Fn(&Stage) -> bool,
    /// Its patience is counted from its start, whatever the faults do.
    pub is_a_sleep: bool,
}

impl<'a> Wait<'a> {
    pub fn for_silence(silence: Duration) -> Self {
        Wait { silence, dwell: Duration::ZERO, patience: None, is_pointless: &|_| false, is_a_sleep: false }
    }

    pub fn with_patience(self, patience: Duration, is_pointless: &'a dyn Fn(&Stage) -> bool) -> Self {
        Wait { patience: Some(patience), is_pointless, ..self }
    }
}

impl Stage<'_> {
    pub async fn until(&mut self, wait: Wait<'_>, goal: impl Fn(&Self) -> bool) -> Result<Waited, Stop> {
        let (times, timeout, reaction) =
            (self.scenario.times, self.scenario.timeout, self.cluster.reaction_time());
        let (moment, settled) = (times.moment() + reaction, times.settled() + reaction);
        let silence = if wait.silence.is_zero() { wait.silence } else { wait.silence + reaction };
        let (patience, unrest_allowed) = (
            wait.patience.unwrap_or(times.patience()),
            wait.patience.unwrap_or_default().min(times.patience_with_unrest()),
        );
        let (mut began, mut rested_then, mut moves) =
            (Instant::now(), self.observer.rested, self.injector.moves);
        let (mut quiet_at, mut excusable, rested_at_first) =
            (began, RealCluster::LONGEST_SILENCE, rested_then);
        self.attend()?;
        loop {
            if silence.is_zero() && goal(self) {
                return Ok(Waited::Reached);
            }
            let looked_at = Instant::now();
            let rest = self.look().await?;
            // The time that a real cluster takes is not the controllers'.
            if self.cluster.is_working() {
                let excused = looked_at.elapsed().min(excusable);
                (began, quiet_at, excusable) = (began + excused, quiet_at + excused, excusable - excused);
            }
            let (awaited, lasting) = (self.injector.awaited(), self.injector.lasting());
            if std::mem::replace(&mut moves, self.injector.moves) != moves
                || awaited.or(lasting).is_some() && rest.is_some()
            {
                (began, rested_then) = (Instant::now(), self.observer.rested);
            }
            let (is_expecting, obstructed) =
                (awaited.is_some() || !self.are_up, self.injector.is_obstructing());
            let asleep = rest.map_or(Duration::ZERO, |_| self.observer.silence());
            let quiet = if is_expecting { Duration::ZERO } else { asleep };
            let (waited, to_dwell) = (
                self.observer.rested - rested_then,
                wait.dwell.saturating_sub(self.observer.rested_since_step()),
            );
            let spent = if wait.is_a_sleep { self.observer.rested - rested_at_first } else { waited };
            let is_settled = quiet >= settled && !self.cluster.pods().are_changing(&self.timekeeper.clock);
            let may_end = !obstructed && to_dwell.is_zero() && quiet >= moment;
            if may_end && quiet >= silence && (silence < settled || is_settled) && goal(self) {
                return Ok(Waited::Reached);
            }

            let is_blocked = quiet >= moment && lasting.is_none()
                || !is_expecting && self.observer.repetition.is_futile(self.journal.now());
            // One leap to a far timer can be that long, and a long fault must still stand when the timer fires.
            let is_overdue =
                began.elapsed() >= timeout || waited >= settled.max(timeout) && lasting.is_none();
            if obstructed && (is_blocked || is_overdue) {
                let next = self.next_action().filter(|_| is_blocked).map(|step| step.number);
                if !self.advance(|fault| next.is_none_or(|next| fault.through_step < Some(next)))? {
                    return Ok(Waited::Obstructed);
                }
                continue;
            }
            if may_end
                && (spent >= patience || wait.patience.is_none() && is_settled || (wait.is_pointless)(self))
            {
                return Ok(Waited::GaveUp);
            }
            if asleep >= moment {
                self.observer.repetition.rested();
                quiet_at = Instant::now();
            } else if let Some(hot) = self.hot_loop().filter(|_| !obstructed) {
                let was_patient = hot.duration() >= times.patience_with_unrest().min(timeout);
                if was_patient || self.manner.is_a_known_finding(Point::End, &hot.symptom()) {
                    return Err(hot.halt(was_patient).into());
                }
            } else {
                self.bear_unrest(quiet_at.max(began).elapsed().saturating_sub(unrest_allowed))?;
            }

            if let Some(rest) = rest {
                let silences = [moment, silence, settled].map(|needed| needed.saturating_sub(asleep));
                let turns = silences
                    .into_iter()
                    .chain([to_dwell, patience.saturating_sub(spent)])
                    .chain(awaited)
                    .chain(lasting);
                self.leap(rest, turns.filter(|left| !left.is_zero()).min().unwrap_or(settled)).await?;
            }
        }
    }

    /// Lets time pass, unless there comes a reason not to. False if a fault wants the next step to go first.
    pub async fn pass(
        &mut self,
        length: Duration,
        is_pointless: &dyn Fn(&Stage) -> bool,
    ) -> Result<bool, Stop> {
        let wait = Wait::for_silence(self.scenario.times.moment()).with_patience(length, is_pointless);
        Ok(self.until(Wait { is_a_sleep: true, ..wait }, |_| false).await? == Waited::GaveUp)
    }

    /// Does something of the user's, and goes on attending meanwhile.
    pub async fn during<T>(&mut self, work: impl Future<Output = T>) -> Result<T, Stop> {
        let (times, timeout) = (self.scenario.times, self.scenario.timeout);
        let (mut work, began, rested_then) = (pin!(work), Instant::now(), self.observer.rested);
        let longest = timeout.saturating_mul(TIMEOUTS_OF_A_STEP);
        let longest_sleep = longest.max(times.horizon());
        loop {
            let rest = tokio::select! {
                biased;
                done = &mut work => return Ok(done),
                rest = self.look() => rest?,
            };
            let waited = self.observer.rested - rested_then;
            if began.elapsed() >= longest || waited >= longest_sleep {
                let limit = duration_in_words(if waited >= longest_sleep { longest_sleep } else { longest });
                return Err(self.spoilt(&format!("this step did not end within {limit}")));
            }
            let Some(rest) = rest else { continue };
            // A command may itself be waiting for what is kept back.
            let is_blocked = waited >= timeout / 10 && self.observer.silence() >= times.moment();
            if !(is_blocked && self.advance(|_| true)?) {
                self.leap(
                    rest,
                    if self.injector.is_obstructing() { times.moment() } else { longest_sleep - waited },
                )
                .await?;
            }
        }
    }
}
