//! Deletes the pods that do not tolerate a `NoExecute` taint of their node, or no longer do.

use std::time::Duration;

use shakedown_objects::Value;

use super::{Countdowns, node_key, watch_pods};
use crate::runtime::{Api, Key, NODES, PODS, Queue, Result, Tolerate};
use crate::{placement, pods};

const REASON: &str = "DeletionByTaintManager";

fn evicting(node: Option<&Value>) -> impl Iterator<Item = &Value> {
    node.into_iter()
        .flat_map(|node| node.at("spec.taints").items())
        .filter(|taint| taint["effect"] == "NoExecute")
}

pub(crate) async fn run(api: Api) {
    let (all_pods, nodes, queue) = (api.cache(&PODS), api.cache(&NODES), Queue::new());
    watch_pods(
        (&all_pods, &nodes),
        &queue,
        |_, node| evicting(node).next().is_some(),
        |before, after| evicting(before).ne(evicting(after)),
    );
    let stays = Countdowns::default();
    let sync = async |key: Key| -> Result {
        let pod = all_pods.get(&key);
        let stay = pod.as_ref().and_then(|pod| time_to_stay(pod, nodes.get(&node_key(pod)).as_ref()));
        match pod.zip(stay) {
            Some((pod, stay)) if stay.is_zero() || stays.is_over(&pod, stay, &queue) => {
                evict(&api, pod).await?
            }
            Some(_) => {}
            None => stays.cancel(&key),
        }
        Ok(())
    };
    queue.work(&api, &sync).await;
}

/// `None` is for ever. Of the tolerations that fit a taint, the first counts.
fn time_to_stay(pod: &Value, node: Option<&Value>) -> Option<Duration> {
    let seconds = evicting(node).filter_map(|taint| {
        placement::toleration_of(&pod["spec"], taint)
            .map_or(Some(0), |found| found["tolerationSeconds"].as_int())
    });
    seconds.min().map(|seconds| Duration::from_secs(seconds.max(0).unsigned_abs()))
}

/// No disruption budget is asked.
async fn evict(api: &Api, mut pod: Value) -> Result {
    if pod.condition("DisruptionTarget")["reason"] != REASON {
        pods::mark_disrupted(&mut pod, REASON, "Taint manager: deleting due to NoExecute taint");
        api.update_part(&PODS, "status", &pod).await.tolerate(&[404])?;
    }
    if !pod.is_being_deleted() {
        api.delete(&PODS, &pod, Value::Null).await.tolerate(&[404])?;
    }
    Ok(())
}
