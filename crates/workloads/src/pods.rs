//! What controllers ask of a pod.

pub(crate) use shakedown_kinds::workloads::pod::has_ended;
use shakedown_objects::selector::LabelSelector;
use shakedown_objects::{Value, object};

use crate::children::CHILDREN_PER_TURN;
use crate::runtime::Cache;
use crate::time::{time_left, time_of};

/// The pods of a namespace that match, in the order of their names.
pub(crate) async fn selected(pods: &Cache, namespace: &str, selector: &LabelSelector) -> Vec<Value> {
    let mut selected = pods.list(namespace);
    selected.retain(|pod| selector.matches(pod.labels()));
    for _ in 0..selected.len() / CHILDREN_PER_TURN {
        tokio::task::yield_now().await;
    }
    selected
}

pub(crate) fn phase(pod: &Value) -> &str {
    pod.at("status.phase").text()
}

/// It is neither finished nor terminating.
pub(crate) fn is_active(pod: &Value) -> bool {
    !has_ended(pod) && !pod.is_being_deleted()
}

pub(crate) fn is_ready(pod: &Value) -> bool {
    pod.condition("Ready")["status"] == "True"
}

/// Says that the pod is ending through no fault of its own.
pub(crate) fn mark_disrupted(pod: &mut Value, reason: &str, message: &str) {
    let mut condition = object! {
        "type" => "DisruptionTarget",
        "status" => "True",
        "observedGeneration" => pod.at("metadata.generation"),
        "reason" => reason,
        "message" => message,
    };
    condition["lastProbeTime"] = Value::Null;
    pod.set_condition(condition);
}

/// How long until a pod will have been ready for `min_ready_seconds`: zero if it has, and `None` if it is not ready.
pub(crate) fn time_until_available(pod: &Value, min_ready_seconds: i64) -> Option<std::time::Duration> {
    if !is_ready(pod) {
        return None;
    }
    if min_ready_seconds == 0 {
        return Some(std::time::Duration::ZERO);
    }
    let since = time_of(&pod.condition("Ready")["lastTransitionTime"])?;
    Some(time_left(since, min_ready_seconds).unwrap_or_default())
}

pub(crate) fn is_available(pod: &Value, min_ready_seconds: i64) -> bool {
    time_until_available(pod, min_ready_seconds).is_some_and(|left| left.is_zero())
}
