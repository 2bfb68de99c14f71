//! What is asked of pods in several places.

use std::collections::HashSet;

use shakedown_objects::Value;

pub(crate) fn is_a_pod(object: &Value) -> bool {
    object.kind() == "Pod" && object.api_version() == "v1"
}

/// The namespaces and names of those that it mounts, unless it has finished.
pub(crate) fn claims(pod: &Value) -> HashSet<(&str, &str)> {
    let is_live = is_a_pod(pod) && !["Succeeded", "Failed"].contains(&pod.at("status.phase").text());
    let volumes = pod.at("spec.volumes").items().iter().filter(|_| is_live);
    let names = volumes.filter_map(|volume| volume.at("persistentVolumeClaim.claimName").as_str());
    names.map(|name| (pod.namespace(), name)).collect()
}
