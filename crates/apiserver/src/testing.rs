//! A server for tests to send JSON to.

use bytes::Bytes;
use http::request::Builder;
use http::{Request, Response};
use http_body_util::BodyExt;
use shakedown_objects::{Value, json};
use tower_service::Service;

use crate::server::Server;
use crate::{ApiServer, Config, User};

#[derive(Clone)]
pub(crate) struct Fixture {
    server: ApiServer,
    token: String,
}

impl Fixture {
    pub async fn start() -> Self {
        Fixture::start_with(Config::default()).await
    }

    pub async fn start_with(config: Config) -> Self {
        let server = ApiServer::start(config).await;
        Fixture { token: server.issue_token(User::administrator("test")), server }
    }

    pub fn state(&self) -> &Server {
        &self.server.0
    }

    /// Sends as an administrator, and gives the answer's code and body.
    pub async fn send(&self, method: &str, path: &str, body: &str) -> (u16, Value) {
        self.send_as(&self.token, method, path, body).await
    }

    pub async fn send_as(&self, token: &str, method: &str, path: &str, body: &str) -> (u16, Value) {
        let request = Request::builder().method(method).uri(path).header("content-type", "application/json");
        let response = self.exchange_as(token, request, body).await;
        (response.status().as_u16(), json::parse(response.body()).unwrap())
    }

    /// For what is not JSON.
    pub async fn exchange(&self, request: Builder, body: &str) -> Response<Bytes> {
        self.exchange_as(&self.token, request, body).await
    }

    async fn exchange_as(&self, token: &str, request: Builder, body: &str) -> Response<Bytes> {
        let request = request.header("authorization", format!("Bearer {token}"));
        let Ok(response) =
            self.server.clone().call(request.body(Bytes::from(body.to_owned())).unwrap()).await;
        let (head, body) = response.into_parts();
        let Ok(body) = body.collect().await;
        Response::from_parts(head, body.to_bytes())
    }
}
