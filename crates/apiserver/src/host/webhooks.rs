//! All that the server asks of the network: calls to webhooks.

use std::fmt::{self, Debug};
use std::time::Duration;

use bytes::Bytes;
use futures::future::BoxFuture;
use http::{Response, Uri};
use shakedown_objects::route::RequestId;

/// The server's way out.
pub trait Webhooks: Debug + Send + Sync {
    /// Posts JSON over TLS, and gives any answer, or why there is none. The future is dropped at the time-out.
    fn post(&self, post: Post) -> BoxFuture<'_, Result<Response<Bytes>, String>>;

    /// Is told once of each call, when it has ended. A webhook is known by its name, or for conversion by the CRD's.
    fn ended(&self, _cause: Cause, _webhook: &str, _outcome: &CallOutcome) {}
}

/// Why a webhook is called.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cause {
    pub request: Option<RequestId>,
    /// The gateway is only [looking](shakedown_objects::route::Inspection) at what that request would do.
    pub is_inspection: bool,
}

/// A conversion that succeeds is `Allowed`.
pub enum CallOutcome {
    Allowed,
    Patched,
    Denied,
    Failed(String),
}

impl fmt::Display for CallOutcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            CallOutcome::Allowed => formatter.write_str("allowed"),
            CallOutcome::Patched => formatter.write_str("patched"),
            CallOutcome::Denied => formatter.write_str("denied"),
            CallOutcome::Failed(cause) => write!(formatter, "failed: {cause}"),
        }
    }
}

pub struct Post {
    pub cause: Cause,
    pub timeout: Duration,
    /// Its host is the name that the webhook's certificate must have. For a Service that is `NAME.NAMESPACE.svc`.
    pub url: Uri,
    /// Where the request must go in place of that host.
    pub service: Option<ServicePort>,
    /// The PEM certificates to trust.
    pub authorities: Vec<u8>,
    pub body: Bytes,
}

impl Post {
    /// Why there is no answer, once the time-out has passed.
    pub const TIMED_OUT: &str = "context deadline exceeded";
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ServicePort {
    pub namespace: String,
    pub name: String,
    pub port: u16,
}
