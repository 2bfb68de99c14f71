//! One actor's way into the cluster, from inside the process.

use std::net::SocketAddr;
use std::sync::Arc;

use bytes::Bytes;
use http::{Method, Request};
use http_body_util::BodyExt;
use shakedown_objects::{Handover, Sent, Str, Value, json, object, route};

use crate::relay::Relay;
use crate::{Body, ConnectionCut, Credential};

const JSON: &str = "application/json";

/// Its requests are treated like those from a socket, but a list's items may name their types. It also writes kubeconfigs for programs outside.
#[derive(Clone)]
pub struct Client {
    pub(crate) relay: Arc<Relay>,
    pub(crate) address: SocketAddr,
    pub(crate) name: Str,
    pub(crate) program: Str,
    pub(crate) token: Str,
    pub(crate) credential: Credential,
}

#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    /// `status` is the server's `Status`, or the text that it sent.
    #[error("{}", status.as_str().unwrap_or(status["message"].text()))]
    Refused { code: u16, status: Value },
    #[error("the request cannot be sent: {0}")]
    Malformed(#[from] http::Error),
    #[error(transparent)]
    Cut(#[from] ConnectionCut),
}

impl RequestError {
    /// The HTTP status, if the server answered.
    pub fn code(&self) -> Option<u16> {
        if let RequestError::Refused { code, .. } = self { Some(*code) } else { None }
    }
}

impl Client {
    /// Sets the `User-Agent`, which names the owner of the fields that it writes. At first it is the actor's name.
    pub fn as_program(self, program: &str) -> Self {
        Client { program: program.into(), ..self }
    }

    pub fn credential(&self) -> Credential {
        self.credential
    }

    /// The certificate that the gateway's clients must trust, in PEM.
    pub fn authority(&self) -> &str {
        &self.relay.authority
    }

    pub async fn get(&self, path: &str) -> Result<Value, RequestError> {
        self.send(Method::GET, path, JSON, &Value::Null).await
    }

    pub async fn create(&self, path: &str, object: &Value) -> Result<Value, RequestError> {
        self.send(Method::POST, path, JSON, object).await
    }

    /// Server-side apply, forced. Unknown fields are refused, as by kubectl.
    pub async fn apply(&self, path: &str, object: &Value) -> Result<Value, RequestError> {
        let path = format!("{path}?force=true&fieldValidation=Strict&fieldManager={}", self.program);
        self.send(Method::PATCH, &path, "application/apply-patch+yaml", object).await
    }

    /// A merge patch. Unknown fields are refused.
    pub async fn merge(&self, path: &str, patch: &Value) -> Result<Value, RequestError> {
        let path = format!("{path}{}fieldValidation=Strict", if path.contains('?') { '&' } else { '?' });
        self.send(Method::PATCH, &path, "application/merge-patch+json", patch).await
    }

    /// With background propagation, as kubectl deletes.
    pub async fn delete(&self, path: &str) -> Result<Value, RequestError> {
        self.send(Method::DELETE, &format!("{path}?propagationPolicy=Background"), JSON, &Value::Null).await
    }

    /// As a drain does, so a disruption budget can forbid it. A newer pod of the same name is left alone.
    pub async fn evict(&self, pod: &Value) -> Result<Value, RequestError> {
        let eviction = object! {
            "apiVersion" => "policy/v1",
            "kind" => "Eviction",
            "metadata" => object! { "name" => pod.name() },
            "deleteOptions" => object! { "preconditions" => object! { "uid" => pod.uid() } },
        };
        let path = route::path("v1", "pods", pod.namespace(), pod.name());
        self.create(&format!("{path}/eviction"), &eviction).await
    }

    /// Any request but a watch. A null body is not sent.
    pub async fn send(
        &self,
        method: Method,
        path: &str,
        content_type: &str,
        body: &Value,
    ) -> Result<Value, RequestError> {
        Ok(self.open(method, path, content_type, body).await?.whole().await)
    }

    /// `path` has the query, with `watch=true`.
    pub async fn watch(&self, path: &str) -> Result<Events, RequestError> {
        self.open(Method::GET, path, JSON, &Value::Null).await
    }

    async fn open(
        &self,
        method: Method,
        path: &str,
        content_type: &str,
        body: &Value,
    ) -> Result<Events, RequestError> {
        let handover = Handover::default();
        let request = Request::builder()
            .extension(handover.clone())
            .extension(Sent(body.clone()))
            .method(method)
            .uri(path)
            .header("authorization", format!("Bearer {}", self.token))
            .header("user-agent", self.program.as_str())
            .header("content-type", content_type)
            .body(if body.is_null() { Bytes::new() } else { json::to_bytes(body).into() })?;
        // Nothing in here ever waits, so a busy caller would otherwise keep the thread to itself.
        tokio::task::yield_now().await;
        let (head, body) = self.relay.clone().relay(request).await?.into_parts();
        let answer = Events { body, handover };
        if head.status.is_success() {
            return Ok(answer);
        }
        Err(RequestError::Refused { code: head.status.as_u16(), status: answer.whole().await })
    }
}

/// An open watch.
pub struct Events {
    body: Body,
    handover: Handover,
}

impl Events {
    /// The next `{type, object}`, or `None` when the watch has ended.
    pub async fn next(&mut self) -> Option<Value> {
        let Ok(frame) = self.body.frame().await?;
        self.handover.read(frame.data_ref()?)
    }

    async fn whole(self) -> Value {
        let Ok(body) = self.body.collect().await;
        let body = body.to_bytes();
        self.handover.read(&body).unwrap_or_else(|| String::from_utf8_lossy(&body).trim().into())
    }
}
