//! The keywords of OpenAPI that constrain a value.

use std::sync::{Arc, OnceLock};

use regex::Regex;
use shakedown_objects::{Schema, Str, Value};

use super::Node;
use super::formats::Format;

/// The keywords of one node, read once.
pub(in crate::custom) struct Keywords {
    /// One type, `integer,string`, or none.
    pub types: Str,
    pub format: Option<Format>,
    pub allowed: Value,
    pub pattern: Str,
    pub compiled_pattern: OnceLock<Option<Arc<Regex>>>,
    pub length: Size,
    pub items: Size,
    pub properties: Size,
    pub refuses_additional: bool,
    pub multiple_of: Option<f64>,
    pub minimum: Option<Bound>,
    pub maximum: Option<Bound>,
    pub any_of: Vec<Node>,
    pub one_of: Vec<Node>,
    pub all_of: Vec<Node>,
    pub not: Option<Box<Node>>,
}

pub(in crate::custom) struct Size {
    least: Option<i64>,
    most: Option<i64>,
}

#[derive(Clone, Copy)]
pub(in crate::custom) struct Bound {
    pub limit: f64,
    pub exclusive: bool,
}

impl Keywords {
    pub fn new(schema: &Schema) -> Self {
        let source = &schema.source;
        let size =
            |least: &str, most: &str| Size { least: source[least].as_int(), most: source[most].as_int() };
        let bound = |limit: &str, exclusive: &str| {
            Some(Bound { limit: source[limit].as_float()?, exclusive: source[exclusive].is_true() })
        };
        let node = |source: &Value| Node::new(Arc::new(Schema::from_openapi(source)));
        let nodes = |junctor: &str| source[junctor].items().iter().map(node).collect();
        Keywords {
            types: if schema.int_or_string { "integer,string" } else { source["type"].text() }.into(),
            format: Format::of(source["type"].text(), &schema.format),
            allowed: source["enum"].clone(),
            pattern: source["pattern"].text().into(),
            compiled_pattern: OnceLock::new(),
            length: size("minLength", "maxLength"),
            items: size("minItems", "maxItems"),
            properties: size("minProperties", "maxProperties"),
            refuses_additional: source["additionalProperties"] == Value::Bool(false),
            multiple_of: source["multipleOf"].as_float(),
            minimum: bound("minimum", "exclusiveMinimum"),
            maximum: bound("maximum", "exclusiveMaximum"),
            any_of: nodes("anyOf"),
            one_of: nodes("oneOf"),
            all_of: nodes("allOf"),
            not: source.get("not").map(node).map(Box::new),
        }
    }
}

impl Size {
    pub fn unreached(&self, size: usize) -> Option<i64> {
        self.least.filter(|least| (size as i64) < *least)
    }

    pub fn exceeded(&self, size: usize) -> Option<usize> {
        self.most.filter(|most| size as i64 > *most).map(|most| most.max(0) as usize)
    }
}
