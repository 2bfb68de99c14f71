//! Kubernetes' built-in controllers, and simulated nodes.
//!
//! Each controller is an actor like any other: it reads through watches, and each change of state is a request
//! of its own through the gateway. As in the real controller manager, they share one cache for each resource.

mod children;
mod controllers;
mod nodes;
mod placement;
mod pods;
mod runtime;
mod slow_start;
mod time;

use futures::future::BoxFuture;
use shakedown_gateway::Client;
use tokio::task::JoinSet;

pub use nodes::{Exec, Outcome, PodRule, PodRules};
use runtime::{Api, Caches};

/// The actor that lists and watches for all the controllers.
const MANAGER: &str = "controller-manager";

const KUBELET: &str = "kubelet";

/// Runs a controller for ever.
type Start = fn(Api) -> BoxFuture<'static, ()>;

/// The name of each controller, which is also its actor's.
pub fn controller_names() -> impl Iterator<Item = &'static str> {
    controllers::ALL.iter().map(|(name, _)| *name).chain([KUBELET])
}

#[derive(Debug, thiserror::Error)]
#[error("there is no built-in controller `{0}`; there are {all}", all = controller_names().collect::<Vec<_>>().join(", "))]
pub struct UnknownController(String);

/// The controllers run until this is dropped.
#[derive(Default)]
pub struct Workloads {
    tasks: JoinSet<()>,
    pub pods: PodRules,
}

impl Workloads {
    /// Starts every controller but those named. `actor` makes an administrator's client.
    pub fn start(without: &[String], actor: impl Fn(&str) -> Client) -> Result<Self, UnknownController> {
        if let Some(unknown) = without.iter().find(|name| controller_names().all(|known| known != *name)) {
            return Err(UnknownController(unknown.clone()));
        }
        let caches = Caches::new(actor(MANAGER));
        let mut workloads = Workloads::default();
        for (name, start) in
            controllers::ALL.iter().filter(|(name, _)| !without.iter().any(|off| off == name))
        {
            let client = actor(name).as_program("kube-controller-manager");
            workloads.tasks.spawn(start(Api::new(client, caches.clone())));
        }
        if !without.iter().any(|off| off == KUBELET) {
            workloads.tasks.spawn(nodes::kubelet(Api::new(actor(KUBELET), caches), workloads.pods.clone()));
        }
        Ok(workloads)
    }
}
