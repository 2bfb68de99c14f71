//! `endless-error`: with no fault at all, a controller is refused, or logs the same error, forever.

use super::Check;
use super::case::{Case, Judged};
use crate::history::{Arrival, Complaint, Record};
use crate::model::text::{digest, duration_in_words};
use crate::model::violation::{Point, Violation};
use crate::scenario::{Action, Scenario};

pub(crate) const CHECK: Check = Check { name: "endless-error", judge };

/// An error before any other step may be waiting for just that step, as for a Secret that is yet to come.
fn is_final(point: Point, scenario: &Scenario) -> bool {
    let mut deletions = scenario.steps.iter().filter(|step| matches!(step.action, Action::Delete(_)));
    (point == Point::End || deletions.any(|step| point == Point::BeforeStep(step.number)))
        && !scenario.has_a_fault_at(point)
}

/// The points at which a baseline run came to rest still complaining. A run that lingers there can tell more.
pub(crate) fn doubts(scenario: &Scenario, record: &Record) -> Vec<Point> {
    let history = &record.history;
    let still_complains = |end| !record.lasting_complaints(&(history.start_of_step(end)..end)).is_empty();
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
        let times = complaint.endless_in(history, &(history.start_of_step(end)..end), arrived)?;
        let (first, last) = (times[0], times[times.len() - 1]);
        let Complaint { controller, is_refusal, pattern, .. } = &complaint;
        let deed = if *is_refusal { "is refused" } else { "logs the same error" };
        let details = vec![
            complaint.in_words(&record.secrets),
            format!(
                "{} times in {} {point}, and it has not stopped",
                times.len(),
                duration_in_words(last - first)
            ),
        ];
        let subject = format!("of {controller} {}", &digest(&record.secrets.starred(pattern))[..6]);
        Some(Violation::new(CHECK.name, subject, format!("{controller} {deed} forever"), details))
    };
    // A controller often logs one failure in several ways. The same one must lead in every run, for one finding.
    let mut complaints = if is_final(point, scenario) { record.complaints().to_vec() } else { Vec::new() };
    complaints.sort_by_cached_key(|complaint| (!complaint.is_refusal, complaint.pattern.clone()));
    Ok(complaints.into_iter().filter_map(endless).collect())
}
