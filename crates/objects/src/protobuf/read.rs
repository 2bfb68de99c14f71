//! Messages to values. [`Type::decode`] then adds what was missing, and checks the quantities.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::SignedDuration;

use super::Error;
use super::wire::{Payload, Reader};
use crate::builtin::table::{Class, Form, Type};
use crate::builtin::time::{self, Precision};
use crate::nesting::{MAX_DEPTH, deeper};
use crate::{Map, Str, Value, json};

/// `depth` counts the lists and maps that the message lies in.
pub(super) fn message(owner: &'static Type, bytes: &[u8], depth: usize) -> Result<Value, Error> {
    if depth >= MAX_DEPTH {
        return Err(Error::TooDeep);
    }
    let mut entries = Vec::new();
    deeper(|| fields(owner, bytes, depth, &mut entries))?;
    Ok(Map::from(entries).into())
}

fn fields(
    owner: &'static Type,
    bytes: &[u8],
    depth: usize,
    entries: &mut Vec<(Str, Value)>,
) -> Result<(), Error> {
    let mut reader = Reader(bytes);
    let mut found = Vec::new();
    while let Some(field) = reader.field()? {
        found.push(field);
    }
    found.sort_by_key(|(number, _)| *number);
    let known = &owner.members().numbered;
    for occurrences in found.chunk_by(|(left, _), (right, _)| left == right) {
        let (number, last) = occurrences[occurrences.len() - 1];
        let Ok(position) = known.binary_search_by_key(&number, |(number, _)| *number) else { continue };
        let (_, field) = known[position];
        if let Some(inner) = field.inlined() {
            fields(inner, last.bytes()?, depth, entries)?;
            continue;
        }
        let payloads = occurrences.iter().map(|(_, payload)| *payload);
        let value = match &field.form.class {
            Class::List(item) if !field.form.is_wrapped() => list(item, payloads, depth + 1)?,
            Class::Map { value, .. } => map(value, payloads, depth + 1)?,
            _ => single(&field.form, last, depth)?,
        };
        if !field.omits(&value) {
            entries.push((field.name.clone(), value));
        }
    }
    Ok(())
}

fn list<'a>(form: &Form, payloads: impl Iterator<Item = Payload<'a>>, depth: usize) -> Result<Value, Error> {
    let mut items = Vec::new();
    for payload in payloads {
        if let (Class::Int32 | Class::Int64, Payload::Delimited(packed)) = (&form.class, payload) {
            let mut reader = Reader(packed);
            while !reader.0.is_empty() {
                items.push(single(form, Payload::Varint(reader.varint()?), depth)?);
            }
        } else {
            items.push(single(form, payload, depth)?);
        }
    }
    Ok(items.into())
}

fn map<'a>(form: &Form, payloads: impl Iterator<Item = Payload<'a>>, depth: usize) -> Result<Value, Error> {
    let entry = |payload: Payload| {
        let [key, value] = Reader(payload.bytes()?).first_fields()?;
        let value = value.map_or(Ok(Value::Null), |value| single(form, value, depth))?;
        Ok((text_or_empty(key)?, value))
    };
    Ok(payloads.map(entry).collect::<Result<Map, Error>>()?.into())
}

fn single(form: &Form, payload: Payload, depth: usize) -> Result<Value, Error> {
    let reader = || payload.bytes().map(Reader);
    Ok(match &form.class {
        Class::Bool => (payload.integer()? != 0).into(),
        Class::Int32 => (payload.integer()? as i32).into(),
        Class::Int64 => payload.integer()?.into(),
        Class::Float => {
            let double = Some(payload.double()?).filter(|double| double.is_finite());
            json::number(double.ok_or(Error::NotForJson("a number that is not finite"))?)
        }
        Class::String => payload.text()?.into(),
        Class::Bytes => BASE64_STANDARD.encode(payload.bytes()?).into(),
        Class::Time => time(reader()?, Precision::Seconds)?,
        Class::MicroTime => time(reader()?, Precision::Microseconds)?,
        Class::Quantity => {
            let [text] = reader()?.first_fields()?;
            text.map_or(Ok("0".into()), Payload::text)?.into()
        }
        Class::IntOrString => {
            let [is_text, integer, text] = reader()?.first_fields()?;
            match integer_or_zero(is_text)? {
                0 => (integer_or_zero(integer)? as i32).into(),
                _ => text_or_empty(text)?.into(),
            }
        }
        Class::Raw => match bytes_or_empty(reader()?.first_fields::<1>()?[0])? {
            [] => Value::Null,
            text => json::parse(text).map_err(|_| Error::NotForJson("an embedded value that is not JSON"))?,
        },
        Class::List(item) => {
            let (mut reader, mut payloads) = (reader()?, Vec::new());
            while let Some((number, payload)) = reader.field()? {
                payloads.extend((number == 1).then_some(payload));
            }
            list(item, payloads.into_iter(), depth + 1)?
        }
        Class::Map { .. } => return Err(Error::WrongWireType),
        Class::Struct(owner) => message(owner, payload.bytes()?, depth + 1)?,
        Class::Either(choices) => {
            // Of the fields that are set, the last counts: a list before a schema, and that before a boolean.
            let set = message(choices, payload.bytes()?, depth)?;
            let mut values = choices.fields().iter().map(|choice| &set[choice.name.as_str()]);
            values.rfind(|value| value.is_set()).cloned().unwrap_or_default()
        }
    })
}

fn time(reader: Reader, precision: Precision) -> Result<Value, Error> {
    if reader.0.is_empty() {
        return Ok(Value::Null);
    }
    let [seconds, nanoseconds] = reader.first_fields()?;
    let fraction = match precision {
        Precision::Seconds => SignedDuration::ZERO,
        Precision::Microseconds => SignedDuration::from_nanos(integer_or_zero(nanoseconds)?),
    };
    let since_epoch = SignedDuration::from_secs(integer_or_zero(seconds)?).saturating_add(fraction);
    time::format(since_epoch, precision).ok_or(Error::NotForJson("a year outside of 0 to 9999"))
}

fn integer_or_zero(payload: Option<Payload>) -> Result<i64, Error> {
    payload.map_or(Ok(0), Payload::integer)
}

pub(super) fn text_or_empty(payload: Option<Payload>) -> Result<Str, Error> {
    payload.map_or(Ok(Str::default()), Payload::text)
}

pub(super) fn bytes_or_empty<'a>(payload: Option<Payload<'a>>) -> Result<&'a [u8], Error> {
    payload.map_or(Ok(&[]), Payload::bytes)
}
