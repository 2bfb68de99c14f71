//! Whether a controller that has started can be called yet.

use std::time::Duration;

use bytes::Bytes;
use http::{Request, Uri};
use shakedown_clock::{Clock, Timing};
use shakedown_cluster::{ApiServer, exchange};
use tokio::task::JoinHandle;

use super::annex::Loopback;
use crate::model::error::{Place, Result};

pub(super) const POLL: Duration = Duration::from_millis(5);

/// An HTTP endpoint on loopback.
pub(super) struct Endpoint {
    port: u16,
    url: Uri,
}

impl Endpoint {
    /// Refuses anything else, since a scenario's programs run on this machine.
    pub fn of(url: &str, place: &Place) -> Result<Endpoint> {
        let cause = || format!("`ready` must be http://127.0.0.1:PORT/PATH, and `{url}` is not");
        url.parse().ok().and_then(Endpoint::on_loopback).ok_or_else(|| place.mistake(cause()))
    }

    fn on_loopback(url: Uri) -> Option<Endpoint> {
        let is_local = url.scheme_str()? == "http" && ["127.0.0.1", "localhost"].contains(&url.host()?);
        Some(Endpoint { port: url.port_u16().filter(|_| is_local)?, url })
    }

    /// As for a kubelet, any status from 200 to 399 will do.
    async fn answers(&self, loopback: &Loopback) -> bool {
        let Ok(socket) = loopback.connect(self.port).await else { return false };
        let mut request = Request::new(Bytes::new());
        *request.uri_mut() = self.url.clone();
        exchange(socket, request, None).await.is_ok_and(|it| (200..400).contains(&it.status().as_u16()))
    }
}

/// Polls until the endpoint answers and each port listens, or until it is dropped.
pub(super) struct Probe(JoinHandle<()>);

impl Probe {
    /// Then `server` asks its aggregated API servers, which may be among those ports, what they serve.
    pub fn start(
        loopback: Loopback,
        endpoint: Option<Endpoint>,
        ports: Vec<u16>,
        server: Option<ApiServer>,
    ) -> Probe {
        let clock = Clock::current();
        Probe(tokio::spawn(async move {
            while let Some(endpoint) = &endpoint
                && !endpoint.answers(&loopback).await
            {
                clock.sleep(POLL, Timing::Loose).await;
            }
            for port in ports {
                while loopback.connect(port).await.is_err() {
                    clock.sleep(POLL, Timing::Loose).await;
                }
            }
            if let Some(server) = server {
                server.check_extensions().await;
            }
        }))
    }

    pub fn has_passed(&self) -> bool {
        self.0.is_finished()
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        self.0.abort();
    }
}
