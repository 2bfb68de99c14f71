//! What stands behind the gateway in place of the embedded server.
//!
//! As there, no client learns of a change before the history has it: answers and events wait for the mirror.

use std::collections::HashMap;
use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use futures::future::BoxFuture;
use futures::{StreamExt, stream};
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderName, HeaderValue, Request, Response, StatusCode};
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Frame, Incoming};
use parking_lot::RwLock;
use shakedown_gateway::{Body, new_token};
use shakedown_objects::route::{Route, Verb};
use shakedown_objects::{Str, Value, json, object, wire};
use shakedown_remote::link;
use shakedown_remote::wire::{Events, header};
use tokio::runtime::Handle;

use super::guard::{Badge, Guard, Outcome};
use super::mirror::Mirror;
use super::{Terms, discovery, limits};

/// The longest that a read or an event waits for the mirror. A webhook may be reading while a write waits for it.
const READING: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub(super) struct Forward {
    pub mirror: Arc<Mirror>,
    /// That of the thread which has the connections.
    pub runtime: Handle,
    pub terms: Terms,
    pub badge: Arc<Badge>,
    /// Whom each `Authorization` stands for: a user to impersonate, or `None` for the kubeconfig's own.
    pub users: Arc<RwLock<HashMap<String, Option<HeaderValue>>>>,
}

impl tower_service::Service<Request<Bytes>> for Forward {
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response<Body>, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    /// A write is seen to its end even if its run is not, so that what it made is known.
    fn call(&mut self, request: Request<Bytes>) -> Self::Future {
        let (answer, mirror) = (self.runtime.spawn(self.clone().answer(request)), self.mirror.clone());
        Box::pin(async move {
            Ok(answer.await.map_err(io::Error::other).flatten().unwrap_or_else(|cause| {
                mirror.fail(format!("a request failed on its way: {cause}"));
                refusal(StatusCode::SERVICE_UNAVAILABLE, &cause.to_string())
            }))
        })
    }
}

impl Forward {
    pub fn issue_token(&self, impersonated: Option<HeaderValue>) -> String {
        let token = new_token();
        self.users.write().insert(format!("Bearer {token}"), impersonated);
        token
    }

    async fn answer(self, mut request: Request<Bytes>) -> io::Result<Response<Body>> {
        let Some(impersonated) = self.users.read().get(header(request.headers(), AUTHORIZATION)).cloned()
        else {
            return Ok(refusal(
                StatusCode::UNAUTHORIZED,
                "only the credentials that shakedown gave out reach a real cluster",
            ));
        };
        let query = request.uri().query().unwrap_or("");
        let route = Route::parse(request.method().as_str(), request.uri().path(), query);
        if let Some(objection) =
            limits::of_the_wire(&request, route.as_ref(), impersonated.is_some(), self.terms.simulates_nodes)
        {
            return Ok(self.refuse(objection));
        }
        request
            .headers_mut()
            .extend(impersonated.map(|user| (HeaderName::from_static("impersonate-user"), user)));

        let Some(route) = route else {
            return link::whole(self.mirror.link.send(request).await?).await.map(full);
        };
        let collection = discovery::collection(&route.group, &route.resource);
        if route.verb.writes() {
            return self.write(request, route, collection).await;
        }
        if !self.mirror.read().collections.contains_key(&collection) {
            return link::whole(self.mirror.link.send(request).await?).await.map(full);
        }
        self.read(request, route, collection).await
    }

    async fn write(
        self,
        request: Request<Bytes>,
        route: Route,
        collection: Str,
    ) -> io::Result<Response<Body>> {
        let _underway = self.mirror.writes_underway.read().await;
        let (mirror, badge, allows_changes) = (&*self.mirror, &*self.badge, self.terms.allows_changes);
        let guard = Guard { mirror, badge, allows_changes, route: &route, collection, request };
        Ok(match guard.pass_on().await? {
            Outcome::Answered(response) => full(response),
            Outcome::Refused(objection) => self.refuse(objection),
        })
    }

    fn refuse(&self, objection: String) -> Response<Body> {
        let response = refusal(StatusCode::FORBIDDEN, &objection);
        self.mirror.fail(objection);
        response
    }

    async fn read(
        self,
        request: Request<Bytes>,
        route: Route,
        collection: Str,
    ) -> io::Result<Response<Body>> {
        let response = self.mirror.link.send(request).await?;
        if route.verb == Verb::Watch && response.status() == StatusCode::OK {
            return Ok(events(response, self.mirror, collection));
        }
        if route.subresource == "log" {
            let chunks = |body: Incoming| {
                http_body_util::BodyStream::new(body).filter_map(async |frame| frame.ok().map(Ok))
            };
            return Ok(response.map(|body| StreamBody::new(chunks(body)).boxed_unsync()));
        }
        let response = link::whole(response).await?;
        let answer = wire::body(response.body());
        let shown =
            if route.verb == Verb::List { answer["items"].items() } else { std::slice::from_ref(&answer) };
        let latest = shown.iter().map(Value::revision).max().unwrap_or(0);
        self.mirror.until(READING, |copy| copy.has_reached(&collection, latest)).await;
        Ok(full(response))
    }
}

/// Each frame is one event, as the gateway needs.
fn events(response: Response<Incoming>, mirror: Arc<Mirror>, collection: Str) -> Response<Body> {
    let (head, body) = response.into_parts();
    let frames = stream::unfold(
        (Events::new(&head.headers, body), mirror, collection),
        async |(mut events, mirror, collection)| {
            let event = events.next().await?;
            if event.sort != "BOOKMARK" {
                mirror.until(READING, |copy| copy.has_reached(&collection, event.object.revision())).await;
            }
            Some((Ok(Frame::data(event.frame)), (events, mirror, collection)))
        },
    );
    Response::from_parts(head, StreamBody::new(frames).boxed_unsync())
}

fn full(response: Response<Bytes>) -> Response<Body> {
    response.map(|body| Full::new(body).boxed_unsync())
}

fn refusal(code: StatusCode, message: &str) -> Response<Body> {
    let status = object! {
        "apiVersion" => "v1",
        "kind" => "Status",
        "status" => "Failure",
        "message" => message,
        "reason" => code.canonical_reason().unwrap_or_default().replace(' ', ""),
        "code" => code.as_u16(),
    };
    let mut response = Response::new(json::to_bytes(&status).into());
    *response.status_mut() = code;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    full(response)
}
