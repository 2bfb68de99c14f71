//! How long a run waits for what. On the virtual clock waiting costs next to nothing, so no scenario needs to say.

use std::time::Duration;

const MINUTE: Duration = Duration::from_secs(60);
/// Work queues make their first retries well within this.
const MOMENT: Duration = Duration::from_millis(250);
/// Clients that are told to slow down, or to list again, do so well within this.
const AFTER_A_FAULT: Duration = Duration::from_secs(10);
const SETTLED: Duration = MINUTE.saturating_mul(2);
/// Longer than any usual back-off or requeue, and shorter than a periodic resync.
const PATIENCE: Duration = MINUTE.saturating_mul(90);
const HORIZON: Duration = MINUTE.saturating_mul(24 * 60);
/// Replicas of a database give each other up after five seconds without a heartbeat, or more.
const WITH_HEARTBEATS: Duration = Duration::from_secs(3);
/// A day would take too many such leaps. This is still longer than a work queue's longest back-off.
const HORIZON_WITH_HEARTBEATS: Duration = MINUTE.saturating_mul(20);

/// The durations that a scenario gives.
#[derive(Clone, Copy)]
pub(super) struct Written {
    pub settle: Duration,
    pub patience: Duration,
    pub backoff: Duration,
    pub horizon: Option<Duration>,
}

#[derive(Clone, Copy)]
pub(crate) struct Times {
    written: Written,
    pub is_virtual: bool,
    /// A leap goes past a timer only if it is no longer than this.
    pub longest_stride: Duration,
    pub has_slow_pods: bool,
    virtual_patience: Duration,
}

impl Times {
    pub(super) fn of(written: Written) -> Times {
        Times {
            written,
            is_virtual: true,
            longest_stride: Duration::MAX,
            has_slow_pods: true,
            virtual_patience: PATIENCE,
        }
    }

    pub(super) fn keep_heartbeats(&mut self) {
        self.longest_stride = WITH_HEARTBEATS;
        let horizon = *self.written.horizon.get_or_insert(HORIZON_WITH_HEARTBEATS);
        self.virtual_patience = horizon.clamp(HORIZON_WITH_HEARTBEATS, PATIENCE);
    }

    fn by_the_clock(&self, if_virtual: Duration) -> Duration {
        if self.is_virtual { if_virtual } else { Duration::ZERO }
    }

    /// The silence after which all that is not kept back has been done.
    pub fn moment(&self) -> Duration {
        self.written.settle.max(MOMENT)
    }

    /// The silence that shows that a controller has got over a fault, or a forced reconcile.
    pub fn aftermath(&self) -> Duration {
        self.by_the_clock(AFTER_A_FAULT).min(self.settled()).max(self.moment())
    }

    /// The silence after which no controller is expected to go on by itself soon.
    pub fn settled(&self) -> Duration {
        self.by_the_clock(SETTLED).min(self.horizon()).max(self.moment())
    }

    /// How long a run waits for a retry.
    pub fn patience(&self) -> Duration {
        let Written { patience, backoff, .. } = self.written;
        self.by_the_clock(self.virtual_patience).max(patience).max(backoff.saturating_add(backoff / 2))
    }

    /// How far a run without faults looks ahead.
    pub fn horizon(&self) -> Duration {
        let horizon = self.written.horizon.unwrap_or(HORIZON);
        if self.is_virtual { horizon } else { horizon.min(self.written.patience) }
    }

    /// How long a controller that never rests is borne with. No leap shortens that.
    pub fn patience_with_unrest(&self) -> Duration {
        self.written.patience
    }
}
