//! One request, as rules and traces see it.

use bytes::Bytes;
use http::Request;
use shakedown_objects::Str;
use shakedown_objects::route::{RequestId, Route};

pub struct Call {
    pub id: RequestId,
    /// `None` for a credential that the gateway did not make.
    pub actor: Option<Str>,
    /// `None` for discovery and the like.
    pub route: Option<Route>,
    /// It carries the actor's upstream credential, so it stays private.
    pub(crate) request: Request<Bytes>,
}

/// The method and the path.
impl std::fmt::Display for Call {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} {}", self.request.method(), self.request.uri().path())
    }
}
