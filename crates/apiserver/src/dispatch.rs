//! From a request to the code that answers it.

use std::sync::Arc;

use bytes::Bytes;
use http::Request;
use shakedown_objects::parse_duration;
use shakedown_objects::route::{Route, Verb};

use crate::aggregation::{self, Registration};
use crate::error::{ApiError, Result};
use crate::http::{Media, Query, Response, Warnings, pretty, reply};
use crate::routing::{self, unknown_path};
use crate::server::Server;
use crate::verbs::{self, Call};
use crate::{auth, discovery};

pub(crate) async fn answer(server: &Arc<Server>, request: &Request<Bytes>) -> Response {
    let warnings = Warnings::default();
    let mut response =
        route(server, request, &warnings).await.unwrap_or_else(|error| reply::refusal(request, &error));
    warnings.attach(&mut response);
    pretty::if_wanted(request, response).await
}

async fn route(server: &Arc<Server>, request: &Request<Bytes>, warnings: &Warnings) -> Result<Response> {
    let query = request.uri().query().unwrap_or("");
    let route = Route::parse(request.method().as_str(), request.uri().path(), query);
    check_timeout(request, route.as_ref())?;
    let user = auth::authenticate(server, request, route.as_ref())?;
    auth::authorize(server, &user, request, route.as_ref())?;
    let resource = route.as_ref().and_then(|it| server.registry.find(&it.group, &it.version, &it.resource));
    if let Some(other) =
        resource.is_none().then(|| Registration::for_path(server, request.uri().path())).flatten()
    {
        let is_a_watch = route.is_some_and(|route| route.verb == Verb::Watch);
        return Ok(aggregation::answer(server, &other, &user, request, is_a_watch).await);
    }
    let Some(route) = route else {
        let about_tokens = auth::issuer_document(server, request.uri().path());
        return about_tokens.map_or_else(|| discovery::answer(server, request), Ok);
    };
    let Some(resource) = resource.filter(|resource| routing::fits_scope(resource, &route)) else {
        return unknown_path(&route.group);
    };
    routing::check(request, &resource, &route)?;
    warnings.extend(resource.custom_kind().and_then(|kind| kind.deprecation_warning()));
    warnings.extend(resource.strategy().traits().deprecation);
    // What a proxied request accepts is for its pod to read.
    let plain = route.is_proxied().then(Request::default);
    let media =
        Media::negotiate(plain.as_ref().unwrap_or(request), resource.go_type().is_some(), route.verb)?;
    let query = Query::of(request);
    let answer = verbs::answer(&Call {
        server,
        request,
        route: &route,
        query,
        resource: &resource,
        user: &user,
        media,
        warnings,
    })
    .await;
    if resource.collection == aggregation::COLLECTION {
        aggregation::follow(server);
    }
    answer
}

/// The timeout is not applied, but a malformed one is refused.
fn check_timeout(request: &Request<Bytes>, route: Option<&Route>) -> Result<()> {
    match Query::of(request).text("timeout") {
        "" => Ok(()),
        _ if route.is_some_and(|route| route.verb == Verb::Watch) => Ok(()),
        timeout => parse_duration(timeout).map(drop).map_err(|cause| {
            ApiError::bad_request(format_args!(
                "invalid timeout specified in the request URL - time: {cause}"
            ))
        }),
    }
}
