//! Takes a request to the server and its answer back.

use std::os::fd::RawFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::Bytes;
use http::{Request, Response, StatusCode};
use http_body::Body as _;
use http_body_util::{BodyExt, Full};
use parking_lot::RwLock;
use shakedown_objects::route::{RequestId, Route, Verb};

use crate::actor::Actors;
use crate::batch::Turns;
use crate::rule::CurrentRule;
use crate::trace::{Exchange, Tracer, Traffic};
use crate::watch::{OpenWatches, Watch};
use crate::{Body, Call, Refusal, Roster, Tracker, Upstream, Verdict, past, websocket};

#[derive(Debug, thiserror::Error)]
#[error("the connection was cut")]
pub struct ConnectionCut;

pub(crate) struct Outage {
    pub covers: Box<dyn Fn(&Call) -> bool + Send + Sync>,
    pub refusal: Refusal,
}

pub(crate) struct Relay {
    pub upstream: Upstream,
    pub authority: String,
    pub most_connections: AtomicUsize,
    next_id: AtomicUsize,
    pub actors: Actors,
    pub tracker: Tracker,
    pub watches: Arc<OpenWatches>,
    pub turns: Arc<Turns>,
    pub outages: Roster<Outage>,
    pub sockets: Roster<RawFd>,
    /// The requests whose bodies are still coming.
    pub arriving: Roster<()>,
    pub waiting_for_webhooks: Roster<RequestId>,
    pub tracer: RwLock<Option<Tracer>>,
    pub rule: Arc<CurrentRule>,
}

impl Relay {
    pub fn new(upstream: Upstream, authority: String) -> Self {
        Relay {
            upstream,
            authority,
            most_connections: usize::MAX.into(),
            next_id: 0.into(),
            actors: Actors::default(),
            tracker: Tracker::default(),
            watches: Arc::default(),
            turns: Arc::default(),
            outages: Roster::default(),
            sockets: Roster::default(),
            arriving: Roster::default(),
            waiting_for_webhooks: Roster::default(),
            tracer: None.into(),
            rule: Arc::default(),
        }
    }

    pub async fn relay(
        self: Arc<Self>,
        mut request: Request<Bytes>,
    ) -> Result<Response<Body>, ConnectionCut> {
        let (actor, credential) = self.actors.identify(request.headers_mut()).unzip();
        let id = RequestId(self.next_id.fetch_add(1, Ordering::Relaxed));
        request.extensions_mut().insert(id);
        let (tracer, rule) = (self.tracer.read().clone(), self.rule.read().clone());
        let route = Route::parse(
            request.method().as_str(),
            request.uri().path(),
            request.uri().query().unwrap_or(""),
        );
        let call = Arc::new(Call { id, actor, credential, route, request });
        let exchange = tracer.clone().map(|tracer| Exchange::begin(tracer, &call));
        let mut admission = self.tracker.admit(&call).await;
        let refusal = self.refusal(&call);
        let rule = rule.filter(|_| refusal.is_none());
        let verdict = match (admission.verdict.take().or(refusal), &rule) {
            (Some(verdict), _) => verdict,
            (None, Some(rule)) => rule.before(&call, &self.upstream).await,
            (None, None) => Verdict::Pass,
        };
        let verdict = match verdict.settled().await {
            // An outage may have begun while it was held.
            passes @ (Verdict::Pass | Verdict::AsOf(_)) => self.refusal(&call).unwrap_or(passes),
            verdict => verdict,
        };
        let mut response = match (verdict.failure(&call), verdict) {
            (Some(failure), _) => failure.response(),
            (_, Verdict::Cut) => return Err(ConnectionCut),
            (_, Verdict::AsOf(revision)) => past::answer(&self.upstream, &call, revision).await,
            _ => self.upstream.send(call.request.clone()).await,
        };
        let is_watch = call.route.as_ref().is_some_and(|route| route.verb == Verb::Watch);
        let watch = (is_watch && response.status() == StatusCode::OK)
            .then(|| Watch::open(&call, &self.watches, &self.rule));
        if watch.is_some() && self.refusal(&call).is_some() {
            // The outage began while the server was at work, and so did not find it open.
            self.watches.end(|open| open.id == id, None);
        }
        let verdict = self.tracker.dismiss(&call).or_else(|| Some(rule?.after(&call)));
        let verdict = verdict.unwrap_or(Verdict::Pass).settled().await;
        if let Verdict::Cut = verdict {
            return Err(ConnectionCut);
        } else if let Some(failure) = verdict.failure(&call) {
            response = failure.response();
        } else if let Some(watch) = watch {
            response = match call.request.extensions().get::<websocket::Refusal>() {
                Some(refusal) => refusal.response(),
                None => past::with_initial_events(watch.under_rule(response)),
            };
        }
        Ok(match tracer.zip(exchange) {
            Some((tracer, exchange)) => traced(response, id, tracer, exchange).await,
            None => response,
        })
    }

    fn refusal(&self, call: &Call) -> Option<Verdict> {
        self.outages.find(|outage| (outage.covers)(call)).map(|outage| Verdict::Refuse(outage.refusal))
    }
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
