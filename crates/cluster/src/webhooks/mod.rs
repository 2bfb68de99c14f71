//! How the API server reaches webhooks and aggregated servers: on loopback, and nowhere else.

mod certificate;
mod extensions;
mod hindrance;

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::OnceLock;
use std::time::Duration;
use std::{fmt, io};

use bytes::Bytes;
use futures::future::BoxFuture;
use http::header::{ACCEPT, CONTENT_TYPE, USER_AGENT};
use http::{Request, Response};
use parking_lot::RwLock;
use shakedown_apiserver::{CallOutcome, Cause, Post, ServicePort, Webhooks};
use shakedown_clock::{Clock, Timing};
use shakedown_gateway::Controls;
use shakedown_objects::route::RequestId;
use tokio::net::TcpStream;

pub use certificate::ServingCertificate;
use hindrance::Hindrances;

use crate::exchange::{dial_failure, exchange};

/// Longer than TCP keeps an answer back, by timers that no leap would hasten.
const LONGEST_DELIVERY: Duration = Duration::from_millis(500);

/// A Service's namespace and name, and one of its ports or all.
type Route = (String, String, Option<u16>);

#[derive(Default)]
pub(crate) struct Loopback {
    local_ports: RwLock<HashMap<Route, u16>>,
    pub hindrances: Hindrances,
    /// In PEM. The webhooks of Services may show its certificates, whatever their `caBundle` says.
    pub also_trusts: OnceLock<String>,
    gateway: OnceLock<Controls>,
}

impl fmt::Debug for Loopback {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Loopback").field("local_ports", &self.local_ports).finish_non_exhaustive()
    }
}

impl Loopback {
    /// The gateway is started after the server, which may make calls as it starts.
    pub fn report_to(&self, gateway: Controls) {
        self.gateway.get_or_init(|| gateway);
    }

    pub fn route(&self, namespace: &str, name: &str, port: Option<u16>, local_port: u16) {
        self.local_ports.write().insert((namespace.into(), name.into(), port), local_port);
    }

    fn local_port(&self, ServicePort { namespace, name, port }: &ServicePort) -> Result<u16, String> {
        let routed = |port| self.local_ports.read().get(&(namespace.clone(), name.clone(), port)).copied();
        routed(Some(*port)).or_else(|| routed(None)).ok_or_else(|| {
            format!(
                "no local port is registered for port {port} of the Service {namespace}/{name}, \
                 and shakedown never dials a cluster address"
            )
        })
    }

    fn with_own_authority(&self, given: &[u8]) -> Vec<u8> {
        [self.also_trusts.get().map_or("", String::as_str).as_bytes(), given].concat()
    }

    fn note_a_wait(&self, request: Option<RequestId>) -> impl Send + use<> {
        self.gateway.get().zip(request).map(|(gateway, request)| gateway.note_wait_for_a_webhook(request))
    }

    /// A webhook that is slow to answer may be asleep on a timer, so from then on the clock may leap.
    async fn wait_out(&self, request: Option<RequestId>, timeout: Duration) {
        let clock = Clock::current();
        let due = clock.elapsed() + timeout;
        tokio::time::sleep(LONGEST_DELIVERY).await;
        let _waiting = self.note_a_wait(request);
        clock.sleep_until(due, Timing::Exact).await;
    }

    /// The gateway's own looks are not hindered, or a request would meet each delay twice.
    async fn meet_hindrance(&self, post: &Post, address: SocketAddr) -> Result<(), String> {
        let Some(hindrance) = self.hindrances.latest().filter(|_| !post.cause.is_inspection) else {
            return Ok(());
        };
        let delay = hindrance.delay.ok_or_else(|| dial_failure(address, io::ErrorKind::ConnectionRefused))?;
        let _waiting = self.note_a_wait(post.cause.request);
        let is_late = hindrance.outlasts(delay.min(post.timeout)).await && delay >= post.timeout;
        if is_late { Err(Post::TIMED_OUT.into()) } else { Ok(()) }
    }
}

impl Webhooks for Loopback {
    /// Each call has a connection of its own, so a webhook that restarts never meets a stale one.
    fn post(&self, post: Post) -> BoxFuture<'_, Result<Response<Bytes>, String>> {
        Box::pin(async move {
            let host = post.url.host().unwrap_or_default().trim_matches(['[', ']']);
            let (addresses, port) = match &post.service {
                Some(service) => (vec![Ipv4Addr::LOCALHOST.into()], self.local_port(service)?),
                None => (addresses(host)?, post.url.port_u16().unwrap_or(443)),
            };
            self.meet_hindrance(&post, SocketAddr::new(addresses[0], port)).await?;
            let socket = connect(&addresses, port).await?;
            let request = Request::post(post.url)
                .header(USER_AGENT, "kube-apiserver-admission")
                .header(ACCEPT, "application/json, */*")
                .header(CONTENT_TYPE, "application/json");
            let request = request.body(post.body).map_err(|cause| cause.to_string())?;
            let authorities = match post.service {
                Some(_) => self.with_own_authority(&post.authorities),
                None => post.authorities,
            };
            tokio::select! {
                biased;
                answer = exchange(socket, request, Some(&authorities)) => answer,
                () = self.wait_out(post.cause.request, post.timeout) => Err(Post::TIMED_OUT.into()),
            }
        })
    }

    fn ended(&self, cause: Cause, webhook: &str, outcome: &CallOutcome) {
        if let Some(gateway) = self.gateway.get().filter(|_| !cause.is_inspection) {
            gateway.note_webhook_call(cause.request, webhook.into(), outcome.to_string().into());
        }
    }
}

/// No name is looked up.
fn addresses(host: &str) -> Result<Vec<IpAddr>, String> {
    match host.parse::<IpAddr>() {
        Ok(address) if address.is_loopback() => Ok(vec![address]),
        _ if host.eq_ignore_ascii_case("localhost") => {
            Ok(vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()])
        }
        _ => Err(format!(
            "shakedown calls webhooks only on loopback, and {host} is not localhost or a loopback address"
        )),
    }
}

async fn connect(addresses: &[IpAddr], port: u16) -> Result<TcpStream, String> {
    let mut first_failure = None;
    for address in addresses.iter().map(|address| SocketAddr::new(*address, port)) {
        match TcpStream::connect(address).await.and_then(|socket| socket.set_nodelay(true).map(|()| socket)) {
            Ok(socket) => return Ok(socket),
            Err(cause) => first_failure.get_or_insert(dial_failure(address, cause.kind())),
        };
    }
    Err(first_failure.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::addresses;

    #[test]
    fn only_loopback_has_addresses() {
        for host in ["127.0.0.1", "127.1.2.3", "::1", "LocalHost"] {
            assert!(addresses(host).unwrap().iter().all(|address| address.is_loopback()));
        }
        for host in ["192.0.2.1", "0.0.0.0", "::", "hook.example", "localhost.example", "hook.system.svc", ""]
        {
            assert!(addresses(host).unwrap_err().starts_with("shakedown calls webhooks only on loopback"));
        }
    }
}
