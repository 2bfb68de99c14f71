//! The bad days of production. Hunts, scenarios and the library for tests all bring them about through this.

mod drain;
mod drift;
mod incident;
mod kubelet;
mod ongoing;
mod outage;
mod retry;

use std::sync::Arc;
use std::time::Duration;

use futures::future::{BoxFuture, FutureExt, ready};
use shakedown_gateway::Controls;
use shakedown_objects::route;
use shakedown_workloads::SweepOrder;

pub use incident::{Incident, Scope};
pub use ongoing::Ongoing;

use crate::webhooks::Loopback;
use crate::{Client, Clock, PodRules};

/// An incident that has begun, or a sentence that says why not.
type Begun = Result<Ongoing, String>;

/// That of an object in the core group. With no name, it would lead to them all.
fn path_of(plural: &str, namespace: &str, name: &str) -> Result<String, String> {
    match name {
        "" => Err(format!("none of the {plural} is named")),
        name => Ok(route::path("v1", plural, namespace, name)),
    }
}

/// Brings incidents upon one cluster. It is cheap to clone.
#[derive(Clone)]
pub struct Incidents {
    pub(crate) client: Client,
    pub(crate) gateway: Controls,
    pub(crate) clock: Clock,
    /// `None` if no node is simulated.
    pub(crate) kubelet: Option<PodRules>,
    pub(crate) embedded: Option<Embedded>,
}

/// What a real cluster gives no say in.
#[derive(Clone)]
pub(crate) struct Embedded {
    pub webhooks: Arc<Loopback>,
    pub sweep_order: SweepOrder,
}

impl Incidents {
    /// What needs no request has taken effect when this returns, and its future is ready: an outage, broken watches,
    /// a node's loss, and trouble with webhooks. The error is a plain sentence.
    pub fn begin(&self, incident: Incident) -> impl Future<Output = Begun> + Send + 'static + use<> {
        let (at_once, this) = (|begun| -> BoxFuture<'static, Begun> { ready(begun).boxed() }, self.clone());
        match incident {
            Incident::Outage { actors, scope, refusal } => at_once(Ok(self.outage(actors, scope, refusal))),
            Incident::BrokenWatches { actor, resource, error } => {
                at_once(self.break_watches(&actor, resource, error))
            }
            Incident::NodeLoss { node } => at_once(self.lose_node(node)),
            Incident::Webhooks { delay } => at_once(self.hinder_webhooks(delay)),
            Incident::Deletion { path, in_foreground } => this.delete(path, in_foreground).boxed(),
            Incident::Edit { path, merge } => this.edit(path, merge).boxed(),
            Incident::Finalizer { path, name } => this.add_finalizer(path, name).boxed(),
            Incident::Pod { namespace, name, trouble } => this.trouble_pod(namespace, name, trouble).boxed(),
            Incident::Drain { node } => this.drain(node).boxed(),
            Incident::NamespaceDeletion { name, order } => this.delete_namespace(name, order).boxed(),
        }
    }

    fn hinder_webhooks(&self, delay: Option<Duration>) -> Begun {
        let embedded =
            self.embedded.as_ref().ok_or("a real server's calls to webhooks cannot be hindered")?;
        Ok(Ongoing::while_holding(embedded.webhooks.hindrances.add(delay, self.clock.clone())))
    }
}
