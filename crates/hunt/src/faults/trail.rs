//! What has become of one fault in a history.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use crate::history::{Call, Entry, History, Tolerance, Tolerated};
use crate::model::world;
use crate::plan::{Fault, Occasion};

/// Work queues retry within milliseconds, and clients that are told to slow down within a second.
const FIRST_RETRY: Duration = Duration::from_secs(2);

/// For how long a run waits for a controller to meet the rest of a fault.
pub(crate) enum Wait {
    /// The controller is free not to do it, so the run goes on after this long.
    AtMost(Duration),
    /// If the run's patience ends first, the fault has misfired for this reason.
    Surely(&'static str),
}

pub(crate) struct Trail<'a> {
    pub history: &'a History,
    pub at: &'a Occasion,
    /// The request that it met, unless it struck at rest.
    pub call: Option<&'a Call>,
    /// Where each of its phases so far began.
    pub phases: Vec<usize>,
}

impl<'a> Trail<'a> {
    /// `None` until the fault at that position of its plan has struck.
    pub fn of(fault: &'a Fault, position: usize, history: &'a History) -> Option<Self> {
        let (struck, call) = history.strike(position)?;
        let advances =
            |at: &usize| matches!(history.entries()[*at], Entry::Advanced { fault, .. } if fault == position);
        let phases = [struck].into_iter().chain((struck..history.len()).filter(advances)).collect();
        Some(Trail { history, at: &fault.at, call: call.map(AsRef::as_ref), phases })
    }

    /// Empty if it has not begun. The latest lasts to the end of the history.
    pub fn phase(&self, number: usize) -> Range<usize> {
        let start = |number| self.phases.get(number).copied().unwrap_or(self.history.len());
        start(number)..start(number + 1)
    }

    /// After a failed request, until its author sends another that `is_a_retry`.
    pub fn awaits_a_retry(&self, is_a_retry: impl Fn(&Call) -> bool) -> Option<Wait> {
        let is_work = |call: &Call| call.route.as_ref().is_some_and(|route| !self.history.is_chatter(route));
        let mut later = self.history.calls_from(self.phases[0]);
        let has_gone_on = later.any(|call| call.is_by(self.at.actor()) && is_work(call) && is_a_retry(call));
        (!has_gone_on).then_some(Wait::AtMost(FIRST_RETRY))
    }

    /// To delete what the request makes when it lands in a later phase, or what that brings about, is to clean up.
    pub fn tolerate_cleaning_up(&self, phase: usize) -> Vec<Tolerance> {
        let span = self.history.until_rest(self.phase(phase).start);
        let changes = self.history.changes_in(span.clone()).map(|(_, change)| change);
        let request = self.call.map(|call| call.id);
        let made = changes.skip_while(|change| change.origin != request);
        let made = made
            .filter(|change| change.before.is_none() || change.origin == request && change.after.is_some());
        let labels: BTreeSet<String> = made.map(|change| world::stable_label(change.subject())).collect();
        let why = "a controller may clean up after a write that was stored late".to_owned();
        vec![Tolerance { of: Tolerated::Deletion, objects: labels, span, why, habit: None }]
    }
}
