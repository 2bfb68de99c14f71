//! One request, as rules and traces see it.

use bytes::Bytes;
use http::Request;
use http::header::CONTENT_TYPE;
use shakedown_objects::Str;
use shakedown_objects::route::{RequestId, Route};

use crate::Credential;

pub struct Call {
    pub id: RequestId,
    /// `None` for a credential that the gateway did not make.
    pub actor: Option<Str>,
    /// Tells apart the replicas of one actor.
    pub credential: Option<Credential>,
    /// `None` for discovery and the like.
    pub route: Option<Route>,
    /// It carries the actor's upstream credential, so it stays private.
    pub(crate) request: Request<Bytes>,
}

impl Call {
    pub fn query(&self) -> &str {
        self.request.uri().query().unwrap_or("")
    }

    pub fn content_type(&self) -> &str {
        self.request.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or("")
    }

    pub fn body(&self) -> &Bytes {
        self.request.body()
    }

    pub fn is_dry_run(&self) -> bool {
        self.route.as_ref().is_some_and(|route| route.is_dry_run(self.query(), self.body()))
    }

    /// Whether it is a watch with `sendInitialEvents=true`.
    pub fn is_streaming_list(&self) -> bool {
        self.route.as_ref().is_some_and(|route| route.is_streaming_list(self.query()))
    }

    /// Whether it is a list with `resourceVersion=0`, streaming or not, which a server may answer from any point
    /// of the past.
    pub fn allows_stale_list(&self) -> bool {
        self.route.as_ref().is_some_and(|route| route.allows_stale_list(self.query()))
    }
}

/// The method and the path.
impl std::fmt::Display for Call {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} {}", self.request.method(), self.request.uri().path())
    }
}
