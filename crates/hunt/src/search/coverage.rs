//! What a hunt tried, and what it did not.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use crate::faults::{EARLY_STEP, FAMILIES, key_of};
use crate::scenario::Scenario;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Coverage {
    pub tried: usize,
    /// Of those tried, how many never met their request, or did not come off.
    pub missed: usize,
    /// Of those tried, how many ended for something that a tolerance covers.
    pub not_applicable: usize,
    /// Not tried, since they have no effect or that of another.
    pub pruned: usize,
    pub left: usize,
}

impl AddAssign for Coverage {
    fn add_assign(&mut self, other: Coverage) {
        let Coverage { tried, missed, not_applicable, pruned, left } = other;
        self.tried += tried;
        self.missed += missed;
        self.not_applicable += not_applicable;
        self.pruned += pruned;
        self.left += left;
    }
}

/// The faults that `has_a_plan` knows of none for, each with the reason.
pub(crate) fn not_applicable(
    scenario: &Scenario,
    has_a_plan: impl Fn(&str) -> bool,
) -> BTreeMap<String, String> {
    let early_step = (EARLY_STEP, "no step was seen to be able to overtake a request");
    let all = FAMILIES.iter().map(|family| (family.name, family.absent)).chain([early_step]);
    let absent = all.filter(|(name, _)| !has_a_plan(name));
    let reasons = absent.map(|(name, reason)| {
        (name, if scenario.allows(&key_of(name)) { reason } else { "the scenario turns it off" })
    });
    let built_ins = ("built-ins", "a real cluster's own controllers cannot be held or made to lag");
    let reasons = reasons.chain(scenario.cluster.as_ref().map(|_| built_ins));
    reasons.map(|(name, reason)| (name.to_owned(), reason.to_owned())).collect()
}
