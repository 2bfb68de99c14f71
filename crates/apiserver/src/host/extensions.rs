//! How the server reaches aggregated API servers.

use std::fmt::Debug;

use bytes::Bytes;
use futures::future::BoxFuture;
use futures::stream::BoxStream;
use http::{Request, Response};
use shakedown_objects::route::RequestId;

use super::ServicePort;

pub trait Extensions: Debug + Send + Sync {
    /// Whether a local port stands in for the Service, which then need not exist.
    fn has_route(&self, service: &ServicePort) -> bool;

    /// The PEM certificate that has signed the one with which requests are sent.
    fn client_authority(&self) -> &str;

    /// Gives any answer once its head has come, or why there is none. A body that breaks off just ends.
    fn send(&self, forward: Forward) -> BoxFuture<'_, Result<Response<BoxStream<'static, Bytes>>, String>>;
}

pub struct Forward {
    /// The client's request, if this is not the server's own check.
    pub cause: Option<RequestId>,
    pub service: ServicePort,
    /// Where a Service without a route leads, if it is an `ExternalName`.
    pub external_name: Option<String>,
    /// The PEM certificates to trust. With `None`, any will do.
    pub authorities: Option<Vec<u8>>,
    /// The host of its URL is the name that the certificate must have: `NAME.NAMESPACE.svc`.
    pub request: Request<Bytes>,
}
