//! Brings a value into the form that it has after Go has read it into a type, stored it and written it out.

use std::fmt::Display;

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, PAD, STANDARD};

use super::table::{Class, Form, Type};
use super::time::{self, Precision};
use crate::nesting::deeper;
use crate::{Map, Path, Quantity, Str, Value, is_worded_as, json};

/// Go reports no more than this.
const MAX_UNKNOWN_FIELDS: usize = 100;

#[derive(Debug)]
pub struct Decoded {
    pub value: Value,
    /// The paths of the fields that were dropped because the type does not have them.
    pub unknown: Vec<String>,
}

/// Why a value does not fit a type, in Go's words.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct DecodeError(Box<Misfit>);

#[derive(Debug, thiserror::Error)]
enum Misfit {
    #[error("{0}")]
    Syntax(String),
    #[error("json: cannot unmarshal {found} into Go value of type {expected}")]
    Value { found: String, expected: String },
    #[error("json: cannot unmarshal {found} into Go struct field {owner}.{path} of type {expected}")]
    Field { found: String, expected: String, owner: &'static str, path: String },
}

impl DecodeError {
    /// An error that needs no place in a type.
    pub fn syntax(message: impl Display) -> Self {
        DecodeError(Box::new(Misfit::Syntax(message.to_string())))
    }

    /// The same error in the words of Go's converter from generic maps, as after a strategic patch or an apply.
    pub fn in_conversion(&self) -> String {
        let (found, expected) = match &*self.0 {
            Misfit::Value { found, expected } | Misfit::Field { found, expected, .. } => (found, expected),
            Misfit::Syntax(cause) if cause.contains("base64") => {
                return format!("error decoding from json: {cause}");
            }
            Misfit::Syntax(cause) => return cause.clone(),
        };
        let found = match found.as_str() {
            "number" => "int64",
            "array" => "slice",
            "object" => "map",
            other => other,
        };
        match expected.as_str() {
            "string" if matches!(found, "int64" | "bool") => format!("cannot convert {found} to string"),
            "string" | "bool" | "uint8" | "int32" | "int64" => format!("unrecognized type: {expected}"),
            list if list.starts_with("[]") => format!("cannot restore slice from {found}"),
            map if map.starts_with("map[") => format!("cannot restore map from {found}"),
            _ => format!("cannot restore struct from: {found}"),
        }
    }

    fn mismatch(value: &Value, expected: impl Display) -> Self {
        let found = match value {
            Value::Bool(_) => "bool",
            Value::Int(_) => "number",
            _ => value.type_name(),
        };
        DecodeError(Box::new(Misfit::Value { found: found.into(), expected: expected.to_string() }))
    }

    /// A number that is not whole, or too large.
    fn bad_number(number: &Value, expected: impl Display) -> Self {
        DecodeError(Box::new(Misfit::Value {
            found: format!("number {number}"),
            expected: expected.to_string(),
        }))
    }

    /// The same error, seen from the struct that holds the field.
    fn within(self, outer: &'static Type, key: &str) -> Self {
        let field = &if is_worded_as(35) { through_inlined(outer, key) } else { key.to_owned() };
        DecodeError(Box::new(match *self.0 {
            Misfit::Value { found, expected } => {
                Misfit::Field { found, expected, owner: outer.name, path: field.into() }
            }
            Misfit::Field { found, expected, owner, path } => {
                Misfit::Field { found, expected, owner, path: format!("{field}.{path}") }
            }
            syntax @ Misfit::Syntax(_) => syntax,
        }))
    }

