//! Runs the Deployments of a control plane's release, and sums up its health.

use std::sync::Arc;

use k8s_openapi::api::apps::v1::Deployment;
use kube::runtime::controller::Action;
use shakedown_guard::Observation;

use crate::api::{
    API_SERVER_AVAILABLE, AS_EXPECTED, AVAILABLE, DEGRADED, ETCD_AVAILABLE, HostedControlPlane,
};
use crate::context::RESYNC;
use crate::workload::Workload;
use crate::{Context, Result};

const API_SERVER: Workload = Workload { name: "kube-apiserver", replicas: 1 };
const INGRESS: Workload = Workload { name: "ingress-operator", replicas: 2 };

pub async fn reconcile(plane: Arc<HostedControlPlane>, context: Arc<Context>) -> Result<Action> {
    if may_roll_out(&plane) {
        let api_servers = run(API_SERVER, &plane, &context).await?;
        let ingresses = run(INGRESS, &plane, &context).await?;
        let is_serving = api_servers > 0;
        let degraded = degraded(&[(API_SERVER, api_servers), (INGRESS, ingresses)]);
        context
            .report(&plane, |fresh| {
                // Another controller owns etcd's condition, so it is read under the lock.
                let has_etcd = fresh.verdict(ETCD_AVAILABLE) == Some(true);
                [
                    availability(API_SERVER_AVAILABLE, is_serving, "WaitingForAvailable"),
                    degraded.clone(),
                    availability(AVAILABLE, has_etcd && is_serving, "ComponentsUnavailable"),
                ]
            })
            .await?;
    }
    Ok(Action::requeue(RESYNC))
}

/// Each spec reaches etcd first. The API server cannot start without a quorum, but outlives its loss.
fn may_roll_out(plane: &HostedControlPlane) -> bool {
    let has_started = plane.condition(API_SERVER_AVAILABLE).is_some();
    plane.verdict(ETCD_AVAILABLE).is_some_and(|has_quorum| has_quorum || has_started)
}

/// Gives the number of available replicas.
async fn run(workload: Workload, plane: &HostedControlPlane, context: &Context) -> Result<i32> {
    let deployment: Deployment = workload.ensure(&context.client, plane, &plane.spec.release_image).await?;
    Ok(deployment.status.and_then(|status| status.available_replicas).unwrap_or(0))
}

fn availability(type_: &str, holds: bool, reason_if_not: &str) -> Observation {
    Observation::new(type_, holds, if holds { AS_EXPECTED } else { reason_if_not })
}

fn degraded(available: &[(Workload, i32)]) -> Observation {
    let shortfalls: Vec<_> = available
        .iter()
        .filter(|(workload, count)| *count < workload.replicas)
        .map(|(Workload { name, replicas }, count)| {
            format!("{name} has {} unavailable replicas", replicas - count)
        })
        .collect();
    if shortfalls.is_empty() {
        Observation::new(DEGRADED, false, AS_EXPECTED)
    } else {
        Observation::new(DEGRADED, true, "UnavailableReplicas").message(shortfalls.join(", "))
    }
}
