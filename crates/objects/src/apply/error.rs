//! Why an apply is refused.

use std::fmt;

use crate::patch::PatchError;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ApplyError {
    #[error(transparent)]
    Malformed(#[from] PatchError),
    #[error(transparent)]
    Conflicts(Conflicts),
}

/// The fields that an apply would change and others own, grouped by owner.
#[derive(Clone, Debug, PartialEq)]
pub struct Conflicts(pub Vec<Conflict>);

#[derive(Clone, Debug, PartialEq)]
pub struct Conflict {
    /// Such as `"kubectl" with subresource "scale" using apps/v1`.
    pub owner: String,
    /// Such as `.spec.containers[name="app"].image`.
    pub field: String,
}

impl std::error::Error for Conflicts {}

impl fmt::Display for Conflicts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let [Conflict { owner, field }] = self.0.as_slice() {
            return write!(formatter, "Apply failed with 1 conflict: conflict with {owner}: {field}");
        }
        let mut lines = Vec::new();
        for group in self.0.chunk_by(|left, right| left.owner == right.owner) {
            lines.push(format!("conflicts with {}:", group[0].owner));
            lines.extend(group.iter().map(|conflict| format!("- {}", conflict.field)));
        }
        write!(formatter, "Apply failed with {} conflicts: {}", self.0.len(), lines.join("\n"))
    }
}
