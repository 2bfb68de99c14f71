//! Simulated nodes. Pods go through the states of real ones, and run nothing unless there is a [`Runtime`].

mod addresses;
mod crowds;
mod fleet;
mod kubelet;
mod needs;
mod pace;
mod pod_status;
mod rule;
mod rules;
mod runtime;
mod scheduler;
mod storage;
mod waiting;

use shakedown_objects::Value;

use crate::runtime::{Api, Resource, Result, Tolerate};

pub use addresses::{is_a_pod_address, is_simulated_node};
pub(crate) use fleet::{GIVEN_UP, register, renew_leases};
pub(crate) use kubelet::run as kubelet;
pub use rule::{Exec, HttpAnswer, Outcome, PodProgram, PodRule, Trouble};
pub use rules::PodRules;
pub use runtime::{ProgramState, Reach, Runtime, Wake};
pub(crate) use scheduler::run as scheduler;
pub use storage::{PROVISIONER, volume_fits};
pub(crate) use storage::{add_default_class, provisioner, run as volume_binder};

/// What to make of a node or a storage class that is there already.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Existing {
    /// It is from an earlier start of this cluster.
    Adopted,
    /// It is somebody else's.
    Refused,
}

impl Existing {
    /// It looks first, since even a write that changes nothing would need the cluster's webhooks to be up.
    async fn or_create(self, api: &Api, resource: &Resource, object: &Value) -> Result<Value> {
        if self == Existing::Adopted
            && let Some(found) = api.client.get(&resource.path("", object.name())).await.tolerate(&[404])?
        {
            return Ok(found);
        }
        api.create(resource, object).await
    }
}
