//! What a check has to say against a run.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::secrets::Secrets;

/// A place in a scenario where the cluster comes to rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Point {
    BeforeStep(usize),
    End,
}

impl Display for Point {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Point::BeforeStep(number) => write!(formatter, "before step {number}"),
            Point::End => write!(formatter, "after the last step"),
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Violation {
    /// The name of a rule or of a built-in check.
    pub check: String,
    pub summary: String,
    pub details: Vec<String>,
    /// Violations with one id are one finding. It holds no namespace, and no name of the user's objects.
    ///
    /// Empty in a finding that was saved without one.
    #[serde(default)]
    pub id: String,
    /// For a goal that was not reached: whether a forced reconcile brought the cluster there.
    #[serde(default, rename = "recovers_when_nudged", skip_serializing_if = "Option::is_none")]
    pub recovers_when_forced: Option<bool>,
    /// How long it took, if the cluster got there by itself in the end, as at a periodic resync.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recovers_after: Option<String>,
    #[serde(skip)]
    pub(crate) evidence: Evidence,
}

/// Where in its run a violation shows.
#[derive(Clone, Debug, Default)]
pub(crate) struct Evidence {
    /// The revision of the write that is to blame, if one is.
    pub culprit: Option<u64>,
    /// The stable labels of the objects that are wrong.
    pub objects: Vec<String>,
    /// Where the run failed to reach its goal, if that is what it did.
    pub miss: Option<Miss>,
    /// The positions of the part of the history that tells of it, if not all does.
    pub span: Option<std::ops::Range<usize>>,
    /// The line of the scenario's rule, if it is of one.
    pub rule_line: Option<usize>,
    /// It is wrong only because the baseline runs differ, and they may have agreed by chance.
    pub is_comparison: bool,
    /// The run was ended for it, so it is the last thing that happened.
    pub ends_the_run: bool,
}

/// A goal that a run did not reach.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Miss {
    pub point: Point,
    /// What was amiss, in a few words that another run which fails in that way shares.
    pub symptom: String,
    /// The run waited for the scenario's whole patience. If not, a controller may only have been asleep.
    pub was_patient: bool,
}

impl Violation {
    /// `subject` tells it from other violations of the check.
    pub(crate) fn new(check: &str, subject: impl Display, summary: String, details: Vec<String>) -> Self {
        let id = format!("{check} {subject}").trim_end().to_owned();
        Violation { check: check.to_owned(), summary, details, id, ..Violation::default() }
    }

    pub(crate) fn with(self, evidence: Evidence) -> Self {
        Violation { evidence, ..self }
    }

    /// The miss behind it, if waiting longer might still show that nothing is wrong.
    pub(crate) fn suspicion(&self) -> Option<&Miss> {
        self.evidence.miss.as_ref().filter(|miss| !miss.was_patient)
    }

    pub(crate) fn is_like(&self, other: &Violation) -> bool {
        self.check == other.check && (self.id == other.id || self.id.is_empty() || other.id.is_empty())
    }

    pub(crate) fn hiding(self, secrets: &Secrets) -> Violation {
        let details = self.details.iter().map(|detail| secrets.hidden(detail)).collect();
        // What stands for a secret differs from one process to the next, and an id must not.
        Violation { summary: secrets.hidden(&self.summary), id: secrets.starred(&self.id), details, ..self }
    }
}
