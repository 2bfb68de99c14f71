//! Kubernetes' built-in controllers, and simulated nodes.
//!
//! Each controller is an actor like any other: it reads through watches, and each change of state is a request
//! of its own through the gateway. As in the real controller manager, they share one cache for each resource.

mod cert_manager;
mod children;
mod controllers;
mod nodes;
mod placement;
mod pods;
mod runtime;
mod slow_start;
mod time;

use crate::runtime::in_this_cluster;
use futures::future::BoxFuture;
use shakedown_gateway::{Client, RequestError};
use shakedown_objects::Value;
use tokio::task::JoinSet;

pub use controllers::SweepOrder;
use nodes::Existing;
pub use nodes::{
    Exec, HttpAnswer, Outcome, PROVISIONER, PodProgram, PodRule, PodRules, ProgramState, Reach, Runtime,
    Trouble, Wake, is_a_pod_address, is_simulated_node, volume_fits,
};
use runtime::{Api, CLAIMS, Caches, PODS, VOLUMES};

/// The actor that lists and watches for all the controllers.
pub const MANAGER: &str = "controller-manager";

/// The actor that stands in for cert-manager, on request.
pub const CERT_MANAGER: &str = "cert-manager";

const KUBELET: &str = "kubelet";
const SCHEDULER: &str = "scheduler";
const VOLUME_BINDER: &str = "persistent-volume-binder";
/// In place of [`MANAGER`], where a real one runs the other controllers.
const NODE_WATCHER: &str = "simulated-nodes";

/// The controllers of [`Workloads::start_nodes`].
pub const SIMULATED: [&str; 3] = [KUBELET, SCHEDULER, VOLUME_BINDER];

/// What can be changed about the controllers while they run.
#[derive(Default)]
struct Levers {
    pods: PodRules,
    sweep_order: SweepOrder,
}

/// Runs a controller for ever.
type Start = fn(Api, &Levers) -> BoxFuture<'static, ()>;

/// The name of each controller, which is also its actor's.
pub fn controller_names() -> impl Iterator<Item = &'static str> {
    controllers::ALL.iter().map(|(name, _)| *name).chain([KUBELET])
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("there is no built-in controller `{0}`; there are {all}", all = controller_names().collect::<Vec<_>>().join(", "))]
    UnknownController(String),
    #[error("the simulated nodes and their storage class cannot be made: {0}")]
    Nodes(#[from] RequestError),
}

/// The controllers run until this is dropped.
#[derive(Default)]
pub struct Workloads {
    tasks: JoinSet<()>,
    levers: Levers,
    has_kubelet: bool,
}

impl Workloads {
    /// Starts every controller but those named, on the current clock. `actor` makes an administrator's client.
    ///
    /// The nodes and the default storage class exist when this returns, so that the fate of the first pods and
    /// claims does not depend on timing.
    pub async fn start(
        without: &[String],
        pods: PodRules,
        actor: impl Fn(&str) -> Client,
    ) -> Result<Self, StartError> {
        if let Some(unknown) = without.iter().find(|name| controller_names().all(|known| known != *name)) {
            return Err(StartError::UnknownController(unknown.clone()));
        }
        let is_on = |name: &str| without.iter().all(|off| off != name);
        let (caches, mut workloads) = (Caches::new(actor(MANAGER), |_| true), Workloads::default());
        workloads.levers.pods = pods.clone();
        workloads.has_kubelet = is_on(KUBELET);
        if workloads.has_kubelet {
            let api = Api::new(actor(KUBELET), caches.clone());
            nodes::register(&api, Existing::Adopted).await?;
            workloads.tasks.spawn(in_this_cluster(nodes::kubelet(api, pods)));
        }
        let api_of = |name| Api::new(actor(name).as_program("kube-controller-manager"), caches.clone());
        if is_on(VOLUME_BINDER) {
            nodes::add_default_class(&api_of(VOLUME_BINDER), Existing::Adopted).await?;
        }
        for (name, start) in controllers::ALL.iter().filter(|(name, _)| is_on(name)) {
            workloads.tasks.spawn(in_this_cluster(start(api_of(name), &workloads.levers)));
        }
        Ok(workloads)
    }

    /// Starts what a real controller manager lacks: nodes, a scheduler, and a provisioner for a default class.
    /// They see only the pods, claims and volumes for which `is_theirs` holds.
    pub async fn start_nodes(
        pods: PodRules,
        is_theirs: impl Fn(&Value) -> bool + Send + Sync + 'static,
        actor: impl Fn(&str) -> Client,
    ) -> Result<Self, StartError> {
        let is_work = |object: &Value| [&PODS, &CLAIMS, &VOLUMES].iter().any(|it| it.kind == object.kind());
        let caches = Caches::new(actor(NODE_WATCHER), move |object| !is_work(object) || is_theirs(object));
        let [kubelet, scheduler, provisioner] = SIMULATED.map(|name| Api::new(actor(name), caches.clone()));
        nodes::register(&kubelet, Existing::Refused).await?;
        nodes::add_default_class(&provisioner, Existing::Refused).await?;
        let mut tasks = JoinSet::new();
        tasks.spawn(nodes::renew_leases(actor(KUBELET), pods.clone()));
        tasks.spawn(nodes::kubelet(kubelet, pods));
        tasks.spawn(nodes::scheduler(scheduler));
        tasks.spawn(nodes::provisioner(provisioner));
        Ok(Workloads { tasks, has_kubelet: true, ..Workloads::default() })
    }

    /// Defines cert-manager's kinds, and starts a stand-in for it. Each CA bundle that it injects `also_trusts` that PEM.
    pub async fn add_cert_manager(
        &mut self,
        client: Client,
        also_trusts: String,
    ) -> Result<(), RequestError> {
        let api = Api::new(client.clone(), Caches::new(client, |_| true));
        cert_manager::install(&api).await?;
        self.tasks.spawn(in_this_cluster(cert_manager::run(api, also_trusts)));
        Ok(())
    }

    pub fn has_kubelet(&self) -> bool {
        self.has_kubelet
    }

    pub fn sweep_order(&self) -> &SweepOrder {
        &self.levers.sweep_order
    }
}
