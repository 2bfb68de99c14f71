//! `end-state`: the cluster comes to rest, before a step or after the last, in another state than in the baseline.

use std::collections::{HashMap, HashSet};

use super::case::{Case, Control, Judged};
use super::goal::{self, Amiss};
use super::naming::Authors;
use super::{Check, recovery, succession};
use crate::history::{Arrival, Baseline, Present, Tolerated};
use crate::model::state::{Difference, Snapshot};
use crate::model::violation::{Evidence, Miss, Point, Violation};

pub(super) const CHECK: Check = Check { name: goal::END_STATE, judge };

const MOST_DETAILS: usize = 8;
const MOST_FIELDS_OF_AN_OBJECT: usize = 3;

fn judge(case: &Case) -> Judged<Vec<Violation>> {
    let Some(baseline) = case.comparable() else { return Ok(Vec::new()) };
    let mut violations = Vec::new();
    for (position, point, arrival) in case.record.history.rests() {
        if let Arrival::Missed(miss) = arrival {
            violations.extend(at_a_miss(case, baseline, position, point, miss)?);
        }
    }
    // What a patient wait has shown goes before what is only suspected.
    violations.sort_by_key(|violation| violation.suspicion().is_some());
    Ok(violations)
}

fn at_a_miss(
    case: &Case,
    baseline: &Baseline,
    position: usize,
    point: Point,
    miss: &Miss,
) -> Judged<Vec<Violation>> {
    let Case { scenario, record, .. } = case;
    let present = Present::before(position, scenario, record);
    let (state, mut expected) = (present.snapshot(), baseline.expected[&point].clone());
    for folded in case.folded_before(position)? {
        folded.states(scenario).last(point).inspect(|state| expected.also_accept(state));
    }
    let is_tolerated = |difference: &Difference| {
        baseline.has_a_rhythm_for(difference)
            || case.tolerates(Tolerated::Difference, &difference.object.label(), position)
    };
    let at_first = expected.differences_but(state.clone(), is_tolerated);
    if at_first.is_empty()
        || case.has_a_tolerance(|it| succession::explains(it, &at_first))
        || succession::is_among_answering_pods(scenario, &present.world, &at_first)
    {
        return Ok(Vec::new());
    }
    let controls = case
        .controls([Control::Lingering(point), Control::Forcing].into_iter().filter(|_| miss.was_patient))?;
    for states in controls.iter().map(|control| control.states(scenario)) {
        match states.at(point, Arrival::Lingered).last() {
            Some(state) => expected.also_accept(state),
            None => states.at(point, Arrival::Forced).for_each(|state| expected.also_accept(state)),
        }
    }
    let is_excused = |it: &Difference| {
        is_tolerated(it) || controls.iter().any(|control| control.rhythms(scenario).explain(it))
    };
    let differences_of = |state: Snapshot| expected.differences_but(state, is_excused);
    let mut differences = differences_of(state);
    if differences.is_empty() {
        // It is the state after the wait that is harmless. The one before it may also be that of a run which is stuck.
        let unmet = goal::difference(scenario, baseline, &present, point, || case.tolerances.clone());
        case.harmless
            .borrow_mut()
            .extend(unmet.filter(|it| it.sort == Amiss::Difference).map(|it| it.symptom));
    }

    let forced = recovery::after_forcing(case).filter(|_| miss.was_patient && !differences.is_empty());
    let recovers_when_forced = forced.map(|forced| differences_of(forced.snapshot()).is_empty());
    let when = if point == Point::End { String::new() } else { format!(" {point}") };
    let mut violations = Vec::new();
    while !differences.is_empty() {
        let told = Telling::of(case, baseline, &differences);
        let summary = format!("the cluster settles{when} in a different state than it does without faults");
        let mut violation =
            Violation::new(CHECK.name, &told.subject, summary, told.lines("in a baseline run"));
        let objects = Vec::from_iter(differences.iter().map(|difference| difference.object.label()));
        let is_about_them =
            |disagreement: &&String| objects.iter().any(|it| disagreement.starts_with(&format!("{it} ")));
        violation.details.extend(expected.disagreements().iter().find(is_about_them).cloned());
        let evidence = Evidence {
            objects,
            span: Some(0..position),
            miss: Some(miss.clone()),
            is_comparison: true,
            ..Evidence::default()
        };
        // One that is accepted must not hide another in the same state.
        differences = if scenario.accepts(&violation.id) { told.unrelated } else { Vec::new() };
        violations.extend(recovery::unless_excused(
            case,
            Violation { recovers_when_forced, evidence, ..violation },
        ));
    }
    Ok(violations)
}

