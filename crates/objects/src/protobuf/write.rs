//! Values to messages. The bytes are those that Go writes, which include every field that is not a pointer.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::wire::Writer;
use crate::builtin::table::{Class, Form, Type};
use crate::builtin::time::{self, Precision};
use crate::{Value, json};

pub(super) fn fields(writer: &mut Writer, owner: &'static Type, value: &Value) {
    for &(number, field) in &owner.members().numbered {
        let value = if field.inlined().is_some() { value } else { &value[field.name.as_str()] };
        if value.is_set() || !field.is_pointer {
            self::field(writer, number, &field.form, value);
        }
    }
}

fn field(writer: &mut Writer, number: u32, form: &Form, value: &Value) {
    match &form.class {
        Class::Bool => writer.integer(number, value.is_true().into()),
        Class::Int32 | Class::Int64 => writer.integer(number, value.int()),
        Class::Float => writer.double(number, value.as_float().unwrap_or(0.0)),
        Class::String => writer.bytes(number, value.text()),
        Class::Bytes | Class::List(_) if value.is_null() => {}
        Class::Bytes => writer.bytes(number, BASE64_STANDARD.decode(value.text()).unwrap_or_default()),
        Class::Time => writer.message(number, |writer| time(writer, value, Precision::Seconds)),
        Class::MicroTime => writer.message(number, |writer| time(writer, value, Precision::Microseconds)),
        Class::Quantity => writer.message(number, |writer| writer.bytes(1, value.as_str().unwrap_or("0"))),
        Class::IntOrString => writer.message(number, |writer| {
            writer.integer(1, value.as_str().is_some().into());
            writer.integer(2, value.int());
            writer.bytes(3, value.text());
        }),
        Class::Raw => writer.message(number, |writer| {
            if value.is_set() {
                writer.bytes(1, json::to_bytes(value));
            }
        }),
        Class::List(item) if form.is_wrapped() => {
            writer.message(number, |writer| items(writer, 1, item, value))
        }
        Class::List(item) => items(writer, number, item, value),
        Class::Map { value: form, .. } => {
            for (key, value) in value.entries() {
                writer.message(number, |writer| {
                    writer.bytes(1, key.as_bytes());
                    field(writer, 2, form, value);
                });
            }
        }
        Class::Struct(owner) => writer.message(number, |writer| fields(writer, owner, value)),
        Class::Either(choices) => writer.message(number, |writer| {
            // A schema in the place of a boolean stands for true as well.
            let mut chosen = object! { "Allows" => value.as_map().is_some() };
            if let Some(choice) = choices.choice(value) {
                chosen.set(&choice.name, value);
            }
            fields(writer, choices, &chosen);
        }),
    }
}

fn items(writer: &mut Writer, number: u32, form: &Form, list: &Value) {
    for item in list.items() {
        field(writer, number, form, item);
    }
}

fn time(writer: &mut Writer, value: &Value, precision: Precision) {
    if let Some(Ok(since_epoch)) = value.as_str().map(|text| time::parse(text, precision)) {
        let nanoseconds = since_epoch.as_nanos();
        writer.integer(1, nanoseconds.div_euclid(1_000_000_000) as i64);
        writer.integer(2, nanoseconds.rem_euclid(1_000_000_000) as i64);
    }
}
