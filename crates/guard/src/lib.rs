//! Cures for common races in [kube-rs](https://kube.rs) operators, for use in production.
//!
//! [`patch_status`] lets several writers share one status without undoing each other's work, and
//! [`patch_status_condition`] does that for one condition. A [`Gate`] keeps a transition from going ahead on
//! a verdict that is out of date. The Kubernetes version of `k8s-openapi` stays yours to choose.

mod conditions;
mod gate;
mod merge_patch;
mod status;

pub use conditions::{HasConditions, Observation, patch_status_condition, set_condition, sync_condition};
pub use gate::{Closed, Gate};
pub use status::{MutateError, StatusError, patch_status};
