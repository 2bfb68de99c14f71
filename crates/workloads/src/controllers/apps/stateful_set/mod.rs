//! StatefulSets: numbered pods, each with claims of its own.

mod claims;
mod identity;
mod stages;

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use shakedown_gateway::RequestError;
use shakedown_objects::{Value, object};

use super::history::{History, Revisions};
use super::reporting::{warn, write_status};
use super::{min_ready_seconds, queue_when_available, replicas};
use crate::children::Children;
use crate::pods;
use crate::runtime::{Api, CLAIMS, Cache, Key, PODS, Queue, STATEFUL_SETS};
use identity::{ordinal_in, revision_of};

struct Controller {
    api: Api,
    sets: Arc<Cache>,
    claims: Arc<Cache>,
    pods: Children,
    history: History,
    queue: Queue,
}

/// One request of a sync that went wrong.
struct Failure {
    /// The reason of the warning that users get, if it concerns them.
    reason: Option<&'static str>,
    message: String,
}

impl From<RequestError> for Failure {
    fn from(error: RequestError) -> Self {
        Failure { reason: None, message: error.to_string() }
    }
}

/// A set as one sync finds it.
struct Survey<'a> {
    set: &'a Value,
    /// The ordinals that should have a pod. Any other pod is condemned.
    slots: Range<i64>,
    pods: BTreeMap<i64, &'a Value>,
    /// The revision that a rolling update leaves, and the one that it goes to.
    current: &'a Value,
    update: &'a Value,
}

pub(crate) async fn run(api: Api) {
    let (sets, claims, queue) = (api.cache(&STATEFUL_SETS), api.cache(&CLAIMS), Queue::new());
    let pending = queue.clone();
    sets.on_each(move |set| pending.add(Key::of(set)));
    claims::queue_their_sets(&claims, &sets, &queue);
    let pods = Children::watch(&api, &STATEFUL_SETS, &PODS, &queue);
    let history = History::watch(&api, &STATEFUL_SETS, "controller.kubernetes.io/hash", &queue);
    let controller = Controller { api, sets, claims, pods, history, queue };
    controller.queue.work(&controller.api, |key| controller.sync(key)).await;
}

fn alone(failure: impl Into<Failure>) -> Vec<Failure> {
    vec![failure.into()]
}

impl Controller {
    async fn sync(&self, key: Key) -> Result<(), Vec<Failure>> {
        let Some(set) = self.sets.get(&key) else { return Ok(()) };
        let outcome = self.reconcile(&set).await;
        for Failure { reason, message } in outcome.as_ref().err().into_iter().flatten() {
            if let Some(reason) = reason {
                warn(&self.api, &set, reason, message).await;
            }
        }
        outcome
    }

    async fn reconcile(&self, set: &Value) -> Result<(), Vec<Failure>> {
        let revisions = self.history.record(set).await.map_err(alone)?;
        let pods = self.pods.claim(set, |pod| ordinal_in(set, pod).is_some()).await.map_err(alone)?;
        queue_when_available(&self.queue, set, &pods);
        let survey = Survey::new(set, &pods, &revisions);

        let staged = if set.is_being_deleted() { Ok(()) } else { self.run_stages(&survey).await };
        let written = write_status(&self.api, &STATEFUL_SETS, set, survey.status(revisions.collisions)).await;
        staged.and(written.map_err(alone))?;
        self.history.prune(set, survey.unused(&revisions)).await.map_err(alone)
    }
}

impl<'a> Survey<'a> {
    fn new(set: &'a Value, pods: &'a [Value], revisions: &'a Revisions) -> Self {
        let start = set.at("spec.ordinals.start").int();
        let current = set.at("status.currentRevision").text();
        Survey {
            set,
            slots: start..start + replicas(set),
            pods: pods.iter().filter_map(|pod| Some((ordinal_in(set, pod)?, pod))).collect(),
            current: revisions
                .earlier
                .iter()
                .find(|revision| revision.name() == current)
                .unwrap_or(&revisions.latest),
            update: &revisions.latest,
        }
    }

    fn is_available(&self, pod: &Value) -> bool {
        !pod.is_being_deleted() && is_up(pod, min_ready_seconds(self.set))
    }

    fn is_rolling(&self) -> bool {
        self.set.at("spec.updateStrategy.type") == "RollingUpdate"
    }

    fn status(&self, collisions: i64) -> Value {
        let those = |test: &dyn Fn(&Value) -> bool| self.pods.values().filter(|pod| test(pod)).count();
        let at = |revision: &str| those(&|pod| !pod.is_being_deleted() && revision_of(pod) == revision);
        let (ready, updated) = (those(&|pod| is_up(pod, 0)), at(self.update.name()));
        let wanted = super::count(replicas(self.set));
        let has_rolled = self.is_rolling() && [self.pods.len(), ready, updated] == [wanted; 3];
        let current = if has_rolled { self.update.name() } else { self.current.name() };
        let min_ready_seconds = min_ready_seconds(self.set);
        object! {
            "observedGeneration" => self.set.at("metadata.generation"),
            "replicas" => self.pods.len(),
            "readyReplicas" => ready,
            "availableReplicas" => if min_ready_seconds == 0 { ready } else { those(&|pod| is_up(pod, min_ready_seconds)) },
            "currentReplicas" => if current == self.update.name() { updated } else { at(current) },
            "updatedReplicas" => updated,
            "currentRevision" => current,
            "updateRevision" => self.update.name(),
            "collisionCount" => collisions,
        }
    }

    fn unused<'r>(&self, revisions: &'r Revisions) -> Vec<&'r Value> {
        if revisions.earlier.is_empty() {
            return Vec::new();
        }
        let used: HashSet<&str> =
            self.pods.values().map(|pod| revision_of(pod)).chain([self.current.name()]).collect();
        revisions.earlier.iter().filter(|revision| !used.contains(revision.name())).collect()
    }
}

fn is_up(pod: &Value, min_ready_seconds: i64) -> bool {
    pods::phase(pod) == "Running" && pods::is_available(pod, min_ready_seconds)
}
