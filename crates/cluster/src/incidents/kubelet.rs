//! What befalls the simulated nodes and their pods.

use shakedown_objects::Str;
use shakedown_workloads::is_simulated_node;

use super::{Begun, Incidents, Ongoing, path_of};
use crate::{PodRules, Trouble};

impl Incidents {
    /// What steers a node, if it is simulated.
    pub(super) fn kubelet_of(&self, node: &str) -> Result<PodRules, String> {
        let kubelet = self.kubelet.clone().filter(|_| is_simulated_node(node));
        kubelet.ok_or_else(|| format!("there is no simulated node {node}"))
    }

    pub(super) fn lose_node(&self, node: String) -> Begun {
        let kubelet = self.kubelet_of(&node)?;
        if kubelet.is_node_lost(&node) {
            return Err(format!("{node} is lost already"));
        }
        kubelet.set_node_lost(&node, true);
        Ok(Ongoing::lifted_by(move || kubelet.set_node_lost(&node, false)))
    }

    pub(super) async fn trouble_pod(self, namespace: Str, name: String, trouble: Trouble) -> Begun {
        let pod = self.client.get(&path_of("pods", &namespace, &name)?).await;
        let pod = pod.map_err(|cause| format!("the pod cannot be read: {cause}"))?;
        let kubelet = match pod.at("spec.nodeName").as_str() {
            Some(node) => self.kubelet_of(node)?,
            None => self.kubelet.ok_or("no node is simulated")?,
        };
        if trouble == Trouble::Unreachable && !kubelet.answers(&pod) {
            return Err(format!("nothing answers at the address of {name} as it is"));
        }
        kubelet.trouble(pod.uid(), Some(trouble));
        Ok(match trouble {
            Trouble::Crash | Trouble::Failed => Ongoing::done(),
            Trouble::Unready | Trouble::Pending | Trouble::Unreachable => {
                Ongoing::lifted_by(move || kubelet.end_trouble(pod.uid(), trouble))
            }
        })
    }
}
