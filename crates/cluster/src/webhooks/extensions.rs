//! Aggregated API servers are reached as webhooks are, and are shown the certificate of a front proxy.

use std::net::Ipv4Addr;
use std::sync::LazyLock;
use std::time::Duration;

use bytes::Bytes;
use futures::StreamExt;
use futures::future::{BoxFuture, ready};
use futures::stream::BoxStream;
use http::Response;
use http_body_util::BodyExt;
use shakedown_apiserver::{Extensions, Forward, Post, ServicePort};
use shakedown_gateway::Identity;
use shakedown_remote::trust;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;
use tokio_rustls::rustls::pki_types::pem::PemObject;

use super::{Loopback, addresses, connect};
use crate::exchange::open;

static FRONT_PROXY: LazyLock<Identity> = LazyLock::new(|| Identity::of_a_client("front-proxy-client"));

/// How long the real server waits for a client's request, and for its own check.
const TIMEOUTS: (Duration, Duration) = (Duration::from_secs(60), Duration::from_secs(5));

impl Extensions for Loopback {
    fn has_route(&self, service: &ServicePort) -> bool {
        self.local_port(service).is_ok()
    }

    fn client_authority(&self) -> &str {
        &FRONT_PROXY.authority
    }

    fn send(&self, forward: Forward) -> BoxFuture<'_, Result<Response<BoxStream<'static, Bytes>>, String>> {
        let Forward { cause, service, external_name, authorities, request } = forward;
        Box::pin(async move {
            let socket = match (self.local_port(&service), external_name) {
                (Err(_), Some(host)) => connect(&addresses(&host)?, service.port).await,
                (port, _) => connect(&[Ipv4Addr::LOCALHOST.into()], port?).await,
            };
            // Its port is another in each run, and must not show in a status.
            let socket = socket.map_err(|_| "connect: connection refused")?;
            let tls = || {
                let trusted = authorities.map(|given| trust::certificates(&self.with_own_authority(&given)));
                let key =
                    PrivateKeyDer::from_pem_slice(FRONT_PROXY.key.as_bytes()).map_err(|it| it.to_string())?;
                let chain = trust::certificates(FRONT_PROXY.certificate.as_bytes());
                trust::client(trusted)?.with_client_auth_cert(chain, key).map_err(|it| it.to_string())
            };
            let answer = tokio::select! {
                biased;
                answer = open(socket, request, tls) => answer?,
                () = self.wait_out(cause, if cause.is_some() { TIMEOUTS.0 } else { TIMEOUTS.1 }) => {
                    return Err(Post::TIMED_OUT.into());
                }
            };
            Ok(answer.map(|body| body.into_data_stream().scan((), |(), chunk| ready(chunk.ok())).boxed()))
        })
    }
}
