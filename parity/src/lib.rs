//! Plays requests against a server, and compares its answers with those of real Kubernetes.
//!
//! A [`Suite`] is a file of cases with the real server's recorded answers; `README.md` has the format.
//! [`Client`], [`ScriptedWebhook`] and [`tls`] also serve tests that make up their requests.

mod case;
mod client;
mod compare;
pub mod differential;
mod mask;
mod socket;
mod suite;
mod template;
pub mod tls;
mod webhook;

pub use case::{Case, fresh_namespace};
pub use client::{Client, Request, Response, kubeconfig};
pub use compare::difference;
use mask::Masker;
pub use suite::{Setting, Suite};
pub use webhook::ScriptedWebhook;
