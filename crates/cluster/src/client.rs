//! One actor's way into the cluster.

use bytes::Bytes;
use http::{Method, Request};
use http_body_util::BodyExt;
use shakedown_gateway::{Actor, ConnectionCut, Gateway};
use shakedown_objects::{Value, json};

/// Sends requests from inside the process, and writes kubeconfigs for programs outside it.
#[derive(Clone)]
pub struct Client<'a> {
    pub(crate) gateway: &'a Gateway,
    pub(crate) actor: Actor,
}

#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    #[error("{message}")]
    Refused { code: u16, message: String },
    #[error("the request cannot be sent: {0}")]
    Malformed(#[from] http::Error),
    #[error(transparent)]
    Cut(#[from] ConnectionCut),
}

impl Client<'_> {
    pub async fn get(&self, path: &str) -> Result<Value, RequestError> {
        self.send(Method::GET, path, "application/json", &Value::Null).await
    }

    pub async fn create(&self, path: &str, object: &Value) -> Result<Value, RequestError> {
        self.send(Method::POST, path, "application/json", object).await
    }

    /// Server-side apply, forced, with the actor as the manager. Unknown fields are refused, as by kubectl.
    pub async fn apply(&self, path: &str, object: &Value) -> Result<Value, RequestError> {
        let path = format!("{path}?force=true&fieldValidation=Strict&fieldManager={}", self.actor.name);
        self.send(Method::PATCH, &path, "application/apply-patch+yaml", object).await
    }

    pub async fn merge(&self, path: &str, patch: &Value) -> Result<Value, RequestError> {
        let path = format!("{path}?fieldValidation=Strict");
        self.send(Method::PATCH, &path, "application/merge-patch+json", patch).await
    }

    /// With background propagation, as kubectl deletes.
    pub async fn delete(&self, path: &str) -> Result<Value, RequestError> {
        self.send(
            Method::DELETE,
            &format!("{path}?propagationPolicy=Background"),
            "application/json",
            &Value::Null,
        )
        .await
    }

    /// Any request but a watch. A null body is not sent.
    pub async fn send(
        &self,
        method: Method,
        path: &str,
        content_type: &str,
        body: &Value,
    ) -> Result<Value, RequestError> {
        let request = Request::builder()
            .method(method)
            .uri(path)
            .header("authorization", format!("Bearer {}", self.actor.token))
            .header("user-agent", self.actor.name.as_str())
            .header("content-type", content_type)
            .body(if body.is_null() { Bytes::new() } else { json::to_bytes(body).into() })?;
        let (head, body) = self.gateway.send(request).await?.into_parts();
        let Ok(body) = body.collect().await;
        let body = body.to_bytes();
        let answer = json::parse(&body).unwrap_or_else(|_| String::from_utf8_lossy(&body).trim().into());
        if head.status.is_success() {
            return Ok(answer);
        }
        let message = answer.as_str().unwrap_or(answer["message"].text()).to_owned();
        Err(RequestError::Refused { code: head.status.as_u16(), message })
    }
}
