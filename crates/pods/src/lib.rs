//! What runs in the simulated pods of a private network, and how they are reached: local programs, canned HTTP
//! answers, cluster DNS and Services. There are no images, and nothing here leads out of the run.

mod canned;
mod container;
mod context;
mod environment;
mod network;
mod probes;
mod resident;
mod runtime;
mod volumes;

pub use context::{Notice, Overseer, Settings};
pub use network::{Port, is_in_the_cluster, name_files};
pub use resident::Failure;
pub use runtime::Pods;
pub use volumes::Mount;
