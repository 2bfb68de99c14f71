//! Comparing states of a cluster, without the things that no two runs share.

mod aliases;
mod difference;
mod edits;
mod expectation;
mod fields;
mod snapshot;

pub(crate) use difference::{Difference, What};
pub use edits::Edit;
pub(crate) use edits::{edits, is_progress};
pub(crate) use expectation::Expectation;
pub(crate) use fields::{Fields, STALE, differing_fields, hash_of_fields, masked_fields};
pub(crate) use snapshot::{Ignored, Snapshot};
