//! The uniqueness that `x-kubernetes-list-type` demands.

use std::collections::HashMap;

use shakedown_objects::schema::ListType;
use shakedown_objects::{Map, Path, Problems, Value};

use crate::custom::compiled::Node;

pub fn check_duplicates(root: &Node, object: &Value) -> Problems {
    let mut problems = Problems::default();
    super::walk(root, object, &Path::ROOT, |holds| holds.unique_lists, &mut |node, list, path| {
        let items = list.items();
        match &node.schema.list_type {
            ListType::Atomic => {}
            ListType::Set => report_repeats(items.iter().cloned(), path, &mut problems),
            ListType::Map(keys) => {
                match items.iter().position(|item| item.is_set() && item.as_map().is_none()) {
                    Some(index) => {
                        let detail = "must be an object for an array of list-type map";
                        problems.invalid(&path.index(index), &items[index], detail);
                    }
                    None => {
                        let identity = |item: &Value| -> Map {
                            keys.iter().filter_map(|key| Some((key.clone(), item.get(key)?))).collect()
                        };
                        report_repeats(items.iter().map(identity).map(Value::from), path, &mut problems);
                    }
                }
            }
        }
    });
    problems
}

/// Only the first repeat of each identity is reported.
fn report_repeats(identities: impl ExactSizeIterator<Item = Value>, path: &Path, problems: &mut Problems) {
    if identities.len() < 2 {
        return;
    }
    let mut counts = HashMap::<String, usize>::new();
    for (index, identity) in identities.enumerate() {
        let count = counts.entry(identity.to_string()).or_default();
        *count += 1;
        if *count == 2 {
            problems.duplicate(&path.index(index), identity);
        }
    }
}
