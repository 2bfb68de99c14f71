//! The gateway's rule in a run. It recognises the requests that the plan names and hands them over, held, and it
//! keeps back the events and lists that it is told to.

use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, Weak};

use futures::future::BoxFuture;
use parking_lot::Mutex;
use shakedown_gateway::{Call, Credential, Hold, Rule, Upstream, Verdict};
use shakedown_objects::Value;
use shakedown_objects::route::{RequestId, Verb};

use super::journal::Journal;
use super::own_pod::OwnPods;
use super::precedence::Precedence;
use super::sights::Sights;
use crate::faults::{INTERNAL_ERROR, Moment};
use crate::history::{Entry, Interest, Sighting};
use crate::scenario::Scenario;

/// A fault whose time has come. Its request, if it has one, waits for the run to decide its fate.
pub(super) struct Strike {
    pub fault: usize,
    pub request: Option<RequestId>,
    /// Whose connection it has struck at, if it has.
    pub process: Option<Credential>,
    pub hold: Hold,
}

struct Lag {
    fault: usize,
    of: Interest,
    /// Each list that allows it is served as of this revision.
    rewinds_to: Option<u64>,
    backlog: Backlog,
}

/// What a lag leaves when it ends.
#[derive(Default)]
pub(super) struct Backlog {
    /// The first event of each such watch. Dropping them lets them pass.
    pub kept: Vec<Hold>,
    /// It was to serve lists from the past, and none came.
    pub unserved_past: bool,
}

struct State {
    sights: Sights,
    strikes: VecDeque<Strike>,
    lags: Vec<Lag>,
    watched: BTreeSet<Interest>,
}

pub(super) struct Director {
    journal: Arc<Journal>,
    precedence: Precedence,
    own_pods: Weak<OwnPods>,
    state: Mutex<State>,
}

fn interest(call: &Call) -> Option<Interest> {
    Some((call.actor.clone()?, call.route.as_ref()?.qualified_resource()))
}

impl Director {
    pub fn new(scenario: &Scenario, sights: Sights, journal: Arc<Journal>, own_pods: Weak<OwnPods>) -> Self {
        let state = State { sights, strikes: VecDeque::new(), lags: Vec::new(), watched: BTreeSet::new() };
        Director { journal, precedence: Precedence::new(scenario), own_pods, state: Mutex::new(state) }
    }

    pub fn next_strike(&self) -> Option<Strike> {
        self.state.lock().strikes.pop_front()
    }

    /// Is told that the cluster rests where the baseline does. False unless the next fault has waited for that.
    pub fn strike_at_rest(&self) -> bool {
        let (step, state) = (self.journal.read().step(), &mut *self.state.lock());
        state.sights.at_rest(step).map(|fault| self.strike(state, fault, None, None)).is_some()
    }

    /// Is told of a connection that a controller is about to open. False if a fault strikes there.
    pub fn admits_a_connection(&self, actor: &str, process: Option<Credential>, peer: &str) -> bool {
        if !self.state.lock().sights.look_for_a_connection() {
            return true;
        }
        let (step, writes) = {
            let history = self.journal.read();
            (history.step(), history.changes_since_step(actor))
        };
        let state = &mut *self.state.lock();
        let struck = state.sights.at_a_connection(step, actor, peer, writes);
        struck.map(|fault| self.strike(state, fault, None, process)).is_none()
    }

    /// A fault has begun its last phase.
    pub fn note_an_end(&self) {
        self.state.lock().sights.note_an_end();
    }

    /// No further fault strikes.
    pub fn dismiss(&self) {
        self.state.lock().sights.dismiss();
    }

    /// Who has been sent events of what.
    pub fn watched(&self) -> BTreeSet<Interest> {
        self.state.lock().watched.clone()
    }

    pub fn start_lag(&self, fault: usize, of: Interest, rewinds_to: Option<u64>) {
        let backlog = Backlog { kept: Vec::new(), unserved_past: rewinds_to.is_some() };
        self.state.lock().lags.push(Lag { fault, of, rewinds_to, backlog });
    }

    pub fn end_lag(&self, fault: usize) -> Backlog {
        self.state
            .lock()
            .lags
            .extract_if(.., |lag| lag.fault == fault)
            .next()
            .map(|lag| lag.backlog)
            .unwrap_or_default()
    }

