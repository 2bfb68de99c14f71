//! Webhooks that are slow or down.

use std::time::Duration;

use parking_lot::Mutex;
use shakedown_clock::{Clock, Timing};
use tokio::sync::watch;

#[derive(Clone)]
pub(super) struct Hindrance {
    /// With `None`, connections are refused.
    pub delay: Option<Duration>,
    clock: Clock,
    /// It is closed when the hindrance ends.
    lasts: watch::Receiver<()>,
}

impl Hindrance {
    /// Whether so much time passes before it ends.
    pub async fn outlasts(mut self, length: Duration) -> bool {
        tokio::select! {
            biased;
            () = self.clock.sleep(length, Timing::Exact) => true,
            _ = self.lasts.changed() => false,
        }
    }

    fn is_in_force(&self) -> bool {
        self.lasts.has_changed().is_ok()
    }
}

#[derive(Default)]
pub(crate) struct Hindrances(Mutex<Vec<Hindrance>>);

impl Hindrances {
    /// It is in force until what this gives is dropped, and then the calls that wait go on.
    pub fn add(&self, delay: Option<Duration>, clock: Clock) -> impl Send + use<> {
        let ((owner, lasts), mut all) = (watch::channel(()), self.0.lock());
        all.retain(Hindrance::is_in_force);
        all.push(Hindrance { delay, clock, lasts });
        owner
    }

    pub(super) fn latest(&self) -> Option<Hindrance> {
        self.0.lock().iter().rfind(|hindrance| hindrance.is_in_force()).cloned()
    }
}
