//! How ownership divides a value, according to its schema.

use std::sync::{Arc, LazyLock};

use super::step;
use crate::builtin::Type;
use crate::schema::{ListType, Shape};
use crate::{Map, PerVersion, Schema, Str, Value, quoted};

/// A place in a schema.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    pub schema: &'a Schema,
    /// Fields that are not declared are allowed here, by this schema or one above it.
    is_open: bool,
    /// It has `apiVersion`, `kind` and `metadata`, whatever the schema says of them.
    is_resource: bool,
}

/// What a value consists of. Null counts as an empty container where the schema allows one.
#[derive(Clone, Copy)]
pub(super) enum Parts<'v> {
    /// A scalar, or a container that is atomic.
    Whole,
    Fields(Option<&'v Map>),
    Items(&'v [Value]),
}

impl<'v> Parts<'v> {
    pub fn fields(self) -> impl Iterator<Item = (&'v Str, &'v Value)> {
        let map = if let Parts::Fields(map) = self { map } else { None };
        map.into_iter().flat_map(Map::iter)
    }

    pub fn items(self) -> &'v [Value] {
        if let Parts::Items(items) = self { items } else { &[] }
    }

    pub fn is_empty(self) -> bool {
        self.items().is_empty() && self.fields().next().is_none()
    }
}

static ANYTHING: LazyLock<Schema> = LazyLock::new(Schema::any);
static TEXT: LazyLock<Schema> = LazyLock::new(|| Schema::of(Shape::String));
static METADATA: PerVersion<Arc<Schema>> = PerVersion::new(|| Type::object_meta().schema());

impl<'a> Node<'a> {
    pub fn root(schema: &'a Schema) -> Self {
        Node { is_resource: true, ..Node::new(schema, false) }
    }

    fn new(schema: &'a Schema, is_open: bool) -> Self {
        Node {
            schema,
            is_open: is_open || schema.preserve_unknown_fields,
            is_resource: schema.embedded_resource,
        }
    }

    /// A field that the schema names, as opposed to a key of a map.
    pub fn declared(self, name: &str) -> Option<Node<'a>> {
        match name {
            "metadata" if self.is_resource => Some(Node::new(METADATA.current(), false)),
            "apiVersion" | "kind" if self.is_resource => Some(Node::new(&TEXT, false)),
            _ => self.schema.properties.get(name).map(|schema| Node::new(schema, self.is_open)),
        }
    }

    /// What lies under a key, unless the schema forbids the key.
    pub fn allowed(self, name: &str) -> Option<Node<'a>> {
        self.declared(name).or_else(|| match &self.schema.additional {
            Some(values) => Some(Node::new(values, self.is_open)),
            None if self.is_open || (self.schema.properties.is_empty() && !self.is_resource) => {
                Some(Node::new(&ANYTHING, true))
            }
            None => None,
        })
    }

    pub fn field(self, name: &str) -> Node<'a> {
        self.allowed(name).unwrap_or_else(|| Node::new(&ANYTHING, true))
    }

    pub fn item(self) -> Node<'a> {
        Node::new(self.schema.items.as_deref().unwrap_or(&ANYTHING), self.is_open)
    }

    /// Where a step of a field set leads.
    pub fn after(self, step: &str) -> Node<'a> {
        step::field_name(step).map_or_else(|| self.item(), |name| self.field(name))
    }

    pub fn is_atomic(self) -> bool {
        match self.schema.shape {
            Some(Shape::Array) => self.list_keys().is_none(),
            _ => self.schema.atomic_map,
        }
    }

    /// The keys of a list whose items have owners of their own. A set has no keys.
    pub fn list_keys(self) -> Option<&'a [Str]> {
        match &self.schema.list_type {
            ListType::Atomic => None,
            ListType::Set => Some(&[]),
            ListType::Map(keys) => Some(keys),
        }
    }

    pub fn parts(self, value: &Value) -> Parts<'_> {
        match (self.schema.shape, value) {
            _ if self.is_atomic() => Parts::Whole,
            (Some(Shape::Object) | None, Value::Map(_) | Value::Null) => Parts::Fields(value.as_map()),
            (Some(Shape::Array), Value::List(_) | Value::Null) => Parts::Items(value.items()),
            _ => Parts::Whole,
        }
    }

    /// The step to an item of this list, or why the item has no identity.
    pub fn step_to(self, item: &Value) -> Result<Str, String> {
        let keys = self.list_keys().unwrap_or_default();
        let fault = match (keys, item) {
            ([], Value::Map(_)) => "associative list without keys has an element that's a map type",
            ([], Value::List(_)) => "not supported: associative list with lists as elements",
            ([], Value::Null) => "associative list without keys has an element that's an explicit null",
            ([], _) => return Ok(step::valued(item)),
            (_, Value::Map(fields)) => return self.step_by_keys(keys, fields),
            (_, Value::Null) => "associative list with keys may not have a null element",
            _ => "associative list with keys may not have non-map elements",
        };
        Err(fault.to_owned())
    }

    fn step_by_keys(self, keys: &[Str], item: &Map) -> Result<Str, String> {
        let default = |key: &str| self.item().declared(key)?.schema.default.as_ref();
        let found: Map = keys
            .iter()
            .filter_map(|key| Some((key.clone(), item.get(key).or_else(|| default(key))?)))
            .collect();
        if found.is_empty() {
            let keys: Vec<_> = keys.iter().map(|key| quoted(key)).collect();
            return Err(format!(
                "associative list with keys has an element that omits all key fields [{}] \
                 (and doesn't have default values for any key fields)",
                keys.join(" ")
            ));
        }
        Ok(step::keyed(&found.into()))
    }

    /// The items of a list with the step to each. Those that have no identity share one step.
    pub fn identified(self, items: &[Value]) -> impl Iterator<Item = (Str, &Value)> {
        items.iter().map(move |item| (self.step_to(item).unwrap_or_default(), item))
    }
}
