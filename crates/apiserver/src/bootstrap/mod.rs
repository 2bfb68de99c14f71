//! What a new cluster holds.

use std::sync::{Arc, LazyLock};

use shakedown_kinds::platform::addresses;
use shakedown_objects::{Str, Value, json, list, object};

use crate::operation::Operation;
use crate::registry;
use crate::server::Server;
use crate::store::{self, Stored};
use crate::uid::new_uid;
use shakedown_objects::now;

/// The roles, bindings and other objects that are alike in every cluster, each with its collection. They are
/// read once, and the clusters of a process share them.
pub(crate) static SHARED: LazyLock<Vec<(Str, Arc<Stored>)>> = LazyLock::new(|| {
    let lines = include_str!("objects.txt").lines().filter(|line| !line.starts_with('#'));
    let now = Value::from(now());
    let read = |(line, revision): (&str, u64)| {
        let (collection, text) = line.split_once(' ').expect("each line starts with a collection");
        let mut object = json::parse(text.as_bytes()).expect("the generated objects are JSON");
        object["metadata"].set("uid", new_uid());
        object["metadata"].set("creationTimestamp", &now);
        object
            .each_mut("status.conditions")
            .iter_mut()
            .for_each(|condition| condition.set("lastTransitionTime", &now));
        let key = store::key(object.namespace(), object.name());
        (collection.into(), Arc::new(Stored::new(key, revision, object)))
    };
    lines.zip(2..).map(read).collect()
});

/// Adds what is each cluster's own.
pub(crate) async fn populate(server: &Server) {
    let plant = |group: &str, plural: &str, object: Value| {
        let operation = Operation::internal(server, registry::builtin(group, "v1", plural), "", "");
        operation.plant(object).expect("a new cluster has no such object yet");
    };
    for name in ["kube-system", "kube-public", "kube-node-lease", "default"] {
        plant("", "namespaces", object! { "metadata" => object! { "name" => name } });
    }

    let (range, address) = (server.config.service_cidr, server.config.address);
    let ready = object! {
        "type" => "Ready",
        "status" => "True",
        "message" => "Kubernetes default Service CIDR is ready",
        "lastTransitionTime" => now(),
    };
    let service_range = object! {
        "metadata" => object! { "name" => "kubernetes" },
        "spec" => object! { "cidrs" => list![range.to_string()] },
        "status" => object! { "conditions" => list![ready] },
    };
    plant("networking.k8s.io", "servicecidrs", service_range);

    let labelled =
        |labels: Value| object! { "namespace" => "default", "name" => "kubernetes", "labels" => labels };
    let services = registry::builtin("", "v1", "services");
    let port = object! { "name" => "https", "port" => 443, "targetPort" => address.port() };
    let mut service = services.codec().blank();
    service.set("metadata", labelled(object! { "component" => "apiserver", "provider" => "kubernetes" }));
    service.set("spec", object! { "clusterIP" => range.nth(1).to_string(), "ports" => list![port] });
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
