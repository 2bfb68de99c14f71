//! The locks of leader election. Clients from before 2022 keep theirs in an annotation of a ConfigMap or of
//! Endpoints, alone or beside a Lease, and here those are leases too.

use shakedown_objects::{Value, json, object};

const RECORD: &str = "control-plane.alpha.kubernetes.io/leader";
const HOLDER: &str = "holderIdentity";

/// The plural of a lease's kind, or `None` for any other object.
pub(crate) fn resource(object: &Value) -> Option<&'static str> {
    let holds_only_a_record = || {
        !object["metadata"]["annotations"][RECORD].is_null()
            && ["data", "binaryData", "subsets"].iter().all(|contents| object[*contents].is_empty())
    };
    match (object.api_version(), object.kind()) {
        ("coordination.k8s.io/v1", "Lease") => Some("leases"),
        ("v1", "ConfigMap") if holds_only_a_record() => Some("configmaps"),
        ("v1", "Endpoints") if holds_only_a_record() => Some("endpoints"),
        _ => None,
    }
}

fn record(lease: &Value) -> Value {
    if lease.kind() == "Lease" {
        return lease["spec"].clone();
    }
    let record = json::parse(lease["metadata"]["annotations"][RECORD].text().as_bytes());
    record.ok().filter(|record| record.as_map().is_some()).unwrap_or_else(|| object! {})
}

/// Empty if nobody holds it.
pub(crate) fn holder(lease: &Value) -> String {
    record(lease)[HOLDER].text().to_owned()
}

/// The path and the merge patch that clear its holder, unless it has changed since.
pub(crate) fn release(lease: &Value) -> Option<(String, Value)> {
    let mut patch = object! { "metadata" => object! { "resourceVersion" => lease.resource_version() } };
    let root = if lease.kind() == "Lease" {
        patch["spec"].set(HOLDER, "");
        "apis"
    } else {
        let mut record = record(lease);
        record.set(HOLDER, "");
        patch["metadata"]["annotations"].set(RECORD, record.to_string());
        "api"
    };
    let (version, namespace, name) = (lease.api_version(), lease.namespace(), lease.name());
    Some((format!("/{root}/{version}/namespaces/{namespace}/{}/{name}", resource(lease)?), patch))
}
