//! Work that a controller does on a timer in every baseline run, and that leaves no lasting trace to compare.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use shakedown_objects::Str;

use super::record::Record;
use super::rhythm::{Beat, Part, Rhythms};
use crate::model::text::duration_in_words;
use crate::scenario::Scenario;

#[derive(Clone)]
pub(crate) struct Duty {
    pub beat: Beat,
    pub controller: Str,
    /// The stable label of an object that it was done to.
    pub object: String,
    /// From one round to the next, or else from the last step to its last round.
    pub interval: Duration,
    pub is_periodic: bool,
}

impl Duty {
    /// Those of one run, after its last step.
    pub fn all_in(record: &Record, scenario: &Scenario) -> BTreeMap<Beat, Duty> {
        let (history, rhythms) = (&record.history, record.rhythms(scenario));
        let (at_rest, end) = (history.skipped(history.end_of_steps()), history.skipped(history.len()));
        let duties = rhythms.pulses.iter().filter_map(|(beat, pulse)| {
            let ((controller, object), is_periodic) = (pulse.author.clone()?, pulse.is_periodic(end));
            let interval = if is_periodic { pulse.period } else { pulse.last - rhythms.step_at };
            (pulse.last > at_rest && (is_periodic || pulse.is_renewal)).then(|| {
                (beat.clone(), Duty { beat: beat.clone(), controller, object, interval, is_periodic })
            })
        });
        duties.collect()
    }

    pub fn shared_by(runs: &[Arc<Record>], scenario: &Scenario) -> Vec<Duty> {
        let all = Vec::from_iter(runs.iter().map(|run| Duty::all_in(run, scenario)));
        let first = all.first().into_iter().flat_map(BTreeMap::values);
        first.filter(|duty| all.iter().all(|run| run.contains_key(&duty.beat))).cloned().collect()
    }

    /// A controller that starts again may do a round at once, and that does not show that it has set its timer.
    pub fn is_done_in(&self, run: &Rhythms) -> bool {
        let since = if self.is_periodic { run.disturbed_at } else { run.step_at };
        run.pulses.get(&self.beat).is_some_and(|pulse| pulse.last >= since + self.interval / 2)
    }

    /// `changes data.token of Secret/a every 40m`.
    pub fn in_words(&self) -> String {
        let (object, interval) = (&self.object, duration_in_words(self.interval));
        let deed = match &self.beat.part {
            Part::Field(field) => format!("changes {field} of {object}"),
            Part::Life => format!("creates or deletes {object}"),
            Part::Time => format!("moves a time stamp of {object}"),
        };
        if self.is_periodic {
            format!("{deed} every {interval}")
        } else {
            format!("{deed} {interval} after the last step")
        }
    }
}
