//! Which single faults can share a run without hiding one another's damage.
//!
//! They are of one family, since a restart or a retry puts right much of what another sort of fault has left. The
//! state is compared at each point of rest, so faults with such a point between them are judged apart. Between two
//! points, the run lets one strike only once the one before is over.

use std::collections::{BTreeMap, HashSet};

use crate::faults::{Packing, Varied};
use crate::plan::{Fault, Occasion};

const MOST_FAULTS: usize = 24;
/// Many more failures in a row would only test how long a back-off can grow.
const MOST_IN_A_STEP: usize = 8;
/// With more, most writes would hold a value that the controller declines, and have to be taken apart.
const MOST_FIELDS: usize = 4;

#[derive(Default)]
pub(super) struct Pack {
    /// How much of each step is taken, by its number and by whether its point of rest is meant.
    taken: BTreeMap<(usize, bool), usize>,
    occasions: HashSet<Occasion>,
    size: usize,
    /// The object and the point of its spec changes, and their fields up to the first list.
    write: Option<(String, Occasion)>,
    fields: Vec<String>,
}

impl Pack {
    pub fn is_full(&self) -> bool {
        self.size >= MOST_FAULTS
    }

    /// False if it has no room for that one. An empty pack takes any.
    pub fn take(&mut self, fault: &Fault) -> bool {
        let (packing, at) = (fault.family().packing, &fault.at);
        if let Some(varied) = fault.behaviour().varied() {
            return self.take_a_field(&varied, at);
        }
        let needs_the_run = packing == Packing::Never || fault.through_step.is_some();
        // A retry after another fault would upset the count of the requests that pass first.
        let counts = match at {
            Occasion::Request(trigger) => trigger.request.verb.writes() && trigger.skip > 0,
            Occasion::Connection(connection) => connection.skip > 0,
            Occasion::Rest(_) => false,
        };
        let needs_the_step = counts || packing == Packing::OnceInAStep && !at.is_at_rest();
        let (size, share) =
            (if needs_the_run { MOST_FAULTS } else { 1 }, if needs_the_step { MOST_IN_A_STEP } else { 1 });
        let taken = self.taken.entry((at.after_step(), at.is_at_rest())).or_default();
        let fits = self.size + size <= MOST_FAULTS
            && *taken + share <= MOST_IN_A_STEP
            && (at.is_at_rest() || self.occasions.insert(at.clone()));
        if fits {
            (self.size, *taken) = (self.size + size, *taken + share);
        }
        fits
    }

    fn take_a_field(&mut self, Varied { object, field, needs_the_run }: &Varied, at: &Occasion) -> bool {
        let (write, field) = ((object.to_string(), at.clone()), field.split('[').next().unwrap_or(field));
        let size = if *needs_the_run { MOST_FAULTS } else { MOST_FAULTS / MOST_FIELDS };
        let fits = *self.write.get_or_insert(write.clone()) == write
            && self.size + size <= MOST_FAULTS
            && self.fields.iter().all(|other| !other.starts_with(field) && !field.starts_with(other));
        if fits {
            self.size += size;
            self.fields.push(field.to_owned());
        }
        fits
    }
}
