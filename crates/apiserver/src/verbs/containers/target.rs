//! The container that a request is about.

use std::sync::Arc;

use shakedown_objects::Value;

use crate::error::{ApiError, Result, Subject};
use crate::host::Containers;
use crate::verbs::Call;

/// What stands in for a pod's node.
pub(super) fn node_of(pod: &Value, call: &Call) -> Result<Arc<dyn Containers>> {
    let node = pod.at("spec.nodeName").text();
    if node.is_empty() {
        return Err(ApiError::bad_request(format_args!("pod {} does not have a host assigned", pod.name())));
    }
    if call.server.object("nodes", "", node).is_none() {
        // The real server, too, calls the missing node a pod.
        return Err(ApiError::not_found(Subject { name: node, ..call.subject() }));
    }
    let containers = call.server.config.containers.clone();
    containers.ok_or_else(|| ApiError::not_implemented("reaching a pod without simulated containers"))
}

pub(super) struct Target {
    pub pod: Value,
    pub container: String,
}

impl Target {
    pub fn of(call: &Call) -> Result<Self> {
        let pod = call.stored()?.value.clone();
        let all = ["spec.initContainers", "spec.containers", "spec.ephemeralContainers"];
        let names: Vec<_> =
            all.iter().flat_map(|path| pod.at(path).items()).map(|each| each["name"].text()).collect();
        let container = match (call.query.text("container"), pod.at("spec.containers").items()) {
            ("", [only]) => Ok(only["name"].text()),
            ("", _) => Err(format!(
                "a container name must be specified for pod {}, choose one of: [{}]",
                pod.name(),
                names.join(" ")
            )),
            (name, _) if names.contains(&name) => Ok(name),
            (name, _) => Err(format!("container {name} is not valid for pod {}", pod.name())),
        };
        let container = container.map_err(ApiError::bad_request)?.to_owned();
        Ok(Target { pod, container })
    }

    pub fn has_node(&self) -> bool {
        !self.pod.at("spec.nodeName").is_empty()
    }

    /// The container's status in a version of the pod, or null.
    pub fn status_in<'a>(&self, pod: &'a Value) -> &'a Value {
        let all = ["initContainerStatuses", "containerStatuses", "ephemeralContainerStatuses"];
        let mut statuses = all.iter().flat_map(|field| pod["status"][*field].items());
        statuses.find(|status| status["name"] == self.container.as_str()).unwrap_or(&Value::Null)
    }
}
