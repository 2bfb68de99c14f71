//! What is refused although its types fit: mixed lists and maps, and literals that are sure to fail.

use super::mismatch;
use crate::Type;
use crate::errors::Faults;
use crate::library::interpolation::{self, Clause, Piece};
use crate::library::{regex, time};
use crate::syntax::{Call, Entry, Expression, Form};
use crate::value::Val;

/// The arguments of `format` are the one place where a list may mix types.
pub(super) fn check(expression: &mut Expression, mut may_mix: bool, faults: &mut Faults) {
    match &expression.form {
        Form::Call(call) if call.function == "format" => {
            may_mix = true;
            if let Err((offset, message)) = check_format(call, expression.offset) {
                faults.add(offset, message);
            }
        }
        Form::Call(call) => check_argument(call, faults),
        Form::List(entries) | Form::Map(entries) if !may_mix => check_uniform(entries, faults),
        _ => {}
    }
    for child in expression.children_mut() {
        check(child, may_mix, faults);
    }
}

/// The type of what an entry adds to its list or map.
pub(super) fn value_type(entry: &Entry) -> &Type {
    match &entry.value.found_type {
        Type::Optional(value) if entry.is_optional => value,
        other => other,
    }
}

fn check_uniform(entries: &[Entry], faults: &mut Faults) {
    let Some((first, rest)) = entries.split_first() else { return };
    for entry in rest {
        if let (Some(expected), Some(key)) = (&first.key, &entry.key)
            && expected.found_type != key.found_type
        {
            faults.add(key.offset, mismatch(&expected.found_type, &key.found_type));
        }
        if value_type(first) != value_type(entry) {
            faults.add(entry.value.offset, mismatch(value_type(first), value_type(entry)));
            if entry.key.is_none() {
                return;
            }
        }
    }
}

fn check_argument(call: &Call, faults: &mut Faults) {
    let Some(argument) = call.arguments.get(usize::from(call.is_method)) else { return };
    let Form::Literal(literal) = &argument.form else { return };
    let is_valid = match (&*call.function, literal) {
        ("duration", _) => time::to_duration(literal).is_ok(),
        ("timestamp", _) => time::to_timestamp(literal).is_ok(),
        ("matches", Val::String(pattern)) => regex::compile_regex(pattern).is_ok(),
        _ => true,
    };
    if !is_valid {
        faults.add(argument.offset, format!("invalid {} argument", call.function));
    }
}

fn check_format(call: &Call, offset: usize) -> Result<(), (usize, String)> {
    let [template, values] = &call.arguments[..] else { return Ok(()) };
    let (Some(template), Form::List(values)) = (template.as_text(), &values.form) else { return Ok(()) };
    let mut used = 0;
    for piece in interpolation::pieces(template, values.len()) {
        if let Piece::Clause(clause) = piece.map_err(|message| (offset, message))? {
            if let Some(unfit) = find_unfit(clause, &values[used].value) {
                return Err((unfit.offset, clause.refusal(unfit.found_type.name())));
            }
            used += 1;
        }
    }
    match values.len() {
        given if given > used => Err((
            offset,
            format!("too many arguments supplied to string.format (expected {used}, got {given})"),
        )),
        _ => Ok(()),
    }
}

fn find_unfit(clause: Clause, value: &Expression) -> Option<&Expression> {
    match &value.form {
        _ if !clause.accepts(value.found_type.name()) => Some(value),
        Form::List(entries) | Form::Map(entries) => {
            let mut parts = entries.iter().flat_map(|entry| entry.key.iter().chain([&entry.value]));
            parts.find_map(|part| find_unfit(clause, part))
        }
        _ => None,
    }
}
