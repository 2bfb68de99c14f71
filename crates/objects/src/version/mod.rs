//! The versions of Kubernetes that are imitated, and what differs between them.
//!
//! Code that serves a cluster runs in [`Features::scope`]. There the tables of built-in types are that cluster's,
//! and [`Feature::is_on`] answers for it. Anywhere else the newest version holds.

mod features;
mod kubernetes;
mod tables;

pub use features::{Feature, Features, is_worded_as, reworded};
pub use kubernetes::Kubernetes;
pub use tables::{PerVersion, Span, lines_of};
