//! What took time in a baseline run. The virtual clock hides that from someone who only watches.

use std::time::Duration;

use super::narration;
use crate::history::{Duty, Record};
use crate::model::text::duration_in_words;
use crate::scenario::Scenario;

/// Pods and first retries take less.
const LONG: Duration = Duration::from_secs(60);

/// The lines may hold secrets.
pub(super) fn of(scenario: &Scenario, record: &Record) -> Vec<String> {
    let history = &record.history;
    let waits =
        record.conduct.took.iter().filter(|(_, time)| **time >= LONG).filter_map(|(position, time)| {
            let step = scenario.steps.get(*position).filter(|step| step.awaited().is_some())?;
            Some(format!(
                "the wait of step {} comes true {} after the last step that acts",
                step.number,
                duration_in_words(*time)
            ))
        });
    let duties = Duty::all_in(record, scenario);
    let periodic = duties.values().filter(|duty| duty.is_periodic);
    let mut lines =
        Vec::from_iter(waits.chain(periodic.map(|duty| format!("{} {}", duty.controller, duty.in_words()))));

    let since_the_step =
        |position| history.skipped(position) - history.skipped(history.start_of_step(position));
    let late = record.last_late_change(scenario).filter(|_| duties.values().all(|duty| !duty.is_periodic));
    lines.extend(late.and_then(|(position, change)| {
        let (line, time) =
            (narration::describe(history, change, true)?, duration_in_words(since_the_step(position)));
        Some(format!("the last change comes {time} after the last step: {} {}", line.actor, line.text))
    }));

    let (looked, horizon) =
        (history.skipped(history.len()) - history.skipped(history.end_of_steps()), scenario.times.horizon());
    if scenario.times.is_virtual && record.halt.is_none() && record.is_complete() && looked + LONG < horizon {
        let [looked, horizon] = [looked, horizon].map(duration_in_words);
        lines.insert(0, format!("so many timers fire that the run looks {looked} ahead, and not {horizon}"));
    }
    lines
}
