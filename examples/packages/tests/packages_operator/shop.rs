//! An embedded cluster with the two kinds, and the operator.

use std::fmt::Debug;
use std::net::Ipv4Addr;
use std::sync::Arc;

use example_testing::{define, install};
use k8s_openapi::api::admissionregistration::v1::ValidatingWebhookConfiguration;
use packages::api::{PackageRevision, PackageRevisionResources};
use packages::{Context, Remedies, Renderer, Webhook};
use serde_json::{Value, json};
use shakedown::{Cluster, Options, Requests, Verb};
use shakedown_cluster::ServingCertificate;
use tokio::task::JoinHandle;

use crate::revision::{Revision, bucket};

pub const OPERATOR: &str = "operator";
pub const BLUEPRINT: &str = "catalog.bucket.first";
const KINDS: [&str; 2] = [
    include_str!("../../crds/packagerevisions.yaml"),
    include_str!("../../crds/packagerevisionresources.yaml"),
];

pub struct Shop {
    pub cluster: Cluster,
    operator: Option<JoinHandle<()>>,
}

impl Shop {
    /// The operator is not running, and there is no webhook: the test calls its reconciles.
    pub async fn idle() -> Self {
        Self::on(Cluster::start_with(Options::bare()).await.unwrap()).await
    }

    pub async fn running(remedies: Remedies) -> Self {
        let mut shop = Self::idle().await;
        shop.restart(remedies).await;
        shop
    }

    pub async fn on(cluster: Cluster) -> Self {
        // Requests can be told apart only by an actor that the cluster knows.
        cluster.client_for(OPERATOR);
        define(&cluster, &KINDS).await;
        Self { cluster, operator: None }
    }

    /// Drops the operator wherever it is, and starts one that remembers nothing.
    pub async fn restart(&mut self, remedies: Remedies) {
        if let Some(operator) = self.operator.take() {
            operator.abort();
            assert!(operator.await.unwrap_err().is_cancelled());
        }
        let certificate = ServingCertificate::for_services([("packages-system", "packages")]).unwrap();
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("tls.crt"), &certificate.certificate).unwrap();
        std::fs::write(folder.path().join("tls.key"), &certificate.key).unwrap();
        let webhook = Webhook::bind((Ipv4Addr::LOCALHOST, 0).into(), folder.path()).await.unwrap();
        self.cluster.route_service("packages-system", "packages", webhook.address().unwrap().port());
        let trusting = format!("clientConfig:\n      caBundle: {}", certificate.ca_bundle());
        let manifest = include_str!("../../webhook.yaml").replace("clientConfig:", &trusting);
        install::<ValidatingWebhookConfiguration>(&self.cluster, &manifest).await;
        self.operator = Some(tokio::spawn(packages::run(self.context(remedies), Some(webhook))));
    }

    pub fn context(&self, remedies: Remedies) -> Arc<Context> {
        Context::new(self.cluster.client_for(OPERATOR), Renderer::default(), remedies)
    }

    pub async fn create(&self, name: &str, source: Value) -> Revision {
        Revision::create(self.cluster.client(), name, source).await
    }

    pub async fn create_clone(&self) -> Revision {
        self.create("shop.bucket.first", json!({"cloneFrom": {"upstreamRef": {"name": BLUEPRINT}}})).await
    }

    /// A draft with a pipeline, once the running operator has rendered it.
    pub async fn draft(&self, name: &str) -> Revision {
        let draft = self.create(name, json!({"init": {}})).await;
        draft.ready().await;
        draft.user.push(&bucket("europe")).await.unwrap();
        draft.rendered().await;
        draft
    }

    /// The same, by calling the reconciles.
    pub async fn reconciled_draft(&self, name: &str) -> Revision {
        let (draft, context) = (self.create(name, json!({"init": {}})).await, self.context(Remedies::ALL));
        draft.reconcile(&context).await.unwrap();
        draft.user.push(&bucket("europe")).await.unwrap();
        draft.reconcile(&context).await.unwrap();
        draft
    }

    pub async fn publish_blueprint(&self) -> Revision {
        let blueprint = self.draft(BLUEPRINT).await;
        assert_eq!(blueprint.publish().await.unwrap(), 1);
        blueprint
    }
}

pub fn without(remedies: &str) -> Remedies {
    Remedies::ALL.without(remedies).unwrap()
}

/// The first of these after a push or a request says that the render has begun.
pub fn status_writes(of: &Revision) -> Requests {
    Requests::of::<PackageRevision>().by(OPERATOR).verb(Verb::Update).named(&of.name)
}

/// These save a render, seal or unseal.
pub fn file_writes(of: &Revision) -> Requests {
    Requests::of::<PackageRevisionResources>().by(OPERATOR).verb(Verb::Update).named(&of.name)
}

#[track_caller]
pub fn assert_refused<T: Debug>(outcome: Result<T, impl Into<anyhow::Error>>, words: &str) {
    let message = format!("{:#}", outcome.map_err(Into::into).unwrap_err());
    assert!(message.contains(words), "{message:?} does not say {words:?}");
}
