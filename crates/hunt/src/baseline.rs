//! What the calm runs teach.

use std::collections::{BTreeMap, BTreeSet};

use crate::catalog::Catalog;
use crate::checks::{Deletions, Writes};
use crate::course::{Course, Interest};
use crate::run::{Outcome, Silences};
use crate::secrets::Secrets;
use crate::state::Expectation;

pub(crate) struct Baseline {
    /// One for each calm run, as are `deletions` and `edits`.
    pub courses: Vec<Course>,
    pub deletions: Vec<Deletions>,
    pub edits: Vec<Writes>,
    /// Where the cluster stands before each step that acts, by its number.
    pub checkpoints: BTreeMap<usize, Expectation>,
    pub end: Expectation,
    pub silences: Silences,
    /// The most writes that changed something in one run.
    pub writes: usize,
    pub watched: BTreeSet<Interest>,
    pub stale_lists: BTreeSet<Interest>,
    pub catching_termination: BTreeSet<String>,
    /// A controller keeps state outside the cluster.
    pub uses_run_dir: bool,
    pub applied_to_deleted: BTreeSet<usize>,
    pub catalog: Catalog,
    pub secrets: Secrets,
}

impl Baseline {
    /// Takes one or more calm runs that ended clean.
    pub fn learn(calm: &[Outcome]) -> Self {
        let notes = || calm.iter().map(|outcome| &outcome.notes);
        let checkpoint = |step: &usize| {
            (*step, Expectation::learn(&notes().map(|notes| &notes.checkpoints[step]).collect::<Vec<_>>()))
        };
        Baseline {
            secrets: Secrets::of_all(calm.iter().map(|outcome| &outcome.secrets)),
            courses: calm.iter().map(|outcome| outcome.course.clone()).collect(),
            deletions: calm.iter().map(|outcome| outcome.deletions.clone()).collect(),
            edits: calm.iter().map(|outcome| outcome.writes.clone()).collect(),
            checkpoints: calm[0].notes.checkpoints.keys().map(checkpoint).collect(),
            end: Expectation::learn(&calm.iter().map(|outcome| &outcome.end).collect::<Vec<_>>()),
            silences: Silences {
                starting: notes().map(|notes| notes.silences.starting).max().unwrap_or_default(),
                working: notes().map(|notes| notes.silences.working).max().unwrap_or_default(),
            },
            writes: calm.iter().map(|outcome| outcome.history.changes().count()).max().unwrap_or(0),
            watched: notes().flat_map(|notes| notes.watched.iter().cloned()).collect(),
            stale_lists: calm.iter().flat_map(|outcome| outcome.course.stale_lists.iter().cloned()).collect(),
            catching_termination: notes()
                .flat_map(|notes| notes.catching_termination.iter().cloned())
                .collect(),
            uses_run_dir: notes().any(|notes| notes.used_run_dir),
            applied_to_deleted: notes().flat_map(|notes| notes.applied_to_deleted.iter().copied()).collect(),
            catalog: calm[0].catalog.clone(),
        }
    }
}
