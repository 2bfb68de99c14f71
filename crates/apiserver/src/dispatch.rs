//! From a request to the code that answers it.

use std::sync::Arc;

use bytes::Bytes;
use http::Request;
use shakedown_objects::route::{Route, Verb};

use crate::error::{ApiError, Result, Subject};
use crate::http::{Media, Query, Response, Warnings, reply};
use crate::resource::Resource;
use crate::server::Server;
use crate::verbs::{self, Call};
use crate::{auth, definitions, discovery, registry};

pub(crate) async fn answer(server: &Arc<Server>, request: &Request<Bytes>) -> Response {
    let warnings = Warnings::default();
    let mut response =
        route(server, request, &warnings).await.unwrap_or_else(|error| reply::refusal(request, &error));
    warnings.attach(&mut response);
    response
}

async fn route(server: &Arc<Server>, request: &Request<Bytes>, warnings: &Warnings) -> Result<Response> {
    let query = request.uri().query().unwrap_or("");
    let route = Route::parse(request.method().as_str(), request.uri().path(), query);
    let user = auth::authenticate(server, request)?;
    auth::authorize(server, &user, request, route.as_ref())?;
    let Some(route) = route else {
        let about_tokens = auth::issuer_document(server, request.uri().path());
        return about_tokens.map_or_else(|| discovery::answer(server, request), Ok);
    };
    let found = server.registry.find(&route.group, &route.version, &route.resource);
    let Some(resource) = found.filter(|resource| !misses_custom_scope(resource, &route)) else {
        return unknown_path(&route.group);
    };
    check_custom_subresource(&resource, &route)?;
    check_route(&resource, &route)?;
    definitions::check_conversion(server, &resource, &route)?;
    warnings.extend(resource.custom_kind().and_then(|kind| kind.deprecation_warning()));
    warnings.extend(resource.strategy().traits().deprecation);
    let media = Media::negotiate(request, resource.go_type().is_some(), route.verb)?;
    let query = Query::parse(query);
    verbs::answer(&Call {
        server,
        request,
        route: &route,
        query,
        resource: &resource,
        user: &user,
        media,
        warnings,
    })
    .await
}

/// The real server is a chain of servers, and the last of them answers in plain text.
pub(crate) fn unknown_path(group: &str) -> Result<Response> {
    if registry::is_builtin_group(group) {
        Err(ApiError::no_such_path())
    } else {
        Ok(reply::page_not_found())
    }
}

/// A custom resource has no paths outside its scope, except to list and watch all namespaces.
fn misses_custom_scope(resource: &Resource, route: &Route) -> bool {
    let fits = match (resource.facts.namespaced, route.namespace.is_empty()) {
        (true, true) => matches!(route.verb, Verb::List | Verb::Watch),
        (namespaced, outside) => namespaced || outside,
    };
    resource.custom_kind().is_some() && !fits
}

fn check_custom_subresource(resource: &Resource, route: &Route) -> Result<()> {
    if resource.custom_kind().is_none() || route.subresource.is_empty() {
        return Ok(());
    }
    let subject = |name| Subject::resource(&resource.facts, name);
    if resource.subresource(&route.subresource).is_none() {
        Err(ApiError::not_found(subject(&route.name)))
    } else if matches!(route.verb, Verb::Get | Verb::Update | Verb::Patch) {
        Ok(())
    } else {
        let message = format!(
            "{} is not supported on resources of kind \"{}\"",
            route.verb.as_str(),
            resource.collection
        );
        Err(ApiError::new(405, "MethodNotAllowed", message).with_details(subject("").details()))
    }
}

fn check_route(resource: &Resource, route: &Route) -> Result<()> {
    let verbs = match route.subresource.as_str() {
        "" => &resource.facts.verbs,
        subresource => &resource.subresource(subresource).ok_or_else(ApiError::no_such_path)?.verbs,
    };
    let (named, in_namespace) = (!route.name.is_empty(), !route.namespace.is_empty());
    let across_namespaces = resource.facts.namespaced && !in_namespace;
    if (in_namespace && !resource.facts.namespaced) || (across_namespaces && named) {
        return Err(ApiError::no_such_path());
    }
    let fits_path = match route.verb {
        Verb::Get | Verb::List | Verb::Watch | Verb::Delete => true,
        Verb::Create => !across_namespaces && named != route.subresource.is_empty(),
        Verb::Update | Verb::Patch => named,
        Verb::DeleteCollection => !across_namespaces,
    };
    let allowed = fits_path && verbs.iter().any(|verb| verb == route.verb.as_str());
    if allowed { Ok(()) } else { Err(ApiError::method_not_allowed()) }
}
