//! How the two versions of OpenAPI spell a schema.

use shakedown_objects::nesting::deeper;
use shakedown_objects::{Value, list, object};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Dialect {
    V2,
    V3,
}

impl Dialect {
    pub fn reference(self, name: &str) -> Value {
        let folder = match self {
            Dialect::V2 => "definitions",
            Dialect::V3 => "components/schemas",
        };
        object! { "$ref" => format!("#/{folder}/{name}") }
    }

    /// Rewrites a v3 schema whose references are bare names, and passes each of those to `found`.
    pub fn spell(self, node: &mut Value, found: &mut impl FnMut(&str)) {
        if self == Dialect::V2 {
            simplify(node);
        }
        if let Some(name) = node.remove("$ref") {
            found(name.text());
            let reference = self.reference(name.text());
            // Version 3 ignores what stands beside a reference.
            if self == Dialect::V3 && !node.is_empty() {
                node.set("allOf", list![reference]);
            } else {
                node.set("$ref", &reference["$ref"]);
            }
        }
        for_each_child(node, |child| self.spell(child, found));
    }
}

/// Visits the schemas of a node's properties, items and values.
pub(super) fn for_each_child(node: &mut Value, mut visit: impl FnMut(&mut Value)) {
    for (keyword, value) in node.as_map_mut().into_iter().flat_map(|node| node.iter_mut()) {
        match (keyword.as_str(), value) {
            ("properties", Value::Map(properties)) => {
                properties.iter_mut().for_each(|(_, child)| deeper(|| visit(child)))
            }
            ("items" | "additionalProperties", child @ Value::Map(_)) => deeper(|| visit(child)),
            _ => {}
        }
    }
}

/// Drops what version 2 cannot say, and whatever would then make kubectl refuse a valid object.
fn simplify(node: &mut Value) {
    if node["oneOf"].items().iter().any(|choice| choice["type"] == "string") {
        node.set("type", "string");
    }
    let is_nullable = |node: &Value| node["nullable"].is_true();
    let may_be_null =
        |name: &str| is_nullable(&node["properties"][name]) || is_nullable(&node["additionalProperties"]);
    let required: Value = node["required"].texts().filter(|name| !may_be_null(name)).collect();
    node.set("required", Some(required).filter(|names| !names.is_empty()));

    let is_open = node["x-kubernetes-preserve-unknown-fields"].is_true();
    if is_nullable(node) || is_open && matches!(node["type"].text(), "object" | "array") {
        for keyword in ["type", "properties", "items"] {
            node.remove(keyword);
        }
    }
    for keyword in ["default", "nullable", "allOf", "anyOf", "oneOf", "not"] {
        node.remove(keyword);
    }
}
