//! A record, with all that it is judged against.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use shakedown_objects::Str;

use crate::history::{Arrival, Baseline, Record, Tolerance, Tolerated};
use crate::model::violation::Point;
use crate::scenario::Scenario;

/// A further run whose outcome is right too. Each is made only when a check asks for it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Control {
    /// A baseline run that waits there as long as a suspect does, since a controller may have work on a slow timer.
    Lingering(Point),
    /// A baseline run with forced reconciles. If those change the state, that is a finding of its own.
    Forcing,
    /// A baseline run with the writes to each object, from one step to another, folded into one.
    Folded(usize, usize),
    /// The same plan, but this actor starts afresh wherever it would have gone on with what it knew.
    WithFreshData(Str),
    /// A gentler form of the plan's first fault, with the same result and none of its pitfalls.
    Gentler,
    /// The likeliest changes of the object with this label, in one write.
    OtherChanges(String),
    /// A baseline run up to a point, which creates an object with another spec. All but the first then linger.
    Afresh { label: String, json: String, point: Point, ordinal: usize },
}

/// `None` for one that cannot be made, as when the server refuses the folded steps.
pub(crate) type Controls = HashMap<Control, Option<Arc<Record>>>;

/// The error names the controls that are missing.
pub(crate) type Judged<T> = Result<T, Vec<Control>>;

pub(crate) struct Case<'a> {
    pub scenario: &'a Scenario,
    pub record: &'a Record,
    /// `None` for the runs that make it.
    pub baseline: Option<&'a Baseline>,
    pub(super) tolerances: Vec<Tolerance>,
    controls: &'a Controls,
    pub(super) used: RefCell<Vec<Tolerance>>,
    pub(super) harmless: RefCell<Vec<String>>,
    pub(super) shows_nothing: Cell<bool>,
}

impl<'a> Case<'a> {
    pub fn new(
        scenario: &'a Scenario,
        record: &'a Record,
        baseline: Option<&'a Baseline>,
        tolerances: Vec<Tolerance>,
        controls: &'a Controls,
    ) -> Self {
        let interim =
            baseline.and_then(|it| it.interim.as_deref()).filter(|_| record.conduct.is_within_the_interim);
        Case {
            scenario,
            record,
            baseline: interim.or(baseline),
            tolerances,
            controls,
            used: RefCell::default(),
            harmless: RefCell::default(),
            shows_nothing: Cell::new(false),
        }
    }

    /// Those of them that could be made.
    pub(super) fn controls(&self, wanted: impl IntoIterator<Item = Control>) -> Judged<Vec<&'a Record>> {
        let (made, missing): (Vec<_>, Vec<_>) =
            wanted.into_iter().partition(|it| self.controls.contains_key(it));
        if !missing.is_empty() {
            return Err(missing);
        }
        Ok(made.iter().filter_map(|control| self.controls[control].as_deref()).collect())
    }

    /// A controller may never see a step that the next one overtakes.
    pub(super) fn folded_before(&self, position: usize) -> Judged<Vec<&'a Record>> {
        let stretches = self.record.history.overtaken_steps(position);
        self.controls(stretches.into_iter().map(|(first, last)| Control::Folded(first, last)))
    }

    /// The baseline, if the run has gone far enough to be compared with it, and no fault has made that unfair.
    pub(super) fn comparable(&self) -> Option<&'a Baseline> {
        self.baseline
            .filter(|_| self.record.halt.is_none() && self.record.obligation.is_none() && !self.was_forced())
    }

    pub(super) fn was_forced(&self) -> bool {
        self.record.history.rests().any(|(.., arrival)| *arrival == Arrival::Forced)
    }

    pub(super) fn tolerates(&self, complaint: Tolerated, label: &str, position: usize) -> bool {
        self.has_a_tolerance(|tolerance| tolerance.covers(complaint, label, position))
    }

    /// Has the summary say why something was no finding, or else give that advice.
    pub(super) fn excuse(&self, habit: Option<&'static str>, why: &str) {
        let (objects, span) = Default::default();
        self.used.borrow_mut().push(Tolerance {
            of: Tolerated::Difference,
            objects,
            span,
            why: why.to_owned(),
            habit,
        });
    }

    /// The same, where one fault may have hidden the others of its pack.
    pub(super) fn show_nothing(&self, habit: Option<&'static str>, why: &str) {
        self.shows_nothing.set(true);
        self.excuse(habit, why);
    }

    pub(super) fn has_a_tolerance(&self, applies: impl Fn(&Tolerance) -> bool) -> bool {
        let found = self.tolerances.iter().find(|tolerance| applies(tolerance));
        self.used.borrow_mut().extend(found.cloned());
        found.is_some()
    }
}
