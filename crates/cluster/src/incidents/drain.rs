//! A node is emptied for maintenance.

use shakedown_kinds::workloads::pod::has_ended;
use shakedown_objects::{Value, object};

use super::{Begun, Incidents, Ongoing, path_of};
use crate::RequestError;

/// `kubectl drain --ignore-daemonsets` leaves a DaemonSet's pods and mirror pods, whose controller is their Node.
/// It evicts one that has no controller only by force.
fn is_evicted(pod: &Value) -> bool {
    let mut owners = pod.at("metadata.ownerReferences").items().iter();
    let controller = owners.find(|owner| owner["controller"].is_true());
    has_ended(pod) || controller.is_some_and(|owner| !["DaemonSet", "Node"].contains(&owner.kind()))
}

impl Incidents {
    pub(super) async fn drain(self, node: String) -> Begun {
        // A real node runs other people's pods.
        if self.embedded.is_none() {
            self.kubelet_of(&node)?;
        }
        let refused = |cause| format!("the node cannot be drained: {cause}");
        let path = path_of("nodes", "", &node)?;
        let was_cordoned = self.client.get(&path).await.map_err(refused)?.at("spec.unschedulable").is_true();
        self.clone().set_cordon(path.clone(), true).await.map_err(refused)?;
        let this = self.clone();
        let uncordon = async move {
            if !was_cordoned {
                this.insist(move |this| this.set_cordon(path.clone(), false)).await;
            }
        };
        let pods = match self.client.get(&format!("/api/v1/pods?fieldSelector=spec.nodeName={node}")).await {
            Ok(pods) => pods["items"].items().iter().filter(|pod| is_evicted(pod)).cloned().collect(),
            Err(cause) => {
                uncordon.await;
                return Err(refused(cause));
            }
        };
        let mut spared = self.evict(pods).await;
        let retries = tokio::spawn(async move {
            while !spared.is_empty() {
                self.pause().await;
                spared = self.evict(spared).await;
            }
        });
        Ok(Ongoing::lifted_by(move || retries.abort()).ended_by(uncordon))
    }

    async fn set_cordon(self, path: String, is_cordoned: bool) -> Result<Value, RequestError> {
        self.client.merge(&path, &object! { "spec" => object! { "unschedulable" => is_cordoned } }).await
    }

    /// Gives those that a budget spares. Like kubectl, it gives up on a pod at any other error.
    async fn evict(&self, pods: Vec<Value>) -> Vec<Value> {
        let mut spared = Vec::new();
        for pod in pods {
            if self.client.evict(&pod).await.is_err_and(|refusal| refusal.code() == Some(429)) {
                spared.push(pod);
            }
        }
        spared
    }
}
