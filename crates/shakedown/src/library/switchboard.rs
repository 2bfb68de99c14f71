//! The gateway's rule for a test's cluster: it counts, and carries out what the test has asked for.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use futures::future::{self, BoxFuture, FutureExt};
use parking_lot::Mutex;
use shakedown_cluster::Delays;
use shakedown_gateway::{Call, Hold, Rule, Upstream, Verdict};
use shakedown_objects::route::{Route, Verb};
use shakedown_objects::{Str, json};
use tokio::sync::oneshot;

use super::lag::Backlog;
use super::{Held, Requests};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Moment {
    BeforeServer,
    BeforeReply,
}

pub(super) enum Action {
    Hold(oneshot::Sender<Held>),
    Fail(u16),
}

/// Springs once.
pub(super) struct Trap {
    pub requests: Requests,
    pub moment: Moment,
    /// How many such requests are still to pass first.
    pub spared: usize,
    pub action: Action,
}

#[derive(Default)]
pub(super) struct Switchboard {
    counts: Mutex<HashMap<(Str, Route), usize>>,
    /// The earliest that is due takes a request.
    traps: Mutex<Vec<Trap>>,
    lags: Mutex<Vec<Weak<Backlog>>>,
    /// For what the test leaves alone, under `shakedown stress`.
    delays: Option<Delays>,
}

impl Switchboard {
    pub fn new(delays: Option<Delays>) -> Self {
        Switchboard { delays, ..Switchboard::default() }
    }

    pub fn count(&self, requests: &Requests) -> usize {
        let counts = self.counts.lock();
        counts.iter().filter(|((actor, route), _)| requests.cover(actor, route)).map(|(_, count)| count).sum()
    }

    pub fn set(&self, trap: Trap) {
        self.traps.lock().push(trap);
    }

    pub fn lag(&self, backlog: &Arc<Backlog>) {
        let mut lags = self.lags.lock();
        lags.retain(|lag| lag.strong_count() > 0);
        lags.push(Arc::downgrade(backlog));
    }

    fn spring(&self, moment: Moment, actor: &Str, route: Route) -> Option<Verdict> {
        let mut traps = self.traps.lock();
        traps.retain(|trap| !matches!(&trap.action, Action::Hold(test) if test.is_closed()));
        let mut due = None;
        for (position, trap) in traps.iter_mut().enumerate() {
            if trap.moment == moment && trap.requests.cover(actor, &route) {
                match trap.spared {
                    0 => due = due.or(Some(position)),
                    _ => trap.spared -= 1,
                }
            }
        }
        Some(match traps.remove(due?).action {
            Action::Fail(code) => Verdict::Fail(code),
            Action::Hold(test) => {
                let (hold, verdict) = Hold::new();
                // If the test has just lost interest, the hold is dropped and the request passes.
                let _ = test.send(Held { route, hold });
                verdict
            }
        })
    }
}

/// Who asks for what. A create has its object's name in the body.
fn describe(call: &Call) -> Option<(Str, Route)> {
    let mut route = call.route.clone()?;
    if route.verb == Verb::Create && route.name.is_empty() {
        route.name = json::parse(call.body()).unwrap_or_default().name().into();
    }
    Some((call.actor.clone().unwrap_or_default(), route))
}

impl Rule for Switchboard {
    fn before<'a>(&'a self, call: &'a Call, upstream: &'a Upstream) -> BoxFuture<'a, Verdict> {
        let sprung = describe(call).and_then(|(actor, route)| {
            *self.counts.lock().entry((actor.clone(), route.clone())).or_default() += 1;
            self.spring(Moment::BeforeServer, &actor, route)
        });
        match (sprung, &self.delays) {
            (None, Some(delays)) => delays.before(call, upstream),
            (sprung, _) => future::ready(sprung.unwrap_or(Verdict::Pass)).boxed(),
        }
    }

    fn after(&self, call: &Call) -> Verdict {
        describe(call)
            .and_then(|(actor, route)| self.spring(Moment::BeforeReply, &actor, route))
            .or_else(|| Some(self.delays.as_ref()?.after(call)))
            .unwrap_or(Verdict::Pass)
    }

    fn event(&self, watch: &Call) -> Verdict {
        let lag = describe(watch).and_then(|(actor, route)| {
            self.lags.lock().iter().filter_map(Weak::upgrade).find(|lag| lag.watches.cover(&actor, &route))
        });
        let Some(lag) = lag else {
            return self.delays.as_ref().map_or(Verdict::Pass, |delays| delays.event(watch));
        };
        let (hold, verdict) = Hold::new();
        lag.holds.send_modify(|holds| holds.push(hold));
        verdict
    }
}
