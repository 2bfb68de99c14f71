//! The objects of one resource, and their recent history.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Bound;
use std::sync::Arc;

use shakedown_objects::{Str, Value};
use tokio::sync::watch;

use super::Stored;

/// Past either bound the oldest events go, and a watch or list that needs them gets a 410.
pub(super) const MAX_EVENTS: usize = 10_000;
const MAX_HISTORY_BYTES: usize = 64 << 20;

/// `namespace/name`, so that objects sort as they do in etcd.
pub(crate) fn key(namespace: &str, name: &str) -> Str {
    if namespace.is_empty() { name.into() } else { [namespace, "/", name].into_iter().collect() }
}

#[derive(Clone)]
pub(crate) struct Event {
    pub revision: u64,
    pub key: Str,
    pub before: Option<Arc<Stored>>,
    pub after: Option<Arc<Stored>>,
    pub(super) weight: usize,
}

/// The history no longer reaches back that far.
#[derive(Debug)]
pub(crate) struct Compacted {
    pub oldest: u64,
}

#[derive(Default)]
pub(super) struct Collection {
    objects: BTreeMap<Str, Arc<Stored>>,
    history: VecDeque<Event>,
    history_bytes: usize,
    /// The history holds every event after this revision.
    oldest: u64,
    changed: watch::Sender<()>,
}

impl Collection {
    pub fn get(&self, key: &str) -> Option<&Arc<Stored>> {
        self.objects.get(key)
    }

    pub fn objects(&self) -> impl Iterator<Item = &Arc<Stored>> {
        self.objects.values()
    }

    pub fn subscribe(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    pub fn record(&mut self, event: Event) {
        put(&mut self.objects, &event.key, event.after.as_ref());
        self.history_bytes += event.weight;
        self.history.push_back(event);
        while self.history.len() > MAX_EVENTS || self.history_bytes > MAX_HISTORY_BYTES {
            let dropped = self.history.pop_front().expect("a history over its bounds is not empty");
            self.history_bytes -= dropped.weight;
            self.oldest = dropped.revision;
        }
        self.changed.send_replace(());
    }

    pub fn after(&self, revision: u64) -> Result<impl DoubleEndedIterator<Item = &Event>, Compacted> {
        if revision < self.oldest {
            return Err(Compacted { oldest: self.oldest });
        }
        Ok(self.history.range(self.history.partition_point(|event| event.revision <= revision)..))
    }

    /// The present, with every later event undone.
    pub fn at(&self, prefix: &str, revision: u64) -> Result<Vec<Arc<Stored>>, Compacted> {
        let onwards = self.objects.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        let present = onwards.take_while(|(key, _)| key.starts_with(prefix));
        let mut later = self.after(revision)?.rev().filter(|event| event.key.starts_with(prefix)).peekable();
        if later.peek().is_none() {
            return Ok(present.map(|(_, stored)| stored.clone()).collect());
        }
        let mut past = present.map(|(key, stored)| (key.clone(), stored.clone())).collect();
        later.for_each(|event| put(&mut past, &event.key, event.before.as_ref()));
        Ok(past.into_values().collect())
    }
}

fn put(objects: &mut BTreeMap<Str, Arc<Stored>>, key: &Str, object: Option<&Arc<Stored>>) {
    match object {
        Some(object) => objects.insert(key.clone(), object.clone()),
        None => objects.remove(key),
    };
}

/// Roughly the bytes of a value's JSON.
pub(super) fn weight(value: &Value) -> usize {
    match value {
        Value::List(items) => 2 + items.iter().map(weight).sum::<usize>(),
        Value::Map(map) => 2 + map.iter().map(|(key, value)| key.len() + 3 + weight(value)).sum::<usize>(),
        scalar => 3 + scalar.text().len(),
    }
}
