//! What every built-in controller is made of: caches, a work queue, and writes that its caches are sure to show.

mod api;
mod cache;
mod catalogue;
mod queue;
mod resource;
mod task;

pub(crate) use api::Api;
pub(crate) use cache::{Cache, Caches, Key, PrivateCache, controller_of};
pub(crate) use catalogue::Served;
pub(crate) use queue::Queue;
pub(crate) use resource::*;
pub(crate) use task::in_this_cluster;

pub(crate) type Result<T = (), E = shakedown_gateway::RequestError> = std::result::Result<T, E>;

pub(crate) trait Tolerate<T> {
    /// Takes a refusal with one of these HTTP statuses for `None`.
    fn tolerate(self, codes: &[u16]) -> Result<Option<T>>;
}

impl<T> Tolerate<T> for Result<T> {
    fn tolerate(self, codes: &[u16]) -> Result<Option<T>> {
        match self {
            Err(error) if error.code().is_some_and(|code| codes.contains(&code)) => Ok(None),
            outcome => outcome.map(Some),
        }
    }
}
