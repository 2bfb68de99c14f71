//! An embedded cluster with the two kinds, and the HostedCluster `default/shop`.

use std::sync::Arc;

use example_testing::{define, until};
use hosted::Context;
use hosted::api::{CLUSTER_LABEL, HostedCluster, HostedControlPlane};
use k8s_openapi::api::core::v1::Node;
use kube::api::{Api, Patch};
use serde_json::{Value, from_value, json};
use shakedown::{Cluster, Options, Requests, Verb};

pub const NAME: &str = "shop";
pub const NAMESPACE: &str = "default-shop";
const KINDS: [&str; 2] =
    [include_str!("../../crds/hostedclusters.yaml"), include_str!("../../crds/hostedcontrolplanes.yaml")];

pub struct Shop {
    pub cluster: Cluster,
    pub clusters: Api<HostedCluster>,
    pub planes: Api<HostedControlPlane>,
}

impl Shop {
    /// The operator is not running: the test calls its reconciles.
    pub async fn idle() -> Self {
        Self::on(Cluster::start_with(Options::bare()).await.unwrap()).await
    }

    pub async fn running() -> Self {
        let shop = Self::on(Cluster::start().await.unwrap()).await;
        tokio::spawn(hosted::run(shop.context(None)));
        shop
    }

    async fn on(cluster: Cluster) -> Self {
        define(&cluster, &KINDS).await;
        // Requests can be told apart only by an actor that the cluster knows.
        cluster.client_for("operator");
        let clusters = Api::default_namespaced(cluster.client());
        let spec = from_value(json!({"releaseImage": "example.com/release:1"})).unwrap();
        clusters.create(&Default::default(), &HostedCluster::new(NAME, spec)).await.unwrap();
        Self { clusters, planes: Api::namespaced(cluster.client(), NAMESPACE), cluster }
    }

    pub fn context(&self, flaw: Option<&str>) -> Context {
        Context { client: self.cluster.client_for("operator"), flaw: flaw.map(|name| name.parse().unwrap()) }
    }

    pub async fn reconcile_cluster(&self) -> hosted::Result<()> {
        let cluster = Arc::new(self.clusters.get(NAME).await.unwrap());
        hosted::cluster::reconcile(cluster, Arc::new(self.context(None))).await.map(drop)
    }

    pub async fn plane(&self) -> HostedControlPlane {
        self.planes.get(NAME).await.unwrap()
    }

    pub async fn plane_once(&self, holds: impl Fn(&HostedControlPlane) -> bool) -> HostedControlPlane {
        until(&self.planes, NAME, |plane: Option<&_>| plane.is_some_and(&holds)).await.unwrap()
    }

    pub async fn change_spec(&self, spec: Value) {
        self.clusters.patch(NAME, &Default::default(), &Patch::Merge(json!({"spec": spec}))).await.unwrap();
    }

    pub async fn join_node(&self, name: &str, cluster: &str) {
        let metadata = json!({"name": name, "labels": {CLUSTER_LABEL: cluster}});
        let node = from_value(json!({"metadata": metadata, "spec": {"unschedulable": true}})).unwrap();
        Api::<Node>::all(self.cluster.client()).create(&Default::default(), &node).await.unwrap();
    }
}

pub fn operators(verb: Verb) -> Requests {
    Requests::of::<HostedControlPlane>().by("operator").verb(verb)
}
