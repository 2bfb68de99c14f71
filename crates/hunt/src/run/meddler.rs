//! The writes of third parties that faults need. Each is something that happens in real clusters.

use shakedown_cluster::Client;
use shakedown_objects::route::{self, Route};
use shakedown_objects::{Value, object};

use crate::model::{THIRD_PARTY, lease};

const RECONCILE: &str = "shakedown.dev/reconcile";

/// Its requests are refused only when their objects have gone or moved on, and then nothing is left to do.
#[derive(Clone)]
pub(super) struct Meddler(pub Client);

impl Meddler {
    /// Clears the holder of a Lease, which is what its expiry would come to, 15 s later.
    pub fn release(&self, lease: &Value) {
        let Some((path, patch)) = lease::release(lease) else { return };
        let client = self.0.clone();
        tokio::spawn(async move { client.merge(&path, &patch).await });
    }

    /// Makes a write to this route find a newer version than it was built on.
    pub async fn get_in_before(&self, Route { group, version, resource, namespace, name, .. }: &Route) {
        let api_version = if group.is_empty() { version.to_string() } else { format!("{group}/{version}") };
        self.touch(&route::path(&api_version, resource, namespace, name)).await;
    }

    /// Moves all later versions on, so that a field which holds one is seen to vary among baseline runs.
    pub async fn skip_versions(&self, count: usize) {
        for _ in 0..count {
            self.touch("/api/v1/namespaces/kube-node-lease").await;
        }
    }

    /// Gives an object a new version and no new content, as a second manager of its fields does.
    async fn touch(&self, path: &str) {
        let Ok(current) = self.0.get(path).await else { return };
        let mut managers = current.at("metadata.managedFields").clone();
        managers.push(object! {
            "manager" => format!("{THIRD_PARTY}-{}", current.resource_version()),
            "operation" => "Apply",
            "apiVersion" => current.api_version(),
            "fieldsType" => "FieldsV1",
            "fieldsV1" => object! { "f:metadata" => object! { "f:annotations" => object! {} } },
        });
        let _ = self.0.merge(path, &object! { "metadata" => object! { "managedFields" => managers } }).await;
    }

    /// Forces a reconcile with nothing that a controller could copy to another object.
    pub async fn touch_all(&self, paths: &[String]) {
        for path in paths {
            self.touch(path).await;
        }
    }

    /// Forces a reconcile as a person does, which also passes a controller that looks only at changes of content.
    pub async fn annotate_for_a_moment(&self, paths: &[String]) {
        for (path, value) in paths.iter().flat_map(|path| [(path, "now".into()), (path, Value::Null)]) {
            let mut patch = object! {};
            patch["metadata"]["annotations"][RECONCILE] = value;
            let _ = self.0.merge(path, &patch).await;
        }
    }
}
