//! Which version of which object each process under test had been sent, at any place of a history.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use shakedown_gateway::Credential;
use shakedown_objects::route::{Verb, query_pairs};
use shakedown_objects::selector::{FieldSelector, LabelSelector};
use shakedown_objects::{Str, Value, wire};

use super::call::Call;
use super::entries::Entry;
use super::record::Record;
use crate::model::world::{self, Kind};

/// A kind, a namespace and a name.
pub(crate) type Key = (Kind, Str, Str);

pub(crate) fn key_of(object: &Value) -> Key {
    (world::kind_of(object), object.namespace().into(), object.name().into())
}

/// What a list or a watch asks for.
struct Scope {
    namespace: Str,
    labels: LabelSelector,
    fields: FieldSelector,
}

impl Scope {
    fn of(call: &Call) -> Option<Scope> {
        let given = |name| query_pairs(&call.query).find(|(key, _)| key == name).unwrap_or_default().1;
        Some(Scope {
            namespace: call.route.as_ref()?.namespace.clone(),
            labels: LabelSelector::parse(&given("labelSelector")).ok()?,
            fields: FieldSelector::parse(&given("fieldSelector")).ok()?,
        })
    }

    fn covers(&self, object: &Value) -> bool {
        (self.namespace.is_empty() || self.namespace == object.namespace())
            && self.labels.matches(object.labels())
            && self.fields.matches(|field| object.at(field).text().to_owned())
    }
}

/// An object as of a revision, or that it was not there then.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Version {
    pub revision: u64,
    pub exists: bool,
}

/// What a process has heard of an object.
#[derive(Clone, Copy)]
pub(crate) struct Heard {
    /// From reads and events, which is what a cache holds. `None` if it never asked.
    pub read: Option<Version>,
    /// From those, and from the answers to its own writes.
    pub told: Version,
    pub is_watched: bool,
    /// It also gets such objects from the server, one by one.
    pub is_read_live: bool,
}

/// What one process, from its start to its end, was sent. Each delivery has its position in the history.
#[derive(Default)]
struct Life {
    began: usize,
    /// With whether it came as the answer to a write.
    objects: HashMap<Key, Vec<(usize, Version, bool)>>,
    /// A list is whole, so what it does not hold was not there at its revision.
    lists: HashMap<Kind, Vec<(usize, Scope, u64)>>,
    watches: HashMap<Kind, Vec<(usize, Scope)>>,
    read_live: HashSet<Kind>,
    /// The kinds of which it got something in a form that cannot be read, such as a table.
    unreadable: HashSet<Kind>,
}

#[derive(Default)]
pub(crate) struct Knowledge(HashMap<Option<Credential>, Vec<Life>>);

impl Record {
    pub fn knowledge(&self) -> Arc<Knowledge> {
        self.reading(|| {
            let (mut knowledge, mut revision) = (Knowledge::default(), 0);
            knowledge.0.extend(self.printed.iter().map(|replica| (replica.process, vec![Life::default()])));
            for (position, entry) in self.history.entries().iter().enumerate() {
                match entry {
                    Entry::Change(change) => revision = change.revision,
                    Entry::Restarted { process } => {
                        knowledge
                            .0
                            .entry(*process)
                            .or_default()
                            .push(Life { began: position, ..Life::default() });
                    }
                    Entry::Response { request, .. } | Entry::Event { request, .. } => {
                        let Some(call) = self.history.call(*request) else { continue };
                        let Some(life) =
                            knowledge.0.get_mut(&call.process).and_then(|lives| lives.last_mut())
                        else {
                            continue;
                        };
                        let facts = call.route.as_ref().and_then(|route| self.catalog.of_route(route));
                        facts.and_then(|facts| {
                            life.receive(entry, position, call, world::stored_kind(facts), revision)
                        });
                    }
                    _ => {}
                }
            }
            knowledge
        })
    }
}

