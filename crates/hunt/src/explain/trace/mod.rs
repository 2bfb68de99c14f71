//! A whole run as a report shows it. No text in it holds a secret.

mod departure;
mod events;
mod fields;
mod moment;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use departure::Departure;
pub use events::{Event, Sort};
pub use fields::FieldChange;
pub use moment::{Moment, Staleness};

use crate::history::Record;
use crate::model::USER;
use crate::model::violation::Violation;
use crate::scenario::Scenario;

/// A longer run keeps its start, its end and what is marked.
const MOST_EVENTS: usize = 20_000;

#[derive(Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trace {
    /// The user, and each process under test. Any other actor is part of the cluster.
    pub cast: Vec<String>,
    pub events: Vec<Event>,
    /// How many of them came before the step in which the plan begins.
    pub prelude: usize,
    pub left_out: usize,
    /// `None` if no controller wrote anything.
    pub moment: Option<Moment>,
    /// `None` for a baseline run, and for one with the same writes in the same order.
    pub departure: Option<Departure>,
}

impl Trace {
    pub(crate) fn of(
        scenario: &Scenario,
        record: &Record,
        violation: &Violation,
        baseline: &[Arc<Record>],
    ) -> Trace {
        let (departs_at, departure) =
            departure::find(record, baseline).filter(|_| !record.plan.0.is_empty()).unzip();
        let (moment_at, moment) = moment::telling(record, violation.evidence.culprit).unzip();
        let mut events = events::of(scenario, record, violation);
        for event in events.iter_mut().filter(|event| event.revision.is_some()) {
            event.is_departure = event.revision == departs_at.flatten();
            event.is_moment = event.revision == moment_at;
        }

        let (all, mut number) = (events.len(), 0);
        events.retain(|event| {
            number += 1;
            number <= MOST_EVENTS / 2 || all - number < MOST_EVENTS / 2 || event.stands_out()
        });
        let precedes = |event: &&Event| event.step < record.plan.first_step() && !event.stands_out();
        Trace {
            cast: [USER.to_owned()]
                .into_iter()
                .chain(record.printed.iter().map(|it| it.name.clone()))
                .collect(),
            prelude: events.iter().take_while(precedes).count(),
            left_out: all - events.len(),
            events,
            moment,
            departure,
        }
    }
}

/// Findings are printed in assertions, where a whole run would bury them.
impl std::fmt::Debug for Trace {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "a trace of {} events", self.events.len())
    }
}
