//! The schema of one version, compiled on first use and shared by every cluster of one Kubernetes version.

mod formats;
mod keywords;
mod rule;

use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use shakedown_objects::builtin::Type;
use shakedown_objects::nesting::deeper;
use shakedown_objects::schema::{ListType, Shape};
use shakedown_objects::{Path, PerVersion, Schema, Str, Value};

pub(super) use self::formats::Format;
pub(super) use self::keywords::{Bound, Keywords, Size};
pub(super) use self::rule::{RULES, Rule};

/// The fields that every resource has, whatever its schema says.
pub(super) const RESOURCE_FIELDS: [&str; 3] = ["apiVersion", "kind", "metadata"];

/// Beyond this many schemas, the oldest is forgotten. Kinds that use it keep it.
const CACHE_CAPACITY: usize = 512;

static CACHE: PerVersion<RwLock<VecDeque<Arc<VersionSchema>>>> = PerVersion::new(RwLock::default);

/// An `openAPIV3Schema`, and all that is derived from it.
#[derive(Default)]
pub(super) struct VersionSchema {
    pub source: Value,
    pub is_known_valid: AtomicBool,
    pub warnings: OnceLock<Vec<String>>,
    root: OnceLock<Node>,
    with_metadata: OnceLock<Arc<Schema>>,
}

impl VersionSchema {
    /// The one instance for schemas with this content.
    pub fn of(source: &Value) -> Arc<Self> {
        // Comparing beats hashing: unlike schemas differ early, and like ones soon share their memory.
        let cache = CACHE.current().read().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = cache.iter().rev().find(|known| known.source == *source) {
            return known.clone();
        }
        drop(cache);
        let schema = Arc::new(VersionSchema { source: source.clone(), ..VersionSchema::default() });
        let mut cache = CACHE.current().write().unwrap_or_else(PoisonError::into_inner);
        if cache.len() == CACHE_CAPACITY {
            cache.pop_front();
        }
        cache.push_back(schema.clone());
        schema
    }

    pub fn root(&self) -> &Node {
        self.root.get_or_init(|| {
            let mut schema = Schema::from_openapi(&self.source);
            schema.embedded_resource = true;
            Node::new(Arc::new(schema))
        })
    }

    /// The schema in which the root and every embedded resource declare [`RESOURCE_FIELDS`] in full.
    pub fn with_metadata(&self) -> Arc<Schema> {
        self.with_metadata.get_or_init(|| self.root().with_metadata()).clone()
    }
}

/// One node of a schema. The root counts as an embedded resource.
pub(super) struct Node {
    pub schema: Arc<Schema>,
    pub properties: BTreeMap<Str, Node>,
    /// The values of a map. `additionalProperties: true` gives none.
    pub additional: Option<Box<Node>>,
    pub items: Option<Box<Node>>,
    /// The properties that have a default.
    pub defaults: Vec<(Str, Value)>,
    pub holds: Features,
    keywords: OnceLock<Box<Keywords>>,
    rules: OnceLock<Option<Vec<Rule>>>,
}

/// What occurs at a node or below it, so that a walk can pass over the rest.
#[derive(Clone, Copy, Default)]
pub(super) struct Features {
    pub defaults: bool,
    pub resources: bool,
    pub rules: bool,
    pub unique_lists: bool,
}

impl Node {
    pub fn new(schema: Arc<Schema>) -> Self {
        let child = |schema: &Arc<Schema>| deeper(|| Node::new(schema.clone()));
        let properties = schema.properties.iter();
        let typed_values = schema.source["additionalProperties"].as_map().and(schema.additional.as_ref());
        let mut node = Node {
            properties: properties.clone().map(|(name, schema)| (name.clone(), child(schema))).collect(),
            additional: typed_values.map(child).map(Box::new),
            items: schema.items.as_ref().map(child).map(Box::new),
            defaults: properties
                .filter_map(|(name, schema)| Some((name.clone(), schema.default.clone()?)))
                .collect(),
            holds: Features::default(),
            keywords: OnceLock::new(),
            rules: OnceLock::new(),
            schema,
        };
        let below = |has: fn(Features) -> bool| node.children().any(|child| has(child.holds));
        node.holds = Features {
            defaults: node.schema.default.is_some() || below(|holds| holds.defaults),
            resources: node.schema.embedded_resource || below(|holds| holds.resources),
            rules: !node.schema.source[RULES].is_empty() || below(|holds| holds.rules),
            unique_lists: node.schema.list_type != ListType::Atomic || below(|holds| holds.unique_lists),
        };
        node
    }

    /// The node of what an object or map holds under a key.
    pub fn field(&self, key: &str) -> Option<&Node> {
        self.properties.get(key).or(self.additional.as_deref())
    }

    /// The path of what this node holds under a key, which is bracketed in a map.
    pub fn path_to<'a>(&self, key: &'a str, path: &'a Path) -> Path<'a> {
        if self.additional.is_some() { path.key(key) } else { path.child(key) }
    }

    pub fn keywords(&self) -> &Keywords {
        self.keywords.get_or_init(|| Box::new(Keywords::new(&self.schema)))
    }

    /// The node's own rules, or `None` if it has rules and CEL has no type for it.
    pub fn rules(&self) -> Option<&[Rule]> {
        self.rules.get_or_init(|| Rule::compile_all(&self.schema)).as_deref()
    }

    /// Whether keys that are not properties stay, if only to be refused by `additionalProperties: false`.
    pub fn is_map(&self) -> bool {
        self.schema.source["additionalProperties"].is_set()
    }

    fn children(&self) -> impl Iterator<Item = &Node> {
        self.properties.values().chain(self.additional.as_deref()).chain(self.items.as_deref())
    }

    fn with_metadata(&self) -> Arc<Schema> {
        if !self.holds.resources {
            return self.schema.clone();
        }
        let mut schema = Schema::clone(&self.schema);
        let child = |node: &Node| deeper(|| node.with_metadata());
        schema.properties.extend(self.properties.iter().map(|(name, node)| (name.clone(), child(node))));
        schema.additional = self.additional.as_deref().map(child).or(schema.additional.take());
        schema.items = self.items.as_deref().map(child);
        if schema.embedded_resource {
            let text = Arc::new(Schema::of(Shape::String));
            let fields = [text.clone(), text, Type::object_meta().schema()];
            schema.properties.extend(RESOURCE_FIELDS.map(Str::from).into_iter().zip(fields));
        }
        Arc::new(schema)
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        let children = (mem::take(&mut self.properties), self.additional.take(), self.items.take());
        deeper(|| drop((children, self.keywords.take())));
    }
}

#[cfg(test)]
mod tests {
    use shakedown_objects::object;

    use super::*;

    #[test]
    fn equal_schemas_are_compiled_once() {
        let titled = |title: &str| VersionSchema::of(&object! { "type" => "object", "title" => title });
        assert!(Arc::ptr_eq(&titled("one"), &titled("one")));
        assert!(!Arc::ptr_eq(&titled("one"), &titled("other")));
    }
}