fn revision_of(value: &Value) -> Option<u64> {
    value.resource_version().parse().ok()
}

impl Life {
    /// `now` is the cluster's revision.
    fn receive(&mut self, entry: &Entry, position: usize, call: &Call, kind: Kind, now: u64) -> Option<()> {
        let route =
            call.route.as_ref().filter(|route| ["", "status"].contains(&route.subresource.as_str()))?;
        self.read_live.extend((route.verb == Verb::Get).then(|| kind.clone()));
        let (objects, exist) = match (entry, route.verb) {
            (Entry::Event { frame, .. }, _) => {
                let (sort, object) = wire::event(frame).unwrap_or_default();
                (sort != "BOOKMARK" && sort != "ERROR").then(|| (vec![object], sort != "DELETED"))?
            }
            (Entry::Response { code: 404, .. }, Verb::Get) => {
                let absence = (position, Version { revision: now, exists: false }, false);
                self.objects
                    .entry((kind, route.namespace.clone(), route.name.clone()))
                    .or_default()
                    .push(absence);
                return Some(());
            }
            (Entry::Response { code: ..300, .. }, Verb::Watch) => {
                self.watches.entry(kind).or_default().push((position, Scope::of(call)?));
                return Some(());
            }
            (Entry::Response { code: ..300, body, .. }, Verb::List) => {
                let list = wire::body(body);
                let is_whole = list.at("metadata.continue").is_empty() && !call.query.contains("continue=");
                match revision_of(&list).filter(|_| list["rows"].is_null()) {
                    Some(at) if is_whole => {
                        self.lists.entry(kind.clone()).or_default().push((position, Scope::of(call)?, at))
                    }
                    Some(_) => {}
                    None => _ = self.unreadable.insert(kind.clone()),
                }
                (list["items"].items().to_vec(), true)
            }
            (
                Entry::Response { code: ..300, body, .. },
                Verb::Get | Verb::Create | Verb::Update | Verb::Patch,
            ) if !call.is_dry_run() => (vec![wire::body(body)], true),
            _ => return None,
        };
        for object in objects {
            let Some(revision) = revision_of(&object).filter(|_| !object.name().is_empty()) else {
                self.unreadable.insert(kind.clone());
                continue;
            };
            let key = (kind.clone(), object.namespace().into(), object.name().into());
            let delivery = (position, Version { revision, exists: exist }, route.verb.writes());
            self.objects.entry(key).or_default().push(delivery);
        }
        Some(())
    }
}

impl Knowledge {
    /// What a process had heard of an object before a position. `None` if nothing, or if that cannot be told.
    pub fn of(&self, process: Option<Credential>, object: &Value, before: usize) -> Option<Heard> {
        let (life, key) = (self.0.get(&process)?.iter().rfind(|life| life.began <= before)?, key_of(object));
        let kind = Some(&key.0).filter(|kind| !life.unreadable.contains(kind))?;
        let sent =
            || life.objects.get(&key).into_iter().flatten().filter(|(position, ..)| *position < before);
        let mut watches = life.watches.get(kind).into_iter().flatten();
        let is_watched = watches.any(|(position, scope)| *position < before && scope.covers(object));
        let lists = life.lists.get(kind).into_iter().flatten();
        let absences = lists
            .filter(|(position, scope, _)| {
                *position < before && scope.covers(object) && sent().all(|(at, ..)| at != position)
            })
            .map(|(.., revision)| Version { revision: *revision, exists: false });
        let reads = sent().filter(|(.., is_answer)| !is_answer).map(|(_, version, _)| *version);
        let read = absences
            .chain(reads)
            .max_by_key(|version| version.revision)
            .or(is_watched.then(Version::default));
        let told = read
            .into_iter()
            .chain(sent().map(|(_, version, _)| *version))
            .max_by_key(|version| version.revision)?;
        Some(Heard { read, told, is_watched, is_read_live: life.read_live.contains(kind) })
    }
}
