//! What a new cluster holds.

mod shared;
mod upgrade;

use shakedown_kinds::platform::addresses;
use shakedown_objects::{Value, list, now, object};

pub(crate) use self::shared::SHARED;
use crate::operation::Operation;
use crate::registry;
use crate::server::Server;

/// Adds what is each cluster's own.
pub(crate) async fn populate(server: &Server) {
    let plant = |group: &str, plural: &str, object: Value| {
        let operation = Operation::internal(server, registry::builtin(group, "v1", plural), "", "");
        operation.plant(object).expect("a new cluster has no such object yet");
    };
    for name in ["kube-system", "kube-public", "kube-node-lease", "default"] {
        plant("", "namespaces", object! { "metadata" => object! { "name" => name } });
    }

    let (ranges, address) = (server.config.service_cidr.all(), server.config.address);
    let ready = object! {
        "type" => "Ready",
        "status" => "True",
        "message" => "Kubernetes default Service CIDR is ready",
        "lastTransitionTime" => now(),
    };
    let service_range = object! {
        "metadata" => object! { "name" => "kubernetes" },
        "spec" => object! { "cidrs" => Value::from_iter(ranges.iter().map(ToString::to_string)) },
        "status" => object! { "conditions" => list![ready] },
    };
    plant("networking.k8s.io", "servicecidrs", service_range);

    let labelled =
        |labels: Value| object! { "namespace" => "default", "name" => "kubernetes", "labels" => labels };
    let services = registry::builtin("", "v1", "services");
    let port = object! { "name" => "https", "port" => 443, "targetPort" => address.port() };
    let mut service = services.codec().blank();
    service.set("metadata", labelled(object! { "component" => "apiserver", "provider" => "kubernetes" }));
    service.set("spec", object! { "clusterIP" => ranges[0].nth(1).to_string(), "ports" => list![port] });
    let service = services.codec().decode(service).expect("the server's own Service decodes").value;
    // It fails only in a range that has no usable address, and a cluster can do without.
    let _ = Operation::internal(server, services, "default", "").create(service).await;

    // Validation would refuse a loopback address, which is where this server is.
    let (host, ports) =
        (address.ip().to_string(), list![object! { "name" => "https", "port" => address.port() }]);
    let endpoints = object! {
        "metadata" => labelled(object! { "endpointslice.kubernetes.io/skip-mirror" => "true" }),
        "subsets" => list![object! { "addresses" => list![object! { "ip" => &host }], "ports" => &ports }],
    };
    plant("", "endpoints", endpoints);
    let slice = object! {
        "metadata" => labelled(object! { "kubernetes.io/service-name" => "kubernetes" }),
        "addressType" => addresses::family(address.ip()),
        "endpoints" => list![object! { "addresses" => list![host], "conditions" => object! { "ready" => true } }],
        "ports" => ports,
    };
    plant("discovery.k8s.io", "endpointslices", slice);
}

/// Makes the `kubernetes` Service lead to the port that the server has now.
pub(crate) async fn follow_port(server: &Server) {
    let port = server.config.address.port();
    let amend = async |group, plural, change: fn(&mut Value, u16)| {
        let operation =
            Operation::internal(server, registry::builtin(group, "v1", plural), "default", "kubernetes");
        let changed = |object: &mut Value| {
            change(object, port);
            Ok(())
        };
        // A user may have deleted it.
        let _ = operation.amend(changed).await;
    };
    fn set(holder: &mut Value, ports: &str, field: &str, port: u16) {
        holder.each_mut(ports).iter_mut().for_each(|entry| entry.set(field, port));
    }
    amend("", "services", |service, port| set(service, "spec.ports", "targetPort", port)).await;
    amend("discovery.k8s.io", "endpointslices", |slice, port| set(slice, "ports", "port", port)).await;
    let of_subsets = |endpoints: &mut Value, port| {
        endpoints.each_mut("subsets").iter_mut().for_each(|subset| set(subset, "ports", "port", port));
    };
    amend("", "endpoints", of_subsets).await;
}
