//! Random delays in place of a plan: what a loaded cluster does, and what the search is measured against.

use std::time::Duration;

use futures::future::BoxFuture;
use parking_lot::Mutex;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shakedown_gateway::{Call, Hold, Rule, Upstream, Verdict};

pub(super) const LONGEST_DELAY: Duration = Duration::from_millis(40);
const SHARE_DELAYED: f64 = 0.3;

pub(super) struct Delays(Mutex<ChaCha8Rng>);

impl Delays {
    pub fn new(seed: u64) -> Self {
        Delays(Mutex::new(ChaCha8Rng::seed_from_u64(seed)))
    }

    pub fn next(&self) -> Duration {
        self.0.lock().random_range(Duration::ZERO..LONGEST_DELAY)
    }

    fn verdict(&self) -> Verdict {
        if !self.0.lock().random_bool(SHARE_DELAYED) {
            return Verdict::Pass;
        }
        let ((hold, verdict), delay) = (Hold::new(), self.next());
        tokio::spawn(async move {
            tokio::time::sleep(delay).await;
            hold.end(Verdict::Pass);
        });
        verdict
    }
}

impl Rule for Delays {
    fn before<'a>(&'a self, _: &'a Call, _: &'a Upstream) -> BoxFuture<'a, Verdict> {
        Box::pin(async { self.verdict() })
    }

    fn event(&self, _: &Call) -> Verdict {
        self.verdict()
    }
}
