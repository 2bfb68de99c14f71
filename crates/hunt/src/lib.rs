//! The race hunter.
//!
//! A [`Scenario`] says what a user does and what must hold. Calm runs of it give a baseline: which requests the
//! controllers make, and where the cluster ends up. Each further run follows a [`Plan`], a short list of
//! disturbances tied to those requests. A violation that comes back when its plan is run again is a [`Finding`].

mod advice;
mod backoff;
mod baseline;
mod catalog;
mod causes;
mod checks;
mod course;
mod coverage;
mod error;
mod examine;
mod finding;
mod gap;
mod history;
mod hunt;
mod lease;
mod merge;
mod narration;
mod plan;
mod precondition;
mod race;
mod real;
mod replay;
pub mod rivals;
mod rules;
mod run;
mod runner;
mod scenario;
mod search;
mod secrets;
mod shard;
mod state;
mod stored;
mod story;
mod summary;
mod superseded;
pub mod trace;
mod trial;
mod trigger;
mod world;

pub use advice::Advice;
pub use checks::Violation;
pub use coverage::Coverage;
pub use error::{Error, Place};
pub use finding::{Finding, Origin};
pub use hunt::{HuntOptions, Progress, Until, hunt};
pub use merge::{Hunted, is_shard_file, merge};
pub use narration::{Line, Mark};
pub use plan::{Disturbance, Fault, Plan, disturbance_keys};
pub use replay::{Divergence, Replayed, replay, run_calmly};
pub use scenario::{Scenario, objects, pod_rules, schema, template};
pub use shakedown_cluster::RealCluster;
pub use shard::Shard;
pub use state::Edit;
pub use stored::{remove_stale, write_whole};
pub use summary::Summary;
pub use trigger::{Request, Trigger};

/// Reads a duration as scenarios and flags write it: `200ms`, `10s`, `1m30s`.
pub fn parse_duration(text: &str) -> Result<std::time::Duration, String> {
    let duration = shakedown_objects::parse_duration(text).ok().and_then(|signed| signed.try_into().ok());
    duration.ok_or_else(|| format!("`{text}` is not a duration such as 200ms, 10s or 2m"))
}