    fn strike(
        &self,
        state: &mut State,
        fault: usize,
        request: Option<RequestId>,
        process: Option<Credential>,
    ) -> Verdict {
        let (hold, verdict) = Hold::new();
        state.strikes.push_back(Strike { fault, request, process, hold });
        self.journal.write(Entry::Struck { fault, request });
        verdict
    }

    /// What a request is about to do, if a fault is looking for its like. A dry run tells that of a write.
    async fn sight(&self, call: &Call, upstream: &Upstream) -> Option<Sighting> {
        let recorded = self.journal.read().call(call.id)?.clone();
        let (request, step) = (recorded.request()?, self.journal.read().step());
        if !self.state.lock().sights.look_for(step, &request) || request.verb.writes() && call.is_dry_run() {
            return None;
        }
        if !request.verb.writes() || self.journal.read().is_aggregated(recorded.route.as_ref()?) {
            let earlier_changes = self.journal.read().changes_since_step(&request.actor);
            return Some(Sighting::of_route(request, step, &recorded, earlier_changes));
        }
        let (before, after) = match request.verb {
            // A binding or an eviction answers with a status, and is named after its pod.
            Verb::Create if !request.subresource.is_empty() => (None, Some(upstream.owner(call).await?)),
            Verb::Create => (None, Some(upstream.dry_run(call).await?)),
            Verb::Update | Verb::Patch => (upstream.current(call).await, Some(upstream.dry_run(call).await?)),
            Verb::Delete => (Some(upstream.current(call).await.filter(delete_changes)?), None),
            Verb::DeleteCollection | Verb::Get | Verb::List | Verb::Watch => (None, None),
        };
        Sighting::of_write(request, step, before.as_ref(), after.as_ref())
    }

    /// The verdict of the fault that strikes at this request now, if any does.
    fn meet(&self, sighting: &Sighting, request: RequestId) -> Option<(Moment, Verdict)> {
        let state = &mut *self.state.lock();
        let (fault, moment) = state.sights.at_a_request(sighting, request)?;
        Some((moment, self.strike(state, fault, Some(request), None)))
    }

    /// A process may have several caches of one resource, and the one that lists first may not be the one that matters.
    ///
    /// client-go streams its lists, and falls back to one that allows an old version when that fails.
    fn rewind(&self, call: &Call) -> Option<Verdict> {
        let lags = &mut self.state.lock().lags;
        let applies = |lag: &&mut Lag| lag.rewinds_to.is_some() && Some(&lag.of) == interest(call).as_ref();
        let lag = lags.iter_mut().find(applies)?;
        if !call.allows_stale_list() {
            return call.is_streaming_list().then_some(Verdict::Fail(INTERNAL_ERROR));
        }
        lag.backlog.unserved_past = false;
        lag.rewinds_to.map(Verdict::AsOf)
    }
}

/// Deleting what is on its way out changes nothing, unless it has a grace period to cut short.
fn delete_changes(object: &Value) -> bool {
    !object.is_being_deleted() || object.at("metadata.deletionGracePeriodSeconds").int() > 0
}

impl Rule for Director {
    fn before<'a>(&'a self, call: &'a Call, upstream: &'a Upstream) -> BoxFuture<'a, Verdict> {
        Box::pin(async move {
            if let Some(own_pods) = self.own_pods.upgrade() {
                own_pods.provide_for(call).await;
            }
            self.precedence.wait_for_turn(call).await;
            // A write that starts a lag goes on, and may meet the next fault too.
            while let Some(sighting) = self.sight(call, upstream).await
                && let Some((moment, verdict)) = self.meet(&sighting, call.id)
            {
                if moment != Moment::Alongside {
                    return verdict;
                }
                verdict.settled().await;
            }
            self.rewind(call).unwrap_or(Verdict::Pass)
        })
    }

    fn after(&self, call: &Call) -> Verdict {
        let state = &mut *self.state.lock();
        let struck = state.sights.at_an_answer(call.id);
        struck.map_or(Verdict::Pass, |fault| self.strike(state, fault, Some(call.id), None))
    }

    fn event(&self, watch: &Call) -> Verdict {
        let (Some(interest), state) = (interest(watch), &mut *self.state.lock()) else {
            return Verdict::Pass;
        };
        let Some(lag) = state.lags.iter_mut().find(|lag| lag.of == interest) else {
            state.watched.insert(interest);
            return Verdict::Pass;
        };
        let (hold, verdict) = Hold::new();
        lag.backlog.kept.push(hold);
        verdict
    }
}
