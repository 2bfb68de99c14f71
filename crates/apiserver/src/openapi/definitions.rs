//! The named schemas of a document.

use shakedown_objects::builtin::Type;
use shakedown_objects::{Map, Value, list, object};

use super::dialect::{Dialect, for_each_child};
use crate::resource::Resource;

const GROUP_VERSION_KIND: &str = "x-kubernetes-group-version-kind";

pub(super) struct Definitions {
    pub dialect: Dialect,
    /// See [`crate::Config::descriptions`].
    descriptions: Value,
    named: Map,
}

impl Definitions {
    pub fn new(dialect: Dialect, descriptions: Value) -> Self {
        Definitions { dialect, descriptions, named: Map::new() }
    }

    pub fn into_value(self) -> Value {
        self.named.into()
    }

    /// A reference to a definition. A built-in one is added, with all that it refers to.
    pub fn refer(&mut self, name: &str) -> Value {
        if !self.named.contains_key(name)
            && let Some(builtin) = Type::with_openapi_name(name)
        {
            self.add(name, described(builtin.openapi_definition(), &self.descriptions[name]));
        }
        self.dialect.reference(name)
    }

    /// Adds a custom kind and its list. `version` is its entry in the CRD.
    pub fn add_custom(&mut self, resource: &Resource, version: &Value) {
        let (kind, list_kind) = (&resource.facts.kind, &resource.list_kind);
        let (name, list_name) = (name_of(resource, kind), name_of(resource, list_kind));

        let mut definition = version.at("schema.openAPIV3Schema").clone();
        if self.dialect == Dialect::V2 && definition["x-kubernetes-preserve-unknown-fields"].is_true() {
            definition = object! { "type" => "object" };
        } else {
            self.unfold(&mut definition);
            self.add_identity(&mut definition, "ObjectMeta");
        }
        definition.set(GROUP_VERSION_KIND, list![group_version_kind(resource, kind)]);
        definition.set("x-kubernetes-selectable-fields", &version["selectableFields"]);
        self.add(&name, definition);

        let items = object! {
            "description" => format!("List of {}.", resource.facts.plural),
            "type" => "array",
            "items" => object! { "$ref" => name },
        };
        let mut list = object! {
            "description" => format!("{list_kind} is a list of {kind}"),
            "type" => "object",
            "required" => list!["items"],
            "properties" => object! { "items" => items },
            GROUP_VERSION_KIND => list![group_version_kind(resource, list_kind)],
        };
        self.add_identity(&mut list, "ListMeta");
        self.add(&list_name, list);
    }

    fn add(&mut self, name: &str, mut definition: Value) {
        let mut references = Vec::new();
        self.dialect.spell(&mut definition, &mut |name| references.push(name.to_owned()));
        self.named.insert(name, definition);
        for name in references {
            self.refer(&name);
        }
    }

    /// Spells out what Kubernetes' extensions imply, and drops the keywords that are not published.
    fn unfold(&self, node: &mut Value) {
        for_each_child(node, |child| self.unfold(child));
        node.remove("example");
        node.remove("externalDocs");

        let either = list![object! { "type" => "integer" }, object! { "type" => "string" }];
        if node["x-kubernetes-int-or-string"].is_true()
            && node["anyOf"] != either
            && node["allOf"][0]["anyOf"] != either
        {
            if node["anyOf"].is_null() {
                node.set("anyOf", either);
            } else {
                let others = node["allOf"].items().iter().cloned();
                node.set(
                    "allOf",
                    [object! { "anyOf" => either }].into_iter().chain(others).collect::<Value>(),
                );
            }
        }

        let is_opaque = self.dialect == Dialect::V2 && node["x-kubernetes-preserve-unknown-fields"].is_true();
        if node["x-kubernetes-embedded-resource"].is_true() && !is_opaque {
            self.add_identity(node, "ObjectMeta");
            for name in ["kind", "apiVersion"] {
                if !node["required"].texts().any(|required| required == name) {
                    node["required"].push(name);
                }
            }
        }
    }

    /// Gives a schema the three fields that every object and every list has.
    fn add_identity(&self, node: &mut Value, metadata_type: &str) {
        // They are described alike in every built-in kind.
        let model = &self.descriptions["io.k8s.api.core.v1.Pod"]["properties"];
        for name in ["apiVersion", "kind"] {
            node["properties"].set(name, described(object! { "type" => "string" }, &model[name]));
        }
        let metadata = object! { "$ref" => meta(metadata_type) };
        let is_object = metadata_type == "ObjectMeta";
        node["properties"]
            .set("metadata", if is_object { described(metadata, &model["metadata"]) } else { metadata });
    }
}

/// The name of a type that all groups share.
pub(super) fn meta(name: &str) -> String {
    format!("io.k8s.apimachinery.pkg.apis.meta.v1.{name}")
}

/// The name of a resource's kind or list kind.
pub(super) fn name_of(resource: &Resource, kind: &str) -> String {
    match Type::of(&resource.api_version, kind).filter(|_| resource.go_type().is_some()) {
        Some(builtin) => builtin.openapi_name(),
        None => {
            let reversed: Vec<&str> = resource.facts.group.rsplit('.').collect();
            format!("{}.{}.{kind}", reversed.join("."), resource.facts.version)
        }
    }
}

pub(super) fn group_version_kind(resource: &Resource, kind: &str) -> Value {
    object! { "group" => &resource.facts.group, "version" => &resource.facts.version, "kind" => kind }
}

fn described(mut node: Value, model: &Value) -> Value {
    node.set("description", &model["description"]);
    if let Some(Value::Map(properties)) = node.get_mut("properties") {
        for (name, property) in properties.iter_mut() {
            property.set("description", &model["properties"][name.as_str()]["description"]);
        }
    }
    node
}
