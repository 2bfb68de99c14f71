//! The shape of a value: the structural part of an OpenAPI schema, with Kubernetes' extensions.

use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;

use crate::nesting::deeper;
use crate::{Str, Value};

/// What patching, pruning, defaulting and CEL need to know, for built-in and custom types alike.
#[derive(Clone, Debug, Default)]
pub struct Schema {
    /// `None` allows any value, or with `int_or_string` those two.
    pub shape: Option<Shape>,
    pub format: Str,
    pub properties: BTreeMap<Str, Arc<Schema>>,
    pub required: Vec<Str>,
    /// The schema of a map's values. `additionalProperties: true` gives [`Schema::any`].
    pub additional: Option<Arc<Schema>>,
    pub items: Option<Arc<Schema>>,
    pub default: Option<Value>,
    pub nullable: bool,
    pub list_type: ListType,
    /// `x-kubernetes-map-type: atomic`.
    pub atomic_map: bool,
    pub int_or_string: bool,
    pub preserve_unknown_fields: bool,
    pub embedded_resource: bool,
    /// Whether a strategic patch merges this list, by `patch_merge_key` if its items are objects.
    pub patch_merge: bool,
    pub patch_merge_key: Option<Str>,
    /// Whether a strategic patch replaces this object whole.
    pub patch_replace: bool,
    /// The OpenAPI node that this was read from, for its other keywords (`maxLength`, `enum` and so on).
    pub source: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Object,
    Array,
    String,
    Integer,
    Number,
    Boolean,
}

/// How server-side apply divides a list among its owners.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum ListType {
    #[default]
    Atomic,
    Set,
    /// Items are told apart by these keys.
    Map(Vec<Str>),
}

impl Schema {
    /// Allows and keeps anything.
    pub fn any() -> Self {
        let mut schema = Schema::default();
        schema.preserve_unknown_fields = true;
        schema
    }

    /// Demands a shape and nothing more.
    pub fn of(shape: Shape) -> Self {
        let mut schema = Schema::default();
        schema.shape = Some(shape);
        schema
    }

    /// Reads an OpenAPI v3 node without references, as a CRD holds it. Nothing is validated here.
    pub fn from_openapi(node: &Value) -> Self {
        let child = |node: &Value| Arc::new(deeper(|| Schema::from_openapi(node)));
        let names = |list: &Value| list.texts().map(Str::from).collect();
        Schema {
            shape: match node["type"].text() {
                "object" => Some(Shape::Object),
                "array" => Some(Shape::Array),
                "string" => Some(Shape::String),
                "integer" => Some(Shape::Integer),
                "number" => Some(Shape::Number),
                "boolean" => Some(Shape::Boolean),
                _ => None,
            },
            format: node["format"].text().into(),
            properties: node["properties"]
                .entries()
                .map(|(name, node)| (name.clone(), child(node)))
                .collect(),
            required: names(&node["required"]),
            additional: match &node["additionalProperties"] {
                Value::Bool(true) => Some(Arc::new(Schema::any())),
                values @ Value::Map(_) => Some(child(values)),
                _ => None,
            },
            items: node["items"].as_map().map(|_| child(&node["items"])),
            default: node.get("default").filter(|default| default.is_set()).cloned(),
            nullable: node["nullable"].is_true(),
            list_type: match node["x-kubernetes-list-type"].text() {
                "set" => ListType::Set,
                "map" => ListType::Map(names(&node["x-kubernetes-list-map-keys"])),
                _ => ListType::Atomic,
            },
            atomic_map: node["x-kubernetes-map-type"] == "atomic",
            int_or_string: node["x-kubernetes-int-or-string"].is_true(),
            preserve_unknown_fields: node["x-kubernetes-preserve-unknown-fields"].is_true(),
            embedded_resource: node["x-kubernetes-embedded-resource"].is_true(),
            patch_merge: node["x-kubernetes-patch-strategy"]
                .text()
                .split(',')
                .any(|strategy| strategy == "merge"),
            patch_merge_key: node["x-kubernetes-patch-merge-key"].as_str().map(Str::from),
            patch_replace: node["x-kubernetes-patch-strategy"] == "replace",
            source: node.clone(),
        }
    }

    /// The schema of what an object or map holds under a key.
    pub fn field(&self, key: &str) -> Option<&Arc<Schema>> {
        self.properties.get(key).or(self.additional.as_ref())
    }
}

impl Drop for Schema {
    fn drop(&mut self) {
        deeper(|| drop((mem::take(&mut self.properties), self.additional.take(), self.items.take())));
    }
}
