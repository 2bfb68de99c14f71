//! What a controller had been sent when it made a write, beside what was true when that write landed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use shakedown_objects::Value;

use super::fields::{self, FieldChange};
use crate::explain::narration;
use crate::history::{Call, Entry, Key, Record, key_of};
use crate::model::text::Line;
use crate::model::world::{self, Change};
use crate::plan::Fault;

const MOST_CANDIDATES: usize = 20;
const MOST_OBJECTS: usize = 8;

#[derive(Serialize, Deserialize)]
#[non_exhaustive]
pub struct Moment {
    pub write: Line,
    /// Empty if its author knew all that it watches. The written object comes first, then the latest changed.
    pub stale: Vec<Staleness>,
    pub left_out: usize,
}

#[derive(Serialize, Deserialize)]
#[non_exhaustive]
pub struct Staleness {
    pub object: String,
    /// The version last sent, and the true one. `None` is no object.
    pub sent: Option<String>,
    pub truth: Option<String>,
    pub changed_by: BTreeSet<String>,
    /// From the one to the other.
    pub fields: Vec<FieldChange>,
}

struct Write<'a> {
    call: &'a Call,
    change: &'a Change,
}

/// The first write that was made on old knowledge, of these: the culprit, those that the plan struck, and those that
/// followed. Failing that, the first of them, or the last write. Also gives its revision.
pub(super) fn telling(record: &Record, culprit: Option<u64>) -> Option<(u64, Moment)> {
    let history = &record.history;
    let (mut struck, mut writes) = (Vec::new(), Vec::new());
    for entry in history.entries() {
        match entry {
            Entry::Struck { request, .. } => struck.push(*request),
            Entry::Change(change) if culprit.is_none_or(|culprit| change.revision <= culprit) => {
                let call = history.cause(change);
                let Some(call) = call.filter(|call| record.replica(call).is_some()) else { continue };
                let rank = match struck.contains(&Some(call.id)) {
                    _ if culprit == Some(change.revision) => Some(0),
                    true => Some(1),
                    false => (!struck.is_empty()).then_some(2),
                };
                let line = narration::describe(history, change, rank == Some(0));
                writes.extend(line.map(|line| (rank, line, Write { call, change })));
            }
            _ => {}
        }
    }
    let mut candidates: Vec<_> = writes.iter().filter(|(rank, ..)| rank.is_some()).collect();
    candidates.sort_by_key(|(rank, ..)| *rank);
    candidates.extend(writes.last());

    let mut moments = candidates.into_iter().take(MOST_CANDIDATES).map(|(_, line, write)| {
        let mut stale = stale_objects(write, record);
        let left_out = stale.drain(stale.len().min(MOST_OBJECTS)..).len();
        let actor = record.replica(write.call).unwrap_or(&line.actor);
        let line = record.secrets.hidden_in_line(Line::new(actor, line.text.clone()));
        (write.change.revision, Moment { write: line, stale, left_out })
    });
    let first = moments.next()?;
    let is_telling = |(_, moment): &(u64, Moment)| !moment.stale.is_empty();
    Some(if is_telling(&first) { first } else { moments.find(is_telling).unwrap_or(first) })
}

fn stale_objects(write: &Write, record: &Record) -> Vec<Staleness> {
    let Record { plan, history, secrets, catalog, .. } = record;
    let (knowledge, sent_at) = (record.knowledge(), history.position_of(write.call.id).unwrap_or(0));
    let heard_of = |object: &Value| {
        knowledge.of(write.call.process, object, sent_at).filter(|_| !world::is_chatter_object(object))
    };
    let deafened = plan.0.iter().filter_map(Fault::deafens).filter(|(actor, _)| write.call.is_by(actor));
    let lagging = Vec::from_iter(
        deafened.filter_map(|(_, resource)| catalog.resolve(&resource).ok().map(world::stored_kind)),
    );
    let mut lives: BTreeMap<Key, Vec<&Change>> = BTreeMap::new();
    for change in history.changes().take_while(|change| change.revision < write.change.revision) {
        lives.entry(key_of(change.subject())).or_default().push(change);
    }

    let staleness = |(key, life): (&Key, &Vec<&Change>)| {
        let (last, truth) = life.last().map(|last| (last.subject(), last.after.as_ref()))?;
        let mut versions = life.iter().flat_map(|change| change.before.iter().chain(&change.after));
        // The answer to a write does not reach a cache, and must not hide that it lags.
        let heard = heard_of(last)?;
        let known = if lagging.contains(&key.0) && !heard.is_read_live { heard.read? } else { heard.told };
        let sent = match known.exists {
            true => Some(versions.find(|object| object.resource_version().parse() == Ok(known.revision))?),
            false => None,
        };
        let both = sent.zip(truth);
        let fields = both.map(|(sent, truth)| fields::changes(sent, truth, secrets)).unwrap_or_default();
        if fields.is_empty() && sent.map(Value::uid) == truth.map(Value::uid) {
            return None;
        }
        let unseen = life.iter().rev().take_while(|change| change.after.as_ref() != sent);
        let version = |object: &Value| object.resource_version().to_owned();
        Some(Staleness {
            object: secrets.hidden(&world::label_of(last)),
            sent: sent.map(version),
            truth: truth.map(version),
            changed_by: unseen.filter_map(|change| Some(history.author(change)?.to_string())).collect(),
            fields,
        })
    };
    let before_any_fault =
        history.changes_in(0..history.strike(0).map_or(0, |(position, _)| position)).next_back();
    let (written, faultless_until) =
        (key_of(write.change.subject()), before_any_fault.map_or(0, |(_, change)| change.revision));
    let latest = |life: &[&Change]| life.last().map_or(0, |last| last.revision);
    // What it read once, and has not changed since the plan struck, is as old in a baseline run.
    let matters = |(key, life): &(&Key, &Vec<&Change>)| {
        **key == written
            || latest(life) > faultless_until
            || heard_of(life[0].subject()).is_some_and(|heard| heard.is_watched)
    };
    let mut objects: Vec<_> = lives.iter().filter(matters).collect();
    objects.sort_by_key(|(key, life)| (**key != written, Reverse(latest(life))));
    objects.into_iter().filter_map(staleness).collect()
}
