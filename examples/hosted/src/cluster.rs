//! Gives each cluster a namespace with a control plane in it, and removes them with the cluster.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::core::v1::Namespace;
use kube::api::{Api, DeleteParams, ObjectMeta, PostParams, Preconditions};
use kube::runtime::controller::Action;
use kube::runtime::reflector::ObjectRef;
use kube::{Client, ResourceExt};

use crate::api::{HostedCluster, HostedControlPlane, OWNER};
use crate::context::RESYNC;
use crate::{Context, Error, Result};

const FINALIZER: &str = "hosted.example.com/control-plane";
/// A watch that has to list again never tells of what was deleted in the meantime.
const DELETION_POLL: Duration = Duration::from_secs(1);

/// The cached copy only says which cluster to look at: a stale one would bring a deleted namespace back.
pub async fn reconcile(cached: Arc<HostedCluster>, context: Arc<Context>) -> Result<Action> {
    let client = &context.client;
    let clusters = Api::<HostedCluster>::namespaced(client.clone(), &cached.namespace().unwrap_or_default());
    let name = cached.name_any();
    let Some(mut cluster) = clusters.get_opt(&name).await? else { return Ok(Action::await_change()) };
    let has_finalizer = cluster.finalizers().iter().any(|finalizer| finalizer == FINALIZER);

    if cluster.metadata.deletion_timestamp.is_some() {
        if has_finalizer {
            if !remove_namespace(client, &cluster).await? {
                return Ok(Action::requeue(DELETION_POLL));
            }
            cluster.finalizers_mut().retain(|finalizer| finalizer != FINALIZER);
            clusters.replace(&name, &PostParams::default(), &cluster).await?;
        }
        return Ok(Action::await_change());
    }

    if !has_finalizer {
        cluster.finalizers_mut().push(FINALIZER.into());
        clusters.replace(&name, &PostParams::default(), &cluster).await?;
    }
    ensure_namespace(client, &cluster).await?;
    let plane = ensure_control_plane(client, &cluster).await?;
    context.write_status(&plane, clear_auto_node_if_disabled).await.map_err(Error::ClearAutoNode)?;
    Ok(Action::requeue(RESYNC))
}

/// The node reporter is idle while disabled, so its last count would stay for ever.
fn clear_auto_node_if_disabled(fresh: &mut HostedControlPlane) {
    if !fresh.has_auto_node() {
        fresh.status.get_or_insert_default().auto_node = None;
    }
}

/// The cluster that a namespace or a control plane was made for.
pub fn owner(object: &impl ResourceExt) -> Option<ObjectRef<HostedCluster>> {
    let (namespace, name) = object.annotations().get(OWNER)?.split_once('/')?;
    Some(ObjectRef::new(name).within(namespace))
}

fn is_made_for(namespace: &Namespace, cluster: &HostedCluster) -> bool {
    owner(namespace) == Some(ObjectRef::from_obj(cluster))
}

fn namespace_name(cluster: &HostedCluster) -> String {
    format!("{}-{}", cluster.namespace().unwrap_or_default(), cluster.name_any())
}

fn child_metadata(cluster: &HostedCluster, name: String) -> ObjectMeta {
    let owner = format!("{}/{}", cluster.namespace().unwrap_or_default(), cluster.name_any());
    ObjectMeta { name: Some(name), annotations: Some([(OWNER.into(), owner)].into()), ..Default::default() }
}

async fn ensure_namespace(client: &Client, cluster: &HostedCluster) -> Result<()> {
    let namespaces = Api::<Namespace>::all(client.clone());
    let name = namespace_name(cluster);
    match namespaces.get_opt(&name).await? {
        Some(stored) if is_made_for(&stored, cluster) => Ok(()),
        Some(_) => Err(Error::ForeignNamespace(name)),
        None => {
            let namespace = Namespace { metadata: child_metadata(cluster, name), ..Default::default() };
            namespaces.create(&PostParams::default(), &namespace).await?;
            Ok(())
        }
    }
}

async fn ensure_control_plane(client: &Client, cluster: &HostedCluster) -> Result<HostedControlPlane> {
    let planes = Api::<HostedControlPlane>::namespaced(client.clone(), &namespace_name(cluster));
    let (name, spec) = (cluster.name_any(), cluster.spec.control_plane.clone());
    Ok(match planes.get_opt(&name).await? {
        Some(stored) if stored.spec == spec => stored,
        Some(stored) => {
            planes.replace(&name, &PostParams::default(), &HostedControlPlane { spec, ..stored }).await?
        }
        None => {
            let plane = HostedControlPlane { metadata: child_metadata(cluster, name), spec, status: None };
            planes.create(&PostParams::default(), &plane).await?
        }
    })
}

/// Whether it is gone, and the control plane with it.
async fn remove_namespace(client: &Client, cluster: &HostedCluster) -> Result<bool> {
    let namespaces = Api::<Namespace>::all(client.clone());
    let name = namespace_name(cluster);
    let Some(stored) = namespaces.get_opt(&name).await?.filter(|stored| is_made_for(stored, cluster)) else {
        return Ok(true);
    };
    if stored.metadata.deletion_timestamp.is_none() {
        let this_one = Preconditions { uid: stored.uid(), resource_version: None };
        namespaces.delete(&name, &DeleteParams::default().preconditions(this_one)).await?;
    }
    Ok(false)
}
