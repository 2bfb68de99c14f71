//! What the calm runs teach.

use std::collections::{BTreeMap, BTreeSet};

use crate::catalog::Catalog;
use crate::run::{Outcome, Silences};
use crate::state::Expectation;
use crate::trigger::Sighting;

pub(crate) struct Baseline {
    /// The requests of each calm run.
    pub sightings: Vec<Vec<Sighting>>,
    /// Where the cluster stands before each step that acts, by its number.
    pub checkpoints: BTreeMap<usize, Expectation>,
    pub end: Expectation,
    pub silences: Silences,
    /// A controller keeps state outside the cluster.
    pub uses_run_dir: bool,
    pub applied_to_deleted: BTreeSet<usize>,
    pub catalog: Catalog,
}

impl Baseline {
    /// Takes one or more calm runs that ended clean.
    pub fn learn(calm: &[Outcome]) -> Self {
        let notes = || calm.iter().map(|outcome| &outcome.notes);
        let checkpoint = |step: &usize| {
            (*step, Expectation::learn(&notes().map(|notes| &notes.checkpoints[step]).collect::<Vec<_>>()))
        };
        Baseline {
            sightings: calm.iter().map(|outcome| Sighting::all(&outcome.history)).collect(),
            checkpoints: calm[0].notes.checkpoints.keys().map(checkpoint).collect(),
            end: Expectation::learn(&calm.iter().map(|outcome| &outcome.end).collect::<Vec<_>>()),
            silences: Silences {
                starting: notes().map(|notes| notes.silences.starting).max().unwrap_or_default(),
                working: notes().map(|notes| notes.silences.working).max().unwrap_or_default(),
            },
            uses_run_dir: notes().any(|notes| notes.used_run_dir),
            applied_to_deleted: notes().flat_map(|notes| notes.applied_to_deleted.iter().copied()).collect(),
            catalog: calm[0].catalog.clone(),
        }
    }
}
