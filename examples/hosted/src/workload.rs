//! Keeps a Deployment or a StatefulSet of a control plane as it should be.

use std::fmt::Debug;

use k8s_openapi::NamespaceResourceScope;
use kube::api::{Api, Patch, PatchParams, PostParams};
use kube::{Client, Resource, ResourceExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::Result;
use crate::api::HostedControlPlane;

pub struct Workload {
    pub name: &'static str,
    pub replicas: i32,
}

impl Workload {
    /// Gives the stored object. A change carries the version that was read, so a late one undoes nothing.
    pub async fn ensure<K>(&self, client: &Client, plane: &HostedControlPlane, image: &str) -> Result<K>
    where
        K: Resource<DynamicType = (), Scope = NamespaceResourceScope>,
        K: Clone + Debug + DeserializeOwned + Serialize,
    {
        let api = Api::<K>::namespaced(client.clone(), &plane.namespace().unwrap_or_default());
        let mut wanted = self.manifest(plane, image);
        let Some(stored) = api.get_opt(self.name).await? else {
            return Ok(api.create(&PostParams::default(), &serde_json::from_value(wanted)?).await?);
        };
        if covers(&serde_json::to_value(&stored)?, &wanted) {
            return Ok(stored);
        }
        wanted["metadata"]["resourceVersion"] = json!(stored.resource_version());
        Ok(api.patch(self.name, &PatchParams::default(), &Patch::Strategic(wanted)).await?)
    }

    fn manifest(&self, plane: &HostedControlPlane, image: &str) -> Value {
        let labels = json!({"app": self.name});
        json!({
            "metadata": {"name": self.name, "ownerReferences": [plane.controller_owner_ref(&())]},
            "spec": {
                "replicas": self.replicas,
                "selector": {"matchLabels": labels},
                "template": {
                    "metadata": {"labels": labels},
                    "spec": {"containers": [{"name": self.name, "image": image}]},
                },
            },
        })
    }
}

/// What the server has defaulted, or others have added, is no difference.
fn covers(stored: &Value, wanted: &Value) -> bool {
    match (stored, wanted) {
        (_, Value::Object(fields)) => fields.iter().all(|(key, field)| covers(&stored[key], field)),
        (Value::Array(stored), Value::Array(wanted)) => {
            wanted.iter().all(|wanted| stored.iter().any(|stored| covers(stored, wanted)))
        }
        _ => stored == wanted,
    }
}
