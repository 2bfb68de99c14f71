//! The wire between actors and an API server. Whoever owns it knows who is calling, sees all that is said, and
//! decides when it arrives.
//!
//! A request is traced and counted. Unless a [trap] or an [outage](Controls::refuse) takes it, in that order, it is
//! shown to the [`Rule`], sent on under the actor's real credential, and shown to the rule again. Its answer is traced.

mod actor;
mod batch;
mod call;
mod client;
mod controls;
mod entrance;
mod failure;
mod kubeconfig;
mod listener;
mod past;
mod refusal;
mod relay;
mod roster;
mod rule;
mod tls;
mod trace;
mod tracker;
pub mod trap;
mod upstream;
mod watch;
mod websocket;

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::combinators::UnsyncBoxBody;
use shakedown_objects::route::RequestId;
use tokio::net::TcpListener;
use tokio::task::AbortHandle;
use tower_service::Service;

pub use actor::{Credential, new_token};
pub use call::Call;
pub use client::{Client, Events, RequestError};
pub use controls::Controls;
pub use entrance::Certificates;
pub use failure::{INJECTED, PAUSE_AFTER_A_429};
pub use kubeconfig::check_kubeconfig_path;
pub use refusal::Refusal;
pub use relay::ConnectionCut;
pub use roster::Roster;
pub use rule::{Hold, Rule, Verdict};
pub use tls::{Identity, authority_pem};
pub use trace::Traffic;
pub use tracker::{Filter, Overlap, Tracker};
pub use upstream::Upstream;

use relay::Relay;

pub type Body = UnsyncBoxBody<Bytes, Infallible>;

/// An API server that a gateway can stand in front of.
pub trait Server:
    Service<Request<Bytes>, Response = Response<Body>, Error = Infallible, Future: Send>
    + Clone
    + Send
    + Sync
    + 'static
{
}

impl<S> Server for S where
    S: Service<Request<Bytes>, Response = Response<Body>, Error = Infallible, Future: Send>
        + Clone
        + Send
        + Sync
        + 'static
{
}

/// Serves until it is dropped, which also closes every connection.
pub struct Gateway {
    address: SocketAddr,
    relay: Arc<Relay>,
    accepting: AbortHandle,
}

impl Gateway {
    /// `client_authorities` holds the PEM certificates whose signature makes a client certificate valid.
    pub fn start(
        listener: TcpListener,
        upstream: impl Server,
        client_authorities: Option<&[u8]>,
    ) -> io::Result<Gateway> {
        Gateway::start_as(&tls::SHARED, listener, upstream, client_authorities)
    }

    /// Like [`Gateway::start`], with a certificate that clients know from before.
    pub fn start_as(
        identity: &Identity,
        listener: TcpListener,
        upstream: impl Server,
        client_authorities: Option<&[u8]>,
    ) -> io::Result<Gateway> {
        let address = listener.local_addr()?;
        let tls = identity.server_config(client_authorities)?;
        let relay = Arc::new(Relay::new(Upstream::new(upstream), identity.authority.clone()));
        let accepting = tokio::spawn(listener::accept(listener, tls, relay.clone())).abort_handle();
        Ok(Gateway { address, relay, accepting })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Makes a credential for one actor. Its requests reach the server with `upstream_token`, which it never sees.
    pub fn add_actor(&self, name: &str, upstream_token: &str) -> Client {
        self.add_actor_with_token(name, &new_token(), upstream_token)
    }

    /// Like [`Gateway::add_actor`], with a token that the actor knows from before.
    pub fn add_actor_with_token(&self, name: &str, token: &str, upstream_token: &str) -> Client {
        let credential = self.relay.actors.add(name, token, upstream_token);
        Client {
            relay: self.relay.clone(),
            address: self.address,
            name: name.into(),
            program: name.into(),
            token: token.into(),
            credential,
        }
    }

    /// While so many connections are open, further ones are closed as they come.
    pub fn limit_connections(&self, most: usize) {
        self.relay.most_connections.store(most, Ordering::Relaxed);
    }

    /// Lets rules look at objects with this token, since an actor may write what it cannot read.
    pub fn inspect_with(&self, upstream_token: &str) {
        self.relay.upstream.inspector.get_or_init(|| actor::bearer(upstream_token));
    }

    /// Shows `tracer` all later traffic, in order. It must be quick.
    pub fn trace(&self, tracer: impl Fn(Traffic) + Send + Sync + 'static) {
        *self.relay.tracer.write() = Some(Arc::new(tracer));
    }

    pub fn tracker(&self) -> &Tracker {
        &self.relay.tracker
    }

    /// Lets the server act on a request whose client was told that it had failed. Nobody hears the answer.
    ///
    /// A real server does so only if the object has not changed since, which is the caller's to see to.
    pub fn deliver_late(&self, call: &Call) -> impl Future<Output = ()> + Send + use<> {
        let answer = self.relay.upstream.send(call.request.clone());
        async { drop(answer.await) }
    }

    pub fn controls(&self) -> Controls {
        Controls(Arc::downgrade(&self.relay))
    }

    /// Whether a request's call to a webhook is sitting out a delay, which only the cluster's clock ends.
    pub fn is_waiting_for_a_webhook(&self, request: RequestId) -> bool {
        self.relay.waiting_for_webhooks.find(|waiting| *waiting == request).is_some()
    }

    /// Measures what TCP still keeps back, of answers and of requests. Both ends may sleep meanwhile.
    pub fn backlog(&self) -> usize {
        self.relay.sockets.sum(|socket| shakedown_system::unsent_bytes(*socket))
            + self.relay.arriving.sum(|()| 1)
    }

    /// Puts a rule in charge of later requests and events, in place of any other.
    pub fn set_rule(&self, rule: Arc<dyn Rule>) {
        *self.relay.rule.write() = Some(rule);
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        self.accepting.abort();
    }
}
