//! Values: objects, states, secrets and violations. Nothing here does I/O or reads a clock.

pub(crate) mod bypass;
pub(crate) mod catalog;
pub(crate) mod error;
pub(crate) mod lease;
pub(crate) mod masks;
pub(crate) mod pods;
pub(crate) mod secrets;
pub(crate) mod state;
pub(crate) mod target;
pub(crate) mod text;
pub(crate) mod violation;
pub(crate) mod world;

/// The actor that applies the setup and takes the steps.
pub(crate) const USER: &str = "user";
/// The actor behind the writes that faults need: evictions, touches, and Leases that run out.
pub(crate) const THIRD_PARTY: &str = "shakedown";
/// The key of the labels, annotations and finalizers that it adds. A controller may keep or drop them.
pub(crate) const FOREIGN_KEY: &str = "shakedown.dev/someone-else";
