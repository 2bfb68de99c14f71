//! Setting an embedded cluster up, and waiting on it.

use std::fmt::Debug;
use std::time::Duration;

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::{Api, Patch, PatchParams};
use kube::runtime::wait::{Condition, await_condition, conditions};
use kube::{Resource, ResourceExt};
use serde::de::DeserializeOwned;
use shakedown::{Cluster, Hold};
use shakedown_objects::yaml;

/// Only a failing test waits this long.
pub const DEADLINE: Duration = Duration::from_secs(120);

/// Applies an object that has no namespace.
pub async fn install<K>(cluster: &Cluster, manifest: &str) -> K
where
    K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned,
{
    let (all, object) = (Api::all(cluster.client()), yaml::parse(manifest).unwrap());
    all.patch(object.name(), &PatchParams::apply("test"), &Patch::Apply(&object)).await.unwrap()
}

/// Returns once the kinds of these CRDs are served.
pub async fn define(cluster: &Cluster, manifests: &[&str]) {
    for manifest in manifests {
        let name = install::<CustomResourceDefinition>(cluster, manifest).await.name_any();
        until(&Api::all(cluster.client()), &name, conditions::is_crd_established()).await;
    }
}

pub async fn until<K>(api: &Api<K>, name: &str, condition: impl Condition<K>) -> Option<K>
where
    K: Resource + Clone + Debug + DeserializeOwned + Send + 'static,
{
    let waited = tokio::time::timeout(DEADLINE, await_condition(api.clone(), name, condition)).await;
    let Ok(outcome) = waited else { panic!("{name} never got there: {:#?}", api.get_opt(name).await) };
    outcome.unwrap()
}

/// Runs `work` up to the held request, then `meanwhile`, and then the rest.
pub async fn interleave<T>(work: impl Future<Output = T>, hold: Hold, meanwhile: impl Future) -> T {
    let meanwhile = async {
        let _held = hold.arrived().await.unwrap();
        meanwhile.await;
    };
    tokio::join!(work, meanwhile).0
}
