//! Brings a custom object into the shape of its schema: pruning, defaults, and embedded metadata.
//!
//! Every walk answers `None` where it changes nothing, so that a well-shaped object stays shared.

use shakedown_objects::builtin::{DecodeError, Type};
use shakedown_objects::nesting::deeper;
use shakedown_objects::{Map, Path, Problems, Str, Value, object};

use super::compiled::{Node, RESOURCE_FIELDS};

/// Drops undeclared fields, whose paths go to `unknown`, and nulls that are neither allowed nor defaulted.
pub(super) fn prune(node: &Node, value: &mut Value, unknown: &mut Vec<String>) {
    if let Some(changed) = pruned(Some(node), value, false, &Path::ROOT, unknown) {
        *value = changed;
    }
}

pub(super) fn fill_defaults(node: &Node, value: &mut Value) {
    if let Some(changed) = defaulted(node, value) {
        *value = changed;
    }
}

/// Decodes the metadata of the resources inside a value. What is malformed is dropped, and reported.
pub(super) fn decode_embedded(
    node: &Node,
    value: &mut Value,
    path: &Path,
    unknown: &mut Vec<String>,
    malformed: &mut Problems,
) {
    if let Some(changed) = with_decoded_metadata(node, value, path, unknown, malformed) {
        *value = changed;
    }
}

fn pruned(
    node: Option<&Node>,
    value: &Value,
    in_preserving_list: bool,
    path: &Path,
    unknown: &mut Vec<String>,
) -> Option<Value> {
    let preserves = in_preserving_list || node.is_some_and(|node| node.schema.preserve_unknown_fields);
    if let Value::List(items) = value {
        let item_node = node.and_then(|node| node.items.as_deref());
        if preserves && item_node.is_none() {
            return None;
        }
        return edit_items(items, |index, item| {
            pruned(item_node, item, preserves, &path.index(index), unknown)
        });
    }
    edit_entries(value.as_map()?, |key, value| {
        let field = node.and_then(|node| node.field(key));
        if node.is_some_and(|node| node.schema.embedded_resource) && RESOURCE_FIELDS.contains(&key) {
            Edit::Keep
        } else if field.is_some_and(|field| lacks_value(field, value) && field.schema.default.is_none()) {
            Edit::Drop
        } else if field.is_some() || node.is_some_and(Node::is_map) {
            pruned(field, value, false, &path.child(key), unknown).into()
        } else if preserves {
            Edit::Keep
        } else {
            unknown.push(path.child(key).to_string());
            Edit::Drop
        }
    })
}

fn lacks_value(node: &Node, value: &Value) -> bool {
    value.is_null() && !node.schema.nullable
}

fn defaulted(node: &Node, value: &Value) -> Option<Value> {
    let completed =
        |node: &Node, default: &Value| deeper(|| defaulted(node, default)).unwrap_or_else(|| default.clone());
    match value {
        _ if !node.holds.defaults => None,
        _ if lacks_value(node, value) => Some(completed(node, node.schema.default.as_ref()?)),
        Value::List(items) => edit_items(items, |_, item| defaulted(node.items.as_ref()?, item)),
        Value::Map(map) => {
            let mut changed = edit_entries(map, |key, value| {
                node.field(key).and_then(|field| defaulted(field, value)).into()
            });
            for (key, default) in node.defaults.iter().filter(|(key, _)| !map.contains_key(key)) {
                changed.get_or_insert_with(|| value.clone())[key.as_str()] =
                    completed(&node.properties[key], default);
            }
            changed
        }
        _ => None,
    }
}

fn with_decoded_metadata(
    node: &Node,
    value: &Value,
    path: &Path,
    unknown: &mut Vec<String>,
    malformed: &mut Problems,
) -> Option<Value> {
    if !node.holds.resources {
        return None;
    }
    if let Value::List(items) = value {
        return edit_items(items, |index, item| {
            with_decoded_metadata(node.items.as_ref()?, item, &path.index(index), unknown, malformed)
        });
    }
    let is_embedded = node.schema.embedded_resource && !path.is_root();
    edit_entries(value.as_map()?, |key, value| {
        let path = node.path_to(key, path);
        match key {
            "apiVersion" | "kind" if is_embedded && value.as_str().is_none() => {
                malformed.invalid(&path, value, "must be a string");
                Edit::Drop
            }
            "metadata" if is_embedded => match decode_metadata(value, &path, unknown) {
                Ok(metadata) => (metadata != *value).then_some(metadata).into(),
                Err(error) => {
                    malformed.invalid(&path, value, error);
                    Edit::Replace(well_formed_part(value))
                }
            },
            _ => {
                let field = node.field(key);
                field.and_then(|field| with_decoded_metadata(field, value, &path, unknown, malformed)).into()
            }
        }
    })
}

pub(super) fn decode_metadata(
    metadata: &Value,
    path: &Path,
    unknown: &mut Vec<String>,
) -> Result<Value, DecodeError> {
    let decoded = Type::object_meta().decode(if metadata.is_null() {
        object! {}
    } else {
        metadata.clone()
    })?;
    unknown.extend(decoded.unknown.iter().map(|field| format!("{path}.{field}")));
    Ok(decoded.value)
}

fn well_formed_part(metadata: &Value) -> Value {
    let fields = metadata.entries().filter_map(|(key, value)| {
        let decoded = Type::object_meta().decode(object! { key.clone() => value }).ok()?;
        Some((key.clone(), decoded.value.get(key)?.clone()))
    });
    fields.collect::<Map>().into()
}

enum Edit {
    Keep,
    Drop,
    Replace(Value),
}

impl From<Option<Value>> for Edit {
    fn from(changed: Option<Value>) -> Self {
        changed.map_or(Edit::Keep, Edit::Replace)
    }
}

fn edit_entries(map: &Map, mut edit: impl FnMut(&str, &Value) -> Edit) -> Option<Value> {
    let mut copy: Option<Vec<(Str, Value)>> = None;
    for (position, (key, value)) in map.iter().enumerate() {
        let kept = match deeper(|| edit(key, value)) {
            Edit::Keep if copy.is_none() => continue,
            Edit::Keep => Some(value.clone()),
            Edit::Replace(value) => Some(value),
            Edit::Drop => None,
        };
        let earlier = || map.iter().take(position).map(|(key, value)| (key.clone(), value.clone())).collect();
        copy.get_or_insert_with(earlier).extend(kept.map(|value| (key.clone(), value)));
    }
    copy.map(|entries| Map::from(entries).into())
}

fn edit_items(items: &[Value], mut edit: impl FnMut(usize, &Value) -> Option<Value>) -> Option<Value> {
    let mut copy: Option<Vec<Value>> = None;
    for (index, item) in items.iter().enumerate() {
        if let Some(changed) = deeper(|| edit(index, item)) {
            copy.get_or_insert_with(|| items.to_vec())[index] = changed;
        }
    }
    copy.map(Value::from)
}
