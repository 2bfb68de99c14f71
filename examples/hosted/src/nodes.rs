//! Counts a control plane's Nodes while automatic nodes are enabled.

use std::sync::Arc;

use k8s_openapi::api::core::v1::Node;
use kube::ResourceExt;
use kube::api::{Api, ListParams};
use kube::runtime::controller::Action;

use crate::api::{AutoNodeStatus, CLUSTER_LABEL, HostedControlPlane};
use crate::context::RESYNC;
use crate::{Context, Result};

pub async fn reconcile(plane: Arc<HostedControlPlane>, context: Arc<Context>) -> Result<Action> {
    if plane.has_auto_node() {
        let joined = format!("{CLUSTER_LABEL}={}", plane.namespace().unwrap_or_default());
        let nodes = Api::<Node>::all(context.client.clone());
        let node_count = nodes.list(&ListParams::default().labels(&joined)).await?.items.len();
        context
            .write_status(&plane, |fresh| {
                // Asked again under the lock, so that no count lands on a control plane disabled since.
                if fresh.has_auto_node() {
                    fresh.status.get_or_insert_default().auto_node = Some(AutoNodeStatus { node_count });
                }
            })
            .await?;
    }
    Ok(Action::requeue(RESYNC))
}
