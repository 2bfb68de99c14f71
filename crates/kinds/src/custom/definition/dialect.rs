//! Which of OpenAPI's keywords a schema may use, and how it may use Kubernetes' extensions.

use std::collections::HashSet;

use shakedown_objects::nesting::deeper;
use shakedown_objects::{Path, Problems, Reason, Value};

use super::{demand, internal, rules};
use crate::custom::compiled::RESOURCE_FIELDS;

const TYPES: [&str; 6] = ["array", "boolean", "integer", "number", "object", "string"];
const UNSUPPORTED: [&str; 6] =
    ["id", "additionalItems", "patternProperties", "definitions", "dependencies", "$ref"];
const PRESERVES: &str = "x-kubernetes-preserve-unknown-fields";
const LIST_TYPE: &str = "x-kubernetes-list-type";
const LIST_KEYS: &str = "x-kubernetes-list-map-keys";
const MAP_TYPE: &str = "x-kubernetes-map-type";

/// Whether a node uses something that has no structural meaning at all.
pub(super) fn is_unreadable(node: &Value) -> bool {
    UNSUPPORTED.iter().chain(&["$schema"]).any(|keyword| node[*keyword].is_set())
        || !node["items"].items().is_empty()
        || node[PRESERVES] == Value::Bool(false)
}

pub(super) fn check(root: &Value, path: &Path, problems: &mut Problems) {
    check_node(root, Surroundings { is_root: true, in_metadata: false, no_defaults: None }, path, problems);
}

#[derive(Clone, Copy)]
struct Surroundings<'a> {
    is_root: bool,
    /// Below one of the [`RESOURCE_FIELDS`].
    in_metadata: bool,
    /// Where we are, if defaults are not allowed there.
    no_defaults: Option<&'a str>,
}

fn check_node(node: &Value, around: Surroundings, path: &Path, problems: &mut Problems) {
    if node.as_map().is_none() {
        return;
    }
    check_keywords(node, around, path, problems);
    deeper(|| check_children(node, around, path, problems));
    if node[PRESERVES] == Value::Bool(false) {
        problems.invalid(&path.child(PRESERVES), false, "must be true or undefined");
    }
    if node[MAP_TYPE].is_set() {
        demand(node, "type", "object", "x-kubernetes-map-type is specified", path, problems);
        problems.one_of(&path.child(MAP_TYPE), &node[MAP_TYPE], &["atomic", "granular"]);
    }
    check_list_type(node, path, problems);
    rules::check_declarations(node, path, problems);
}

fn check_keywords(node: &Value, around: Surroundings, path: &Path, problems: &mut Problems) {
    if !node["type"].is_empty() {
        problems.one_of(&path.child("type"), &node["type"], &TYPES);
    }
    if let Some(place) = around.no_defaults.filter(|_| node["default"].is_set()) {
        problems.forbidden(&path.child("default"), format_args!("must not be set {place}"));
    }
    for keyword in UNSUPPORTED.into_iter().filter(|keyword| node[*keyword].is_set()) {
        problems.forbidden(&path.child(keyword), format_args!("{keyword} is not supported"));
    }
    let closes_properties = !matches!(node["additionalProperties"], Value::Null | Value::Bool(true));
    for (keyword, is_misused, detail) in [
        ("type", node["type"] == "null", "type cannot be set to null, use nullable as an alternative"),
        ("items", !node["items"].items().is_empty(), "items must be a schema object and not an array"),
        (
            "x-kubernetes-embedded-resource",
            around.in_metadata && node["x-kubernetes-embedded-resource"].is_true(),
            "must not be used inside of resource meta",
        ),
        (
            "uniqueItems",
            node["uniqueItems"].is_true(),
            "uniqueItems cannot be set to true since the runtime complexity becomes quadratic",
        ),
        (
            "additionalProperties",
            closes_properties && !node["properties"].is_empty(),
            "additionalProperties and properties are mutual exclusive",
        ),
    ] {
        if is_misused {
            problems.forbidden(&path.child(keyword), detail);
        }
    }
}

