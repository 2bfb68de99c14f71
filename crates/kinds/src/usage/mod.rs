//! What an object uses of a ResourceQuota. The server charges that as it admits a write, and a controller adds it up.

mod pods;
mod scopes;

use std::collections::BTreeMap;

pub use pods::unspecified;
pub use scopes::is_in_scope;
use shakedown_objects::{Quantity, Str, Value};

use crate::platform::{quantity, services};

/// By the names that a quota has for them, such as `requests.cpu` and `count/jobs.batch`.
pub type Amounts = BTreeMap<Str, Quantity>;

pub const PODS: &str = "pods";
const SERVICES: &str = "services";
const CLAIMS: &str = "persistentvolumeclaims";
const OF_A_CLASS: &str = ".storageclass.storage.k8s.io/";
/// The collections that are also counted under their bare names.
const CORE: [&str; 6] =
    ["configmaps", CLAIMS, "replicationcontrollers", "resourcequotas", "secrets", SERVICES];

/// The collection, such as `jobs.batch`, whose objects use what a quota has under this name.
pub fn collection_of(name: &str) -> Option<&str> {
    match name {
        _ if let Some(counted) = name.strip_prefix("count/") => {
            Some(counted).filter(|it| !["events", "events.events.k8s.io"].contains(it))
        }
        _ if CORE.contains(&name) => Some(name),
        "services.nodeports" | "services.loadbalancers" => Some(SERVICES),
        _ if name == "requests.storage" || name.contains(OF_A_CLASS) => Some(CLAIMS),
        _ => pods::uses(name).then_some(PODS),
    }
}

/// Whether a write that is no create can change what an object uses.
pub fn can_change(collection: &str, subresource: &str) -> bool {
    matches!((collection, subresource), (PODS, "" | "resize") | (SERVICES | CLAIMS, ""))
}

pub fn of(collection: &str, object: &Value) -> Amounts {
    let mut amounts = match collection {
        PODS => pods::usage(object),
        SERVICES => of_a_service(&object["spec"]),
        CLAIMS => of_a_claim(object),
        _ => Amounts::new(),
    };
    amounts.insert(format!("count/{collection}").into(), 1.into());
    amounts.extend(CORE.contains(&collection).then(|| (collection.into(), 1.into())));
    amounts
}

fn of_a_service(spec: &Value) -> Amounts {
    let takes_a_port = |port: &&Value| services::wants_node_ports(spec) || port["nodePort"].is_set();
    let ports = spec["ports"].items().iter().filter(takes_a_port).count() as i64;
    let balancers = i64::from(spec["type"] == "LoadBalancer");
    Amounts::from([
        ("services.nodeports".into(), ports.into()),
        ("services.loadbalancers".into(), balancers.into()),
    ])
}

fn of_a_claim(claim: &Value) -> Amounts {
    let [asked, given] = ["spec.resources.requests.storage", "status.allocatedResources.storage"];
    let size = quantity(claim.at(asked)).max(quantity(claim.at(given)));
    let size = if size.is_integer() { size } else { size.value().into() };
    let mut amounts = Amounts::from([("requests.storage".into(), size)]);
    let by_annotation = claim.annotations()["volume.beta.kubernetes.io/storage-class"].as_str();
    if let Some(class) = by_annotation.or(claim.at("spec.storageClassName").as_str()) {
        amounts.insert(format!("{class}{OF_A_CLASS}requests.storage").into(), size);
        amounts.insert(format!("{class}{OF_A_CLASS}{CLAIMS}").into(), 1.into());
    }
    amounts
}
