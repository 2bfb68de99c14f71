//! Whether a controller that has started can be called yet.

use std::time::Duration;

use shakedown_clock::{Clock, Timing};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::task::JoinHandle;

use super::annex::Loopback;
use crate::model::error::{Place, Result};

pub(super) const POLL: Duration = Duration::from_millis(5);

/// An HTTP endpoint on loopback.
pub(super) struct Endpoint {
    port: u16,
    path: String,
}

impl Endpoint {
    /// Refuses anything else, since a scenario's programs run on this machine.
    pub fn of(url: &str, place: &Place) -> Result<Endpoint> {
        let cause = || format!("`ready` must be http://127.0.0.1:PORT/PATH, and `{url}` is not");
        Endpoint::parse(url).ok_or_else(|| place.mistake(cause()))
    }

    fn parse(url: &str) -> Option<Endpoint> {
        let rest =
            ["http://127.0.0.1:", "http://localhost:"].iter().find_map(|start| url.strip_prefix(start))?;
        let (port, path) = rest.split_once('/').unwrap_or((rest, ""));
        let is_plain = path.bytes().all(|byte| byte.is_ascii_graphic());
        Some(Endpoint { port: port.parse().ok().filter(|_| is_plain)?, path: path.to_owned() })
    }

    /// As for a kubelet, any status from 200 to 399 will do.
    async fn answers(&self, loopback: &Loopback) -> std::io::Result<bool> {
        let Endpoint { port, path } = self;
        let mut stream = loopback.connect(*port).await?;
        let request = format!("GET /{path} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nConnection: close\r\n\r\n");
        stream.write_all(request.as_bytes()).await?;
        let mut start = [0; "HTTP/1.1 2".len()];
        stream.read_exact(&mut start).await?;
        Ok(matches!(start, [.., b' ', b'2' | b'3']))
    }
}

/// Polls until the endpoint answers and each port listens, or until it is dropped.
pub(super) struct Probe(JoinHandle<()>);

impl Probe {
    pub fn start(loopback: Loopback, endpoint: Option<Endpoint>, ports: Vec<u16>) -> Probe {
        let clock = Clock::current();
        Probe(tokio::spawn(async move {
            while let Some(endpoint) = &endpoint
                && !endpoint.answers(&loopback).await.unwrap_or(false)
            {
                clock.sleep(POLL, Timing::Loose).await;
            }
            for port in ports {
                while loopback.connect(port).await.is_err() {
                    clock.sleep(POLL, Timing::Loose).await;
                }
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
