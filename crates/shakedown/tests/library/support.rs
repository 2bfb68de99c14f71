use std::time::Duration;

use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{Api, ObjectMeta};
use shakedown::{Cluster, Options, Requests};

pub const DEADLINE: Duration = Duration::from_secs(120);

pub async fn bare() -> Cluster {
    Cluster::start_with(Options::bare()).await.unwrap()
}

pub fn maps(cluster: &Cluster, actor: &str) -> Api<ConfigMap> {
    Api::default_namespaced(cluster.client_for(actor))
}

pub fn of_maps() -> Requests {
    Requests::of::<ConfigMap>()
}

pub fn map(name: &str) -> ConfigMap {
    ConfigMap { metadata: ObjectMeta { name: Some(name.into()), ..Default::default() }, ..Default::default() }
}

pub async fn create(maps: Api<ConfigMap>, name: impl AsRef<str>) -> kube::Result<ConfigMap> {
    maps.create(&Default::default(), &map(name.as_ref())).await
}

/// The status of the server's refusal, if that is what it is.
pub fn refusal<T>(answer: kube::Result<T>) -> Option<u16> {
    if let Err(kube::Error::Api(status)) = answer { Some(status.code) } else { None }
}

/// Moves the cluster's clock on, a second at a time, until the work is done.
pub async fn leaping<T>(cluster: &Cluster, work: impl Future<Output = T>) -> T {
    let leap = async {
        loop {
            cluster.advance(Duration::from_secs(1));
            tokio::task::yield_now().await;
        }
    };
    tokio::select! {
        done = tokio::time::timeout(DEADLINE, work) => done.unwrap(),
        never = leap => never,
    }
}
