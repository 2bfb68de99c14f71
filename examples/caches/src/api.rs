//! The custom resource.

use kube::CustomResource;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, CustomResource, Deserialize, Serialize)]
#[kube(
    group = "example.com",
    version = "v1",
    kind = "Cache",
    namespaced,
    status = "CacheStatus",
    schema = "disabled"
)]
pub struct CacheSpec {
    pub replicas: i32,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CacheStatus {
    pub primary: String,
    /// Redis takes a new one at each start, and then has lost its data.
    pub run_id: String,
    pub replicas_in_sync: usize,
}
