//! The three patch types that know nothing of field ownership. See [`crate::apply`] for the fourth.
//!
//! Each returns a new value that shares with its target whatever the patch did not touch.

mod json;
mod merge;
mod order;
mod strategic;
#[cfg(test)]
pub(crate) mod tests;

pub use json::{TEST_FAILED, json, json_with_cause};
pub use merge::merge;
pub use strategic::strategic;

use crate::Value;
use crate::nesting::deeper;

/// A refusal, with the HTTP status and the words of the real server.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct PatchError {
    pub code: u16,
    pub message: String,
}

impl PatchError {
    pub(crate) fn bad_request(message: impl Into<String>) -> Self {
        PatchError { code: 400, message: message.into() }
    }

    /// The real server answers 500 to any mistake in a patch that it has no better status for.
    pub(crate) fn unclassified(message: impl Into<String>) -> Self {
        PatchError { code: 500, message: message.into() }
    }

    /// The patch is well formed and does not fit the object. The real server keeps the cause to itself.
    fn rejected() -> Self {
        let message = "the server rejected our request due to an error in our request";
        PatchError { code: 422, message: message.into() }
    }
}

/// What Go decodes a merge patch into.
pub(crate) const ANY_MAP: &str = "value of type map[string]interface {}";

/// Go's complaint about JSON of the wrong type for `destination`.
pub fn cannot_unmarshal(value: &Value, destination: &str) -> String {
    let found = match value {
        Value::Bool(_) => "bool",
        Value::Int(_) => "number",
        other => other.type_name(),
    };
    format!("json: cannot unmarshal {found} into Go {destination}")
}

/// The type that Go decodes this JSON to.
pub fn go_type(value: &Value) -> &'static str {
    match value {
        Value::Null => "<nil>",
        Value::Bool(_) => "bool",
        Value::Int(_) => "int64",
        Value::Float(_) => "float64",
        Value::String(_) => "string",
        Value::List(_) => "[]interface {}",
        Value::Map(_) => "map[string]interface {}",
    }
}

/// Go's `%v`.
pub fn go_printed(value: &Value) -> String {
    let joined = |parts: Vec<String>| parts.join(" ");
    match value {
        Value::Null => "<nil>".to_owned(),
        Value::String(text) => text.to_string(),
        Value::List(items) => format!("[{}]", joined(deeper(|| items.iter().map(go_printed).collect()))),
        Value::Map(map) => {
            let entries = map.iter().map(|(key, value)| format!("{key}:{}", deeper(|| go_printed(value))));
            format!("map[{}]", joined(entries.collect()))
        }
        scalar => crate::shown(scalar),
    }
}

/// Drops the null entries of maps at any depth, which ask to delete what is not there.
fn without_nulls(value: &Value) -> Value {
    match value {
        Value::List(items) => deeper(|| items.iter().map(without_nulls).collect()),
        Value::Map(map) => {
            let entries = map.iter().filter(|(_, value)| value.is_set());
            Value::Map(entries.map(|(key, value)| (key.clone(), deeper(|| without_nulls(value)))).collect())
        }
        scalar => scalar.clone(),
    }
}
