//! The errors that clients meet most in production, in the words of the real server.

use std::time::Duration;

use http::StatusCode;
use shakedown_objects::route::{Route, Verb};
use shakedown_objects::{Str, Value, object, wire};

use crate::Call;
use crate::failure::{Failure, INJECTED};

const PAUSE_WHILE_UNAVAILABLE: Duration = Duration::from_secs(1);
const PAUSE_WHILE_STORAGE_IS_DOWN: Duration = Duration::from_secs(2);

/// Why a server turns down a request that has nothing wrong with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// 403: a ResourceQuota is used up.
    Quota,
    /// 400: an admission webhook denies it.
    Webhook,
    /// 503 with `Retry-After: 1`: the server is shutting down.
    Unavailable,
    /// 500 with `Retry-After: 2`: the server cannot reach etcd.
    StorageDown,
}

impl Refusal {
    pub(crate) fn of(self, call: &Call) -> Failure {
        match (self, &call.route) {
            (Refusal::Quota, Some(route)) => over_quota(route, &name(route, call)),
            (Refusal::Quota, None) => Failure::plain(StatusCode::FORBIDDEN.as_u16()),
            (Refusal::Webhook, _) => Failure::new(
                StatusCode::BAD_REQUEST,
                &format!("admission webhook \"refusal.shakedown.invalid\" denied the request: {INJECTED}"),
            ),
            (Refusal::Unavailable, _) => Failure::new(
                StatusCode::SERVICE_UNAVAILABLE,
                &format!("apiserver is shutting down ({INJECTED})"),
            )
            .with("reason", "ServiceUnavailable")
            .retry_after(PAUSE_WHILE_UNAVAILABLE),
            (Refusal::StorageDown, route) => route
                .as_ref()
                .map_or_else(|| Failure::plain(StatusCode::INTERNAL_SERVER_ERROR.as_u16()), storage_timeout)
                .retry_after(PAUSE_WHILE_STORAGE_IS_DOWN),
        }
    }
}

/// What admission calls the object. That of a create is named in the body.
fn name(route: &Route, call: &Call) -> Str {
    if !route.name.is_empty() {
        return route.name.clone();
    }
    let object = wire::body(call.body());
    match [object.name(), object.at("metadata.generateName").text()] {
        ["", ""] => "Unknown".into(),
        // The server has made up the rest by then, so no two such errors read alike.
        ["", prefix] => format!("{prefix}{:05}", call.id.0 % 100_000).into(),
        [name, _] => name.into(),
    }
}

fn details(route: &Route, name: &str) -> Value {
    let mut details = object! { "name" => name, "kind" => route.resource.as_str() };
    if !route.group.is_empty() {
        details.set("group", route.group.as_str());
    }
    details
}

fn over_quota(route: &Route, name: &str) -> Failure {
    let resource = route.qualified_resource();
    let message = format!(
        "{resource} \"{name}\" is forbidden: exceeded quota: injected-by-shakedown, \
         requested: count/{resource}=1, used: count/{resource}=0, limited: count/{resource}=0"
    );
    Failure::new(StatusCode::FORBIDDEN, &message)
        .with("reason", "Forbidden")
        .with("details", details(route, name))
}

fn storage_timeout(route: &Route) -> Failure {
    // The server names what it asked of its storage.
    let operation = match route.verb {
        Verb::Patch => Verb::Update,
        Verb::Watch | Verb::DeleteCollection => Verb::List,
        verb => verb,
    };
    let message = format!(
        "The {operation} operation against {} could not be completed at this time, please try again. ({INJECTED})",
        route.qualified_resource()
    );
    let mut details = details(route, operation.as_str());
    details.set("retryAfterSeconds", PAUSE_WHILE_STORAGE_IS_DOWN.as_secs() as i64);
    Failure::new(StatusCode::INTERNAL_SERVER_ERROR, &message)
        .with("reason", "ServerTimeout")
        .with("details", details)
}
