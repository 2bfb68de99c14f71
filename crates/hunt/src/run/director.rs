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
use crate::faults::{INTERNAL_ERROR, Moment};
use crate::history::{Entry, Interest, Sighting};
use crate::plan::{Occasion, Plan};
use crate::scenario::Scenario;

/// A fault whose time has come. Its request, if it has one, waits for the run to decide its fate.
pub(super) struct Strike {
    pub fault: usize,
    pub request: Option<RequestId>,
    /// Whose connection it has struck at, if it has.
    pub process: Option<Credential>,
    pub hold: Hold,
}

enum Stage {
    /// Counts the requests like its own that have passed.
    Armed {
        passed: usize,
    },
    /// Its request is with the server.
    AwaitingAnswer(RequestId),
    Dismissed,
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
    /// The position of the fault whose turn it is.
    current: usize,
    stage: Stage,
    strikes: VecDeque<Strike>,
    lags: Vec<Lag>,
    watched: BTreeSet<Interest>,
}

pub(super) struct Director {
    journal: Arc<Journal>,
    plan: Vec<(Occasion, Moment)>,
    precedence: Precedence,
    own_pods: Weak<OwnPods>,
    state: Mutex<State>,
}

fn interest(call: &Call) -> Option<Interest> {
    Some((call.actor.clone()?, call.route.as_ref()?.qualified_resource()))
}

impl Director {
    pub fn new(scenario: &Scenario, plan: &Plan, journal: Arc<Journal>, own_pods: Weak<OwnPods>) -> Self {
        let state = State {
            current: 0,
            stage: Stage::Armed { passed: 0 },
            strikes: VecDeque::new(),
            lags: Vec::new(),
            watched: BTreeSet::new(),
        };
        Director {
            journal,
            plan: plan.0.iter().map(|fault| (fault.at.clone(), fault.behaviour().moment())).collect(),
            precedence: Precedence::new(scenario),
            own_pods,
            state: Mutex::new(state),
        }
    }

    pub fn next_strike(&self) -> Option<Strike> {
        self.state.lock().strikes.pop_front()
    }

    /// Is told that the cluster rests where the baseline does. False unless the next fault has waited for that.
    pub fn strike_at_rest(&self) -> bool {
        let (step, state) = (self.journal.read().step(), &mut *self.state.lock());
        let is_due =
            self.plan.get(state.current).is_some_and(|(at, _)| at.is_at_rest() && at.after_step() == step)
                && matches!(state.stage, Stage::Armed { .. });
        is_due.then(|| self.strike(state, None, None)).is_some()
    }

    /// Is told of a connection that a controller is about to open. False if a fault strikes there.
    pub fn admits_a_connection(&self, actor: &str, process: Option<Credential>, peer: &str) -> bool {
        if !matches!(self.plan.get(self.state.lock().current), Some((Occasion::Connection(_), _))) {
            return true;
        }
        let (step, writes) = {
            let history = self.journal.read();
            (history.step(), history.changes_since_step(actor))
        };
        let state = &mut *self.state.lock();
        if let (Some((Occasion::Connection(at), _)), Stage::Armed { passed }) =
            (self.plan.get(state.current), &mut state.stage)
            && (at.after_step, at.actor.as_str(), at.connects_to.as_str()) == (step, actor, peer)
            && writes >= at.after_writes
            && std::mem::replace(passed, *passed + 1) == at.skip
        {
            self.strike(state, None, process);
            return false;
        }
        true
    }

    /// No further fault strikes.
    pub fn dismiss(&self) {
        self.state.lock().stage = Stage::Dismissed;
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

    fn strike(&self, state: &mut State, request: Option<RequestId>, process: Option<Credential>) -> Verdict {
        let ((hold, verdict), fault) = (Hold::new(), state.current);
        state.strikes.push_back(Strike { fault, request, process, hold });
        (state.current, state.stage) = (fault + 1, Stage::Armed { passed: 0 });
        self.journal.write(Entry::Struck { fault, request });
        verdict
    }

    /// What a request is about to do, if a fault is looking for its like. A dry run tells that of a write.
    async fn sight(&self, call: &Call, upstream: &Upstream) -> Option<Sighting> {
        let looked_for = self.plan.get(self.state.lock().current)?.0.trigger()?;
        let recorded = self.journal.read().call(call.id)?.clone();
        let (request, step) = (recorded.request()?, self.journal.read().step());
        if looked_for.after_step != step
            || looked_for.request != request
            || request.verb.writes() && call.is_dry_run()
        {
            return None;
        }
        let (before, after) = match request.verb {
            Verb::Get | Verb::List | Verb::Watch => {
                let earlier_changes = self.journal.read().changes_since_step(&request.actor);
                return Some(Sighting::of_read(request, step, &recorded, earlier_changes));
            }
            // A binding or an eviction answers with a status, and is named after its pod.
            Verb::Create if !request.subresource.is_empty() => (None, Some(upstream.owner(call).await?)),
            Verb::Create => (None, Some(upstream.dry_run(call).await?)),
            Verb::Update | Verb::Patch => (upstream.current(call).await, Some(upstream.dry_run(call).await?)),
            Verb::Delete => (Some(upstream.current(call).await.filter(delete_changes)?), None),
            Verb::DeleteCollection => (None, None),
        };
        Sighting::of_write(request, step, before.as_ref(), after.as_ref())
    }

    /// The verdict of the current fault, if this is its request and it strikes now.
    fn meet(&self, sighting: &Sighting, request: RequestId) -> Option<(Moment, Verdict)> {
        let state = &mut *self.state.lock();
        let (at, moment) = self.plan.get(state.current)?;
        let Stage::Armed { passed } = &mut state.stage else { return None };
        if !sighting.fires(at.trigger()?, passed) {
            return None;
        }
        if *moment == Moment::After {
            state.stage = Stage::AwaitingAnswer(request);
            return None;
        }
        Some((*moment, self.strike(state, Some(request), None)))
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
        match state.stage {
            Stage::AwaitingAnswer(request) if request == call.id => self.strike(state, Some(request), None),
            _ => Verdict::Pass,
        }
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
