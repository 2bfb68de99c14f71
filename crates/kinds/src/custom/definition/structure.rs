//! What makes a schema structural: every field has a type, and the logical junctors only constrain values.

use shakedown_objects::nesting::deeper;
use shakedown_objects::{Path, Problem, Problems, Str, Value, list, object};

use crate::custom::patterns;

/// The keywords that may not stand inside a junctor, and what they must be there.
const NOT_IN_JUNCTORS: [(&str, &str); 13] = [
    ("type", "empty"),
    ("title", "empty"),
    ("description", "empty"),
    ("default", "undefined"),
    ("nullable", "false"),
    ("additionalProperties", "undefined"),
    ("x-kubernetes-preserve-unknown-fields", "false"),
    ("x-kubernetes-embedded-resource", "false"),
    ("x-kubernetes-int-or-string", "false"),
    ("x-kubernetes-list-map-keys", "empty"),
    ("x-kubernetes-list-type", "undefined"),
    ("x-kubernetes-map-type", "undefined"),
    ("x-kubernetes-validations", "empty"),
];

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Root,
    Item,
    Field,
}

pub(super) fn check(root: &Value, path: &Path) -> Problems {
    let mut problems = Problems::default();
    check_node(root, Place::Root, path, &mut problems);
    each_clause(root, path, |clause, clause_path| {
        check_declared(clause, clause_path, root, path, &mut problems)
    });
    problems.0.sort_by_cached_key(Problem::to_string);
    problems
}

fn check_node(node: &Value, place: Place, path: &Path, problems: &mut Problems) {
    deeper(|| check_children(node, place, path, problems));
    check_type(node, place, path, problems);
    if place == Place::Root || node["x-kubernetes-embedded-resource"].is_true() {
        check_resource(node, place, path, problems);
    }
    check_constraints(&without_int_or_string(node), path, problems);
}

fn check_children(node: &Value, place: Place, path: &Path, problems: &mut Problems) {
    if node["items"].is_set() {
        check_node(&node["items"], Place::Item, &path.child("items"), problems);
    } else if node["type"] == "array" {
        problems.required(&path.child("items"), "must be specified");
    }
    for (name, property) in node["properties"].entries() {
        check_node(property, Place::Field, &path.child("properties").key(name), problems);
    }
    let (values, values_path) = (&node["additionalProperties"], path.child("additionalProperties"));
    if values.is_set() && place == Place::Root {
        problems.forbidden(&values_path, "must not be used at the root");
    }
    if values.as_map().is_some() {
        check_node(values, Place::Field, &values_path, problems);
    }
}

fn check_type(node: &Value, place: Place, path: &Path, problems: &mut Problems) {
    const PRESERVES: &str = "x-kubernetes-preserve-unknown-fields";
    const EMBEDS: &str = "x-kubernetes-embedded-resource";
    let is_int_or_string = node["x-kubernetes-int-or-string"].is_true();
    for extension in [PRESERVES, EMBEDS].into_iter().filter(|key| is_int_or_string && node[*key].is_true()) {
        problems.invalid(&path.child(extension), true, "must be false if x-kubernetes-int-or-string is true");
    }
    let type_path = path.child("type");
    if node[EMBEDS].is_true() {
        super::demand(node, "type", "object", "x-kubernetes-embedded-resource is true", path, problems);
        if node["additionalProperties"].is_set() {
            problems.forbidden(
                &path.child("additionalProperties"),
                format_args!("must not be used if {EMBEDS} is set"),
            );
        }
        if node["properties"].is_empty() && !node[PRESERVES].is_true() {
            let detail = format_args!("must not be empty if {EMBEDS} is true without {PRESERVES}");
            problems.required(&path.child("properties"), detail);
        }
    } else if node["type"].is_empty() && !is_int_or_string && !node[PRESERVES].is_true() {
        let place = match place {
            Place::Root => "at the root",
            Place::Item => "for specified array items",
            Place::Field => "for specified object fields",
        };
        problems.required(&type_path, format_args!("must not be empty {place}"));
    }
    if place == Place::Root && !matches!(node["type"].text(), "" | "object") {
        problems.invalid(&type_path, &node["type"], "must be object at the root");
    }
}

