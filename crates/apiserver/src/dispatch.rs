//! From a request to the code that answers it.

use std::sync::Arc;

use bytes::Bytes;
use http::Request;
use shakedown_objects::route::{Route, Verb};

use crate::error::{ApiError, Result};
use crate::http::{Media, Query, Response, Warnings, reply};
use crate::resource::Resource;
use crate::server::Server;
use crate::verbs::{self, Call};
use crate::{auth, discovery, registry};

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
    let Some(resource) = server.registry.find(&route.group, &route.version, &route.resource) else {
        return unknown_path(&route.group);
    };
    check_route(&resource, &route)?;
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
