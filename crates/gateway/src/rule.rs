//! How the course of a request is decided.

use futures::future::BoxFuture;
use tokio::sync::oneshot;

use crate::{Call, Upstream};

/// Is asked twice about each request.
pub trait Rule: Send + Sync {
    /// Before the server sees it. `upstream` can tell what the request would do.
    fn before<'a>(&'a self, call: &'a Call, upstream: &'a Upstream) -> BoxFuture<'a, Verdict>;

    /// After the server has acted, and before the client hears of it.
    fn after(&self, _call: &Call) -> Verdict {
        Verdict::Pass
    }
}

pub enum Verdict {
    Pass,
    /// Wait for another verdict. See [`Hold::new`].
    Wait(oneshot::Receiver<Verdict>),
    /// Close the connection with no answer.
    Cut,
}

/// A request that is waiting. Dropping this lets it pass, so no hold outlives its owner.
pub struct Hold(oneshot::Sender<Verdict>);

impl Hold {
    /// The hold, and the verdict that puts a request under it.
    pub fn new() -> (Hold, Verdict) {
        let (release, released) = oneshot::channel();
        (Hold(release), Verdict::Wait(released))
    }

    pub fn end(self, verdict: Verdict) {
        // A client that has hung up needs no verdict.
        let _ = self.0.send(verdict);
    }
}

impl Verdict {
    /// Waits out any holds, and says whether the request goes on.
    pub(crate) async fn passes(mut self) -> bool {
        loop {
            match self {
                Verdict::Pass => return true,
                Verdict::Cut => return false,
                Verdict::Wait(released) => self = released.await.unwrap_or(Verdict::Pass),
            }
        }
    }
}
