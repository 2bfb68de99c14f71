//! What a controller had been sent when it made a write, beside what was true when that write landed.

mod deliveries;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use shakedown_cluster::Change;
use shakedown_gateway::{Call, Traffic};
use shakedown_objects::Value;
use shakedown_objects::route::RequestId;

use super::fields::{self, FieldChange};
use crate::history::Entry;
use crate::narration::{self, Line};
use crate::plan::Plan;
use crate::run::Outcome;
use crate::world;
use deliveries::{Deliveries, Key, key_of};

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
    /// The position of its request in the history.
    sent_at: usize,
}

/// The first write that was made on old knowledge, of these: the culprit, those that the plan struck, and those that
/// followed. Failing that, the first of them, or the last write. Also gives its revision.
pub(super) fn telling_moment(plan: &Plan, outcome: &Outcome, culprit: Option<u64>) -> Option<(u64, Moment)> {
    let history = &outcome.history;
    let (mut sent_at, mut struck) = (HashMap::<RequestId, usize>::new(), Vec::new());
    let mut writes = Vec::new();
    for (position, entry) in history.entries.iter().enumerate() {
        match entry {
            Entry::Traffic(Traffic::Request(call)) => _ = sent_at.insert(call.id, position),
            Entry::Struck { request, .. } => struck.push(*request),
            Entry::Change(change) if culprit.is_none_or(|culprit| change.revision <= culprit) => {
                let call = change.origin.and_then(|id| history.call(id));
                let Some(call) = call.filter(|call| outcome.replica(call).is_some()) else { continue };
                let rank = match struck.contains(&call.id) {
                    _ if culprit == Some(change.revision) => Some(0),
                    true => Some(1),
                    false => (!struck.is_empty()).then_some(2),
                };
                let line = narration::describe(history, change, rank == Some(0));
                writes.extend(
                    line.map(|line| (rank, line, Write { call, change, sent_at: sent_at[&call.id] })),
                );
            }
            _ => {}
        }
    }
    let mut candidates: Vec<_> = writes.iter().filter(|(rank, ..)| rank.is_some()).collect();
    candidates.sort_by_key(|(rank, ..)| *rank);
    candidates.extend(writes.last());

    let deliveries = Deliveries::of(plan, outcome);
    let mut moments = candidates.into_iter().take(MOST_CANDIDATES).map(|(_, line, write)| {
        let mut stale = stale_objects(write, &deliveries, outcome);
        let left_out = stale.drain(stale.len().min(MOST_OBJECTS)..).len();
        let actor = outcome.replica(write.call).unwrap_or(&line.actor);
        let line = Line::new(actor, line.text.clone()).hiding(&outcome.secrets);
        (write.change.revision, Moment { write: line, stale, left_out })
    });
    let first = moments.next()?;
    let is_telling = |(_, moment): &(u64, Moment)| !moment.stale.is_empty();
    Some(if is_telling(&first) { first } else { moments.find(is_telling).unwrap_or(first) })
}

fn stale_objects(write: &Write, deliveries: &Deliveries, outcome: &Outcome) -> Vec<Staleness> {
    let Outcome { history, secrets, .. } = outcome;
    let known = deliveries.known_to(write.call.credential, write.sent_at);
    let mut lives: BTreeMap<Key, Vec<&Change>> = BTreeMap::new();
    for change in history.changes().take_while(|change| change.revision < write.change.revision) {
        lives.entry(key_of(world::subject(change))).or_default().push(change);
    }

    let staleness = |(key, life): (&Key, &Vec<&Change>)| {
        let (last, truth) = life.last().map(|last| (world::subject(last), last.after.as_ref()))?;
        let mut versions = life.iter().flat_map(|change| change.before.iter().chain(&change.after));
        let sent = match known.version_of(key, last).filter(|_| !world::is_chatter_object(last))? {
            Some(version) => Some(versions.find(|object| object.resource_version().parse() == Ok(version))?),
            None => None,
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
    let (written, calm_until) = (key_of(world::subject(write.change)), history.revision_at_first_strike());
    let latest = |life: &[&Change]| life.last().map_or(0, |last| last.revision);
    // What it read once, and has not changed since the plan struck, is as old in a calm run.
    let matters = |(key, life): &(&Key, &Vec<&Change>)| {
        **key == written || latest(life) > calm_until || known.watches(key, world::subject(life[0]))
    };
    let mut objects: Vec<_> = lives.iter().filter(matters).collect();
    objects.sort_by_key(|(key, life)| (**key != written, Reverse(latest(life))));
    objects.into_iter().filter_map(staleness).collect()
}
