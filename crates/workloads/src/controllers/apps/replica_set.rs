//! ReplicaSets and ReplicationControllers: a number of pods that are all alike.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use shakedown_gateway::RequestError;
use shakedown_objects::selector::LabelSelector;
use shakedown_objects::{Feature, Value, object};

use super::reporting::{create_pod, delete_pod, write_status};
use super::{count, min_ready_seconds, queue_when_available, replicas};
use crate::children::{Children, pod_from_template};
use crate::pods;
use crate::runtime::{
    Api, Cache, Key, PODS, Queue, REPLICA_SETS, REPLICATION_CONTROLLERS, Resource, Result, controller_of,
};
use crate::slow_start::{slow_start, together};

/// The most pods that one sync creates or deletes.
const BURST: usize = 500;
pub(super) const FAILURE: &str = "ReplicaFailure";

struct Controller {
    api: Api,
    resource: &'static Resource,
    sets: Arc<Cache>,
    pods: Children,
    queue: Queue,
}

pub(crate) async fn replica_sets(api: Api) {
    run(api, &REPLICA_SETS).await;
}

pub(crate) async fn replication_controllers(api: Api) {
    run(api, &REPLICATION_CONTROLLERS).await;
}

async fn run(api: Api, resource: &'static Resource) {
    let (sets, queue) = (api.cache(resource), Queue::new());
    let pending = queue.clone();
    sets.on_each(move |set| pending.add(Key::of(set)));
    let pods = Children::watch(&api, resource, &PODS, &queue);
    let controller = Controller { api, resource, sets, pods, queue };
    controller.queue.work(&controller.api, |key| controller.sync(key)).await;
}

impl Controller {
    async fn sync(&self, key: Key) -> Result {
        let Some(set) = self.sets.get(&key) else { return Ok(()) };
        let mut pods =
            self.pods.claim(&set, |pod| pods::is_active(pod) || controller_of(pod).is_set()).await?;
        let terminating = pods
            .iter()
            .filter(|pod| pod.is_being_deleted() && !matches!(pods::phase(pod), "Succeeded" | "Failed"))
            .count();
        pods.retain(pods::is_active);
        queue_when_available(&self.queue, &set, &pods);

        let pod = pod_from_template(&set, set.at("spec.template"));
        let wanted = if set.is_being_deleted() { pods.len() } else { count(replicas(&set)) };
        let (reason, outcome) = match wanted.checked_sub(pods.len()) {
            Some(missing) => {
                ("FailedCreate", slow_start(missing.min(BURST), |_| create_pod(&self.api, &set, &pod)).await)
            }
            None => {
                let surplus = least_valuable(&pods, (pods.len() - wanted).min(BURST));
                (
                    "FailedDelete",
                    together(surplus.into_iter().map(|pod| delete_pod(&self.api, &set, pod)).collect()).await,
                )
            }
        };
        let error = outcome.err().and_then(|errors| errors.into_iter().next());
        let status = status(&set, &pods, terminating, error.as_ref().map(|error| (reason, error)));
        let written = write_status(&self.api, self.resource, &set, status).await;
        error.map_or(written, Err)
    }
}

/// The pods that are missed least: those that have come less far, cost less, share a node, or are younger.
fn least_valuable(pods: &[Value], how_many: usize) -> Vec<&Value> {
    let mut crowds = HashMap::<&str, usize>::new();
    for pod in pods {
        *crowds.entry(pod.at("spec.nodeName").text()).or_default() += 1;
    }
    let mut ranked: Vec<&Value> = pods.iter().collect();
    ranked.sort_by_cached_key(|&pod| {
        let node = pod.at("spec.nodeName").text();
        let progress = ["Unknown", "Running"].iter().position(|phase| *phase == pods::phase(pod));
        let cost =
            pod.annotations()["controller.kubernetes.io/pod-deletion-cost"].text().parse().unwrap_or(0_i32);
        let ready_since = pods::is_ready(pod).then(|| pod.condition("Ready")["lastTransitionTime"].text());
        let containers = pod.at("status.containerStatuses").items().iter();
        let restarts = containers.map(|container| container["restartCount"].int()).max().unwrap_or(0);
        let created = pod.at("metadata.creationTimestamp").text();
        let worth = (!node.is_empty(), progress, ready_since.is_some(), cost);
        (worth, Reverse((crowds[node], ready_since, restarts, created)))
    });
    ranked.truncate(how_many);
    ranked
}

fn status(set: &Value, pods: &[Value], terminating: usize, failure: Option<(&str, &RequestError)>) -> Value {
    let all_labels = LabelSelector::from_labels(set.at("spec.template").labels());
    let those = |test: &dyn Fn(&Value) -> bool| pods.iter().filter(|pod| test(pod)).count();
    let others = set.at("status.conditions").items().iter().filter(|condition| condition["type"] != FAILURE);
    let status = object! {
        "observedGeneration" => set.at("metadata.generation"),
        "replicas" => pods.len(),
        "fullyLabeledReplicas" => those(&|pod| all_labels.matches(pod.labels())),
        "readyReplicas" => those(&pods::is_ready),
        "availableReplicas" => those(&|pod| pods::is_available(pod, min_ready_seconds(set))),
        "terminatingReplicas" => (set.kind() == "ReplicaSet" && Feature::DeploymentReplicaSetTerminatingReplicas.is_on()).then_some(terminating),
        "conditions" => others.cloned().collect::<Value>(),
    };
    let mut updated = object! { "status" => status };
    match (failure, set.condition(FAILURE)) {
        (None, _) => {}
        (Some((reason, error)), Value::Null) => updated.set_condition(
            object! { "type" => FAILURE, "status" => "True", "reason" => reason, "message" => error.to_string() },
        ),
        // Each message names another pod, and each new status would call for another try at once.
        (Some(_), first) => updated["status"]["conditions"].push(first),
    }
    updated["status"].clone()
}
