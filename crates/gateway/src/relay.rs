//! Takes a request to the server and its answer back.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::Bytes;
use futures::future::{BoxFuture, poll_fn};
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderValue, Method, Request, Response, StatusCode};
use http_body::Body as _;
use http_body_util::{BodyExt, Full};
use parking_lot::RwLock;
use shakedown_objects::route::{RequestId, Route};
use shakedown_objects::{Value, json, object};
use tower_service::Service;

use crate::actor::Actors;
use crate::trace::{Exchange, Tracer, Traffic};
use crate::{Body, Call, Rule, Tracker};

#[derive(Debug, thiserror::Error)]
#[error("the connection was cut")]
pub struct ConnectionCut;

/// The server behind the gateway.
pub struct Upstream(Box<dyn Fn(Request<Bytes>) -> BoxFuture<'static, Response<Body>> + Send + Sync>);

impl Upstream {
    pub(crate) fn new<S>(service: S) -> Self
    where
        S: Service<Request<Bytes>, Response = Response<Body>, Error = Infallible>
            + Clone
            + Send
            + Sync
            + 'static,
        S::Future: Send,
    {
        Upstream(Box::new(move |request| {
            let mut service = service.clone();
            Box::pin(async move {
                let Ok(()) = poll_fn(|context| service.poll_ready(context)).await;
                let Ok(response) = service.call(request).await;
                response
            })
        }))
    }

    /// The object at a call's path, if there is one. This is not traced.
    pub async fn current(&self, call: &Call) -> Option<Value> {
        let mut request = call.request.clone().map(|_| Bytes::new());
        *request.method_mut() = Method::GET;
        *request.uri_mut() = call.request.uri().path().parse().ok()?;
        self.object(request).await
    }

    /// What a create, update or patch would store, or `None` if it would be refused. This is not traced.
    pub async fn dry_run(&self, call: &Call) -> Option<Value> {
        // The options in the body of a delete overrule the query, so it would be no dry run.
        if call.request.method() == Method::DELETE {
            return None;
        }
        let (mut request, uri) = (call.request.clone(), call.request.uri());
        *request.uri_mut() =
            format!("{}?dryRun=All&{}", uri.path(), uri.query().unwrap_or("")).parse().ok()?;
        self.object(request).await
    }

    async fn object(&self, mut request: Request<Bytes>) -> Option<Value> {
        request.headers_mut().insert(ACCEPT, HeaderValue::from_static("application/json"));
        let (head, body) = (self.0)(request).await.into_parts();
        let Ok(body) = body.collect().await;
        json::parse(&body.to_bytes()).ok().filter(|_| head.status.is_success())
    }
}

pub(crate) struct Relay {
    upstream: Upstream,
    next_id: AtomicUsize,
    pub actors: Actors,
    pub tracker: Tracker,
    pub tracer: RwLock<Option<Tracer>>,
    pub rule: RwLock<Option<Arc<dyn Rule>>>,
}

impl Relay {
    pub fn new(upstream: Upstream) -> Self {
        Relay {
            upstream,
            next_id: 0.into(),
            actors: Actors::default(),
            tracker: Tracker::default(),
            tracer: None.into(),
            rule: None.into(),
        }
    }

    pub async fn relay(
        self: Arc<Self>,
        mut request: Request<Bytes>,
    ) -> Result<Response<Body>, ConnectionCut> {
        let actor = self.actors.identify(request.headers_mut());
        let id = RequestId(self.next_id.fetch_add(1, Ordering::Relaxed));
        request.extensions_mut().insert(id);
        let (tracer, rule) = (self.tracer.read().clone(), self.rule.read().clone());
        let route = Route::parse(
            request.method().as_str(),
            request.uri().path(),
            request.uri().query().unwrap_or(""),
        );
        let call = Arc::new(Call { id, actor, route, request });
        let exchange = tracer.clone().map(|tracer| Exchange::begin(tracer, &call));
        let admission = self.tracker.admit(&call).await;
        if let Some(rule) = rule.as_ref().filter(|_| admission.failure.is_none())
            && !rule.before(&call, &self.upstream).await.passes().await
        {
            return Err(ConnectionCut);
        }
        let response = match admission.failure {
            Some(code) => failure(code),
            None => (self.upstream.0)(call.request.clone()).await,
        };
        if let Some(rule) = &rule
            && !rule.after(&call).passes().await
        {
            return Err(ConnectionCut);
        }
        Ok(match tracer.zip(exchange) {
            Some((tracer, exchange)) => traced(response, id, tracer, exchange).await,
            None => response,
        })
    }
}

/// An error as the API server would word it. Clients read a JSON `Status` whatever they asked for.
fn failure(code: u16) -> Response<Body> {
    let status = StatusCode::from_u16(code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let reason = match code {
        422 => "Invalid".to_owned(),
        500 => "InternalError".to_owned(),
        504 => "Timeout".to_owned(),
        _ => status.canonical_reason().unwrap_or_default().replace(' ', ""),
    };
    let body = object! {
        "apiVersion" => "v1",
        "kind" => "Status",
        "metadata" => object! {},
        "status" => "Failure",
        "message" => "this error was injected by shakedown",
        "reason" => reason,
        "code" => status.as_u16(),
    };
    let mut response = Response::new(Full::from(json::to_bytes(&body)).boxed_unsync());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

async fn traced(
    response: Response<Body>,
    request: RequestId,
    tracer: Tracer,
    exchange: Exchange,
) -> Response<Body> {
    let (head, body) = response.into_parts();
    let body = if body.size_hint().exact().is_some() {
        let Ok(whole) = body.collect().await;
        let whole = whole.to_bytes();
        exchange.answered(head.status.as_u16(), whole.clone());
        Full::new(whole).boxed_unsync()
    } else {
        exchange.answered(head.status.as_u16(), Bytes::new());
        let deliver = move |event: Bytes| {
            tracer(Traffic::Event { request, frame: event.clone() });
            event
        };
        body.map_frame(move |frame| frame.map_data(&deliver)).boxed_unsync()
    };
    Response::from_parts(head, body)
}
