//! Runs a control plane's etcd, and reports whether it has a quorum.

use std::sync::Arc;

use k8s_openapi::api::apps::v1::StatefulSet;
use kube::runtime::controller::Action;
use shakedown_guard::Observation;

use crate::api::{ETCD_AVAILABLE, HostedControlPlane, VALID_CONFIGURATION};
use crate::context::RESYNC;
use crate::workload::Workload;
use crate::{Context, Result};

const ETCD: Workload = Workload { name: "etcd", replicas: 3 };
const IMAGE: &str = "example.com/etcd:3.6";

pub async fn reconcile(plane: Arc<HostedControlPlane>, context: Arc<Context>) -> Result<Action> {
    if plane.verdict(VALID_CONFIGURATION) == Some(true) {
        let set: StatefulSet = ETCD.ensure(&context.client, &plane, IMAGE).await?;
        let ready = set.status.and_then(|status| status.ready_replicas).unwrap_or(0);
        let has_quorum = ready > ETCD.replicas / 2;
        let reason = if has_quorum { "QuorumAvailable" } else { "WaitingForQuorum" };
        context.report(&plane, |_| [Observation::new(ETCD_AVAILABLE, has_quorum, reason)]).await?;
    }
    Ok(Action::requeue(RESYNC))
}
