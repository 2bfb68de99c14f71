//! What the program that hosts a server gives it.

mod containers;
mod extensions;
mod webhooks;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

pub use containers::{Connection, Containers, Execution, LogLine, Logs};
pub use extensions::{Extensions, Forward};
use shakedown_clock::Clock;
use shakedown_kinds::platform::addresses::ServiceRanges;
use shakedown_objects::{Features, Value};
pub use webhooks::{CallOutcome, Cause, Post, ServicePort, Webhooks};

#[derive(Clone, Debug)]
pub struct Config {
    /// Where clients reach the server, for the answers that say so.
    pub address: SocketAddr,
    pub service_cidr: ServiceRanges,
    /// Gives the texts that `kubectl explain` shows, as a map of OpenAPI definitions by name, of which only
    /// the descriptions are read. Without it, built-in types are published undescribed.
    pub descriptions: Option<fn() -> Value>,
    /// The version of Kubernetes to answer as, and its feature gates.
    pub features: Features,
    /// Answers logs, `exec`, `portforward` and the proxies. Without it, they are refused.
    pub containers: Option<Arc<dyn Containers>>,
    /// Reaches admission and conversion webhooks. Without it, every call fails.
    pub webhooks: Option<Arc<dyn Webhooks>>,
    /// Reaches aggregated API servers. Without it, none is available.
    pub extensions: Option<Arc<dyn Extensions>>,
    /// What time stamps, tokens and the time-outs of watches go by.
    pub clock: Clock,
}

impl Config {
    /// Makes this server's clock and features the current ones for some work.
    pub fn scope<F: Future>(&self, work: F) -> impl Future<Output = F::Output> + use<F> {
        self.features.scope(self.clock.scope(work))
    }
}

impl Default for Config {
    fn default() -> Self {
        Config {
            address: (Ipv4Addr::LOCALHOST, 443).into(),
            service_cidr: ServiceRanges::default(),
            descriptions: None,
            features: Features::default(),
            containers: None,
            webhooks: None,
            extensions: None,
            clock: Clock::default(),
        }
    }
}
