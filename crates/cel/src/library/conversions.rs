//! `int()`, `string()` and the other conversions.

use shakedown_objects::Feature;
use std::mem::take;

use super::{Table, time};
use crate::cost::Cost;
use crate::value::{Outcome, Val, refusal, to_text};

pub(super) fn declare(table: &mut Table) {
    let from = |sources: &[&str], target: &str| {
        sources.iter().map(|source| format!("({source}) -> {target}")).collect::<Vec<_>>().join(";")
    };
    table.add("dyn", "(A) -> dyn", Cost::Unit, |value| Ok(take(&mut value[0])));
    table.add("type", "(A) -> type(A)", Cost::Unit, |value| Ok(Val::Type(value[0].type_name().into())));
    table.add("bool", &from(&["bool", "string"], "bool"), Cost::Unit, |value| to_bool(&value[0]));
    table.add("bytes", "(bytes) -> bytes", Cost::Unit, |value| Ok(take(&mut value[0])));
    table.add("bytes", "(string) -> bytes", Cost::ToBytes, |value| {
        Ok(Val::Bytes(value[0].text().as_bytes().into()))
    });

    let numbers = ["int", "uint", "double", "string"];
    table.add("double", &from(&numbers, "double"), Cost::Unit, |value| to_double(&value[0]));
    table.add("uint", &from(&numbers, "uint"), Cost::Unit, |value| to_uint(&value[0]));
    let integral = [&numbers[..], &["duration", "timestamp"]].concat();
    table.add("int", &from(&integral, "int"), Cost::Unit, |value| to_int(&value[0]));

    let text = |value: &mut [Val]| to_text(&value[0]).map(Val::from);
    table.add(
        "string",
        &from(&[&integral[..], &["bool", "IP", "CIDR"]].concat(), "string"),
        Cost::Unit,
        text,
    );
    table.add("string", "(bytes) -> string", Cost::FromBytes, text);
    let lengths =
        Feature::CelRevisions.choose::<&[_]>(&["duration", "string"], &["duration", "int", "string"]);
    table.add("duration", &from(lengths, "duration"), Cost::Unit, |value| time::to_duration(&value[0]));
    table.add("timestamp", &from(&["timestamp", "int", "string"], "timestamp"), Cost::Unit, |value| {
        time::to_timestamp(&value[0])
    });
}

fn to_bool(value: &Val) -> Outcome {
    match (value, value.text()) {
        (Val::Bool(_), _) => Ok(value.clone()),
        (_, "1" | "t" | "T" | "true" | "TRUE" | "True") => Ok(Val::Bool(true)),
        (_, "0" | "f" | "F" | "false" | "FALSE" | "False") => Ok(Val::Bool(false)),
        _ => Err(refusal(value, "bool")),
    }
}

pub(super) fn to_double(value: &Val) -> Outcome {
    let is_overflow =
        |number: &f64| number.is_infinite() && value.text().contains(|digit: char| digit.is_ascii_digit());
    let number =
        value.as_double().or_else(|| value.text().parse().ok().filter(|number| !is_overflow(number)));
    number.map(Val::Double).ok_or_else(|| refusal(value, "double"))
}

fn to_int(value: &Val) -> Outcome {
    let number = match value {
        Val::String(text) => return text.parse().map(Val::Int).map_err(|_| refusal(value, "int")),
        Val::Uint(number) => i64::try_from(*number).ok(),
        Val::Double(number) => (number.abs() < i64::MAX as f64).then_some(*number as i64),
        Val::Duration(nanoseconds) => Some(*nanoseconds),
        Val::Timestamp(time) => Some(time.seconds),
        _ => Some(value.int()),
    };
    number.map(Val::Int).ok_or_else(|| "integer overflow".into())
}

fn to_uint(value: &Val) -> Outcome {
    let number = match value {
        Val::String(text) => {
            let number = text.parse().ok().filter(|_| !text.starts_with('+'));
            return number.map(Val::Uint).ok_or_else(|| refusal(value, "uint"));
        }
        Val::Double(number) => (0.0..u64::MAX as f64).contains(number).then_some(*number as u64),
        _ => value.as_whole().and_then(|number| number.try_into().ok()),
    };
    number.map(Val::Uint).ok_or_else(|| "unsigned integer overflow".into())
}
