//! Owner references that a client has repeated.

use std::collections::HashSet;

use shakedown_objects::Value;

use crate::operation::Operation;

/// When repeats are looked for. The result of a patch is looked at only once it has been admitted.
#[derive(Clone, Copy)]
pub(super) enum Stage {
    Received,
    Admitted,
}

impl Operation<'_> {
    /// Drops, with a warning, each owner reference that equals an earlier one.
    pub(super) fn drop_repeated_owners(&self, object: &mut Value, stage: Stage) {
        let owners = object.owner_references();
        if owners.len() < 2 {
            return;
        }
        let mut seen = HashSet::new();
        let (kept, repeated): (Vec<_>, Vec<_>) =
            owners.iter().cloned().partition(|owner| seen.insert(owner.to_string()));
        if repeated.is_empty() {
            return;
        }
        let when = match stage {
            Stage::Received => "",
            Stage::Admitted => " after mutating admission happens",
        };
        let uids = repeated.iter().map(|owner| owner["uid"].text()).collect::<Vec<_>>().join(", ");
        self.warn([format!(
            ".metadata.ownerReferences contains duplicate entries{when}; API server dedups owner references in \
             1.20+, and may reject such requests as early as 1.24; please fix your requests; duplicate UID(s) \
             observed: {uids}"
        )]);
        object["metadata"].set("ownerReferences", kept);
    }
}
