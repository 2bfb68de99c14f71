//! Watches that fall behind.

use std::sync::Arc;

use shakedown_gateway::{Hold, Verdict};
use tokio::sync::watch;
use tokio::time::timeout;

use super::{LONGEST_WAIT, NeverCame, Requests};

const GONE: u16 = 410;

/// Keeps back the events of some watches. Dropping it releases them.
#[must_use = "nothing lags once this is dropped"]
pub struct Lag(pub(super) Arc<Backlog>);

pub(super) struct Backlog {
    pub watches: Requests,
    /// One for each watch that is behind.
    pub holds: watch::Sender<Vec<Hold>>,
}

impl Lag {
    /// Waits until an event is being kept back. A bookmark is one too.
    pub async fn behind(&self) -> Result<(), NeverCame> {
        let mut holds = self.0.holds.subscribe();
        let waited = timeout(LONGEST_WAIT, holds.wait_for(|holds| !holds.is_empty())).await;
        waited.map(drop).map_err(|_| NeverCame(format!("an event for a {}", self.0.watches)))
    }

    /// Delivers what was kept back, in order.
    pub fn release(self) {}

    /// Ends each watch that is [behind](Lag::behind) with a 410. Its client must list again, and never sees the
    /// states in between.
    pub fn expire(self) {
        let holds = self.0.holds.send_replace(Vec::new());
        // The watches that replace these must not lag.
        drop(self);
        holds.into_iter().for_each(|hold| hold.end(Verdict::Fail(GONE)));
    }
}
