//! Where a hunt has stopped, so that a later one can go on from there.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::model::text::digest;
use crate::plan::{Fault, Plan};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Bookmark {
    /// The digests of the plans that have been tried.
    tried: BTreeSet<String>,
    /// Faults that let a step go first. No baseline run shows them, so they would be lost.
    pub spans: Vec<Fault>,
}

fn digest_of(plan: &[Fault]) -> String {
    digest(&serde_json::to_string(plan).expect("a plan is plain data"))[..16].to_owned()
}

impl Bookmark {
    pub(super) fn has(&self, plan: &[Fault]) -> bool {
        !self.tried.is_empty() && self.tried.contains(&digest_of(plan))
    }

    pub(super) fn note(&mut self, plan: &Plan) {
        self.tried.insert(digest_of(&plan.0));
    }

    /// How many plans have been tried.
    pub(super) fn len(&self) -> usize {
        self.tried.len()
    }

    /// The same in whichever order its runs have ended.
    pub(super) fn tidied(mut self) -> Bookmark {
        self.spans.sort_by_cached_key(|fault| digest_of(std::slice::from_ref(fault)));
        self.spans.dedup();
        self
    }
}
