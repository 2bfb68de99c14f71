//! Checks a value against a schema. Each pass is a walk of its own, as its problems come in a block.

mod correlation;
mod embedded;
mod keywords;
mod lists;
pub(super) mod rules;
mod scale;

use shakedown_objects::nesting::deeper;
use shakedown_objects::{Path, Value};

pub(super) use embedded::check_embedded;
pub(super) use keywords::{check_default_keywords, check_keywords};
pub(super) use lists::check_duplicates;
pub(super) use scale::{check_replicas, check_selector};

use super::compiled::{Features, Node};

/// Visits a value and all below it, except where the schema holds nothing of interest.
fn walk(
    node: &Node,
    value: &Value,
    path: &Path,
    of_interest: fn(Features) -> bool,
    visit: &mut impl FnMut(&Node, &Value, &Path),
) {
    if !of_interest(node.holds) {
        return;
    }
    visit(node, value, path);
    for (key, value) in value.entries() {
        if let Some(field) = node.field(key) {
            deeper(|| walk(field, value, &node.path_to(key, path), of_interest, visit));
        }
    }
    if let Some(item_node) = &node.items {
        for (index, item) in value.items().iter().enumerate() {
            deeper(|| walk(item_node, item, &path.index(index), of_interest, visit));
        }
    }
}
