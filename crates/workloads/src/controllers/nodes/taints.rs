//! The taints that stand for a node's conditions.

use shakedown_objects::{Value, now, object};

const PREFIX: &str = "node.kubernetes.io/";
/// A condition, its status, and the taint. Those for `Ready` also evict.
const SIGNS: [(&str, &str, &str); 6] = [
    ("Ready", "False", "not-ready"),
    ("Ready", "Unknown", "unreachable"),
    ("MemoryPressure", "True", "memory-pressure"),
    ("DiskPressure", "True", "disk-pressure"),
    ("PIDPressure", "True", "pid-pressure"),
    ("NetworkUnavailable", "True", "network-unavailable"),
];

/// With those that keep new pods off the node as it is now.
pub(super) fn barring(node: &Value) -> Vec<Value> {
    let signs =
        SIGNS.iter().map(|(condition, status, name)| (*name, node.condition(condition)["status"] == *status));
    let cordon = ("unschedulable", node.at("spec.unschedulable").is_true());
    adjusted(node, "NoSchedule", signs.chain([cordon]))
}

/// With the one that drives pods off a node that is not ready, if it `may_evict`.
pub(super) fn evicting(node: &Value, may_evict: bool) -> Vec<Value> {
    let ready = &node.condition("Ready")["status"];
    let signs = SIGNS.iter().filter(|(condition, ..)| *condition == "Ready" && ready.is_set());
    adjusted(node, "NoExecute", signs.map(|(_, status, name)| (*name, may_evict && ready == *status)))
}

/// The node's taints, with each of these there or not.
fn adjusted<'a>(node: &Value, effect: &str, wanted: impl Iterator<Item = (&'a str, bool)>) -> Vec<Value> {
    let mut taints = node.at("spec.taints").items().to_vec();
    for (name, is_wanted) in wanted {
        let is_it = |taint: &Value| {
            taint["key"].text().strip_prefix(PREFIX) == Some(name) && taint["effect"] == effect
        };
        if !is_wanted {
            taints.retain(|taint| !is_it(taint));
        } else if !taints.iter().any(is_it) {
            taints.push(
                object! { "key" => format!("{PREFIX}{name}"), "effect" => effect, "timeAdded" => now() },
            );
        }
    }
    taints
}
