//! The two kinds. Their schemas are in `crds/`.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::CustomResource;
use serde::{Deserialize, Serialize};
use shakedown_guard::HasConditions;

/// A label on Nodes: the namespace of the control plane that they have joined.
pub const CLUSTER_LABEL: &str = "hosted.example.com/cluster";
/// An annotation on a control plane and its namespace: their cluster, as `namespace/name`.
/// An owner reference cannot cross namespaces.
pub const OWNER: &str = "hosted.example.com/owner";

pub const VALID_CONFIGURATION: &str = "ValidHostedControlPlaneConfiguration";
pub const ETCD_AVAILABLE: &str = "EtcdAvailable";
pub const API_SERVER_AVAILABLE: &str = "KubeAPIServerAvailable";
pub const DEGRADED: &str = "Degraded";
pub const AVAILABLE: &str = "Available";
pub const AS_EXPECTED: &str = "AsExpected";

#[derive(CustomResource, Clone, Debug, Deserialize, Serialize)]
#[kube(group = "hosted.example.com", version = "v1beta1", kind = "HostedCluster", namespaced)]
#[kube(schema = "disabled")]
pub struct ClusterSpec {
    #[serde(flatten)]
    pub control_plane: ControlPlaneSpec,
}

#[derive(CustomResource, Clone, Debug, PartialEq, Deserialize, Serialize)]
#[kube(group = "hosted.example.com", version = "v1beta1", kind = "HostedControlPlane", namespaced)]
#[kube(status = "Status", schema = "disabled")]
#[serde(rename_all = "camelCase")]
pub struct ControlPlaneSpec {
    pub release_image: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auto_node: Option<AutoNode>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct AutoNode {
    pub provisioner: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    pub conditions: Vec<Condition>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auto_node: Option<AutoNodeStatus>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AutoNodeStatus {
    pub node_count: usize,
}

impl HostedControlPlane {
    pub fn has_auto_node(&self) -> bool {
        self.spec.auto_node.as_ref().is_some_and(|auto_node| auto_node.provisioner == "Karpenter")
    }

    pub fn condition(&self, type_: &str) -> Option<&Condition> {
        self.status.as_ref()?.conditions.iter().find(|condition| condition.type_ == type_)
    }

    /// Whether that condition is true. `None` until it has been judged for the current generation.
    pub fn verdict(&self, type_: &str) -> Option<bool> {
        let condition = self.condition(type_)?;
        (condition.observed_generation == self.metadata.generation).then(|| condition.status == "True")
    }
}

impl HasConditions for HostedControlPlane {
    fn conditions_mut(&mut self) -> &mut Vec<Condition> {
        &mut self.status.get_or_insert_default().conditions
    }
}
