//! Built-in types as OpenAPI definitions.

use super::table::{Class, Field, Form, META, Type};
use crate::{Map, Value, split_api_version};

impl Type {
    /// As in `io.k8s.api.apps.v1.Deployment`.
    pub fn openapi_name(&self) -> String {
        format!("{}.{}", self.openapi_package, self.name)
    }

    pub fn with_openapi_name(name: &str) -> Option<&'static Type> {
        let (package, name) = name.rsplit_once('.')?;
        Type::all().iter().find(|known| known.name == name && known.openapi_package == package)
    }

    /// The OpenAPI v3 definition, without descriptions. A `$ref` holds a bare name, and may have siblings.
    pub fn openapi_definition(&'static self) -> Value {
        let mut definition = self.keywords();
        let one_of =
            |first: &str, second: &str| list![object! { "type" => first }, object! { "type" => second }];
        match self.form().class {
            Class::Struct(_) if !self.fields().is_empty() => {
                let properties = self.members().iter().map(|field| (field.name.clone(), property(field)));
                definition.set("properties", properties.collect::<Map>());
            }
            Class::Quantity => definition.set("oneOf", one_of("string", "number")),
            Class::IntOrString => {
                definition.set("oneOf", one_of("integer", "string"));
                definition.set("format", "int-or-string");
            }
            Class::Raw if self.name != "JSON" => definition.set("type", "object"),
            _ => {}
        }
        if self.is_kind() {
            let (group, version) = split_api_version(if self.package == META { "v1" } else { self.package });
            let names = object! { "group" => group, "version" => version, "kind" => self.name };
            definition.set("x-kubernetes-group-version-kind", list![names]);
        }
        definition
    }
}

fn property(field: &Field) -> Value {
    let mut node = with_children(field.keywords(), &field.form);
    // The table notes the allowed values of a list or a map on the field.
    if let Some(inner) = ["items", "additionalProperties"].into_iter().find(|inner| node[*inner].is_set()) {
        let values = node.remove("enum");
        node[inner].set("enum", values);
    }
    node
}

fn with_children(mut node: Value, form: &Form) -> Value {
    let child = |form: &Form| {
        let mut child = with_children(form.keywords(), form);
        match form.class {
            Class::Struct(_) => child.set("default", object! {}),
            Class::String | Class::Int32 | Class::Int64 => child.set("default", form.zero()),
            _ => {}
        }
        child
    };
    match (form.definition(), &form.class) {
        (Some(named), _) => node.set("$ref", named.openapi_name()),
        (None, Class::List(item)) => node.set("items", child(item)),
        (None, Class::Map { value, .. }) => node.set("additionalProperties", child(value)),
        _ => {}
    }
    node
}
