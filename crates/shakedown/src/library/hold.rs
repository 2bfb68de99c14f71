//! One request, kept waiting while the test acts.

use std::sync::Arc;

use shakedown_gateway::{self as gateway, Call, Verdict};
use shakedown_objects::route::Route;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::requests::describe;
use super::{LONGEST_WAIT, NeverCame, Requests, assert_is_error};

/// Lies in wait for one request. Dropping it lets that request pass.
#[must_use = "nothing is held once this is dropped"]
pub struct Hold {
    pub(super) requests: Requests,
    pub(super) caught: oneshot::Receiver<(Arc<Call>, gateway::Hold)>,
}

impl Hold {
    /// Waits until the request has come, which it may have already.
    pub async fn arrived(self) -> Result<Held, NeverCame> {
        let caught = timeout(LONGEST_WAIT, self.caught).await.ok().and_then(Result::ok);
        let held = caught.and_then(|(call, hold)| Some(Held { route: describe(&call)?.1, hold }));
        held.ok_or_else(|| NeverCame(self.requests.to_string()))
    }
}

/// A request that is waiting. Dropping this releases it.
#[must_use = "the request goes on once this is dropped"]
pub struct Held {
    route: Route,
    hold: gateway::Hold,
}

impl Held {
    /// What it asks for.
    pub fn route(&self) -> &Route {
        &self.route
    }

    pub fn release(self) {
        self.hold.end(Verdict::Pass);
    }

    /// Answers it with an error. If it is the reply that is held, the server has acted all the same.
    ///
    /// # Panics
    /// If `code` is not from 400 to 599.
    #[track_caller]
    pub fn fail(self, code: u16) {
        assert_is_error(code);
        self.hold.end(Verdict::Fail(code));
    }

    /// Closes its connection with no answer.
    pub fn cut(self) {
        self.hold.end(Verdict::Cut);
    }
}
