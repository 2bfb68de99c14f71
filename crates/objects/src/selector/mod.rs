//! Choosing objects by their labels or by their fields.

mod fields;
mod labels;
mod requirement;
mod syntax;

pub use fields::FieldSelector;
pub use labels::LabelSelector;

/// Why a selector is refused, in the real server's words.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SelectorError(String);
