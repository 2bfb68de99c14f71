//! What a hunt tried, and what it did not.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::candidates::Menu;
use crate::faults::{EARLY_STEP, FAMILIES, key_of};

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
    /// Tried by the hunts that this one goes on from.
    #[serde(default)]
    pub earlier: usize,
}

impl AddAssign for Coverage {
    fn add_assign(&mut self, other: Coverage) {
        let Coverage { tried, missed, not_applicable, pruned, left, earlier } = other;
        self.tried += tried;
        self.missed += missed;
        self.not_applicable += not_applicable;
        self.pruned += pruned;
        self.left += left;
        self.earlier += earlier;
    }
}

/// The faults that have no row, each with the reason.
pub(super) fn not_applicable(
    Menu { scenario, filter, .. }: &Menu,
    rows: &BTreeMap<String, Coverage>,
) -> BTreeMap<String, String> {
    let early_step = (EARLY_STEP, "no step of the scenario can overtake a request");
    let all = FAMILIES.iter().map(|family| (family.name, (family.absent)(scenario))).chain([early_step]);
    let reasons =
        all.filter(|(name, _)| !rows.contains_key(*name)).map(|(name, reason)| match key_of(name) {
            key if !scenario.allows(&key) => (name, "the scenario turns it off"),
            key if !filter.allows(&key) || filter.names_kinds_or_steps() => {
                (name, "--only or --skip leaves it no plan")
            }
            _ => (name, reason),
        });
    let built_ins = ("built-ins", "a real cluster's own controllers cannot be held or made to lag");
    let reasons = reasons.chain(scenario.cluster.as_ref().map(|_| built_ins));
    reasons.map(|(name, reason)| (name.to_owned(), reason.to_owned())).collect()
}
