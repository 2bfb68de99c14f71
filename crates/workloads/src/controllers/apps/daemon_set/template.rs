//! What the controller adds to a DaemonSet's pods.

use shakedown_objects::{Value, list, object};

use crate::children::pod_from_template;

pub(super) const HASH: &str = "controller-revision-hash";
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

/// The troubles of a node that do not keep its daemons away.
const TOLERATED: [(&str, &str); 6] = [
    ("not-ready", "NoExecute"),
    ("unreachable", "NoExecute"),
    ("disk-pressure", "NoSchedule"),
    ("memory-pressure", "NoSchedule"),
    ("pid-pressure", "NoSchedule"),
    ("unschedulable", "NoSchedule"),
];

/// Of a pod, a template or a revision.
pub(super) fn hash_of(object: &Value) -> &str {
    object.labels()[HASH].text()
}

/// The set's template with the labels of its revision, and the tolerations of every daemon.
pub(super) fn completed(set: &Value, hash: &str) -> Value {
    let mut template = set.at("spec.template").clone();
    let labels = &mut template["metadata"]["labels"];
    labels.set(HASH, hash);
    labels.set("pod-template-generation", &set.annotations()["deprecated.daemonset.template.generation"]);

    let needs_no_network =
        template.at("spec.hostNetwork").is_true().then_some(("network-unavailable", "NoSchedule"));
    let tolerations = &mut template["spec"]["tolerations"];
    for (trouble, effect) in TOLERATED.into_iter().chain(needs_no_network) {
        let added = object! { "key" => format!("node.kubernetes.io/{trouble}"), "operator" => "Exists", "effect" => effect };
        let is_alike = |own: &&mut Value| added.entries().all(|(key, value)| own[key.as_str()] == *value);
        match tolerations.items_mut().iter_mut().find(is_alike) {
            Some(own) => *own = added,
            None => tolerations.push(added),
        }
    }
    template
}

/// A pod that the scheduler can put on that node only.
pub(super) fn pod_for(set: &Value, template: &Value, node: &str) -> Value {
    let mut pod = pod_from_template(set, template);
    let requirement = object! { "key" => "metadata.name", "operator" => "In", "values" => list![node] };
    let terms = list![object! { "matchFields" => list![requirement] }];
    pod["spec"]["affinity"]["nodeAffinity"][REQUIRED].set("nodeSelectorTerms", terms);
    pod
}

/// The node that a pod is on, or is meant for.
pub(super) fn node_of(pod: &Value) -> Option<&str> {
    pod.at("spec.nodeName").as_str().or_else(|| {
        let terms = pod.at("spec.affinity.nodeAffinity")[REQUIRED]["nodeSelectorTerms"].items();
        let mut requirements = terms.iter().flat_map(|term| term["matchFields"].items());
        requirements.find(|requirement| requirement["operator"] == "In")?["values"][0].as_str()
    })
}
