//! How the course of a request is decided.

use std::sync::Arc;

use futures::future::BoxFuture;
use parking_lot::RwLock;
use tokio::sync::oneshot;

use crate::failure::Failure;
use crate::{Call, Refusal, Upstream};

/// Is asked twice about each request, and once about each event of a watch.
pub trait Rule: Send + Sync {
    /// Before the server sees it. `upstream` can tell what the request would do.
    fn before<'a>(&'a self, call: &'a Call, upstream: &'a Upstream) -> BoxFuture<'a, Verdict>;

    /// After the server has acted, and before the client hears of it.
    fn after(&self, _call: &Call) -> Verdict {
        Verdict::Pass
    }

    /// Before the client gets an event, also of a watch that is older than the rule. An event that waits keeps
    /// the later ones behind it.
    fn event(&self, _watch: &Call) -> Verdict {
        Verdict::Pass
    }
}

pub(crate) type CurrentRule = RwLock<Option<Arc<dyn Rule>>>;

pub enum Verdict {
    Pass,
    /// Wait for another verdict. See [`Hold::new`].
    Wait(oneshot::Receiver<Verdict>),
    /// Close the connection with no answer, or end the watch.
    Cut,
    /// Answer with this HTTP status. A watch ends with an error event, and 410 makes its client list again.
    Fail(u16),
    /// Like `Fail`, in the words and with the headers of a real server.
    Refuse(Refusal),
    /// Serve a list as it was at this revision, if it [allows that](Call::allows_stale_list). Anything else passes.
    AsOf(u64),
}

/// A request or an event that is waiting. Dropping this lets it pass, so no hold outlives its owner.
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
    /// The error that it answers a call with, if any.
    pub(crate) fn failure(&self, call: &Call) -> Option<Failure> {
        match self {
            Verdict::Fail(code) => Some(Failure::plain(*code)),
            Verdict::Refuse(refusal) => Some(refusal.of(call)),
            _ => None,
        }
    }

    /// Waits out any holds.
    pub async fn settled(mut self) -> Verdict {
        while let Verdict::Wait(released) = self {
            self = released.await.unwrap_or(Verdict::Pass);
        }
        self
    }
}