    /// Go forgets the place of an error within a type that reads itself.
    fn without_place(self) -> Self {
        match *self.0 {
            Misfit::Field { found, expected, .. } => DecodeError(Box::new(Misfit::Value { found, expected })),
            _ => self,
        }
    }
}

/// A field after the names of the inlined structs that hold it, as in `VolumeSource.emptyDir`.
fn through_inlined(outer: &'static Type, key: &str) -> String {
    let mut inlined = outer.fields().iter().filter_map(|field| field.inlined());
    let holder = inlined.find(|inner| inner.members().get(key).is_some());
    holder.map_or(key.to_owned(), |inner| format!("{}.{}", inner.name, through_inlined(inner, key)))
}

impl Type {
    /// Drops unknown fields and those that are left out when empty, adds those that never are, and writes
    /// quantities, times and bytes in their canonical form. Empty lists and maps become null.
    ///
    /// Whatever is in that form already stays shared with the input, and costs no allocation.
    pub fn decode(&'static self, value: Value) -> Result<Decoded, DecodeError> {
        let mut decoder = Decoder { unknown: Vec::new() };
        let replacement = decoder.value(&self.form(), &value, &Path::ROOT)?;
        Ok(Decoded { value: replacement.unwrap_or(value), unknown: decoder.unknown })
    }

    /// Go refuses `2.0` for an integer. Only the JSON text shows that, since a parsed value holds it as 2.
    pub fn refuse_whole_floats(&'static self, text: &[u8]) -> Result<(), DecodeError> {
        json::parse_keeping_whole_floats(text).map_or(Ok(()), |value| self.decode(value).map(drop))
    }
}

/// What replaces a value, or `None` if it stays.
type Replacement = Result<Option<Value>, DecodeError>;

struct Decoder {
    unknown: Vec<String>,
}

impl Decoder {
    fn value(&mut self, form: &Form, value: &Value, path: &Path) -> Replacement {
        let fits_int32 = |number: &i64| i32::try_from(*number).is_ok();
        match (&form.class, value) {
            (_, Value::Null) => Ok(Some(form.zero()).filter(Value::is_set)),
            (Class::String | Class::IntOrString, Value::String(_))
            | (Class::Bool, Value::Bool(_))
            | (Class::Int64 | Class::Float, Value::Int(_))
            | (Class::Float, Value::Float(_))
            | (Class::Raw, _) => Ok(None),
            (Class::Int32 | Class::IntOrString, Value::Int(number)) if fits_int32(number) => Ok(None),
            (Class::Int32 | Class::Int64, Value::Int(_) | Value::Float(_)) => {
                Err(DecodeError::bad_number(value, form))
            }
            (Class::IntOrString, Value::Int(_) | Value::Float(_)) => {
                Err(DecodeError::bad_number(value, "int32"))
            }
            (Class::IntOrString, _) => Err(DecodeError::mismatch(value, "int32")),
            (Class::Time, _) => respell_time(value, Precision::Seconds),
            (Class::MicroTime, _) => respell_time(value, Precision::Microseconds),
            (Class::Quantity, _) => respell_quantity(value),
            (Class::Bytes, Value::String(text)) => respell_base64(text),
            (Class::Bytes, Value::List(numbers)) => bytes_from_numbers(numbers),
            (Class::List(_), Value::List(_)) | (Class::Map { .. }, Value::Map(_)) if value.is_empty() => {
                Ok((!form.is_wrapped()).then_some(Value::Null))
            }
            (Class::List(item), Value::List(items)) => self.list(item, items, path),
            (Class::Map { value: form, .. }, Value::Map(map)) => self.map(form, map, path),
            (Class::Struct(owner), Value::Map(map)) => deeper(|| self.fields(owner, map, path)),
            (Class::Either(choices), _) => either(choices, value),
            _ => Err(DecodeError::mismatch(value, form)),
        }
    }

    fn list(&mut self, form: &Form, items: &[Value], path: &Path) -> Replacement {
        let mut copy = None;
        for (position, item) in items.iter().enumerate() {
            if let Some(replacement) = self.value(form, item, &path.index(position))? {
                copy.get_or_insert_with(|| items.to_vec())[position] = replacement;
            }
        }
        Ok(copy.map(Value::from))
    }

    fn map(&mut self, form: &Form, map: &Map, path: &Path) -> Replacement {
        let mut copy: Option<Map> = None;
        for (key, value) in map.iter() {
            let replacement = match (&form.class, value) {
                // Protobuf has no null for a map's value.
                (Class::Bytes, Value::Null) => Some("".into()),
                (Class::List(_), Value::Null) => Some(list![]),
                _ => self.value(form, value, &path.child(key))?,
            };
            if let Some(replacement) = replacement {
                copy.get_or_insert_with(|| map.clone()).insert(key, replacement);
            }
        }
        Ok(copy.map(Value::from))
    }

