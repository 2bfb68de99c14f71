//! What is particular to each kind: its defaults, validation, columns and quirks. Pure functions of values.

pub mod custom;
mod declarative;
mod field;
mod gated;
mod internal;
pub mod platform;
pub mod policies;
mod strategy;
pub mod table;
pub mod usage;
mod webhook;
pub mod workloads;

pub use declarative::restate;
pub use strategy::{Names, ScalePaths, Strategy, Traits};

/// The strategy of a built-in kind. One that has no rules of its own gets the common ones.
pub fn builtin(api_version: &str, kind: &str) -> &'static dyn Strategy {
    workloads::strategy(api_version, kind)
        .or_else(|| platform::strategy(api_version, kind))
        .or_else(|| custom::strategy(api_version, kind))
        .or_else(|| policies::strategy(api_version, kind))
        .unwrap_or(&Traits::COMMON)
}
