//! Values as text.

use shakedown_objects::{Value, shown};

use super::{Library, Val};
use crate::scalars::time;

pub(crate) fn to_text(value: &Val) -> Result<String, String> {
    Ok(match value {
        Val::String(text) | Val::Type(text) => text.to_string(),
        Val::Bool(flag) => flag.to_string(),
        Val::Int(number) => number.to_string(),
        Val::Uint(number) => number.to_string(),
        Val::Double(number) => shortest(*number),
        Val::Bytes(bytes) => {
            str::from_utf8(bytes).or(Err("invalid UTF-8 in bytes, cannot convert to string"))?.into()
        }
        Val::Duration(nanoseconds) => {
            format!("{}s", (nanoseconds / time::SECOND) as f64 + (nanoseconds % time::SECOND) as f64 / 1e9)
        }
        Val::Timestamp(time) => time.to_string(),
        _ => match value.library() {
            Some(Library::Ip(address)) => address.to_string(),
            Some(Library::Cidr(network)) => network.to_string(),
            _ => return Err(refusal(value, "string")),
        },
    })
}

/// Go's `%g`.
pub(crate) fn shortest(number: f64) -> String {
    match number {
        f64::INFINITY => "+Inf".into(),
        f64::NEG_INFINITY => "-Inf".into(),
        _ => shown(&Value::Float(number)),
    }
}

pub(crate) fn refusal(value: &Val, target: &str) -> String {
    format!("type conversion error from '{}' to '{target}'", value.type_name())
}
