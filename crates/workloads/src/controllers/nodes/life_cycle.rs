//! Gives up on a node whose kubelet has fallen silent, and keeps each node's taints in line with its conditions.
//!
//! The simulated kubelets send no heartbeats, so that an idle cluster makes no request. Their silence is read
//! from the rules instead.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use shakedown_objects::{Value, object};

use super::{Countdowns, pods_on, taints};
use crate::nodes::{GIVEN_UP, PodRules};
use crate::pods::is_ready;
use crate::runtime::{Api, Cache, Key, NODES, PODS, Queue, Result, Tolerate};

const GRACE: Duration = Duration::from_secs(50);
const POSTED_BY_THE_KUBELET: [&str; 4] = ["Ready", "MemoryPressure", "DiskPressure", "PIDPressure"];

struct Controller {
    api: Api,
    rules: PodRules,
    nodes: Arc<Cache>,
    pods: Arc<Cache>,
    queue: Queue,
    silences: Countdowns,
    /// Nodes that have been given up, and whose pods may not all say so yet.
    unannounced: Mutex<HashSet<Key>>,
}

pub(crate) async fn run(api: Api, rules: PodRules) {
    let (nodes, pods, queue) = (api.cache(&NODES), api.cache(&PODS), Queue::new());
    let (pending, cached) = (queue.clone(), Arc::downgrade(&nodes));
    nodes.on_change(move |before, after| {
        before.or(after).into_iter().for_each(|node| pending.add(Key::of(node)));
        // Whether the unready ones evict depends on the rest.
        if before.is_some_and(is_ready) != after.is_some_and(is_ready) {
            let all = cached.upgrade().into_iter().flat_map(|cached| cached.list(""));
            all.filter(|node| !is_ready(node)).for_each(|node| pending.add(Key::of(&node)));
        }
    });
    let mut changed_rules = rules.subscribe();
    let (silences, unannounced) = Default::default();
    let controller = Controller { api, rules, nodes, pods, queue, silences, unannounced };
    let follow_rules = async {
        while changed_rules.changed().await.is_ok() {
            controller.nodes.list("").iter().for_each(|node| controller.queue.add(Key::of(node)));
        }
    };
    tokio::join!(controller.queue.work(&controller.api, |key| controller.sync(key)), follow_rules);
}

impl Controller {
    /// Makes one write to the node at most, whose event brings the next sync.
    async fn sync(&self, key: Key) -> Result {
        let Some(node) = self.nodes.get(&key) else {
            self.silences.cancel(&key);
            self.unannounced.lock().remove(&key);
            return Ok(());
        };
        if !self.rules.is_node_lost(node.name()) {
            self.silences.cancel(&key);
        } else if node.condition("Ready")["status"] != "Unknown"
            && self.silences.is_over(&node, GRACE, &self.queue)
        {
            self.unannounced.lock().insert(key);
            return self.api.update_part(&NODES, "status", &given_up(&node)).await.map(drop);
        }
        if self.taint(&node, taints::barring(&node)).await? {
            return Ok(());
        }
        let is_unannounced = self.unannounced.lock().contains(&key);
        let announced =
            if is_unannounced && !is_ready(&node) { self.mark_pods_unready(&node).await } else { Ok(()) };
        if announced.is_ok() {
            self.unannounced.lock().remove(&key);
        }
        // When no node is ready, the fault is more likely the control plane's, and pods are left where they are.
        let may_evict = is_ready(&node) || self.nodes.list("").iter().any(is_ready);
        self.taint(&node, taints::evicting(&node, may_evict)).await.and(announced)
    }

    /// Whether that took a write.
    async fn taint(&self, node: &Value, taints: Vec<Value>) -> Result<bool> {
        if node.at("spec.taints").items() == taints {
            return Ok(false);
        }
        let mut patch = object! {};
        patch["spec"]["taints"] = (!taints.is_empty()).then(|| taints.into_iter().collect::<Value>()).into();
        self.api.patch(&NODES, node, patch).await.map(|_| true)
    }

    /// Only `Ready` changes. Nobody knows how the containers are.
    async fn mark_pods_unready(&self, node: &Value) -> Result {
        let mut outcome = Ok(());
        for mut pod in pods_on(&self.pods, node.name()).into_iter().filter(is_ready) {
            let mut ready = pod.condition("Ready").clone();
            ready.set("status", "False");
            pod.set_condition(ready);
            outcome =
                outcome.and(self.api.update_part(&PODS, "status", &pod).await.tolerate(&[404]).map(drop));
        }
        outcome
    }
}

fn given_up(node: &Value) -> Value {
    let mut node = node.clone();
    for name in POSTED_BY_THE_KUBELET {
        node.set_condition(object! {
            "type" => name,
            "status" => "Unknown",
            "reason" => GIVEN_UP,
            "message" => "Kubelet stopped posting node status.",
            "lastHeartbeatTime" => &node.condition(name)["lastHeartbeatTime"],
        });
    }
    node
}
