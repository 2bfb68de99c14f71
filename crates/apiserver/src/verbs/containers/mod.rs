//! `pods/log` and `pods/exec`. The real server passes these on to a node; this one asks [`Containers`], and
//! never dials anything.

mod exec;
mod logs;
mod spdy;
mod websocket;

use std::fmt::Debug;

use shakedown_objects::Value;

use super::Call;
use crate::error::{ApiError, Result, Subject};

pub(super) use exec::answer as exec;
pub(super) use logs::answer as logs;

/// Speaks for the containers of a pod whose status says that they have started.
pub trait Containers: Debug + Send + Sync {
    /// All that a container has printed.
    fn logs(&self, pod: &Value) -> String;

    /// `None` if nothing says what a command would do there.
    fn exec(&self, pod: &Value) -> Option<Execution>;
}

/// What a command printed, and its exit status.
pub struct Execution {
    pub stdout: String,
    pub stderr: String,
    pub status: u8,
}

/// The container that a request is about.
struct Target {
    pod: Value,
    container: String,
}

impl Target {
    fn of(call: &Call) -> Result<Self> {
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

    fn has_node(&self) -> bool {
        !self.pod.at("spec.nodeName").is_empty()
    }

    /// What stands in for the pod's node.
    fn containers<'a>(&self, call: &Call<'a>) -> Result<&'a dyn Containers> {
        let node = self.pod.at("spec.nodeName").text();
        if call.server.object("nodes", "", node).is_none() {
            // The real server, too, calls the missing node a pod.
            return Err(ApiError::not_found(Subject { name: node, ..call.subject() }));
        }
        let containers = call.server.config.containers.as_deref();
        containers.ok_or_else(|| ApiError::not_implemented("logs and exec without simulated containers"))
    }

    /// The container's status in a version of the pod, or null.
    fn status_in<'a>(&self, pod: &'a Value) -> &'a Value {
        let all = ["initContainerStatuses", "containerStatuses", "ephemeralContainerStatuses"];
        let mut statuses = all.iter().flat_map(|field| pod["status"][*field].items());
        statuses.find(|status| status["name"] == self.container.as_str()).unwrap_or(&Value::Null)
    }
}
