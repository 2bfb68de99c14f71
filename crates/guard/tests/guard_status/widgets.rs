//! A cluster with one custom object, whose status the actor `writer` changes.

use std::pin::pin;

use futures::TryStreamExt;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::api::{Api, WatchEvent};
use kube::{CustomResource, CustomResourceExt};
use serde::{Deserialize, Serialize};
use serde_json::json;
use shakedown::{Cluster, Options, Requests, Verb};
use shakedown_guard::HasConditions;

pub const NAME: &str = "a";

#[derive(CustomResource, Clone, Debug, PartialEq, Deserialize, Serialize)]
#[kube(group = "example.com", version = "v1", kind = "Widget", status = "Status", schema = "disabled")]
pub struct Spec {
    pub size: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Status {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u32>,
    pub conditions: Vec<Condition>,
}

impl HasConditions for Widget {
    fn conditions_mut(&mut self) -> &mut Vec<Condition> {
        &mut self.status.get_or_insert_default().conditions
    }
}

pub struct Widgets {
    pub cluster: Cluster,
    pub writer: Api<Widget>,
    pub rival: Api<Widget>,
}

impl Widgets {
    pub async fn start() -> Self {
        let cluster = Cluster::start_with(Options::bare()).await.unwrap();
        install_kind(&cluster).await;
        let (writer, rival) = (Api::all(cluster.client_for("writer")), Api::all(cluster.client()));
        rival.create(&Default::default(), &Widget::new(NAME, Spec { size: 1 })).await.unwrap();
        Self { cluster, writer, rival }
    }

    pub async fn stored(&self) -> Widget {
        self.rival.get(NAME).await.unwrap()
    }

    pub fn reads_and_patches(&self) -> (usize, usize) {
        (self.cluster.count(writers(Verb::Get)), self.cluster.count(writers(Verb::Patch)))
    }
}

pub fn writers(verb: Verb) -> Requests {
    Requests::of::<Widget>().by("writer").verb(verb)
}

async fn install_kind(cluster: &Cluster) {
    let mut kind = Widget::crd();
    let anything =
        json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    kind.spec.versions[0].schema = serde_json::from_value(anything).unwrap();
    let kinds = Api::<CustomResourceDefinition>::all(cluster.client());
    kinds.create(&Default::default(), &kind).await.unwrap();

    let mut events = pin!(kinds.watch(&Default::default(), "0").await.unwrap());
    while let Some(WatchEvent::Added(kind) | WatchEvent::Modified(kind)) = events.try_next().await.unwrap() {
        let conditions = kind.status.and_then(|status| status.conditions).unwrap_or_default();
        if conditions.iter().any(|condition| condition.type_ == "Established" && condition.status == "True") {
            return;
        }
    }
    panic!("the kind was never established");
}
