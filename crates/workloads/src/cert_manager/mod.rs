//! A stand-in for cert-manager: its self-signed and CA issuers, and its injection of CA bundles.

mod injection;
mod issuance;
mod kinds;
mod signing;

use shakedown_objects::{list, object};

use crate::runtime::{Api, DEFINITIONS, Result};
use kinds::{CERTIFICATES, CLUSTER_ISSUERS, GROUP, ISSUERS};

/// Its kinds take any fields.
pub(crate) async fn install(api: &Api) -> Result {
    let kinds = [
        (&CERTIFICATES, "Namespaced", list!["cert", "certs"]),
        (&ISSUERS, "Namespaced", list![]),
        (&CLUSTER_ISSUERS, "Cluster", list![]),
    ];
    for (resource, scope, short_names) in kinds {
        let anything = object! { "type" => "object", "x-kubernetes-preserve-unknown-fields" => true };
        let version = object! {
            "name" => "v1",
            "served" => true,
            "storage" => true,
            "subresources" => object! { "status" => object! {} },
            "schema" => object! { "openAPIV3Schema" => anything },
        };
        let names =
            object! { "kind" => &resource.kind, "plural" => &resource.plural, "shortNames" => short_names };
        let definition = object! {
            "metadata" => object! { "name" => format!("{}.{GROUP}", resource.plural) },
            "spec" => object! { "group" => GROUP, "scope" => scope, "names" => names, "versions" => list![version] },
        };
        api.create(&DEFINITIONS, &definition).await?;
    }
    Ok(())
}

pub(crate) async fn run(api: Api, also_trusts: String) {
    tokio::join!(issuance::run(&api), injection::run(&api, &also_trusts));
}
