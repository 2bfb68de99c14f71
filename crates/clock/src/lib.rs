//! A cluster's clock: the machine's, plus the time that has been skipped. It never stands still.
//!
//! Code that serves a cluster runs in [`Clock::scope`], and reads that cluster's clock with [`now`].

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;

/// A sleeper looks at the clock this often, so a leap need not wake those that are far from due.
const LONGEST_NAP: Duration = Duration::from_secs(60);

tokio::task_local! {
    static CURRENT: Clock;
}

/// The time of day on the current clock.
pub fn now() -> Timestamp {
    Clock::current().now()
}

/// Whether whoever makes the clock leap is to stop at a timer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timing {
    /// Users can tell when it is late, as with a CronJob's schedule.
    Exact,
    /// It comes again and again, and says nothing new, as a watch's bookmark does.
    Loose,
}

#[derive(Clone, Debug)]
pub struct Clock(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    began: Instant,
    head_start: Duration,
    state: Mutex<State>,
}

/// The last part tells timers that are due together apart.
type Timer = (Timing, Duration, u64);

#[derive(Debug, Default)]
struct State {
    skipped: Duration,
    timers: BTreeMap<Timer, Arc<Notify>>,
    timers_set: u64,
}

impl Default for Clock {
    fn default() -> Self {
        Clock::ahead_by(Duration::ZERO)
    }
}

impl Clock {
    /// Its time of day starts so far ahead of the machine's.
    pub fn ahead_by(head_start: Duration) -> Clock {
        Clock(Arc::new(Shared { began: Instant::now(), head_start, state: Mutex::default() }))
    }

    /// That of the enclosing [`Clock::scope`], or else the machine's.
    pub fn current() -> Clock {
        static MACHINE: LazyLock<Clock> = LazyLock::new(Clock::default);
        CURRENT.try_with(Clock::clone).unwrap_or_else(|_| MACHINE.clone())
    }

    /// Makes it the current one for some work. A task that the work spawns needs a scope of its own.
    pub fn scope<F: Future>(&self, work: F) -> impl Future<Output = F::Output> + use<F> {
        CURRENT.scope(self.clone(), work)
    }

    #[expect(clippy::disallowed_methods, reason = "this is the one place that reads the machine's clock")]
    pub fn now(&self) -> Timestamp {
        let ahead = self.head_start().saturating_add(self.skipped());
        Timestamp::now().checked_add(ahead).unwrap_or(Timestamp::MAX)
    }

    /// Since it was made.
    pub fn elapsed(&self) -> Duration {
        self.0.began.elapsed().saturating_add(self.skipped())
    }

    pub fn head_start(&self) -> Duration {
        self.0.head_start
    }

    pub fn skipped(&self) -> Duration {
        self.0.state.lock().skipped
    }

    /// Leaps ahead, and wakes the sleepers that are due.
    pub fn advance(&self, by: Duration) {
        let state = &mut *self.0.state.lock();
        state.skipped = state.skipped.saturating_add(by);
        let near = state.skipped.saturating_add(self.0.began.elapsed() + LONGEST_NAP);
        for timing in [Timing::Exact, Timing::Loose] {
            let sleepers = state.timers.range((timing, Duration::ZERO, 0)..=(timing, near, u64::MAX));
            sleepers.for_each(|(_, sleeper)| sleeper.notify_one());
        }
    }

    /// What [`Clock::elapsed`] will be when the first such sleeper is due.
    pub fn next_timer(&self, timing: Timing) -> Option<Duration> {
        let timers = &self.0.state.lock().timers;
        let ((first, due, _), _) = timers.range((timing, Duration::ZERO, 0)..).next()?;
        (*first == timing).then_some(*due)
    }

    pub async fn sleep(&self, length: Duration, timing: Timing) {
        self.sleep_until(self.elapsed().saturating_add(length), timing).await;
    }

    /// Returns once [`Clock::elapsed`] has reached `due`.
    pub async fn sleep_until(&self, due: Duration, timing: Timing) {
        let leapt = Arc::new(Notify::new());
        let _set = {
            let state = &mut *self.0.state.lock();
            state.timers_set += 1;
            let timer = (timing, due, state.timers_set);
            state.timers.insert(timer, leapt.clone());
            Set(self, timer)
        };
        while let Some(left) = due.checked_sub(self.elapsed()).filter(|left| !left.is_zero()) {
            let _ = tokio::time::timeout(left.min(LONGEST_NAP), leapt.notified()).await;
        }
    }
}

/// A timer, for as long as someone waits for it.
struct Set<'a>(&'a Clock, Timer);

impl Drop for Set<'_> {
    fn drop(&mut self) {
        self.0.0.state.lock().timers.remove(&self.1);
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use futures::poll;

    use super::*;

    const HOUR: Duration = Duration::from_secs(3600);

    #[tokio::test]
    async fn a_leap_wakes_only_those_that_are_due() {
        let clock = Clock::default();
        let (mut soon, mut late) =
            (pin!(clock.sleep(HOUR, Timing::Loose)), Box::pin(clock.sleep(2 * HOUR, Timing::Exact)));
        assert!(poll!(&mut soon).is_pending() && poll!(&mut late).is_pending());
        let hours = |timing| clock.next_timer(timing).map(|due| due.as_secs() / 3600);
        assert_eq!([hours(Timing::Loose), hours(Timing::Exact)], [Some(1), Some(2)]);

        clock.advance(HOUR);
        assert!(poll!(&mut soon).is_ready() && poll!(&mut late).is_pending());
        drop(late);
        assert_eq!([hours(Timing::Loose), hours(Timing::Exact)], [None, None]);
    }

    #[tokio::test]
    async fn only_work_in_its_scope_reads_it() {
        let clock = Clock::ahead_by(HOUR);
        clock.advance(2 * HOUR);
        let machine = now();
        assert_eq!(clock.scope(async { now() }).await.duration_since(machine).as_hours(), 3);
        assert_eq!(now().duration_since(machine).as_hours(), 0);
    }
}
