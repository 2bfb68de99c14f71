//! Comparing states of a cluster, without the things that no two runs share.

mod expectation;
mod fields;
mod snapshot;

pub(crate) use expectation::{Difference, Expectation};
pub use fields::Edit;
pub(crate) use fields::{Fields, edits, masked_fields, stable_name};
pub(crate) use snapshot::{Ignored, Snapshot};
