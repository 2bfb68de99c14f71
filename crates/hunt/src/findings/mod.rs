//! Findings, the files that keep them, and what a hunt comes to.

mod finding;
mod kinship;
mod ledger;
mod merge;
pub(crate) mod stored;
mod summary;

pub use finding::{Finding, INCONCLUSIVE, Origin};
pub(crate) use ledger::Ledger;
pub use merge::{Hunted, is_shard_file, merge};
pub use stored::{remove_stale, write_whole};
pub use summary::{Accepted, Inconclusive, Summary};
