//! Pairs the parts of an updated object with what they were, for transition rules and for ratcheting.

use std::collections::HashMap;

use shakedown_objects::nesting::deeper;
use shakedown_objects::schema::ListType;
use shakedown_objects::{Str, Value};

use crate::custom::compiled::Node;

/// The former items of a list. Only those of a `map` list can be told again, by their keys.
pub(super) struct FormerItems<'a> {
    keys: &'a [Str],
    by_key: HashMap<String, &'a Value>,
}

impl<'a> FormerItems<'a> {
    pub fn new(list_node: &'a Node, old_list: Option<&'a Value>) -> Self {
        let (ListType::Map(keys), Some(old_list)) = (&list_node.schema.list_type, old_list) else {
            return FormerItems { keys: &[], by_key: HashMap::new() };
        };
        // Reversed, so that the first of two items with one key wins.
        let keyed = old_list.items().iter().rev().filter_map(|item| Some((identity(keys, item)?, item)));
        FormerItems { keys, by_key: keyed.collect() }
    }

    pub fn of(&self, item: &Value) -> Option<&'a Value> {
        if self.by_key.is_empty() {
            return None;
        }
        self.by_key.get(&identity(self.keys, item)?).copied()
    }
}

fn identity(keys: &[Str], item: &Value) -> Option<String> {
    keys.iter().map(|key| Some(format!("{},", item.get(key)?))).collect()
}

/// Whether a value is as it was, which excuses it from checks that it fails. The order of a `map` list does not
/// count. A field that the schema does not describe always counts as changed.
pub(super) fn is_unchanged(node: &Node, value: &Value, old: &Value) -> bool {
    deeper(|| match (value, old) {
        (Value::Map(map), Value::Map(old)) => {
            map.len() == old.len()
                && map.iter().all(|(key, value)| {
                    node.field(key)
                        .zip(old.get(key))
                        .is_some_and(|(node, old)| is_unchanged(node, value, old))
                })
        }
        (Value::List(items), Value::List(old_items)) if matches!(node.schema.list_type, ListType::Map(_)) => {
            let former = FormerItems::new(node, Some(old));
            items.len() == old_items.len()
                && items.iter().all(|item| {
                    node.items
                        .as_ref()
                        .zip(former.of(item))
                        .is_some_and(|(node, old)| is_unchanged(node, item, old))
                })
        }
        _ => value == old,
    })
}
