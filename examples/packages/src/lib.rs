//! An operator for packages of configuration that are rendered, proposed and published.

mod admission;
pub mod api;
pub mod client;
mod flaws;
mod lifecycle;
mod manager;
mod numbering;
mod package;
mod render;
mod rendering;
mod source;
mod webhook;

pub use flaws::Remedies;
pub use manager::{Context, reconcile, retry, run};
pub use rendering::Renderer;
pub use webhook::Webhook;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Api(#[from] kube::Error),
    #[error("{0}")]
    Source(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The server's own words, without the dump that kube adds to them.
fn for_users(error: kube::Error) -> anyhow::Error {
    match error {
        kube::Error::Api(status) => anyhow::anyhow!(status.message),
        other => other.into(),
    }
}

/// Compiles the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/races/check-then-act.md")]
#[doc = include_str!("../../../docs/races/dropped-retry.md")]
#[doc = include_str!("../../../docs/races/broken-watch.md")]
#[doc = include_str!("../../../docs/races/deletion.md")]
#[doc = include_str!("../../../docs/races/foreign-metadata.md")]
#[doc = include_str!("../../../docs/races/outage.md")]
#[doc = include_str!("../../../docs/races/restart.md")]
#[doc = include_str!("../../../docs/races/sick-pod.md")]
#[doc = include_str!("../../../docs/races/spec-change.md")]
#[doc = include_str!("../../../docs/races/webhook.md")]
struct Manual;
