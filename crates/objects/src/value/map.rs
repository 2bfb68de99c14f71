//! A small sorted map that is copied on write.

use std::cmp::Ordering;
use std::fmt;

use crate::{Shared, Str, Value};

/// String keys in sorted order, so that equal maps are encoded alike.
#[derive(Clone, Default, PartialEq)]
pub struct Map(Shared<(Str, Value)>);

/// The order of texts. Their first bytes mostly settle it, with no call to `memcmp`.
#[inline]
pub(crate) fn order(left: &str, right: &str) -> Ordering {
    left.as_bytes().first().cmp(&right.as_bytes().first()).then_with(|| left.cmp(right))
}

impl Map {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn without_nulls(mut entries: Vec<(Str, Value)>) -> Self {
        entries.retain(|(_, value)| value.is_set());
        entries.into()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether both are clones of one map, which makes them equal without a look inside.
    pub fn is_shared_with(&self, other: &Map) -> bool {
        self.0.is_shared_with(&other.0)
    }

    pub fn contains_key(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    #[inline]
    pub fn get(&self, key: &str) -> Option<&Value> {
        /// Up to this size a scan wins, since it compares the lengths of most keys and no more.
        const SCANNED: usize = 24;
        if self.len() <= SCANNED {
            return self.0.iter().find(|(candidate, _)| candidate.as_str() == key).map(|(_, value)| value);
        }
        self.find(key).ok().map(|position| &self.0[position].1)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        self.find(key).ok().map(|position| &mut self.0.to_mut()[position].1)
    }

    /// The value of a key, which is added as null if it is missing.
    pub fn slot(&mut self, key: &str) -> &mut Value {
        let found = self.find(key);
        let entries = self.0.to_mut();
        let position = found.unwrap_or_else(|position| {
            entries.insert(position, (key.into(), Value::Null));
            position
        });
        &mut entries[position].1
    }

    pub fn insert(&mut self, key: &str, value: impl Into<Value>) {
        *self.slot(key) = value.into();
    }

    pub fn remove(&mut self, key: &str) -> Option<Value> {
        self.find(key).ok().map(|position| self.0.to_mut().remove(position).1)
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&Str, &mut Value) -> bool) {
        self.0.to_mut().retain_mut(|(key, value)| keep(key, value));
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Str, &Value)> + Clone {
        self.0.iter().map(|(key, value)| (key, value))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&Str, &mut Value)> {
        self.0.to_mut().iter_mut().map(|(key, value)| (&*key, value))
    }

    pub fn keys(&self) -> impl ExactSizeIterator<Item = &Str> + Clone {
        self.0.iter().map(|(key, _)| key)
    }

    fn find(&self, key: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|(candidate, _)| order(candidate, key))
    }
}

/// Of two entries with one key, the later wins.
impl From<Vec<(Str, Value)>> for Map {
    fn from(mut entries: Vec<(Str, Value)>) -> Self {
        if entries.is_sorted_by(|(left, _), (right, _)| order(left, right).is_lt()) {
            return Map(entries.into());
        }
        entries.sort_by(|(left, _), (right, _)| order(left, right));
        entries.dedup_by(|later, earlier| {
            let same = later.0 == earlier.0;
            if same {
                std::mem::swap(later, earlier);
            }
            same
        });
        Map(entries.into())
    }
}

impl<K: Into<Str>, V: Into<Value>> FromIterator<(K, V)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        entries.into_iter().map(|(key, value)| (key.into(), value.into())).collect::<Vec<_>>().into()
    }
}

impl fmt::Debug for Map {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_map().entries(self.iter()).finish()
    }
}
