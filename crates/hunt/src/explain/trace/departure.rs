//! The first write, once the plan has struck, that the baseline runs do not make or make later.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::explain::narration;
use crate::history::{Entry, History, Record};
use crate::model::state;
use crate::model::text::Line;
use crate::model::world::{self, Change};

#[derive(Serialize, Deserialize)]
#[non_exhaustive]
pub struct Departure {
    /// `None` if the run only stops short.
    pub write: Option<Line>,
    /// The next write that every baseline run makes. `None` if they make no more.
    pub expected: Option<Line>,
}

/// An actor, an object, and the field that tells most about a write.
type Deed = (String, String, String);

/// Names a write across runs.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Name {
    deed: Deed,
    value: Option<String>,
    /// How many like it came before.
    repetition: usize,
}

struct Write<'a> {
    name: Name,
    change: &'a Change,
    line: Line,
    follows_a_strike: bool,
}

fn writes(history: &History) -> Vec<Write<'_>> {
    let (mut writes, mut counts, mut follows_a_strike) = (Vec::new(), HashMap::new(), false);
    for entry in history.entries() {
        follows_a_strike |= matches!(entry, Entry::Struck { .. });
        let Entry::Change(change) = entry else { continue };
        let Some(line) = narration::describe(history, change, false) else { continue };
        let (field, value) = match (&change.before, &change.after) {
            (Some(before), Some(after)) => state::edits(before, after)
                .into_iter()
                .next()
                .map(|edit| (edit.field, edit.to))
                .unwrap_or_default(),
            (_, after) => (String::new(), after.as_ref().map(|_| String::new())),
        };
        let deed = (line.actor.clone(), world::stable_label(change.subject()), field);
        let count: &mut usize = counts.entry((deed.clone(), value.clone())).or_default();
        writes.push(Write { name: Name { deed, value, repetition: *count }, change, line, follows_a_strike });
        *count += 1;
    }
    writes
}

/// Also gives the revision of the write.
pub(super) fn find(record: &Record, baseline: &[Arc<Record>]) -> Option<(Option<u64>, Departure)> {
    let baseline: Vec<_> = baseline.iter().map(|run| writes(&run.history)).collect();
    let orders: Vec<HashMap<&Name, usize>> =
        baseline.iter().map(|run| run.iter().map(|write| &write.name).zip(0..).collect()).collect();
    let is_certain = |write: &&Write| orders.iter().all(|order| order.contains_key(&write.name));
    // What differs among baseline runs, as a random value does, is no departure from them.
    let varying: HashSet<&Deed> =
        baseline.iter().flatten().filter(|write| !is_certain(write)).map(|write| &write.name.deed).collect();
    let mut certain = baseline.first()?.iter().filter(is_certain).peekable();
    let shown = |write: &Write| record.secrets.hidden_in_line(write.line.clone());

    let mut made = HashSet::new();
    for write in writes(&record.history) {
        while certain.next_if(|next| made.contains(&next.name)).is_some() {}
        let overtakes = |next: &&Write| {
            orders.iter().all(|order| order.get(&write.name).is_some_and(|own| order[&next.name] < *own))
        };
        let is_new = !is_certain(&&write) && !varying.contains(&write.name.deed);
        if write.follows_a_strike && (is_new || certain.peek().is_some_and(overtakes)) {
            let departure = Departure { write: Some(shown(&write)), expected: certain.next().map(shown) };
            return Some((Some(write.change.revision), departure));
        }
        made.insert(write.name);
    }
    let missing = certain.find(|next| !made.contains(&next.name))?;
    Some((None, Departure { write: None, expected: Some(shown(missing)) }))
}
