//! What every built-in controller is made of: caches, a work queue, and writes that its caches are sure to show.

mod api;
mod cache;
mod catalogue;
mod queue;
mod resource;

pub(crate) use api::{Api, Tolerate};
pub(crate) use cache::{Cache, Caches, Key, PrivateCache, controller_of};
pub(crate) use catalogue::Served;
pub(crate) use queue::Queue;
pub(crate) use resource::*;

pub(crate) type Result<T = (), E = shakedown_gateway::RequestError> = std::result::Result<T, E>;
