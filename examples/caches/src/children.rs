//! The StatefulSet of a Cache, and the Service that leads to its primary.

use kube::{Resource, ResourceExt};
use serde_json::{Value, json};

use crate::api::Cache;
use crate::server::PORT;

pub const OWNER: &str = "example.com/cache";
pub const ROLE: &str = "example.com/role";

fn metadata(cache: &Cache, name: String) -> Value {
    json!({ "name": name, "ownerReferences": [cache.controller_owner_ref(&())] })
}

pub fn service(cache: &Cache) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": metadata(cache, format!("{}-primary", cache.name_any())),
        "spec": { "selector": { OWNER: cache.name_any(), ROLE: "primary" }, "ports": [{ "port": PORT }] },
    })
}

pub fn stateful_set(cache: &Cache) -> Value {
    let labels = json!({ "app": "cache", OWNER: cache.name_any() });
    let container = json!({
        "name": "redis",
        "image": "redis",
        "args": ["--protected-mode", "no", "--save", "", "--repl-diskless-sync-delay", "0"],
        "readinessProbe": { "tcpSocket": { "port": PORT } },
    });
    json!({
        "apiVersion": "apps/v1",
        "kind": "StatefulSet",
        "metadata": metadata(cache, cache.name_any()),
        "spec": {
            "replicas": cache.spec.replicas,
            "podManagementPolicy": "Parallel",
            "selector": { "matchLabels": labels },
            "template": { "metadata": { "labels": labels }, "spec": { "containers": [container] } },
        },
    })
}