/// Some differences, with the user's own objects first, and without those that merely follow from another.
pub(super) struct Telling<'a> {
    /// The one that is most likely the cause of the others, without what is particular to this run.
    pub subject: String,
    /// Those of other objects, which need not follow from it.
    unrelated: Vec<Difference>,
    shown: Vec<&'a Difference>,
    all: usize,
}

impl<'a> Telling<'a> {
    /// Takes one or more.
    pub fn of(case: &Case, baseline: &Baseline, differences: &'a [Difference]) -> Self {
        let (own, usual) =
            (Authors::of(case.record, case.scenario), Authors::of(&baseline.runs[0], case.scenario));
        let distance_from_the_user = |difference: &Difference| {
            let label = difference.object.label();
            let is_among = |labels: fn(&Authors) -> &HashSet<String>| {
                [&own, &usual].iter().any(|it| labels(it).contains(&label))
            };
            // A name that is made up is not known as a label, and it is a controller that makes names up.
            let is_a_controllers = is_among(|it| &it.of_a_controller) || difference.object.name == "*";
            [is_among(|it| &it.of_the_user), is_a_controllers, true].into_iter().position(|is| is)
        };
        let is_status =
            |difference: &Difference| difference.field().is_some_and(|field| field.starts_with("status"));
        let labels = |is_meant: &dyn Fn(&Difference) -> bool| -> HashSet<String> {
            differences.iter().filter(|it| is_meant(it)).map(|it| it.object.label()).collect()
        };
        let (counted, otherwise_wrong) = (labels(&|it| it.field().is_none()), labels(&|it| !is_status(it)));
        let follows = |it: &&Difference| {
            it.owners().iter().any(|owner| counted.contains(owner) && *owner != it.object.label())
                || is_status(it) && otherwise_wrong.contains(&it.object.label())
        };
        let mut shown = Vec::from_iter(differences.iter().filter(|it| !follows(it)));
        shown.extend(differences.first().filter(|_| shown.is_empty()));
        shown.sort_by_cached_key(|difference| distance_from_the_user(difference));
        // What the built-in controllers make of an object follows from that object.
        let is_built_in = |difference: &Difference| distance_from_the_user(difference) == Some(2);
        if shown.iter().any(|it| !is_built_in(it) && !is_status(it)) {
            shown.retain(|difference| !is_built_in(difference));
        }

        // A controller keeps notes on its work in annotations.
        let is_a_note = |it: &Difference| is_status(it) || it.nature().starts_with("metadata.annotations");
        let cause = shown.iter().min_by_key(|it| (is_built_in(it), is_a_note(it), it.field().is_some()));
        let generic = |it: &Difference| own.generic(&it.object.kind.1, &it.object.name);
        let subject = cause.map(|it| format!("{} {}", generic(it), it.nature())).unwrap_or_default();
        let is_unrelated = |it: &&Difference| {
            !is_a_note(it) && !is_built_in(it) && cause.is_some_and(|cause| generic(cause) != generic(it))
        };
        let unrelated = shown.iter().copied().filter(is_unrelated).cloned().collect();
        let mut fields = HashMap::new();
        shown.retain(|it| {
            *fields.entry(&it.object).and_modify(|count| *count += 1).or_insert(1) <= MOST_FIELDS_OF_AN_OBJECT
        });
        shown.truncate(MOST_DETAILS);
        Telling { subject, unrelated, shown, all: differences.len() }
    }

    /// `elsewhere` says where the expected state was seen.
    pub fn lines(&self, elsewhere: &str) -> Vec<String> {
        let rest =
            Some(self.all - self.shown.len()).filter(|rest| *rest > 0).map(|rest| format!("and {rest} more"));
        self.shown.iter().map(|difference| difference.in_words(elsewhere)).chain(rest).collect()
    }
}
