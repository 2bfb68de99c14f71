//! Arithmetic, comparison, logic and membership.

use std::cmp::Ordering;
use std::mem::take;

use super::Table;
use crate::cost::Cost;
use crate::value::{NO_OVERLOAD, Outcome, Val};

const NUMBERS: &str = "(double, double) -> double; (int, int) -> int; (uint, uint) -> uint";

pub(super) fn declare(table: &mut Table) {
    table.add_special("_?_:_", "(bool, A, A) -> A");
    table.add_special("@not_strictly_false", "(bool) -> bool");
    table.add_special("_[_]", "(list(A), int) -> A; (map(A, B), A) -> B");
    table.add_unguarded("!_", "(bool) -> bool", Cost::Unit, |arguments| match arguments[0] {
        Val::Bool(flag) => Ok(Val::Bool(!flag)),
        _ => Err(NO_OVERLOAD.into()),
    });

    table.add("_==_", "(A, A) -> bool", Cost::Equals, |pair| pair[0].equals(&pair[1]).map(Val::Bool));
    table.add("_!=_", "(A, A) -> bool", Cost::Compare, |pair| {
        Ok(Val::Bool(pair[0].equals(&pair[1]) != Ok(true)))
    });
    declare_comparison(table, "_<_", |pair| compare("_<_", pair, Ordering::is_lt));
    declare_comparison(table, "_<=_", |pair| compare("_<=_", pair, Ordering::is_le));
    declare_comparison(table, "_>_", |pair| compare("_>_", pair, Ordering::is_gt));
    declare_comparison(table, "_>=_", |pair| compare("_>=_", pair, Ordering::is_ge));

    let times = "(duration, duration) -> duration; (timestamp, duration) -> timestamp";
    table.add_unguarded("_+_", "(bytes, bytes) -> bytes; (string, string) -> string", Cost::Concatenate, add);
    table.add_unguarded(
        "_+_",
        &format!("{NUMBERS}; {times}; (duration, timestamp) -> timestamp"),
        Cost::Unit,
        add,
    );
    table.add_unguarded("_+_", "(list(A), list(A)) -> list(A)", Cost::ConcatenateLists, add);
    table.add_unguarded(
        "_-_",
        &format!("{NUMBERS}; {times}; (timestamp, timestamp) -> duration"),
        Cost::Unit,
        subtract,
    );
    table.add_unguarded("_*_", NUMBERS, Cost::Unit, |pair| {
        arithmetic("_*_", pair, i128::checked_mul, Some(|left, right| left * right))
    });
    table.add_unguarded("_/_", NUMBERS, Cost::Unit, |pair| match pair {
        [Val::Int(_), Val::Int(0)] | [Val::Uint(_), Val::Uint(0)] => Err("division by zero".into()),
        _ => arithmetic("_/_", pair, i128::checked_div, Some(|left, right| left / right)),
    });
    table.add_unguarded("_%_", "(int, int) -> int; (uint, uint) -> uint", Cost::Unit, |pair| match pair {
        [Val::Int(_), Val::Int(0)] | [Val::Uint(_), Val::Uint(0)] => Err("modulus by zero".into()),
        [Val::Int(i64::MIN), Val::Int(-1)] => int(None),
        _ => arithmetic("_%_", pair, i128::checked_rem, None),
    });
    table.add_unguarded("-_", "(double) -> double; (int) -> int", Cost::Unit, |arguments| {
        match arguments[0] {
            Val::Int(number) => int(Some(-i128::from(number))),
            Val::Double(number) => Ok(Val::Double(-number)),
            Val::Duration(length) => duration(-i128::from(length)),
            ref other => Err(unfit_operand("-_", other, matches!(other, Val::Bool(_)))),
        }
    });

    table.add_unguarded("@in", "(A, list(A)) -> bool", Cost::InList, is_in);
    table.add_unguarded("@in", "(A, map(A, B)) -> bool", Cost::Unit, is_in);
    for sized in ["bytes", "list(A)", "map(A, B)", "string"] {
        table.add_unguarded(
            "size",
            &format!("({sized}) -> int; {sized}.() -> int"),
            Cost::Unit,
            |arguments| {
                arguments[0].size().map(Val::from).ok_or_else(|| unfit_operand("size", &arguments[0], false))
            },
        );
    }
    let insertions = "(map(A, B), A, B) -> map(A, B); (map(A, B), map(A, B)) -> map(A, B)";
    table.add("cel.@mapInsert", insertions, Cost::Unit, insert);
}

fn declare_comparison(table: &mut Table, operator: &str, code: super::Code) {
    let numbers = ["int", "uint", "double"];
    let mixed = numbers.iter().flat_map(|left| numbers.iter().map(move |right| (*left, *right)));
    for (left, right) in mixed.chain(["bool", "timestamp", "duration"].map(|same| (same, same))) {
        table.add_unguarded(operator, &format!("({left}, {right}) -> bool"), Cost::Unit, code);
    }
    table.add_unguarded(operator, "(string, string) -> bool; (bytes, bytes) -> bool", Cost::Compare, code);
}

