//! How CEL sees a schema: the names of its properties and how large its values can be.

use std::borrow::Cow;
use std::sync::Arc;

use shakedown_objects::nesting::deeper;
use shakedown_objects::schema::Shape;
use shakedown_objects::{Feature, Schema, object};

const MAX_REQUEST_BYTES: u64 = 3 * 1024 * 1024;
const ESCAPES: [(&str, &str); 4] =
    [("__", "__underscores__"), (".", "__dot__"), ("-", "__dash__"), ("/", "__slash__")];

/// Whether CEL keeps a word for itself, so that it is no identifier.
#[rustfmt::skip]
pub fn is_reserved(word: &str) -> bool {
    matches!(
        word,
        "as" | "break" | "const" | "continue" | "else" | "false" | "for" | "function" | "if" | "import" | "in"
            | "let" | "loop" | "namespace" | "null" | "package" | "return" | "true" | "var" | "void" | "while"
    )
}

/// The identifier by which a rule reaches a property, if there is one.
pub(crate) fn escape(property: &str) -> Option<String> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-/".contains(&byte);
    if property.bytes().next()?.is_ascii_digit() || !property.bytes().all(is_allowed) {
        return None;
    }
    if is_reserved(property) {
        return Some(format!("__{property}__"));
    }
    Some(ESCAPES.iter().fold(property.to_owned(), |name, (plain, escaped)| name.replace(plain, escaped)))
}

pub(crate) fn unescape(identifier: &str) -> Cow<'_, str> {
    if !identifier.contains("__") {
        return identifier.into();
    }
    let word = identifier.strip_prefix("__").and_then(|rest| rest.strip_suffix("__"));
    if let Some(word) = word.filter(|word| is_reserved(word)) {
        return word.into();
    }
    let (mut property, mut rest) = (String::new(), identifier);
    while let Some(first) = rest.chars().next() {
        let escape = ESCAPES.into_iter().find(|(_, escaped)| rest.starts_with(escaped));
        let (plain, spelled) = escape.unwrap_or((&rest[..first.len_utf8()], &rest[..first.len_utf8()]));
        property.push_str(plain);
        rest = &rest[spelled.len()..];
    }
    property.into()
}

/// The schema of the property that an escaped name stands for.
pub(crate) fn property(schema: &Schema, identifier: &str) -> Option<Arc<Schema>> {
    let name = unescape(identifier);
    schema.properties.get(&*name).filter(|_| escape(&name).as_deref() == Some(identifier)).map(exposed)
}

/// The schema of a map's values. `additionalProperties: true` does not make a map.
pub(crate) fn map_values(schema: &Schema) -> Option<&Arc<Schema>> {
    schema.additional.as_ref().filter(|_| !schema.source["additionalProperties"].is_true())
}

/// A schema with what rules see of it besides its own properties.
pub(crate) fn exposed(schema: &Arc<Schema>) -> Arc<Schema> {
    if schema.embedded_resource { with_metadata(schema) } else { schema.clone() }
}

/// Adds what rules see of any resource: `apiVersion`, `kind`, and the names in `metadata`.
fn with_metadata(schema: &Arc<Schema>) -> Arc<Schema> {
    let has =
        |schema: &Schema, names: [&str; 2]| names.iter().all(|name| schema.properties.contains_key(*name));
    let has_names =
        schema.properties.get("metadata").is_some_and(|metadata| has(metadata, ["name", "generateName"]));
    if has_names && has(schema, ["apiVersion", "kind"]) {
        return schema.clone();
    }
    let text = Arc::new(Schema::of(Shape::String));
    let texts = |names: [&str; 2]| names.map(|name| (name.into(), text.clone()));
    let mut metadata = Schema::of(Shape::Object);
    metadata.properties.extend(texts(["name", "generateName"]));
    if Feature::BoundedNamesInRules.is_on() {
        for (name, most) in [("name", 253), ("generateName", 252)] {
            let own = schema.source["properties"]["metadata"]["properties"][name]["maxLength"].as_int();
            let source = object! { "type" => "string", "maxLength" => own.map_or(most, |own| own.min(most)) };
            metadata.properties.insert(name.into(), Schema::from_openapi(&source).into());
        }
    }
    let mut resource = Schema::clone(schema);
    resource.properties.extend(texts(["apiVersion", "kind"]));
    resource.properties.insert("metadata".into(), metadata.into());
    resource.into()
}

/// How many values of this schema fit in one request.
pub fn max_cardinality(schema: &Schema) -> u64 {
    MAX_REQUEST_BYTES / (min_bytes(schema).unwrap_or(1) + 1)
}

/// The length of the shortest JSON that the schema allows, if CEL has a type for it.
pub(crate) fn min_bytes(schema: &Schema) -> Option<u64> {
    if schema.int_or_string {
        return Some(1);
    }
    let inner = |inner: &Arc<Schema>| deeper(|| min_bytes(inner));
    Some(match (schema.shape?, &*schema.format) {
        (Shape::Array, _) => inner(schema.items.as_ref()?).map(|_| 2)?,
        (Shape::Object, _) => match map_values(schema) {
            Some(values) => inner(values).map(|_| 2)?,
            None => {
                let needed = schema.properties.iter();
                let needed =
                    needed.filter(|(name, field)| schema.required.contains(name) && field.default.is_none());
                2 + needed
                    .filter_map(|(name, field)| Some(name.len() as u64 + inner(field)? + 4))
                    .sum::<u64>()
            }
        },
        (Shape::String, "duration") => 3,
        (Shape::String, "date") => 12,
        (Shape::String, "date-time") => 21,
        (Shape::String, _) => 2,
        (Shape::Boolean, _) => 4,
        (Shape::Integer | Shape::Number, _) => 1,
    })
}

/// The most items, entries or bytes that a value can have. Numbers and objects have none.
pub(crate) fn max_size(schema: &Schema) -> u64 {
    let room = MAX_REQUEST_BYTES - 2;
    let limit = |keyword: &str| schema.source[keyword].as_float().map(|limit| limit as u64);
    let fitting = |item: &Arc<Schema>, overhead: u64| room / (min_bytes(item).unwrap_or(1) + overhead);
    // `maxLength` counts characters, of up to four bytes.
    let text_bytes = limit("maxLength").map(|length| length.saturating_mul(4));
    let longest_choice = || schema.source["enum"].texts().map(|choice| choice.len() as u64).max();
    match (schema.shape, &*schema.format) {
        _ if schema.int_or_string => text_bytes.unwrap_or(room),
        (Some(Shape::Array), _) => {
            schema.items.as_ref().map_or(0, |item| limit("maxItems").unwrap_or_else(|| fitting(item, 1)))
        }
        (Some(Shape::Object), _) => {
            map_values(schema).map_or(0, |value| limit("maxProperties").unwrap_or_else(|| fitting(value, 6)))
        }
        (Some(Shape::String), "byte") => limit("maxLength").unwrap_or(room),
        (Some(Shape::String), "duration" | "date-time") => 32,
        (Some(Shape::String), "date") => 12,
        (Some(Shape::String), _) => text_bytes.or_else(longest_choice).unwrap_or(room),
        _ => 0,
    }
}
