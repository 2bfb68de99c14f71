//! How long a cluster has been quiet.
//!
//! Only time in which no request is in flight and every thread of the controllers is asleep is counted. The
//! gateway shares the run's one thread, so whatever was on the wire at one sample has been read by the next.

use std::time::Duration;

use tokio::time::Instant;

use crate::history::Silences;

/// A client that is opening a connection sleeps through a few exchanges before its request shows.
const SAMPLES_FOR_QUIET: u32 = 4;

pub(super) struct Stillness {
    pub sampled_at: Instant,
    pub silences: Silences,
    /// A controller has yet to settle since it started.
    pub starting: bool,
    began: Instant,
    /// In all the silences so far.
    asleep: Duration,
    idle_for: Duration,
    idle_samples: u32,
}

impl Stillness {
    pub fn new() -> Self {
        Stillness {
            sampled_at: Instant::now(),
            silences: Silences::default(),
            starting: true,
            began: Instant::now(),
            asleep: Duration::ZERO,
            idle_for: Duration::ZERO,
            idle_samples: 0,
        }
    }

    pub fn quiet_for(&self) -> Duration {
        if self.idle_samples >= SAMPLES_FOR_QUIET { self.idle_for } else { Duration::ZERO }
    }

    /// How much of the time since then was not part of the present silence.
    pub fn restless_since(&self, then: Instant) -> Duration {
        then.elapsed().saturating_sub(self.idle_for)
    }

    /// How much of its time the run has used a core, or waited for one.
    pub fn share_awake(&self) -> f64 {
        1.0 - self.asleep.div_duration_f64(self.began.elapsed())
    }

    pub fn sample(&mut self, idle: bool) {
        let now = Instant::now();
        if idle && self.idle_samples > 0 {
            self.idle_for += now - self.sampled_at;
            self.asleep += now - self.sampled_at;
        }
        self.idle_samples = if idle { self.idle_samples + 1 } else { 0 };
        self.sampled_at = now;
    }

    /// Something crossed the wire that is no news, such as a poll.
    pub fn ripple(&mut self) {
        self.idle_samples = 0;
    }

    /// A controller did something new. Any silence before it was of its own choosing.
    pub fn progress(&mut self) {
        let longest = if self.starting { &mut self.silences.starting } else { &mut self.silences.working };
        *longest = self.idle_for.max(*longest);
        self.restart();
    }

    /// The user or the plan did something.
    pub fn restart(&mut self) {
        (self.idle_for, self.idle_samples) = (Duration::ZERO, 0);
    }
}
