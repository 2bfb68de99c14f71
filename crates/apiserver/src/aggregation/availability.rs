//! The `Available` condition of an APIService, which says whether its server answers discovery.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};
use std::time::Duration;

use bytes::Bytes;
use futures::StreamExt;
use futures::future::select_all;
use http::Request;
use shakedown_clock::Timing;
use shakedown_objects::builtin::ResourceFacts;
use shakedown_objects::{Value, json, list, object, quoted};

use super::listing;
use super::registration::{COLLECTION, Registration};
use crate::host::ServicePort;
use crate::operation::Operation;
use crate::registry;
use crate::server::Server;
use crate::user::User;

const FIRST_RETRY: Duration = Duration::from_millis(5);
const SLOWEST_RETRY: Duration = Duration::from_secs(30);
const SLICES: &str = "endpointslices.discovery.k8s.io";

/// The `reason` and the `message`.
type Unavailable = (&'static str, String);

/// From the first aggregated server on, checks them all whenever one may have come or gone.
pub(crate) fn follow(server: &Arc<Server>) {
    if !Registration::all(server).is_empty() && !server.extensions.are_followed.swap(true, Ordering::Relaxed)
    {
        publish_client_authority(server);
        tokio::spawn(server.config.scope(keep_checking(Arc::downgrade(server))));
    }
}

/// An aggregated server reads there whose word it may take for who is calling.
fn publish_client_authority(server: &Server) {
    let Some(extensions) = &server.config.extensions else { return };
    let data = object! {
        "requestheader-client-ca-file" => extensions.client_authority(),
        "requestheader-allowed-names" => list![].to_string(),
        "requestheader-username-headers" => list!["X-Remote-User"].to_string(),
        "requestheader-group-headers" => list!["X-Remote-Group"].to_string(),
        "requestheader-extra-headers-prefix" => list!["X-Remote-Extra-"].to_string(),
    };
    let (namespace, name) = ("kube-system", "extension-apiserver-authentication");
    // A data folder holds that of an earlier process.
    if let Some(earlier) = server.store.get("configmaps", namespace, name) {
        let _ = server.store.swap("configmaps", Some(&earlier), None, None);
    }
    let map = object! { "metadata" => object! { "namespace" => namespace, "name" => name }, "data" => data };
    // Without it, the aggregated server says itself what it lacks.
    let _ = Operation::internal(server, registry::builtin("", "v1", "configmaps"), namespace, "").plant(map);
}

async fn keep_checking(weak: Weak<Server>) -> Option<()> {
    let (mut reasons, clock) = weak.upgrade().map(|server| {
        let changes = [COLLECTION, "services", SLICES].map(|collection| server.store.subscribe(collection));
        (
            Vec::from_iter(changes.into_iter().chain([server.extensions.doubt.subscribe()])),
            server.config.clock.clone(),
        )
    })?;
    let mut pause = FIRST_RETRY;
    loop {
        reasons.iter_mut().for_each(|reason| reason.mark_unchanged());
        let are_available = check_all(&*weak.upgrade()?).await;
        tokio::select! {
            (changed, ..) = select_all(reasons.iter_mut().map(|reason| Box::pin(reason.changed()))) => {
                changed.ok()?;
                pause = FIRST_RETRY;
            }
            () = clock.sleep(pause, Timing::Loose), if !are_available => pause = SLOWEST_RETRY.min(pause * 2),
        }
    }
}

/// Tells whether all are available.
pub(crate) async fn check_all(server: &Server) -> bool {
    let (all, mut are_available) = (Registration::all(server), true);
    server.extensions.available.write().retain(|name, _| all.iter().any(|it| it.0.name() == name));
    for registration in &all {
        are_available &= check(server, registration).await;
    }
    are_available
}

pub(super) async fn check(server: &Server, registration: &Registration) -> bool {
    let (_turn, name) = (server.extensions.turn.lock().await, registration.0.name());
    let (status, (reason, message)) = match discover(server, registration).await {
        Ok(resources) => {
            server.extensions.available.write().insert(name.into(), resources);
            ("True", ("Passed", "all checks passed".into()))
        }
        Err(unavailable) => {
            server.extensions.available.write().remove(name);
            ("False", unavailable)
        }
    };
    let condition =
        object! { "type" => "Available", "status" => status, "reason" => reason, "message" => message };
    let resource = registry::builtin("apiregistration.k8s.io", "v1", "apiservices");
    let note = |stored: &mut Value| {
        stored.set_condition(condition.clone());
        Ok(())
    };
    // It may have been deleted meanwhile.
    let _ = Operation::internal(server, resource, "", name).amend(note).await;
    status == "True"
}

async fn discover(server: &Server, registration: &Registration) -> Result<Vec<ResourceFacts>, Unavailable> {
    let service = registration.service();
    if !server.config.extensions.as_ref().is_some_and(|extensions| extensions.has_route(&service)) {
        check_service(server, &service)?;
    }
    let (group, version) = (registration.group(), registration.version());
    let path = format!("/apis/{group}/{version}");
    let url = registration.url(&path);
    let ask = async {
        let request = Request::get(&path).header("accept", "application/json").body(Bytes::new());
        let (request, user) =
            (request.map_err(|it| it.to_string())?, User::administrator("system:kube-aggregator"));
        let answer = registration.send(server, &user, &request).await;
        let (head, body) = answer.map_err(|cause| format!("Get {}: {cause}", quoted(&url)))?.into_parts();
        if !head.status.is_success() {
            return Err(format!("bad status from {url}: {}", head.status.as_u16()));
        }
        Ok(json::parse(&body.collect::<Vec<_>>().await.concat()).unwrap_or_default())
    };
    let failed = |cause| ("FailedDiscoveryCheck", format!("failing or missing response from {url}: {cause}"));
    Ok(listing::resources(group, version, &ask.await.map_err(failed)?))
}

fn check_service(
    server: &Server,
    ServicePort { namespace, name, port }: &ServicePort,
) -> Result<(), Unavailable> {
    let called = format!("service/{name} in {}", quoted(namespace));
    let service = server.object("services", namespace, name);
    let service = service.ok_or_else(|| ("ServiceNotFound", format!("{called} is not present")))?;
    if service.at("spec.type") != "ClusterIP" {
        return Ok(());
    }
    let offered = service.at("spec.ports").items().iter().find(|it| it["port"].int() == i64::from(*port));
    let offered =
        offered.ok_or_else(|| ("ServicePortError", format!("{called} is not listening on port {port}")))?;
    let (port_name, mut slices) = (offered["name"].text(), server.objects(SLICES, namespace));
    slices.retain(|slice| slice.labels()["kubernetes.io/service-name"] == name.as_str());
    let serves = |slice: &Value| {
        slice["ports"].items().iter().any(|port| port["name"].text() == port_name)
            && slice["endpoints"].items().iter().any(|it| *it.at("conditions.ready") != Value::Bool(false))
    };
    if slices.is_empty() {
        Err(("EndpointsNotFound", format!("cannot find endpointslices for {called}")))
    } else if !slices.iter().any(serves) {
        Err((
            "MissingEndpoints",
            format!("endpointslices for {called} have no addresses with port name {}", quoted(port_name)),
        ))
    } else {
        Ok(())
    }
}
