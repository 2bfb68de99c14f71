//! Where the items of a list stand after a strategic merge.

use std::collections::HashMap;

use crate::{Str, Value};

/// What tells an item from the others: its merge key's value, or in a list of scalars the item itself.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Identity {
    Text(Str),
    Encoded(String),
}

impl Identity {
    pub(super) fn of(item: &Value, merge_key: Option<&str>) -> Self {
        match merge_key.map_or(item, |key| &item[key]) {
            Value::String(text) => Identity::Text(text.clone()),
            other => Identity::Encoded(other.to_string()),
        }
    }
}

/// The first position of each identity.
pub(super) fn positions(items: &[Value], merge_key: Option<&str>) -> HashMap<Identity, usize> {
    let positions = items.iter().enumerate().rev();
    positions.map(|(position, item)| (Identity::of(item, merge_key), position)).collect()
}

/// Puts the items that `wanted` names in its order, and weaves in the rest as they stood in `before`.
///
/// An unnamed item goes ahead of a named one only if it was ahead of it before, so new items come first.
pub(super) fn arranged(
    items: Vec<Value>,
    wanted: &[Value],
    before: &[Value],
    merge_key: Option<&str>,
) -> Vec<Value> {
    let (wanted, before) = (positions(wanted, merge_key), positions(before, merge_key));
    let mut arranged = Vec::with_capacity(items.len());
    let (mut named, mut unnamed) = (Vec::new(), Vec::new());
    for item in items {
        let identity = Identity::of(&item, merge_key);
        let stood = before.get(&identity).copied();
        match wanted.get(&identity) {
            Some(rank) => named.push((*rank, stood, item)),
            None => unnamed.push((stood, item)),
        }
    }
    named.sort_by_key(|(rank, ..)| *rank);
    unnamed.sort_by_key(|(stood, _)| *stood);
    let mut unnamed = unnamed.into_iter().peekable();
    for (_, stood, item) in named {
        while let Some((_, earlier)) = unnamed.next_if(|(other, _)| other.is_some() && *other < stood) {
            arranged.push(earlier);
        }
        arranged.push(item);
    }
    arranged.extend(unnamed.map(|(_, item)| item));
    arranged
}
