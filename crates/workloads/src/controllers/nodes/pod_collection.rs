//! Fails and removes the pods that no kubelet will ever finish.

use std::time::Duration;

use shakedown_objects::{Value, object};

use super::{Countdowns, node_key, watch_pods};
use crate::pods;
use crate::runtime::{Api, Key, NODES, PODS, Queue, Result, Tolerate};

/// How often the real controller looks.
const ROUND: Duration = Duration::from_secs(20);
/// How much longer it waits for a missing node to appear.
const QUARANTINE: Duration = Duration::from_secs(40);

#[derive(PartialEq)]
enum Plight {
    NodeIsGone,
    /// It has no node, or one that is out of service.
    CannotTerminate,
}

fn is_out_of_service(node: &Value) -> bool {
    let mut taints = node.at("spec.taints").items().iter();
    taints.any(|taint| taint["key"] == "node.kubernetes.io/out-of-service") && !pods::is_ready(node)
}

fn plight(pod: &Value, node: Option<&Value>) -> Option<Plight> {
    let is_collected =
        pod.at("metadata.deletionGracePeriodSeconds").as_int() == Some(0) && pods::has_ended(pod);
    match node {
        _ if is_collected => None,
        None if !pod.at("spec.nodeName").is_empty() => Some(Plight::NodeIsGone),
        _ => {
            (pod.is_being_deleted() && node.is_none_or(is_out_of_service)).then_some(Plight::CannotTerminate)
        }
    }
}

pub(crate) async fn run(api: Api) {
    let (all_pods, nodes, queue) = (api.cache(&PODS), api.cache(&NODES), Queue::new());
    watch_pods(
        (&all_pods, &nodes),
        &queue,
        |pod, node| plight(pod, node).is_some(),
        |before, after| before.map(is_out_of_service) != after.map(is_out_of_service),
    );
    let waits = Countdowns::default();
    let sync = async |key: Key| -> Result {
        let pod = all_pods.get(&key);
        let plight = pod.as_ref().and_then(|pod| plight(pod, nodes.get(&node_key(pod)).as_ref()));
        let Some((pod, plight)) = pod.zip(plight) else {
            waits.cancel(&key);
            return Ok(());
        };
        let wait = if plight == Plight::NodeIsGone { ROUND + QUARANTINE } else { ROUND };
        if waits.is_over(&pod, wait, &queue) {
            collect(&api, pod, plight).await?;
            waits.cancel(&key);
        }
        Ok(())
    };
    queue.work(&api, &sync).await;
}

async fn collect(api: &Api, mut pod: Value, plight: Plight) -> Result {
    if !pods::has_ended(&pod) {
        let generation = pod.at("metadata.generation").clone();
        pod["status"].set("phase", "Failed");
        pod["status"].set("observedGeneration", generation);
        if plight == Plight::NodeIsGone {
            pods::mark_disrupted(&mut pod, "DeletionByPodGC", "PodGC: node no longer exists");
        }
        api.update_part(&PODS, "status", &pod).await.tolerate(&[404])?;
    }
    api.delete(&PODS, &pod, object! { "gracePeriodSeconds" => 0 }).await.tolerate(&[404]).map(drop)
}