fn check_children(node: &Value, around: Surroundings, path: &Path, problems: &mut Problems) {
    let inside = Surroundings { is_root: false, ..around };
    let no_defaults = around.in_metadata.then_some("inside additionalProperties applying to object metadata");
    let in_values = Surroundings { no_defaults: no_defaults.or(around.no_defaults), ..inside };
    check_node(&node["additionalProperties"], in_values, &path.child("additionalProperties"), problems);

    let is_resource = around.is_root || node["x-kubernetes-embedded-resource"].is_true();
    for (name, property) in node["properties"].entries() {
        let is_metadata = is_resource && RESOURCE_FIELDS.contains(&name.as_str());
        let top_level = (is_metadata && around.is_root).then(|| format!("in top-level {name}"));
        let in_property = Surroundings {
            in_metadata: around.in_metadata || is_metadata,
            no_defaults: top_level.as_deref().or(around.no_defaults),
            ..inside
        };
        check_node(property, in_property, &path.child("properties").key(name), problems);
    }
    for keyword in ["not", "allOf", "oneOf", "anyOf", "definitions", "items", "dependencies"] {
        let (value, path) = (&node[keyword], path.child(keyword));
        for (index, item) in value.items().iter().enumerate() {
            check_node(item, inside, &path.index(index), problems);
        }
        if matches!(keyword, "not" | "items") {
            check_node(value, inside, &path, problems);
        } else {
            value.entries().for_each(|(name, entry)| check_node(entry, inside, &path.key(name), problems));
        }
    }
}

fn check_list_type(list: &Value, path: &Path, problems: &mut Problems) {
    let (list_type, items, items_path) = (&list[LIST_TYPE], &list["items"], path.child("items"));
    if list_type.is_set() {
        demand(list, "type", "array", "x-kubernetes-list-type is specified", path, problems);
        let divisible_by = match items["type"].text() {
            "array" => Some(LIST_TYPE).filter(|_| items[LIST_TYPE].is_set() && items[LIST_TYPE] != "atomic"),
            "object" => Some(MAP_TYPE).filter(|_| items[MAP_TYPE] != "atomic"),
            _ => None,
        };
        if let Some(extension) = divisible_by.filter(|_| list["type"] == "array" && *list_type == "set") {
            let detail = "must be atomic as item of a list with x-kubernetes-list-type=set";
            problems.invalid(&items_path.child(extension), &items[LIST_TYPE], detail);
        }
        problems.one_of(&path.child(LIST_TYPE), list_type, &["atomic", "set", "map"]);
    }
    if !list[LIST_KEYS].is_empty() {
        demand(list, LIST_TYPE, "map", "x-kubernetes-list-map-keys is non-empty", path, problems);
    }
    if *list_type == "map" {
        check_keyed_items(list, path, problems);
    }
    if matches!(list_type.text(), "set" | "map") && items["nullable"].is_true() {
        let detail = format_args!("cannot be nullable when {LIST_TYPE} is {}", list_type.text());
        problems.forbidden(&items_path.child("nullable"), detail);
    }
    if *list_type == "map" {
        check_keys_are_present(list, &items_path.child("properties"), problems);
    }
}

fn check_keyed_items(list: &Value, path: &Path, problems: &mut Problems) {
    const CONDITION: &str = "x-kubernetes-list-type is map";
    let (keys, keys_path) = (&list[LIST_KEYS], path.child(LIST_KEYS));
    let (items, path) = (&list["items"], path.child("items"));
    if keys.is_empty() {
        problems.required(&keys_path, format_args!("must not be empty if {CONDITION}"));
    }
    if items.is_null() {
        return problems.required(&path, format_args!("must have a schema if {CONDITION}"));
    } else if items.as_list().is_some() {
        let detail = format_args!("must only have a single schema if {CONDITION}");
        return problems.add(Reason::Invalid, &path, Some(internal::items(items)), detail);
    } else if items["type"] != "object" {
        let detail = format_args!("must be object if parent array's {CONDITION}");
        return problems.invalid(&path.child("type"), items["type"].text(), detail);
    }
    let mut seen = HashSet::new();
    for key in keys.texts() {
        match items["properties"].get(key).map(|property| property["type"].text()) {
            None => problems.invalid(&keys_path, keys, "entries must all be names of item properties"),
            Some("array" | "object") => {
                let detail = format_args!("must be a scalar type if parent array's {CONDITION}");
                problems.invalid(&path.child("properties").key(key).child("type"), "object", detail);
            }
            Some(_) => {}
        }
        if !seen.insert(key) {
            problems.invalid(&keys_path, keys, "must not contain duplicate entries");
        }
    }
}

fn check_keys_are_present(list: &Value, properties_path: &Path, problems: &mut Problems) {
    const CAUSE: &str = "this property is in x-kubernetes-list-map-keys, so it";
    let items = &list["items"];
    for key in list[LIST_KEYS].texts() {
        let Some(property) = items["properties"].get(key) else { continue };
        let path = properties_path.key(key);
        if property["default"].is_null() && items["required"].texts().all(|required| required != key) {
            problems.required(
                &path.child("default"),
                format_args!("{CAUSE} must have a default or be a required property"),
            );
        }
        if property["nullable"].is_true() {
            problems.forbidden(&path.child("nullable"), format_args!("{CAUSE} cannot be nullable"));
        }
    }
}
