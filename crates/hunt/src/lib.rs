//! The race hunter.
//!
//! A [`Scenario`] says what a user does and what must hold. Runs of it without faults give a baseline: which requests
//! the controllers make, and where the cluster comes to rest. Each further run follows a [`Plan`], a short list of
//! faults tied to those requests. A run that breaks a check is a [`Finding`].
//!
//! A folder imports only from the lines above its own, and `tests/layers.rs` holds it to that.
//!
//! ```text
//! model
//! plan
//! scenario
//! history
//! faults checks
//! run search explain
//! findings
//! session
//! ```

mod checks;
mod explain;
mod faults;
mod findings;
mod history;
mod model;
mod plan;
mod run;
mod scenario;
mod search;
mod session;

pub use checks::advice::Advice;
pub use checks::untested::Untested;
pub use explain::{Account, trace};
pub use faults::{COMBINATIONS, fault_keys};
pub use findings::{
    Accepted, Finding, Hunted, INCONCLUSIVE, Inconclusive, Origin, Summary, is_shard_file, merge,
    remove_stale, write_whole,
};
pub use model::error::{Error, Place};
pub use model::state::Edit;
pub use model::text::{Line, Mark, duration_in_words, parse_duration};
pub use model::violation::Violation;
pub use plan::{AtRest, Fault, FaultKind, Occasion, Plan, Request, Trigger};
pub use scenario::{Scenario, pod_rules, template};
pub use search::{Coverage, Selection, Shard};
pub use session::{
    Divergence, HuntOptions, Progress, Rehearsed, Replayed, Rest, RunOptions, Until, hunt, objects, rehearse,
    replay, run_baseline, schema,
};
pub use shakedown_cluster::RealCluster;
