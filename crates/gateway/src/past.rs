//! Serves a list that allows any version from the past, as a server whose cache is behind does.

use bytes::Bytes;
use futures::{StreamExt, stream};
use http::header::ACCEPT;
use http::{HeaderValue, Request, Response, StatusCode};
use http_body::Frame;
use http_body_util::{BodyExt, BodyStream, StreamBody};
use shakedown_objects::route::Verb;
use shakedown_objects::{Handover, Value, json, object};

use crate::{Body, Call, Upstream};

const METADATA: &str = "as=PartialObjectMetadata";

/// The events with which a streaming list begins. They come before anything that a rule keeps back.
#[derive(Clone)]
struct InitialEvents(Vec<Bytes>);

pub(crate) async fn answer(upstream: &Upstream, call: &Call, revision: u64) -> Response<Body> {
    let past = match call.route.as_ref().filter(|_| call.allows_stale_list()).map(|route| route.verb) {
        Some(Verb::Watch) => stream_from(upstream, call, revision).await,
        Some(_) => Some(upstream.send(list_at(call, revision)).await),
        None => None,
    };
    match past {
        Some(response) => response,
        None => upstream.send(call.request.clone()).await,
    }
}

/// Puts the initial events of a streaming list from the past before the rest of its watch.
pub(crate) fn with_initial_events(mut response: Response<Body>) -> Response<Body> {
    let Some(InitialEvents(events)) = response.extensions_mut().remove() else { return response };
    let initial = stream::iter(events).map(|event| Ok(Frame::data(event)));
    response.map(|later| BodyExt::boxed_unsync(StreamBody::new(initial.chain(BodyStream::new(later)))))
}

/// The call with other parameters in place of those that choose a version.
fn rewritten(call: &Call, version: &str, left_out: &[&str]) -> Request<Bytes> {
    let is_kept = |pair: &&str| {
        let name = pair.split('=').next().unwrap_or_default();
        !["resourceVersion", "resourceVersionMatch", "sendInitialEvents", "limit"].contains(&name)
            && !left_out.contains(&name)
    };
    let rest = call.query().split('&').filter(is_kept).collect::<Vec<_>>().join("&");
    let mut request = call.request.clone();
    let target = format!("{}?{version}&{rest}", request.uri().path());
    *request.uri_mut() = target.parse().expect("it is made of a valid target's parts");
    request
}

/// It is not paged, as a list from the server's cache is not.
fn list_at(call: &Call, revision: u64) -> Request<Bytes> {
    let version = format!("resourceVersion={revision}&resourceVersionMatch=Exact");
    rewritten(call, &version, &["watch", "allowWatchBookmarks"])
}

/// No request asks a server for that, so it is made of a list and a watch. Every client reads JSON.
async fn stream_from(upstream: &Upstream, call: &Call, revision: u64) -> Option<Response<Body>> {
    let accepted = call.request.headers().get(ACCEPT).and_then(|value| value.to_str().ok());
    let wants_metadata = accepted.is_some_and(|accepted| accepted.contains(METADATA));
    let send = |mut request: Request<Bytes>, suffix: &str| {
        let form =
            if wants_metadata { format!(";{METADATA}{suffix};g=meta.k8s.io;v=v1") } else { String::new() };
        let accepted = HeaderValue::try_from(format!("application/json{form}")).expect("it is plain text");
        request.headers_mut().insert(ACCEPT, accepted);
        request.extensions_mut().remove::<Handover>();
        upstream.send(request)
    };
    let Ok(list) = send(list_at(call, revision), "List").await.into_body().collect().await;
    let list = json::parse(&list.to_bytes()).ok()?;
    let kind = list.kind().strip_suffix("List")?;
    let event = |sort: &str, mut object: Value| {
        object.set("apiVersion", list.api_version());
        object.set("kind", kind);
        Bytes::from(format!("{}\n", object! { "type" => sort, "object" => object }))
    };
    let annotations = object! { "k8s.io/initial-events-end" => "true" };
    let end = object! { "metadata" => object! { "resourceVersion" => revision.to_string(), "annotations" => annotations } };
    let added = list["items"].items().iter().map(|item| event("ADDED", item.clone()));
    let events = InitialEvents(added.chain([event("BOOKMARK", end)]).collect());

    let mut response = send(rewritten(call, &format!("resourceVersion={revision}"), &[]), "").await;
    if response.status() == StatusCode::OK {
        response.extensions_mut().insert(events);
    }
    Some(response)
}
