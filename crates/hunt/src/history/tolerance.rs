//! What a fault makes it unfair to blame a controller for.

use std::collections::BTreeSet;
use std::ops::Range;

/// One sort of complaint, about these objects, within this span of the history.
#[derive(Clone)]
pub(crate) struct Tolerance {
    pub of: Tolerated,
    /// By their stable labels.
    pub objects: BTreeSet<String>,
    pub span: Range<usize>,
    /// Reports show it.
    pub why: String,
    /// It is the controller's habit that calls for the tolerance, and this is the advice by that name.
    pub habit: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tolerated {
    /// The object differs from the baseline at rest.
    Difference,
    /// These replicas have changed places, as when another is the primary. Any field may then differ.
    Succession,
    /// A controller deletes it.
    Deletion,
    /// Someone other than a controller under test changes it, and that breaks an `always` rule.
    BrokenRule,
    /// The run misses its goal because of it, and a forced reconcile puts that right.
    SlowRecovery,
}

impl Tolerance {
    pub fn covers(&self, complaint: Tolerated, label: &str, position: usize) -> bool {
        self.of == complaint && self.span.contains(&position) && self.objects.contains(label)
    }
}
