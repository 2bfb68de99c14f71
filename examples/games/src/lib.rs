//! An operator for game servers. The game, wipes and restores take turns at one volume.

pub mod api;
mod flaws;
mod game;
mod manager;
mod pods;
pub mod restore;
pub mod server;
mod status;

pub use flaws::Flaw;
pub use manager::{retry, run};
use shakedown_guard::fence::FenceError;

pub type Result<T, E = FenceError> = std::result::Result<T, E>;

/// A watch that has to list again never tells of a Job or a pod that was deleted in the meantime.
const DRAIN_POLL: std::time::Duration = std::time::Duration::from_secs(5);

/// Compiles the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/races/unfenced-resource.md")]
#[doc = include_str!("../../../docs/races/interrupted-steps.md")]
struct Manual;
