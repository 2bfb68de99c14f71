//! Gives a request the preconditions under which it was judged, so that the server answers 409 if they fail.

use std::io;

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderValue, Request};
use shakedown_objects::route::{Route, Verb, query_flag, query_pairs};
use shakedown_objects::{Value, json, object, wire};
use shakedown_remote::wire::header;

/// No new object has this version or this UID. The server ignores the version when an update or an apply creates.
const OF_NOTHING: &str = "1";

pub(super) fn is_proxied(route: &Route) -> bool {
    route.subresource.split('/').next() == Some("proxy")
}

/// Makes a write fail unless it meets `current`. A client's own precondition does that already, and is kept.
pub(super) fn to(current: Option<&Value>, route: &Route, request: Request<Bytes>) -> Request<Bytes> {
    let uid = current.map_or(OF_NOTHING, Value::uid);
    let version = current.map_or(OF_NOTHING, Value::resource_version);
    let mut body =
        if route.verb == Verb::Delete { delete_options(&request) } else { wire::body(request.body()) };
    let is_readable = body.as_map().is_some();
    let is_unconditional = is_readable && matches!(body.resource_version(), "" | "0");
    let (holder, key, value) = match route.verb {
        _ if is_proxied(route) => return request,
        Verb::Patch
            if body.as_list().is_some() && header(request.headers(), CONTENT_TYPE).contains("json-patch") =>
        {
            let pin =
                object! { "op" => "replace", "path" => "/metadata/resourceVersion", "value" => version };
            return with_body(request, &[&pin].into_iter().chain(body.items()).collect());
        }
        _ if !is_readable => return request,
        Verb::Delete => (&mut body["preconditions"], "uid", uid),
        Verb::Create if route.subresource == "eviction" => {
            (&mut body["deleteOptions"]["preconditions"], "uid", uid)
        }
        Verb::Create if route.subresource == "binding" || route.qualified_resource() == "bindings" => {
            (&mut body["metadata"], "uid", uid)
        }
        // A version would make the server take an update that it refuses for lacking one.
        Verb::Update if is_unconditional && current.is_some() => (&mut body["metadata"], "uid", uid),
        Verb::Update | Verb::Patch if is_unconditional => (&mut body["metadata"], "resourceVersion", version),
        _ => return request,
    };
    if key == "resourceVersion" || holder[key].is_empty() {
        holder.set(key, value);
    }
    with_body(request, &body)
}

/// The list of all that a `deletecollection` could remove.
pub(super) fn selection(request: &Request<Bytes>) -> String {
    let is_selector = |pair: &&str| query_pairs(pair).any(|(key, _)| key.ends_with("Selector"));
    let selectors: Vec<_> = request.uri().query().unwrap_or("").split('&').filter(is_selector).collect();
    format!("{}?{}", request.uri().path(), selectors.join("&"))
}

/// Makes a `deletecollection` spare what has come since `list`.
pub(super) fn to_list(list: &Value, mut request: Request<Bytes>) -> io::Result<Request<Bytes>> {
    let options = delete_options(&request);
    let target =
        format!("{}&resourceVersionMatch=Exact&resourceVersion={}", selection(&request), list.revision());
    *request.uri_mut() = target.parse().map_err(io::Error::other)?;
    Ok(if options.is_null() { request } else { with_body(request, &options) })
}

/// Not for a delete, whose body overrules the query.
pub(super) fn as_dry_run(mut request: Request<Bytes>) -> io::Result<Request<Bytes>> {
    let target = format!("{}?dryRun=All&{}", request.uri().path(), request.uri().query().unwrap_or(""));
    *request.uri_mut() = target.parse().map_err(io::Error::other)?;
    Ok(request)
}

/// Those of the body or, if there is none, of the query.
fn delete_options(request: &Request<Bytes>) -> Value {
    if !request.body().is_empty() {
        return wire::body(request.body());
    }
    let mut options = object! {};
    for (key, value) in query_pairs(request.uri().query().unwrap_or("")) {
        match &*key {
            "gracePeriodSeconds" => options
                .set_default(&key, value.parse::<i64>().map_or_else(|_| Value::from(&*value), Value::from)),
            "orphanDependents" => options.set_default(&key, query_flag(&value)),
            "propagationPolicy" => options.set_default(&key, &*value),
            "dryRun" => options["dryRun"].push(&*value),
            "uid" | "resourceVersion" => options["preconditions"].set_default(&key, &*value),
            _ => {}
        }
    }
    options
}

/// The body goes as JSON, which is YAML too. A patch keeps its type.
pub(super) fn with_body(mut request: Request<Bytes>, body: &Value) -> Request<Bytes> {
    if request.method() != http::Method::PATCH {
        request.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    }
    request.map(|_| json::to_bytes(body).into())
}
