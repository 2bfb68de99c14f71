//! Takes a write to the real server, and keeps its answer back until its changes have been told.

use std::io;

use bytes::Bytes;
use http::header::{ACCEPT, USER_AGENT};
use http::{HeaderValue, Request, Response, StatusCode};
use shakedown_objects::builtin::Type;
use shakedown_objects::route::{RequestId, Route, query_pairs};
use shakedown_objects::{Str, wire};
use shakedown_remote::link;
use shakedown_remote::wire::header;

use super::authorship::{self, Write};
use super::mirror::{DEFINITIONS, Mirror, SHOWING};

pub(super) async fn write(
    mirror: &Mirror,
    mut request: Request<Bytes>,
    route: Route,
    collection: Str,
) -> io::Result<Response<Bytes>> {
    mirror.until(SHOWING, |copy| copy.is_watched(&collection) || !mirror.serves(&collection)).await;
    let facts = mirror.read().collections[&collection].facts.clone();
    // The protobuf of a kind that is newer than shakedown cannot be read, and its clients take JSON too.
    let is_new_kind = Type::of(&facts.api_version(), &facts.kind).is_none();
    if is_new_kind && header(request.headers(), ACCEPT).starts_with("application/vnd.kubernetes.protobuf,") {
        request.headers_mut().insert(ACCEPT, HeaderValue::from_static("application/json"));
    }
    let id = *request.extensions().get::<RequestId>().expect("the gateway numbers requests");
    let write = Write {
        collection: collection.clone(),
        route: route.clone(),
        manager: manager(&request),
        effects: None,
    };
    mirror.change(|copy| copy.writes.insert(id, write));

    let response = async { link::whole(mirror.link.send(request).await?).await }.await;
    let accepted = response.as_ref().ok().filter(|response| response.status().is_success());
    let answer = accepted.map(|response| wire::body(response.body()));
    let effects = answer.as_ref().map(|answer| authorship::effects(&route, answer)).unwrap_or_default();
    mirror.change(|copy| copy.writes.get_mut(&id).map(|write| write.effects = Some(effects)));
    if !mirror.until(SHOWING, |copy| copy.writes[&id].effects.iter().all(Vec::is_empty)).await {
        mirror.fail(format!("a write to {collection} has not shown in a watch after {SHOWING:?}"));
    }
    let is_created = accepted.is_some_and(|response| response.status() == StatusCode::CREATED);
    let made = answer.filter(|_| is_created && route.subresource.is_empty());
    mirror.change(|copy| {
        copy.writes.remove(&id);
        made.iter().for_each(|made| copy.claim(&collection, made));
    });
    // The embedded server serves a kind as soon as it has taken its CRD, and scenarios rely on that.
    if let Some(definition) = made.filter(|_| collection == DEFINITIONS) {
        mirror.until(SHOWING, |copy| copy.is_watched(definition.name())).await;
    }
    response
}

fn parameter(request: &Request<Bytes>, name: &str) -> Option<String> {
    query_pairs(request.uri().query()?).find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

fn manager(request: &Request<Bytes>) -> String {
    let program = header(request.headers(), USER_AGENT).split('/').next().unwrap_or("");
    parameter(request, "fieldManager").unwrap_or_else(|| program.to_owned())
}
