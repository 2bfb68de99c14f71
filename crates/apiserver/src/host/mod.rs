//! What the program that hosts a server gives it.

mod containers;
mod webhooks;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

pub use containers::{Connection, Containers, Execution, LogLine, Logs};
use shakedown_clock::Clock;
use shakedown_kinds::platform::addresses::Cidr;
use shakedown_objects::Value;
pub use webhooks::{CallOutcome, Cause, Post, ServicePort, Webhooks};

#[derive(Clone, Debug)]
pub struct Config {
    /// Where clients reach the server, for the answers that say so.
    pub address: SocketAddr,
    /// Where Services get their addresses.
    pub service_cidr: Cidr,
    /// Gives the texts that `kubectl explain` shows, as a map of OpenAPI definitions by name, of which only
    /// the descriptions are read. Without it, built-in types are published undescribed.
    pub descriptions: Option<fn() -> Value>,
    /// The feature gate `MaxUnavailableStatefulSet`.
    pub max_unavailable_stateful_set: bool,
    /// Answers logs, `exec`, `portforward` and the proxies. Without it, they are refused.
    pub containers: Option<Arc<dyn Containers>>,
    /// Reaches admission and conversion webhooks. Without it, every call fails.
    pub webhooks: Option<Arc<dyn Webhooks>>,
    /// What time stamps, tokens and the time-outs of watches go by.
    pub clock: Clock,
}

impl Default for Config {
    fn default() -> Self {
        let service_cidr = Cidr::parse("10.0.0.0/24").expect("this is a range");
        Config {
            address: (Ipv4Addr::LOCALHOST, 443).into(),
            service_cidr,
            descriptions: None,
            max_unavailable_stateful_set: false,
            containers: None,
            webhooks: None,
            clock: Clock::default(),
        }
    }
}
