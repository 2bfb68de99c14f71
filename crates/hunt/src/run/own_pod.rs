//! The Pod that a controller would run in. Operators read it for their image, their owner or their lock.

use std::collections::HashMap;

use parking_lot::Mutex;
use shakedown_cluster::Client;
use shakedown_gateway::Call;
use shakedown_objects::route::{self, Verb};
use shakedown_objects::{Value, list, object};

use super::cluster::Cluster;
use crate::scenario::Controller;

/// From a controller's Deployment.
pub(super) struct Deployed {
    pub pod: Value,
    pub container: Value,
}

impl Deployed {
    /// For a replica that the Deployment has no pod for, it is made from the template.
    pub fn of(controller: &Controller, replica: usize, cluster: &Cluster) -> Option<Deployed> {
        let (deployment, pods) =
            (controller.deployment.as_ref()?, cluster.embedded()?.server().objects("pods", ""));
        let pod =
            pods.into_iter().filter(|pod| controller.would_run_in(pod)).nth(replica).unwrap_or_else(|| {
                let mut pod = deployment.at("spec.template").clone();
                pod["metadata"].set("name", format!("{}-{replica}", deployment.name()));
                pod["metadata"].set("namespace", controller.namespace());
                pod
            });
        let main = pod.annotations()["kubectl.kubernetes.io/default-container"].as_str().unwrap_or("manager");
        let containers = pod.at("spec.containers").items();
        let container = containers.iter().find(|it| it["name"] == main).or(containers.first())?.clone();
        Some(Deployed { pod, container })
    }
}

/// The pods that are made only when their controller asks for them. Any other would be one more pod for rules to
/// count, and for controllers to act on.
pub(super) struct OwnPods {
    client: Client,
    /// The spec of each, by the names of the controller and of the pod.
    specs: Mutex<HashMap<(String, String), Value>>,
}

impl OwnPods {
    pub fn new(client: Client) -> OwnPods {
        OwnPods { client, specs: Mutex::default() }
    }

    pub fn expect(&self, controller: &Controller, name: &str, deployed: Option<&Deployed>) {
        let plain = || {
            let container = object! { "name" => "manager", "image" => format!("{}:latest", controller.name) };
            object! { "containers" => list![container] }
        };
        let spec = deployed.map_or_else(plain, |deployed| deployed.pod["spec"].clone());
        self.specs.lock().insert((controller.name.clone(), name.to_owned()), spec);
    }

    pub async fn provide_for(&self, call: &Call) {
        let route = call
            .route
            .as_ref()
            .filter(|it| it.verb == Verb::Get && it.resource == "pods" && it.group.is_empty());
        let Some((actor, route)) = call.actor.as_ref().zip(route) else { return };
        let Some(spec) = self.specs.lock().get(&(actor.to_string(), route.name.to_string())).cloned() else {
            return;
        };
        let path = |name| route::path("v1", "pods", &route.namespace, name);
        if self.client.get(&path(&route.name)).await.is_err() {
            // If the cluster refuses it, the controller finds none.
            let _ = self
                .client
                .create(
                    &path(""),
                    &object! { "metadata" => object! { "name" => &route.name }, "spec" => spec },
                )
                .await;
        }
    }
}
