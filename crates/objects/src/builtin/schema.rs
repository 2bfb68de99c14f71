//! Built-in types as schemas.

use std::mem;
use std::sync::Arc;

use super::fact;
use super::table::{Class, Field, Form, Type};
use crate::{Schema, Value, json};

impl Type {
    /// How values of this type are patched and applied. Where it holds itself, any value is allowed.
    pub fn schema(&'static self) -> Arc<Schema> {
        self.schema.get_or_init(|| Arc::new(self.build_schema())).clone()
    }

    fn build_schema(&'static self) -> Schema {
        let mut schema = Schema::from_openapi(&self.keywords());
        match self.form().class {
            Class::Struct(_) => {
                let property = |field: &Field| self.schema_of(&field.form, field.keywords());
                schema.properties =
                    self.members().iter().map(|field| (field.name.clone(), property(field))).collect();
            }
            Class::Quantity | Class::IntOrString => schema.int_or_string = true,
            Class::Raw | Class::Either(_) => {
                schema = Schema::any();
                schema.atomic_map = self.name == "RawExtension";
            }
            _ => {}
        }
        schema
    }

    fn schema_of(&'static self, form: &Form, keywords: Value) -> Arc<Schema> {
        let mut schema = Schema::from_openapi(&keywords);
        match (form.definition(), &form.class) {
            (Some(named), _) if std::ptr::eq(named, self) => schema = Schema::any(),
            (Some(named), _) if keywords.is_empty() => return named.schema(),
            (Some(named), _) => {
                let own = mem::replace(&mut schema, Schema::clone(&named.schema()));
                (schema.default, schema.patch_replace) = (own.default.clone(), own.patch_replace);
                if keywords.get(MAP_TYPE).is_some() {
                    schema.atomic_map = own.atomic_map;
                }
            }
            (None, Class::List(item)) => schema.items = Some(self.schema_of(item, item.keywords())),
            (None, Class::Map { value, .. }) => {
                schema.additional = Some(self.schema_of(value, value.keywords()))
            }
            (None, Class::Raw) => schema = Schema::any(),
            _ => {}
        }
        Arc::new(schema)
    }

    /// The type's OpenAPI keywords, but for its properties.
    pub(super) fn keywords(&'static self) -> Value {
        let mut keywords = self.form().class.keywords();
        if let Class::Struct(_) = self.form().class {
            let required: Value = self.required().collect();
            keywords.set("required", Some(required).filter(|names| !names.is_empty()));
        }
        with_facts(keywords, self.facts)
    }

    fn required(&'static self) -> Box<dyn Iterator<Item = &'static str>> {
        Box::new(self.fields().iter().flat_map(|field| match field.inlined() {
            Some(inner) => inner.required(),
            None => Box::new(field.facts.starts_with("required").then_some(field.name.as_str()).into_iter()),
        }))
    }
}

impl Field {
    /// The field's OpenAPI keywords, but for its items and what its type's definition says.
    pub(super) fn keywords(&self) -> Value {
        with_facts(self.form.keywords(), self.facts)
    }
}

impl Form {
    /// The type to which OpenAPI refers. It spells out those that only rename a string, list or map.
    pub(super) fn definition(&self) -> Option<&'static Type> {
        let is_plain = matches!(
            self.class,
            Class::Bool | Class::Int32 | Class::Int64 | Class::String | Class::List(_) | Class::Map { .. }
        );
        self.named.filter(|_| !is_plain)
    }

    pub(super) fn keywords(&self) -> Value {
        if self.definition().is_some() {
            object! {}
        } else {
            self.class.keywords()
        }
    }
}

impl Class {
    fn keywords(&self) -> Value {
        let (shape, format) = match self {
            Class::Bool => ("boolean", None),
            Class::Int32 => ("integer", Some("int32")),
            Class::Int64 => ("integer", Some("int64")),
            Class::Float => ("number", Some("double")),
            Class::String => ("string", None),
            Class::Bytes => ("string", Some("byte")),
            Class::Time | Class::MicroTime => ("string", Some("date-time")),
            Class::List(_) => ("array", None),
            Class::Map { .. } | Class::Struct(_) => ("object", None),
            Class::Quantity | Class::IntOrString | Class::Raw | Class::Either(_) => return object! {},
        };
        object! { "type" => shape, "format" => format }
    }
}

const MAP_TYPE: &str = "x-kubernetes-map-type";

fn with_facts(mut keywords: Value, facts: &str) -> Value {
    let word = |name| fact(facts, name);
    let words = |name| word(name).map(|words| words.split(',').collect::<Value>());
    let json = |name| word(name).map(|text| json::parse(text.as_bytes()).expect("the table holds JSON here"));
    keywords.set("x-kubernetes-list-type", word("list"));
    keywords.set("x-kubernetes-list-map-keys", words("keys"));
    keywords.set(MAP_TYPE, word("map"));
    keywords.set("x-kubernetes-patch-strategy", word("patch"));
    keywords.set("x-kubernetes-patch-merge-key", word("patchKey"));
    keywords.set("x-kubernetes-unions", json("unions"));
    keywords.set("default", json("default"));
    // The values of an enumeration may hold spaces, so they end the line.
    keywords.set("enum", facts.split_once("enum=").map(|(_, values)| values.split(',').collect::<Value>()));
    keywords
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::builtin::resources;
    use crate::schema::{ListType, Shape};

    #[test]
    fn a_schema_says_how_lists_merge() {
        let spec = &Type::of("v1", "Pod").unwrap().schema().properties["spec"].clone();
        let ports = &spec.properties["containers"].items.as_ref().unwrap().properties["ports"];
        assert_eq!(ports.list_type, ListType::Map(vec!["containerPort".into(), "protocol".into()]));
        assert_eq!((ports.patch_merge, ports.patch_merge_key.as_deref()), (true, Some("containerPort")));
        assert_eq!(ports.items.as_ref().unwrap().properties["protocol"].default, Some("TCP".into()));
        assert!(spec.properties["nodeSelector"].atomic_map);
    }

    #[test]
    fn every_resource_has_a_schema() {
        for resource in resources() {
            let schema = Type::of(&resource.api_version(), &resource.kind).unwrap().schema();
            assert_eq!(schema.properties["metadata"].properties["name"].shape, Some(Shape::String));
        }
    }
}
