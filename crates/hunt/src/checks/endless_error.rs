//! `endless-error`: with no fault at all, a controller is refused, or logs the same error, for ever.

use std::time::Duration;

use super::Check;
use super::case::{Case, Judged};
use crate::history::{Arrival, Complaint, History, Record};
use crate::model::state;
use crate::model::text::{digest, duration_in_words, without_the_middle};
use crate::model::violation::{Point, Violation};
use crate::scenario::{Action, Scenario};

pub(crate) const CHECK: Check = Check { name: "endless-error", judge };

const FEWEST_TIMES: usize = 3;
const LONGEST_LINE: usize = 600;
/// A back-off doubles its pause, and adds jitter. One that is overdue by more than this has ended.
const GROWTH_OF_A_PAUSE: u32 = 3;
const JITTER: Duration = Duration::from_millis(250);

/// An error before any other step may be waiting for just that step, as for a Secret that is yet to come.
fn is_final(point: Point, scenario: &Scenario) -> bool {
    let mut deletions = scenario.steps.iter().filter(|step| matches!(step.action, Action::Delete(_)));
    (point == Point::End || deletions.any(|step| point == Point::BeforeStep(step.number)))
        && !scenario.has_a_fault_at(point)
}

/// The times of a complaint from the last step to a position.
fn times<'a>(complaint: &'a Complaint, history: &History, position: usize) -> &'a [Duration] {
    let until = |time| complaint.times.partition_point(|own| *own <= time);
    &complaint.times[until(history.time(history.start_of_step(position)))..until(history.time(position))]
}

/// The points at which a baseline run came to rest still complaining. A run that lingers there can tell more.
pub(crate) fn doubts(scenario: &Scenario, record: &Record) -> Vec<Point> {
    let (history, complaints) = (&record.history, record.complaints());
    let still_complains = |position| {
        let progress = history.changes_in(0..position).rfind(|(_, change)| state::is_progress(change));
        let since = progress.map_or(Duration::ZERO, |(position, _)| history.time(position));
        complaints
            .iter()
            .any(|complaint| matches!(times(complaint, history, position), [_, .., last] if *last > since))
    };
    let rests = history.rests().filter(|(_, point, _)| {
        scenario.allows(CHECK.name) && is_final(*point, scenario) && !history.has_lingered_at(*point)
    });
    rests.filter(|(position, ..)| still_complains(*position)).map(|(_, point, _)| point).collect()
}

fn judge(Case { scenario, record, .. }: &Case) -> Judged<Vec<Violation>> {
    let (history, mut rests) = (&record.history, record.history.rests().rev());
    let (Some((end, point, Arrival::Lingered)), Some((arrived, ..))) = (rests.next(), rests.next()) else {
        return Ok(Vec::new());
    };
    let endless = |complaint: Complaint| {
        // Periodic work may log an error in each round, and then succeed.
        let progress = history.changes_in(arrived..end).rfind(|(_, change)| {
            state::is_progress(change)
                && history.author(change).is_some_and(|actor| *actor == complaint.controller)
        });
        let (times, since) =
            (times(&complaint, history, end), progress.map(|(position, _)| history.time(position)));
        let times = Some(&times[times.partition_point(|time| Some(*time) <= since)..])
            .filter(|times| times.len() >= FEWEST_TIMES)?;
        let (first, last) = (times[0], times[times.len() - 1]);
        let pause = times.windows(2).map(|pair| pair[1] - pair[0]).max()?;
        if last <= history.time(arrived) || history.time(end) - last > pause * GROWTH_OF_A_PAUSE + JITTER {
            return None;
        }
        let Complaint { controller, is_refusal, pattern, text, .. } = &complaint;
        let deed = if *is_refusal { "is refused" } else { "logs the same error" };
        let details = vec![
            without_the_middle(LONGEST_LINE, &record.secrets.hidden(text)),
            format!(
                "{} times in {} {point}, and it has not stopped",
                times.len(),
                duration_in_words(last - first)
            ),
        ];
        let subject = format!("of {controller} {}", &digest(&record.secrets.starred(pattern))[..6]);
        Some(Violation::new(CHECK.name, subject, format!("{controller} {deed} for ever"), details))
    };
    // A controller often logs one failure in several ways. The same one must lead in every run, for one finding.
    let mut complaints = if is_final(point, scenario) { record.complaints() } else { Vec::new() };
    complaints.sort_by_cached_key(|complaint| (!complaint.is_refusal, complaint.pattern.clone()));
    Ok(complaints.into_iter().filter_map(endless).collect())
}
