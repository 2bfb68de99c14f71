//! A server for tests to send JSON to.

use bytes::Bytes;
use http::Request;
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
        let request = Request::builder()
            .method(method)
            .uri(path)
            .header("authorization", format!("Bearer {token}"))
            .header("content-type", "application/json");
        let Ok(response) =
            self.server.clone().call(request.body(Bytes::from(body.to_owned())).unwrap()).await;
        let code = response.status().as_u16();
        let Ok(body) = response.into_body().collect().await;
        (code, json::parse(&body.to_bytes()).unwrap())
    }
}
