//! What a controller owes after a fault that changes the cluster itself. The baseline's state is then no longer the only
//! right one: a pod has restarted, a password is new, or another replica is the primary.

use serde::{Deserialize, Serialize};

use super::entries::{Arrival, Entry, History};
use crate::model::world::{self, Change, World};
use crate::model::{THIRD_PARTY, state};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Obligation {
    /// Where the fault struck.
    pub since: usize,
    pub debt: Debt,
}

/// With each, a forced reconcile must change nothing. Objects go by their stable labels.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Debt {
    /// The `wait`s that the baseline still meets hold again, and so do the `eventually` rules at the end.
    Recovery,
    /// The same, unless the controller leaves this object as someone has damaged it, even when it is forced.
    Repair(String),
    /// The same while the fault stays for good, as far as a gentler fault shows that to be possible.
    Endurance,
    /// Nothing more. The user's own object may not be what the scenario meant.
    Nothing,
    /// These objects go, and leave no more behind than after a plain deletion.
    Removal(Vec<String>),
    /// This object ends like one that is created with its new spec, unless that is bad, and as before once it is put back.
    Conformance { object: String, value: NewValue },
}

/// What a spec change gives its field.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum NewValue {
    #[default]
    Fitting,
    /// Nothing can be made of it, so only what follows once it is put right is compared.
    Bad,
    /// None, though the schema may only have failed to require one.
    PerhapsRequired,
}

impl Debt {
    /// Whether the steps that follow have lost their meaning.
    pub fn ends_the_scenario(&self) -> bool {
        matches!(self, Debt::Endurance | Debt::Nothing | Debt::Removal(_) | Debt::Conformance { .. })
    }
}

impl Obligation {
    /// Whether the run has got over the fault at a point of rest before a position.
    pub fn was_met_before(&self, history: &History, position: usize) -> bool {
        let is_over = |entry: &Entry| {
            matches!(entry, Entry::Rest { arrival: Arrival::Reached | Arrival::Diverged { .. }, .. })
        };
        history.entries()[self.since.min(position)..position].iter().any(is_over)
    }

    pub fn debt_at(&self, history: &History, position: usize) -> &Debt {
        if self.was_met_before(history, position) { &Debt::Recovery } else { &self.debt }
    }

    /// The damage to be repaired, if some of it is still there in `world`, the cluster just before a position.
    pub fn damage<'a>(&self, history: &'a History, position: usize, world: &World) -> Option<&'a Change> {
        let Debt::Repair(label) = self.debt_at(history, position) else { return None };
        let changes = history.changes_in(self.since..position).map(|(_, change)| change);
        let mut of_it = changes.filter(|change| world::stable_label(change.subject()) == *label);
        let damage = of_it.find(|change| history.is_by(THIRD_PARTY, change))?;
        let stays = match damage.versions().filter(|(_, after)| !after.is_being_deleted()) {
            None => !of_it.any(|change| change.before.is_none()),
            Some((before, after)) => world.all().find(|now| now.uid() == after.uid()).is_some_and(|now| {
                let left = state::edits(before, now);
                let is_the_servers = |field: &str| field.starts_with("status");
                state::edits(before, after)
                    .iter()
                    .any(|edit| !is_the_servers(&edit.field) && left.contains(edit))
            }),
        };
        stays.then_some(damage)
    }
}
