//! Writes that must get through, as the controller that makes them in production would see to.

use std::time::Duration;

use shakedown_clock::Timing;

use super::Incidents;
use crate::RequestError;

/// That of `kubectl drain`.
const PAUSE: Duration = Duration::from_secs(5);
const MOST_RETRIES: usize = 120;

/// A server or a webhook is down or busy.
fn may_pass<T>(answer: &Result<T, RequestError>) -> bool {
    matches!(answer, Err(RequestError::Cut(_) | RequestError::Refused { code: 409 | 429 | 500.., .. }))
}

impl Incidents {
    pub(super) async fn pause(&self) {
        self.clock.sleep(PAUSE, Timing::Exact).await;
    }

    /// Returns after the first try, so that nobody who leaps the clock waits for the clock.
    pub(super) async fn insist<T, F>(self, write: impl Fn(Incidents) -> F + Send + 'static)
    where
        F: Future<Output = Result<T, RequestError>> + Send,
    {
        if !may_pass(&write(self.clone()).await) {
            return;
        }
        tokio::spawn(async move {
            for _ in 0..MOST_RETRIES {
                self.pause().await;
                if !may_pass(&write(self.clone()).await) {
                    return;
                }
            }
        });
    }
}
