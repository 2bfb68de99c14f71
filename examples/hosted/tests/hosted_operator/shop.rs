//! An embedded cluster with the two kinds, and the HostedCluster `default/shop`.

use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use hosted::Context;
use hosted::api::{CLUSTER_LABEL, HostedCluster, HostedControlPlane};
use k8s_openapi::api::core::v1::Node;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::{Api, Patch};
use kube::runtime::wait::{Condition, await_condition, conditions};
use kube::{Resource, ResourceExt};
use serde::de::DeserializeOwned;
use serde_json::{Value, from_value, json};
use shakedown::{Cluster, Options, Requests, Verb};
use shakedown_objects::yaml;

pub const NAME: &str = "shop";
pub const NAMESPACE: &str = "default-shop";
const DEADLINE: Duration = Duration::from_secs(120);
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
        let kinds = Api::<CustomResourceDefinition>::all(cluster.client());
        for text in KINDS {
            let kind = serde_json::from_str(&yaml::parse(text).unwrap().to_string()).unwrap();
            let kind = kinds.create(&Default::default(), &kind).await.unwrap();
            until(&kinds, &kind.name_any(), conditions::is_crd_established()).await;
        }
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

pub async fn until<K>(api: &Api<K>, name: &str, condition: impl Condition<K>) -> Option<K>
where
    K: Resource + Clone + Debug + DeserializeOwned + Send + 'static,
{
    match tokio::time::timeout(DEADLINE, await_condition(api.clone(), name, condition)).await {
        Ok(outcome) => outcome.unwrap(),
        Err(_) => panic!("gave up waiting, with {:#?}", api.get_opt(name).await),
    }
}
