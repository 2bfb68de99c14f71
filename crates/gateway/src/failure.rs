//! Errors as the API server would word them.

use std::time::Duration;

use bytes::Bytes;
use http::header::{CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderValue, Response, StatusCode};
use http_body_util::{BodyExt, Full};
use shakedown_objects::builtin::Type;
use shakedown_objects::{Value, json, object, protobuf};

use crate::Body;

/// What `Retry-After` asks for.
pub const PAUSE_AFTER_A_429: Duration = Duration::from_secs(1);

/// What the message of an injected error says, in part or in whole.
pub const INJECTED: &str = "this error was injected by shakedown";

/// An error's `Status`, and what its `Retry-After` says.
pub(crate) struct Failure {
    code: StatusCode,
    status: Value,
    retry_after: Option<Duration>,
}

impl Failure {
    pub fn new(code: StatusCode, message: &str) -> Self {
        let status = object! {
            "apiVersion" => "v1",
            "kind" => "Status",
            "metadata" => object! {},
            "status" => "Failure",
            "message" => message,
            "code" => code.as_u16(),
        };
        Failure { code, status, retry_after: None }
    }

    /// One that tells little more than its HTTP status.
    pub fn plain(code: u16) -> Self {
        let code = StatusCode::from_u16(code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let reason = match code.as_u16() {
            410 => "Expired".to_owned(),
            422 => "Invalid".to_owned(),
            500 => "InternalError".to_owned(),
            504 => "Timeout".to_owned(),
            _ => code.canonical_reason().unwrap_or_default().replace(' ', ""),
        };
        let retry_after = (code == StatusCode::TOO_MANY_REQUESTS).then_some(PAUSE_AFTER_A_429);
        Failure { retry_after, ..Failure::new(code, INJECTED).with("reason", reason) }
    }

    pub fn with(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.status.set(field, value);
        self
    }

    pub fn retry_after(self, pause: Duration) -> Self {
        Failure { retry_after: Some(pause), ..self }
    }

    /// Clients read a JSON `Status` whatever they asked for.
    pub fn response(self) -> Response<Body> {
        let mut response = Response::new(Full::from(json::to_bytes(&self.status)).boxed_unsync());
        *response.status_mut() = self.code;
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        if let Some(pause) = self.retry_after {
            response.headers_mut().insert(RETRY_AFTER, pause.as_secs().into());
        }
        response
    }

    /// The last event of a watch.
    pub fn event(self, in_protobuf: bool) -> Bytes {
        if in_protobuf {
            let kind = Type::of("v1", "Status").expect("it is built in");
            return protobuf::watch_event("ERROR", &protobuf::encode(kind, &self.status)).into();
        }
        let mut line = json::to_bytes(&object! { "type" => "ERROR", "object" => self.status });
        line.push(b'\n');
        line.into()
    }
}
