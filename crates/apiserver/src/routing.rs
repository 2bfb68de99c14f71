//! Which paths and methods exist. The real server routes built-in and custom resources with different code,
//! and so refuses them in different words.

use bytes::Bytes;
use http::{Method, Request};
use shakedown_objects::route::{Route, Verb, qualified};
use shakedown_objects::{Str, names, quoted};

use crate::error::{ApiError, Result, Subject};
use crate::http::{Response, reply};
use crate::registry;
use crate::resource::Resource;

/// The real server is a chain of servers, and the last of them answers in plain text.
pub(crate) fn unknown_path(group: &str) -> Result<Response> {
    if registry::is_builtin_group(group) {
        Err(ApiError::no_such_path())
    } else {
        Ok(reply::page_not_found())
    }
}

/// Whether the path has a namespace where the resource needs one, and none where it has none.
pub(crate) fn fits_scope(resource: &Resource, route: &Route) -> bool {
    match (resource.facts.namespaced, route.namespace.is_empty()) {
        (true, true) => route.name.is_empty() && !(route.verb.writes() && resource.custom_kind().is_some()),
        (false, false) => false,
        _ => true,
    }
}

/// For a route that [`fits_scope`].
pub(crate) fn check(request: &Request<Bytes>, resource: &Resource, route: &Route) -> Result<()> {
    let verbs = match route.subresource.split_once('/') {
        _ if route.subresource.is_empty() => Some(&resource.facts.verbs),
        Some(("proxy", _)) => resource.subresource("proxy").map(|found| &found.verbs),
        _ => resource.subresource(&route.subresource).map(|found| &found.verbs),
    };
    match resource.custom_kind() {
        Some(_) => check_custom(resource, route, verbs)?,
        None => check_builtin(request, resource, route, verbs)?,
    }
    match names::path_segment(&route.name).as_slice() {
        [] => Ok(()),
        faults => Err(ApiError::bad_request(format_args!(
            "Name parameter invalid: {}: {}",
            quoted(&route.name),
            faults.join(";")
        ))),
    }
}

fn check_builtin(
    request: &Request<Bytes>,
    resource: &Resource,
    route: &Route,
    verbs: Option<&Vec<Str>>,
) -> Result<()> {
    let verbs = verbs.ok_or_else(ApiError::no_such_path)?;
    let (named, whole) = (!route.name.is_empty(), route.subresource.is_empty());
    if (named && whole && !has(verbs, Verb::Get)) || (route.verb == Verb::Watch && !whole) {
        return Err(ApiError::no_such_path());
    }
    if route.verb == Verb::Watch && has(verbs, Verb::List) && !has(verbs, Verb::Watch) {
        return Err(unsupported(resource, route.verb));
    }
    let across_namespaces = resource.facts.namespaced && route.namespace.is_empty();
    let fits_path = match route.verb {
        Verb::Get | Verb::List | Verb::Watch => request.method() != Method::HEAD,
        Verb::Create => !across_namespaces && named != whole,
        Verb::Update | Verb::Patch | Verb::Delete => named,
        Verb::DeleteCollection => !across_namespaces,
    };
    if fits_path && has(verbs, route.verb) { Ok(()) } else { Err(ApiError::method_not_allowed()) }
}

fn check_custom(resource: &Resource, route: &Route, verbs: Option<&Vec<Str>>) -> Result<()> {
    let verbs = verbs.ok_or_else(|| ApiError::not_found(Subject::resource(&resource.facts, &route.name)))?;
    match route.verb {
        Verb::Update | Verb::Patch if route.name.is_empty() => {
            Err(ApiError::bad_request("name must be provided"))
        }
        Verb::Create if !route.name.is_empty() => Err(unsupported(resource, route.verb)),
        verb if has(verbs, verb) => Ok(()),
        verb => Err(unsupported(resource, verb)),
    }
}

fn has(verbs: &[Str], verb: Verb) -> bool {
    verbs.iter().any(|known| known == verb.as_str())
}

fn unsupported(resource: &Resource, verb: Verb) -> ApiError {
    let subject = Subject::resource(&resource.facts, "");
    let message = format!(
        "{verb} is not supported on resources of kind {}",
        quoted(&qualified(subject.noun, subject.group))
    );
    ApiError::new(405, "MethodNotAllowed", message).with_details(subject.details())
}
