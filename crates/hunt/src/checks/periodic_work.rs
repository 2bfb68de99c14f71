//! `periodic-work`: a controller stops work that it does on a timer in the baseline, such as a renewal.

use super::Check;
use super::case::{Case, Judged};
use super::naming::Authors;
use super::recovery;
use crate::history::{Arrival, Baseline, Duty, Part, Present, Rhythms, beats};
use crate::model::text::duration_in_words;
use crate::model::violation::{Evidence, Point, Violation};
use crate::model::world::kind_in;
use crate::scenario::Scenario;

pub(super) const CHECK: Check = Check { name: "periodic-work", judge };

/// Those that a run has yet to do, the most telling first.
pub(super) fn undone<'a>(scenario: &Scenario, baseline: &'a Baseline, run: &Rhythms) -> Vec<&'a Duty> {
    let duties = baseline.duties.iter().filter(|_| scenario.allows(CHECK.name));
    let mut undone = Vec::from_iter(duties.filter(|duty| !duty.is_done_in(run)));
    undone.sort_by_key(|duty| duty.beat.part == Part::Time);
    undone
}

fn judge(case @ Case { scenario, record, .. }: &Case) -> Judged<Vec<Violation>> {
    let history = &record.history;
    let (Some(baseline), Some((position, Point::End, Arrival::Missed(miss)))) =
        (case.comparable(), history.rests().next_back())
    else {
        return Ok(Vec::new());
    };
    // In another state than the baseline's, a controller may have other work.
    let state = Present::before(position, scenario, record).snapshot();
    let is_comparable = || {
        baseline.expected[&Point::End].differences_but(state, |it| baseline.has_a_rhythm_for(it)).is_empty()
    };
    let rhythms = record.rhythms(scenario);
    let undone = undone(scenario, baseline, &rhythms);
    let Some(first) = undone.first().filter(|_| is_comparable()) else { return Ok(Vec::new()) };

    let waited = duration_in_words(history.skipped(position) - rhythms.disturbed_at);
    let details = undone.iter().take(3).map(|duty| {
        format!("in a baseline run it {}, but here it has not done so for {waited}", duty.in_words())
    });
    let (kind, name) = (kind_in(&first.object), first.object.rsplit('/').next().unwrap_or(""));
    let violation = Violation::new(
        CHECK.name,
        Authors::of(record, scenario).generic(kind, name),
        format!("{} gives up work that it does on a timer", first.controller),
        details.collect(),
    );
    let does_it =
        |change| beats(change, &record.ignored(scenario)).iter().any(|(beat, _)| *beat == first.beat);
    let recovers_when_forced = record.aftermath.as_ref().map(|changes| changes.iter().any(does_it));
    let objects = undone.iter().map(|duty| duty.object.clone()).collect();
    let evidence = Evidence { objects, miss: Some(miss.clone()), is_comparison: true, ..Evidence::default() };
    Ok(recovery::unless_excused(case, Violation { recovers_when_forced, evidence, ..violation })
        .into_iter()
        .collect())
}
