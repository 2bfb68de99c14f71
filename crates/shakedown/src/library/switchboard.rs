//! The gateway's rule for a test's cluster: it keeps back the events that the test has asked it to.

use futures::future::{self, BoxFuture, FutureExt};
use shakedown_cluster::Delays;
use shakedown_gateway::{Call, Hold, Roster, Rule, Upstream, Verdict};

use super::lag::Backlog;

pub(super) struct Switchboard {
    pub lags: Roster<Backlog>,
    /// For what the test leaves alone, under `shakedown stress`.
    pub delays: Option<Delays>,
}

impl Rule for Switchboard {
    fn before<'a>(&'a self, call: &'a Call, upstream: &'a Upstream) -> BoxFuture<'a, Verdict> {
        match &self.delays {
            Some(delays) => delays.before(call, upstream),
            None => future::ready(Verdict::Pass).boxed(),
        }
    }

    fn after(&self, call: &Call) -> Verdict {
        self.delays.as_ref().map_or(Verdict::Pass, |delays| delays.after(call))
    }

    fn event(&self, watch: &Call) -> Verdict {
        let Some(lag) = self.lags.find(|lag| lag.watches.cover_call(watch)) else {
            return self.delays.as_ref().map_or(Verdict::Pass, |delays| delays.event(watch));
        };
        let (hold, verdict) = Hold::new();
        lag.holds.send_modify(|holds| holds.push(hold));
        verdict
    }
}
