//! A Kubernetes cluster for each test, inside the test's process, with a say in every request.
//!
//! All of it needs the feature `kube`. The Kubernetes version of `k8s-openapi` stays yours to choose.
//!
//! ```
//! use k8s_openapi::api::core::v1::Namespace;
//! use kube::Api;
//! use shakedown::{Cluster, Requests};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let cluster = Cluster::start().await?;
//! let namespaces: Api<Namespace> = Api::all(cluster.client());
//!
//! cluster.fail(Requests::of::<Namespace>().by("test"), 500);
//! assert!(namespaces.get("default").await.is_err());
//! assert!(namespaces.get("default").await.is_ok());
//! # Ok(())
//! # }
//! ```

#[cfg(feature = "kube")]
mod library;

#[cfg(feature = "kube")]
pub use library::{Cluster, Held, Hold, Impossible, Lag, NeverCame, Ongoing, Requests};
pub use shakedown_cluster::{
    Exec, Kubernetes, Options, Outcome, PodRule, Refusal, Scope, ServerConfig, ServiceRanges, Trouble,
};
pub use shakedown_objects::route::{Route, Verb};

/// Runs the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/testing.md")]
struct Manual;
