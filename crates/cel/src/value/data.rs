//! Between objects' data and CEL's values.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use shakedown_objects::patch::go_type;
use shakedown_objects::schema::Shape;
use shakedown_objects::{Schema, Value};

use super::{List, Map, Outcome, Val, to_text};
use crate::scalars::time;
use crate::schema;

impl Val {
    pub fn from_data(data: &Value, schema: Option<&Arc<Schema>>) -> Outcome {
        let Some(schema) = schema else { return Ok(untyped(data)) };
        let expected = match (data, schema.shape) {
            (Value::Null, _) if schema.nullable => return Ok(Val::Null),
            (Value::Null, _) => return Err("invalid data, got null for schema with nullable=false".into()),
            (Value::Int(_) | Value::String(_), _) if schema.int_or_string => return Ok(untyped(data)),
            _ if schema.int_or_string => "XIntOrString value to be either a string or integer".into(),
            (Value::Map(entries), Some(Shape::Object)) => {
                return Ok(Val::Map(Map::Data(entries.clone(), Some(schema::exposed(schema)))));
            }
            (Value::List(items), Some(Shape::Array)) => {
                return Ok(Val::List(List::Data(items.clone(), Some(schema.clone()))));
            }
            (Value::String(text), Some(Shape::String)) if !schema.format.is_empty() => {
                return formatted(text, &schema.format);
            }
            (Value::Int(number), Some(Shape::Number)) => return Ok(Val::Double(*number as f64)),
            (Value::String(_), Some(Shape::String))
            | (Value::Float(_), Some(Shape::Number))
            | (Value::Int(_), Some(Shape::Integer))
            | (Value::Bool(_), Some(Shape::Boolean))
            | (_, None) => return Ok(untyped(data)),
            (_, Some(Shape::Object)) => "a map for the provided schema with type=object".into(),
            (_, Some(Shape::Array)) => "an array for the provided schema with type=array".into(),
            (_, Some(Shape::String)) => format!("string, got {}", go_type(data)),
            (_, Some(Shape::Number)) => format!("float, got {}", go_type(data)),
            (_, Some(Shape::Integer)) => format!("int, got {}", go_type(data)),
            (_, Some(Shape::Boolean)) => format!("bool, got {}", go_type(data)),
        };
        Err(format!("invalid data, expected {expected}"))
    }

    pub fn without_schema(&self) -> Val {
        match self {
            Val::List(List::Data(items, _)) => Val::List(List::Data(items.clone(), None)),
            Val::Map(Map::Data(entries, _)) => Val::Map(Map::Data(entries.clone(), None)),
            _ => self.clone(),
        }
    }

    pub fn to_data(&self) -> Result<Value, String> {
        Ok(match self {
            Val::Null | Val::Optional(None) => Value::Null,
            Val::Optional(Some(value)) => value.to_data()?,
            Val::Bool(flag) => Value::Bool(*flag),
            Val::Int(number) => Value::Int(*number),
            Val::Uint(number) => i64::try_from(*number).map_or(Value::Float(*number as f64), Value::Int),
            Val::Double(number) => Value::Float(*number),
            Val::String(text) | Val::Type(text) => text.into(),
            Val::Bytes(bytes) => STANDARD.encode(bytes).into(),
            Val::List(List::Data(items, _)) => Value::List(items.clone()),
            Val::Map(Map::Data(entries, _)) => Value::Map(entries.clone()),
            Val::List(list) => list.iter().map(|item| item?.to_data()).collect::<Result<_, _>>()?,
            Val::Map(map) => {
                let entries = map.entries()?.into_iter();
                let entries = entries.map(|(key, value)| Ok((to_text(&key)?, value.to_data()?)));
                Value::Map(entries.collect::<Result<_, String>>()?)
            }
            Val::Duration(_) | Val::Timestamp(_) | Val::Library(_) => to_text(self)?.into(),
        })
    }
}

fn untyped(data: &Value) -> Val {
    match data {
        Value::Null => Val::Null,
        Value::Bool(flag) => Val::Bool(*flag),
        Value::Int(number) => Val::Int(*number),
        Value::Float(number) => Val::Double(*number),
        Value::String(text) => Val::String(text.clone()),
        Value::List(items) => Val::List(List::Data(items.clone(), None)),
        Value::Map(entries) => Val::Map(Map::Data(entries.clone(), None)),
    }
}

pub(crate) fn formatted(text: &str, format: &str) -> Outcome {
    let invalid = |cause: String| format!("Invalid {format} formatted string {text}: {cause}");
    match format {
        "duration" => time::parse_loose_duration(text)
            .map(Val::Duration)
            .ok_or_else(|| format!("Invalid duration {text}: unable to parse {text} as duration")),
        "date" | "date-time" => {
            let completions: &[_] = if format == "date" { &["T00:00:00Z"] } else { &["", "Z"] };
            let time =
                completions.iter().find_map(|ending| time::Timestamp::parse(&format!("{text}{ending}")));
            time.map(Val::Timestamp).ok_or_else(|| invalid("cannot parse it as RFC 3339".into()))
        }
        // The real server validates with the standard alphabet, and decodes with the other.
        "byte" => URL_SAFE.decode(text).map(|bytes| Val::Bytes(bytes.into())).map_err(|error| {
            let position =
                if let base64::DecodeError::InvalidByte(at, _) = error { at } else { text.len() / 4 * 4 };
            invalid(format!("illegal base64 data at input byte {position}"))
        }),
        _ => Ok(text.into()),
    }
}
