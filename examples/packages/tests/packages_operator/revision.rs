//! One revision, as its user sees it.

use std::sync::Arc;

use example_testing::{DEADLINE, until};
use kube::api::{Api, Patch};
use kube::runtime::controller::Action;
use kube::{Client, ResourceExt};
use packages::api::{Files, LATEST_REVISION, PackageRevision, PackageRevisionResources, RENDER_REQUEST};
use packages::{Context, client};
use serde_json::{Value, json};

pub const READY_DRAFT: &str = "Draft 0, Rendered=True Rendered, Ready=True Ready";
pub const RENDERING: &str = "Draft 0, Rendered=Unknown Pending, Ready=False Pending";
pub const PUBLISHED: &str = "Published 1, Rendered=True Rendered, Ready=True Ready";
pub const RAW: &str = "kind: ConfigMap\nmetadata:\n  name: new\n";
pub const RENDERED: &str =
    "kind: ConfigMap\nmetadata:\n  name: new\n  namespace: shop\n  labels:\n    app: bucket\n";

pub fn bucket(region: &str) -> Files {
    let kptfile = format!(
        "kind: Kptfile
metadata: {{name: bucket}}
pipeline:
  mutators:
    - {{image: apply-setters, configMap: {{region: {region}}}}}
    - {{image: set-namespace, configMap: {{namespace: shop}}}}
    - {{image: set-labels, configMap: {{app: bucket}}}}
"
    );
    let bucket = "kind: Bucket\nmetadata:\n  name: bucket\nregion: unset # kpt-set: ${region}\n";
    Files::from([("Kptfile".into(), kptfile), ("bucket.yaml".into(), bucket.into())])
}

/// The status in one line, or `""` while it is not about the current generation.
pub fn summary(revision: &PackageRevision) -> String {
    let Some(status) = &revision.status else { return String::new() };
    if status.conditions.iter().any(|found| found.observed_generation != revision.metadata.generation) {
        return String::new();
    }
    let conditions = status.conditions.iter().map(|it| format!(", {}={} {}", it.type_, it.status, it.reason));
    format!("{:?} {}{}", status.lifecycle, status.revision, conditions.collect::<String>())
}

pub struct Revision {
    pub name: String,
    pub user: client::Revision,
    pub revisions: Api<PackageRevision>,
    resources: Api<PackageRevisionResources>,
}

impl Revision {
    pub async fn create(client: Client, name: &str, source: Value) -> Self {
        let parts: Vec<&str> = name.split('.').collect();
        let spec = json!({
            "repository": parts[0], "packageName": parts[1], "workspaceName": parts[2],
            "source": source, "lifecycle": "Draft",
        });
        let revision = PackageRevision::new(name, serde_json::from_value(spec).unwrap());
        let revisions = Api::default_namespaced(client.clone());
        revisions.create(&Default::default(), &revision).await.unwrap();
        let user = client::Revision::new(client.clone(), name);
        Self { name: name.into(), user, revisions, resources: Api::default_namespaced(client) }
    }

    pub async fn get(&self) -> PackageRevision {
        self.revisions.get(&self.name).await.unwrap()
    }

    pub async fn summary(&self) -> String {
        summary(&self.get().await)
    }

    pub async fn files(&self) -> Files {
        self.resources.get(&self.name).await.unwrap().spec.resources
    }

    pub async fn patch(&self, patch: Value) -> kube::Result<PackageRevision> {
        self.revisions.patch(&self.name, &Default::default(), &Patch::Merge(patch)).await
    }

    pub async fn ask_for(&self, lifecycle: &str) -> kube::Result<PackageRevision> {
        self.patch(json!({"spec": {"lifecycle": lifecycle}})).await
    }

    pub async fn request_render(&self, token: &str) {
        self.patch(json!({"metadata": {"annotations": {RENDER_REQUEST: token}}})).await.unwrap();
    }

    /// A push that leaves the other files as they are.
    pub async fn push_file(&self, path: &str, text: &str) -> kube::Result<()> {
        let patch = Patch::Merge(json!({"spec": {"resources": {path: text}}}));
        self.resources.patch(&self.name, &Default::default(), &patch).await.map(drop)
    }

    pub async fn publish(&self) -> anyhow::Result<u32> {
        self.user.propose().await?;
        self.user.approve(DEADLINE).await
    }

    pub async fn reconcile(&self, context: &Arc<Context>) -> packages::Result<Action> {
        packages::reconcile(self.get().await.into(), context.clone()).await
    }

    pub async fn once(&self, holds: impl Fn(&PackageRevision) -> bool) -> PackageRevision {
        until(&self.revisions, &self.name, |found: Option<&_>| found.is_some_and(&holds)).await.unwrap()
    }

    pub async fn reaches(&self, expected: &str) -> PackageRevision {
        self.once(|revision| summary(revision) == expected).await
    }

    /// The label is a reconcile's last write, so a hold that is set after this does not catch an earlier one.
    pub async fn ready(&self) -> PackageRevision {
        self.once(|it| summary(it).ends_with("Ready=True Ready") && it.labels().contains_key(LATEST_REVISION))
            .await
    }

    /// `Ready` alone may be from before the last push.
    pub async fn rendered(&self) -> PackageRevision {
        let are_rendered = |found: Option<&_>| found.is_some_and(PackageRevisionResources::are_rendered);
        until(&self.resources, &self.name, are_rendered).await;
        self.ready().await
    }
}