/// The function is named only if its first operand is the one that does not fit.
fn unfit(function: &str, does_first_fit: bool) -> String {
    if does_first_fit { NO_OVERLOAD.into() } else { format!("{NO_OVERLOAD}: {function}") }
}

/// Strings and times have methods of their own, and so get as far as a first operand that fits.
pub(super) fn unfit_operand(function: &str, first: &Val, does_first_fit: bool) -> String {
    unfit(function, does_first_fit || matches!(first, Val::String(_) | Val::Timestamp(_) | Val::Duration(_)))
}

fn compare(operator: &str, pair: &[Val], holds: fn(Ordering) -> bool) -> Outcome {
    match pair[0].order(&pair[1]) {
        Some(order) => Ok(Val::Bool(holds(order))),
        None if pair.iter().all(|operand| operand.as_double().is_some()) => {
            Err("NaN values cannot be ordered".into())
        }
        None => Err(unfit(operator, pair[0].is_ordered())),
    }
}

fn int(number: Option<i128>) -> Outcome {
    number.and_then(|number| number.try_into().ok()).map(Val::Int).ok_or_else(|| "integer overflow".into())
}

fn duration(nanoseconds: i128) -> Outcome {
    int(Some(nanoseconds)).map(|fitting| Val::Duration(fitting.int()))
}

type OnDoubles = Option<fn(f64, f64) -> f64>;

fn arithmetic(
    operator: &str,
    pair: &[Val],
    whole: fn(i128, i128) -> Option<i128>,
    double: OnDoubles,
) -> Outcome {
    match (&pair[0], &pair[1], double) {
        (Val::Int(left), Val::Int(right), _) => int(whole((*left).into(), (*right).into())),
        (Val::Uint(left), Val::Uint(right), _) => {
            let result = whole((*left).into(), (*right).into()).and_then(|result| result.try_into().ok());
            result.map(Val::Uint).ok_or_else(|| "unsigned integer overflow".into())
        }
        (Val::Double(left), Val::Double(right), Some(operation)) => Ok(Val::Double(operation(*left, *right))),
        (Val::Double(_), _, None) => Err(unfit(operator, false)),
        (first, ..) => Err(unfit_operand(operator, first, first.as_double().is_some())),
    }
}

pub(super) fn add(pair: &mut [Val]) -> Outcome {
    match pair {
        [Val::String(left), Val::String(right)] => Ok([left.as_str(), right].concat().into()),
        [Val::Bytes(left), Val::Bytes(right)] => Ok(Val::Bytes([&**left, right].concat().into())),
        [Val::List(left), Val::List(right)] => take(left).joined(right).map(Val::List),
        [Val::Duration(left), Val::Duration(right)] => duration(i128::from(*left) + i128::from(*right)),
        [Val::Timestamp(time), Val::Duration(length)] | [Val::Duration(length), Val::Timestamp(time)] => {
            time.shifted((*length).into()).map(Val::Timestamp)
        }
        [Val::Bytes(_) | Val::List(_), _] => Err(NO_OVERLOAD.into()),
        _ => arithmetic("_+_", pair, i128::checked_add, Some(|left, right| left + right)),
    }
}

fn subtract(pair: &mut [Val]) -> Outcome {
    match pair {
        [Val::Duration(left), Val::Duration(right)] => duration(i128::from(*left) - i128::from(*right)),
        [Val::Timestamp(left), Val::Timestamp(right)] => duration(left.nanoseconds() - right.nanoseconds()),
        [Val::Timestamp(time), Val::Duration(length)] => {
            time.shifted(-i128::from(*length)).map(Val::Timestamp)
        }
        _ => arithmetic("_-_", pair, i128::checked_sub, Some(|left, right| left - right)),
    }
}

fn is_in(pair: &mut [Val]) -> Outcome {
    match &pair[1] {
        Val::List(list) => Ok(list.contains(&pair[0]).into()),
        Val::Map(map) => Ok(map.find(&pair[0])?.is_some().into()),
        _ => Err(NO_OVERLOAD.into()),
    }
}

fn insert(arguments: &mut [Val]) -> Outcome {
    let (mut map, entries) = match arguments {
        [Val::Map(map), Val::Map(more)] => (take(map), more.entries()?),
        [Val::Map(map), key, value] => (take(map), vec![(take(key), take(value))]),
        _ => return Err(NO_OVERLOAD.into()),
    };
    for (key, value) in entries {
        if !map.insert(key.clone(), value)? {
            return Err(format!("insert failed: key {key} already exists"));
        }
    }
    Ok(Val::Map(map))
}
