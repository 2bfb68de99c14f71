//! The server behind the gateway, and the questions that a rule may ask it.

use std::sync::OnceLock;

use bytes::Bytes;
use futures::future::{BoxFuture, poll_fn};
use http::header::{ACCEPT, AUTHORIZATION};
use http::{HeaderValue, Method, Request, Response};
use http_body_util::BodyExt;
use shakedown_objects::route::Inspection;
use shakedown_objects::{Handover, Value};

use crate::{Body, Call, Server};

/// The server behind the gateway.
pub struct Upstream {
    service: Box<dyn Fn(Request<Bytes>) -> BoxFuture<'static, Response<Body>> + Send + Sync>,
    /// The credential with which objects are looked at, in place of the caller's.
    pub(crate) inspector: OnceLock<HeaderValue>,
}

impl Upstream {
    pub(crate) fn new(service: impl Server) -> Self {
        let service = Box::new(move |request| -> BoxFuture<'static, _> {
            let mut service = service.clone();
            Box::pin(async move {
                let Ok(()) = poll_fn(|context| service.poll_ready(context)).await;
                let Ok(response) = service.call(request).await;
                response
            })
        });
        Upstream { service, inspector: OnceLock::new() }
    }

    pub(crate) fn send(&self, request: Request<Bytes>) -> BoxFuture<'static, Response<Body>> {
        (self.service)(request)
    }

    /// The object at a call's path, if there is one. This is not traced.
    pub async fn current(&self, call: &Call) -> Option<Value> {
        self.get(call, call.request.uri().path()).await
    }

    /// The object whose subresource a call is for. This is not traced.
    pub async fn owner(&self, call: &Call) -> Option<Value> {
        self.get(call, call.request.uri().path().rsplit_once('/')?.0).await
    }

    async fn get(&self, call: &Call, path: &str) -> Option<Value> {
        let mut request = call.request.clone().map(|_| Bytes::new());
        *request.method_mut() = Method::GET;
        *request.uri_mut() = path.parse().ok()?;
        if let Some(inspector) = self.inspector.get() {
            request.headers_mut().insert(AUTHORIZATION, inspector.clone());
        }
        self.object(request).await
    }

    /// What a create, update or patch would store, or `None` if it would be refused. This is not traced.
    ///
    /// A server in this process asks no admission webhook, so what those would change or refuse does not show.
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
        let handover = Handover::default();
        request.extensions_mut().insert(handover.clone());
        request.extensions_mut().insert(Inspection);
        let (head, body) = self.send(request).await.into_parts();
        let Ok(body) = body.collect().await;
        handover.read(&body.to_bytes()).filter(|_| head.status.is_success())
    }
}