fn check_resource(node: &Value, place: Place, path: &Path, problems: &mut Problems) {
    let (properties, path) = (&node["properties"], path.child("properties"));
    for (name, expected) in [("apiVersion", "string"), ("kind", "string"), ("metadata", "object")] {
        if let Some(found) =
            properties.get(name).map(|field| field["type"].text()).filter(|found| *found != expected)
        {
            problems.invalid(&path.key(name).child("type"), found, format_args!("must be {expected}"));
        }
    }
    let is_restriction = |(keyword, value): (&Str, &Value)| match keyword.as_str() {
        "type" | "default" | "example" | "externalDocs" => false,
        "properties" => value.entries().any(|(name, _)| name != "name" && name != "generateName"),
        _ => true,
    };
    if place == Place::Root && properties["metadata"].entries().any(is_restriction) {
        let detail = "must not specify anything other than name and generateName, but metadata is implicitly specified";
        problems.forbidden(&path.key("metadata"), detail);
    }
}

/// Without the one `anyOf` that may name types, which stands at the node or in the first of its `allOf`.
fn without_int_or_string(node: &Value) -> Value {
    let mut node = node.clone();
    if node["anyOf"].is_set() || node["allOf"].is_set() {
        let either = list![object! { "type" => "integer" }, object! { "type" => "string" }];
        let strip = |holder: &mut Value| {
            if holder["anyOf"] == either {
                holder.remove("anyOf");
            }
        };
        strip(&mut node);
        node.each_mut("allOf").iter_mut().take(1).for_each(strip);
    }
    node
}

fn each_clause(node: &Value, path: &Path, mut visit: impl FnMut(&Value, &Path)) {
    for junctor in ["allOf", "anyOf", "oneOf"] {
        for (index, clause) in node[junctor].items().iter().enumerate() {
            deeper(|| visit(clause, &path.child(junctor).index(index)));
        }
    }
    if let Some(clause) = node.get("not") {
        deeper(|| visit(clause, &path.child("not")));
    }
}

fn check_constraints(node: &Value, path: &Path, problems: &mut Problems) {
    each_clause(node, path, |clause, path| check_clause(clause, path, problems));
    if let Some(pattern) = node["pattern"].as_str()
        && let Err(error) = patterns::compile(pattern)
    {
        let detail = format_args!("must be a valid regular expression, but isn't: {error}");
        problems.invalid(&path.child("pattern"), pattern, detail);
    }
}

fn check_clause(clause: &Value, path: &Path, problems: &mut Problems) {
    check_constraints(clause, path, problems);
    if let Some(items) = clause.get("items") {
        deeper(|| check_clause(items, &path.child("items"), problems));
    }
    let properties = path.child("properties");
    for (name, property) in clause["properties"].entries() {
        deeper(|| check_clause(property, &properties.key(name), problems));
        if name == "metadata" {
            problems.forbidden(&properties.key(name), "must not be specified in a nested context");
        }
    }
    for (keyword, state) in NOT_IN_JUNCTORS {
        if clause[keyword].is_set() && (keyword == "default" || clause[keyword] != Value::Bool(false)) {
            problems.forbidden(&path.child(keyword), format_args!("must be {state} to be structural"));
        }
    }
}

/// What a junctor at the root speaks of must also be declared outside it.
fn check_declared(clause: &Value, clause_path: &Path, node: &Value, path: &Path, problems: &mut Problems) {
    if node.is_null() {
        return problems.required(path, format_args!("because it is defined in {clause_path}"));
    }
    each_clause(clause, clause_path, |inner, inner_path| {
        check_declared(inner, inner_path, node, path, problems)
    });
    if let Some(items) = clause.get("items") {
        let (clause_path, path) = (clause_path.child("items"), path.child("items"));
        deeper(|| check_declared(items, &clause_path, &node["items"], &path, problems));
    }
    let (clause_path, path) = (clause_path.child("properties"), path.child("properties"));
    for (name, property) in clause["properties"].entries() {
        let declared = &node["properties"][name.as_str()];
        deeper(|| check_declared(property, &clause_path.key(name), declared, &path.key(name), problems));
    }
}