    fn fields(&mut self, owner: &'static Type, map: &Map, path: &Path) -> Replacement {
        let members = owner.members();
        let first = |count: usize| map.iter().take(count).map(|(key, value)| (key.clone(), value.clone()));
        let mut copy: Option<Vec<(Str, Value)>> = None;
        let mut never_omitted = 0;
        for (position, (key, value)) in map.iter().enumerate() {
            let path = path.child(key);
            let Some(field) = members.get(key) else {
                if self.unknown.len() < MAX_UNKNOWN_FIELDS {
                    self.unknown.push(path.to_string());
                }
                copy.get_or_insert_with(|| first(position).collect());
                continue;
            };
            never_omitted += usize::from(!field.omits_empty);
            let replacement = if field.is_pointer && value.is_null() {
                None
            } else {
                self.value(&field.form, value, &path).map_err(|error| error.within(owner, key))?
            };
            let is_omitted = field.omits(replacement.as_ref().unwrap_or(value));
            if is_omitted || replacement.is_some() || copy.is_some() {
                let entries = copy.get_or_insert_with(|| first(position).collect());
                if !is_omitted {
                    entries.push((key.clone(), replacement.unwrap_or_else(|| value.clone())));
                }
            }
        }
        if never_omitted < members.zero.len() {
            let missing = members.zero.iter().filter(|(key, _)| !map.contains_key(key));
            let entries = copy.get_or_insert_with(|| first(map.len()).collect());
            entries.extend(missing.map(|(key, zero)| (key.clone(), zero.clone())));
        }
        Ok(copy.map(|entries| Map::from(entries).into()))
    }
}

fn either(choices: &'static Type, value: &Value) -> Replacement {
    match choices.choice(value) {
        // Go reads these without looking for unknown fields.
        Some(field) => Decoder { unknown: Vec::new() }
            .value(&field.form, value, &Path::ROOT)
            .map_err(DecodeError::without_place),
        None if choices.choice(&true.into()).is_some() => {
            Err(DecodeError::syntax("boolean or JSON schema expected"))
        }
        None => Ok(Some(Value::Null)),
    }
}

fn respell_time(value: &Value, precision: Precision) -> Replacement {
    let text = value.as_str().ok_or_else(|| DecodeError::mismatch(value, "string"))?;
    time::respell(text, precision).map_err(DecodeError::syntax)
}

fn respell_quantity(value: &Value) -> Replacement {
    let respelled = match value.as_str() {
        Some(text) => Quantity::respell(text),
        None => {
            let literal = value.to_string();
            Quantity::respell(&literal).map(|respelled| respelled.or(Some(literal)))
        }
    };
    Ok(respelled.map_err(DecodeError::syntax)?.map(Value::from))
}

fn respell_base64(text: &str) -> Replacement {
    const LENIENT: GeneralPurpose =
        GeneralPurpose::new(&base64::alphabet::STANDARD, PAD.with_decode_allow_trailing_bits(true));
    // All but the last four letters can be checked without decoding them.
    let (body, end) = text.as_bytes().split_at(text.len().saturating_sub(1) / 4 * 4);
    if body.iter().all(is_base64_letter) && STANDARD.decode_slice(end, &mut [0; 3]).is_ok() {
        return Ok(None);
    }
    match LENIENT.decode(text.replace(['\r', '\n'], "")) {
        Ok(bytes) => Ok(Some(STANDARD.encode(bytes).into())),
        Err(_) => {
            Err(DecodeError::syntax(format!("illegal base64 data at input byte {}", fault_in_base64(text))))
        }
    }
}

fn is_base64_letter(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/".contains(byte)
}

/// The position that Go blames in a text that is not base64.
fn fault_in_base64(text: &str) -> usize {
    let mut bytes = text.bytes().enumerate().filter(|(_, byte)| !b"\r\n".contains(byte)).peekable();
    let in_last_group = std::iter::from_fn(|| bytes.next_if(|(_, byte)| is_base64_letter(byte))).count() % 4;
    match (bytes.next(), in_last_group) {
        (None, _) => text.len() - in_last_group,
        (Some((_, b'=')), 2) => match bytes.next() {
            Some((position, byte)) if byte != b'=' => position - 1,
            _ => bytes.next().map_or(text.len(), |(position, _)| position),
        },
        (Some((_, b'=')), 3) => bytes.next().map_or(text.len(), |(position, _)| position),
        (Some((position, _)), _) => position,
    }
}

fn bytes_from_numbers(numbers: &[Value]) -> Replacement {
    let byte = |value: &Value| match value {
        Value::Null => Ok(0),
        Value::Int(number) => u8::try_from(*number).map_err(|_| DecodeError::bad_number(value, "uint8")),
        Value::Float(_) => Err(DecodeError::bad_number(value, "uint8")),
        _ => Err(DecodeError::mismatch(value, "uint8")),
    };
    Ok(Some(STANDARD.encode(numbers.iter().map(byte).collect::<Result<Vec<u8>, _>>()?).into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(api_version: &str, kind: &str, text: &str) -> Result<Decoded, DecodeError> {
        Type::of(api_version, kind).unwrap().decode(json::parse(text.as_bytes()).unwrap())
    }

    #[test]
    fn a_pod_takes_the_form_that_go_writes() {
        let pod = r#"{"metadata": {"name": "", "labels": {}, "deletionTimestamp": "2020-01-01T01:00:00.5+01:00"},
            "spec": {"hostNetwork": false, "priority": 0, "overhead": {"cpu": 0.5}, "containers": [{"extra": 1}]}}"#;
        let decoded = decode("v1", "Pod", pod).unwrap();
        let expected = concat!(
            r#"{"metadata":{"deletionTimestamp":"2020-01-01T00:00:00Z"},"#,
            r#""spec":{"containers":[{"name":"","resources":{}}],"overhead":{"cpu":"500m"},"priority":0},"status":{}}"#
        );
        assert_eq!(decoded.value.to_string(), expected);
        assert_eq!(decoded.unknown, ["spec.containers[0].extra"]);

        let again = Type::of("v1", "Pod").unwrap().decode(decoded.value.clone()).unwrap();
        assert!(again.value.as_map().unwrap().is_shared_with(decoded.value.as_map().unwrap()));
    }

    #[test]
    fn bytes_are_canonical_base64() {
        let secret = decode("v1", "Secret", r#"{"data": {"a": [1, 2], "b": null, "c": "YR\n==", "d": ""}}"#);
        assert_eq!(secret.unwrap().value["data"].to_string(), r#"{"a":"AQI=","b":"","c":"YQ==","d":""}"#);
    }

    #[test]
    fn misfits_are_refused_in_the_real_servers_words() {
        let field = "json: cannot unmarshal";
        for (kind, text, message) in [
            ("Secret", r#"{"data":{"a":"abc"}}"#, "illegal base64 data at input byte 0".to_owned()),
            (
                "Pod",
                r#"{"spec":{"volumes":[{"configMap":{"name":3}}]}}"#,
                format!(
                    "{field} number into Go struct field ConfigMapVolumeSource.spec.volumes.VolumeSource.configMap.LocalObjectReference.name of type string"
                ),
            ),
            (
                "Pod",
                r#"{"spec":{"containers":{}}}"#,
                format!("{field} object into Go struct field PodSpec.spec.containers of type []v1.Container"),
            ),
            (
                "Service",
                r#"{"spec":{"ports":[{"targetPort":1.5}]}}"#,
                format!(
                    "{field} number 1.5 into Go struct field ServicePort.spec.ports.targetPort of type int32"
                ),
            ),
            (
                "Pod",
                r#"{"metadata":{"creationTimestamp":"2020-02-31T00:00:00Z"}}"#,
                r#"parsing time "2020-02-31T00:00:00Z": day out of range"#.to_owned(),
            ),
        ] {
            assert_eq!(decode("v1", kind, text).unwrap_err().to_string(), message);
        }
    }
}
