//! Keeps one server the primary, and all others its replicas.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{Pod, Service};
use kube::api::{ListParams, Patch, PatchParams};
use kube::runtime::controller::Action;
use kube::{Api, Client, ResourceExt};
use serde_json::json;

use crate::api::{Cache, CacheStatus};
use crate::children::{self, OWNER, ROLE};
use crate::server::Server;

/// Nothing tells of a change inside Redis, so it is asked again.
const WHILE_SYNCING: Duration = Duration::from_secs(2);
const WHILE_IN_SYNC: Duration = Duration::from_secs(30);

pub struct Context {
    pub client: Client,
    /// The planted flaw: a pod with the label of a replica is taken to have been told whom to follow.
    pub trusts_labels: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Kubernetes(#[from] kube::Error),
    #[error(transparent)]
    Redis(#[from] redis::RedisError),
}

pub async fn reconcile(cached: Arc<Cache>, context: Arc<Context>) -> Result<Action, Error> {
    let (client, name, namespace) =
        (&context.client, cached.name_any(), cached.namespace().unwrap_or_default());
    let (caches, pods) = (
        Api::<Cache>::namespaced(client.clone(), &namespace),
        Api::<Pod>::namespaced(client.clone(), &namespace),
    );
    // An old status would name a primary that has been replaced.
    let Some(cache) = caches.get_opt(&name).await?.filter(|it| it.metadata.deletion_timestamp.is_none())
    else {
        return Ok(Action::await_change());
    };
    let (apply, recorded) = (PatchParams::apply("caches").force(), cache.status.clone().unwrap_or_default());
    let service = Patch::Apply(children::service(&cache));
    Api::<Service>::namespaced(client.clone(), &namespace)
        .patch(&format!("{name}-primary"), &apply, &service)
        .await?;
    let set = Patch::Apply(children::stateful_set(&cache));
    Api::<StatefulSet>::namespaced(client.clone(), &namespace).patch(&name, &apply, &set).await?;

    let mut members = Vec::new();
    for pod in pods.list(&ListParams::default().labels(&format!("{OWNER}={name}"))).await? {
        members.push((Server::of(&pod).await, pod));
    }
    let answering = members.iter().filter_map(|(server, pod)| Some((server.as_ref()?, pod.name_any())));
    let Some((best, primary)) = answering
        .max_by_key(|(server, pod)| (server.run_id == recorded.run_id, server.offset, Reverse(pod.clone())))
    else {
        return Ok(Action::requeue(WHILE_SYNCING));
    };
    let (address, mut status) =
        (best.address.clone(), CacheStatus { primary, run_id: best.run_id.clone(), replicas_in_sync: 0 });

    // The old primary loses its label before the new one gets it.
    members.sort_by_key(|(_, pod)| pod.name_any() == status.primary);
    for (server, pod) in &mut members {
        let role = if pod.name_any() == status.primary { "primary" } else { "replica" };
        let is_labelled = pod.labels().get(ROLE).is_some_and(|own| own == role);
        if let Some(server) = server {
            if !(context.trusts_labels && is_labelled && status.run_id == recorded.run_id) {
                server.follow(Some(address.as_str()).filter(|_| role == "replica")).await?;
            }
            status.replicas_in_sync += usize::from(server.is_in_sync);
        }
        if !is_labelled && (server.is_some() || pod.labels().contains_key(ROLE)) {
            let label = json!({ "metadata": { "uid": pod.uid(), "labels": { ROLE: role } } });
            pods.patch(&pod.name_any(), &PatchParams::default(), &Patch::Merge(label)).await?;
        }
    }
    let is_in_sync = status.replicas_in_sync as i32 + 1 == cache.spec.replicas;
    if status != recorded {
        let patch = json!({ "metadata": { "resourceVersion": cache.resource_version() }, "status": status });
        caches.patch_status(&name, &PatchParams::default(), &Patch::Merge(patch)).await?;
    }
    Ok(Action::requeue(if is_in_sync { WHILE_IN_SYNC } else { WHILE_SYNCING }))
}
