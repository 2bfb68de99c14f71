//! An apply configuration that has no owner, as a MutatingAdmissionPolicy makes one.

use super::check::{Duplicates, check};
use super::merge::merge;
use super::node::Node;
use crate::nesting::deeper;
use crate::{Schema, Value};

/// Merges as an apply does, and removes nothing. So it refuses to replace what is atomic.
pub fn overlay(live: &Value, configuration: &Value, schema: &Schema) -> Result<Value, String> {
    let root = Node::root(schema);
    check(configuration, root, Duplicates::Refused)
        .map_err(|cause| format!("failed to convert patch object to typed object: {cause}"))?;
    match atomic_places(configuration, root, "").join(", ") {
        none if none.is_empty() => Ok(merge(live, configuration, root)),
        places => Err(format!(
            "invalid ApplyConfiguration: may not mutate atomic arrays, maps or structs: {places}"
        )),
    }
}

fn atomic_places(value: &Value, node: Node, path: &str) -> Vec<String> {
    let is_atomic = matches!(value, Value::Map(_) | Value::List(_)) && node.is_atomic();
    let fields =
        value.entries().filter_map(|(name, it)| Some((it, node.declared(name)?, format!("{path}.{name}"))));
    let items = value.items().iter().enumerate().map(|(at, it)| (it, node.item(), format!("{path}[{at}]")));
    let inner =
        fields.chain(items).flat_map(|(value, node, path)| deeper(|| atomic_places(value, node, &path)));
    is_atomic.then(|| path.to_owned()).into_iter().chain(inner).collect()
}
