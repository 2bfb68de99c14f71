//! The jobs that users ask for: a hunt, a replay, and one baseline run.

mod bench;
mod earlier;
mod examination;
mod hunt;
mod loading;
pub mod objects;
mod opening;
mod options;
mod pool;
mod rehearsal;
mod replay;
mod single;
mod suspects;
mod tally;
mod trials;
mod unpacking;

pub use hunt::hunt;
pub use loading::schema;
pub use options::{HuntOptions, Progress, RunOptions, Until};
pub use rehearsal::{Rehearsed, Rest, rehearse};
pub use replay::{Divergence, Replayed, replay};
pub use single::run_baseline;
