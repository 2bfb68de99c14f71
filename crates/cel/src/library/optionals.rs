//! Values that may be absent.

use std::mem::take;

use super::Table;
use crate::cost::Cost;
use crate::value::{Outcome, Val};

pub(super) fn declare(table: &mut Table) {
    let of_optionals = "(optional(list(A)), int) -> optional(A); (optional(map(A, B)), A) -> optional(B)";
    table.add_special("_[_]", of_optionals);
    table.add_special("_[?_]", "(list(A), int) -> optional(A); (map(A, B), A) -> optional(B)");
    table.add_special("_[?_]", of_optionals);
    table.add_special("or", "optional(A).(optional(A)) -> optional(A)");
    table.add_special("orValue", "optional(A).(A) -> A");

    table.add("optional.none", "() -> optional(A)", Cost::Unit, |_| Ok(Val::Optional(None)));
    table.add("optional.of", "(A) -> optional(A)", Cost::Unit, |value| Ok(Val::some(take(&mut value[0]))));
    table.add("optional.ofNonZeroValue", "(A) -> optional(A)", Cost::Unit, |value| {
        Ok(Some(take(&mut value[0])).filter(|value| !is_zero(value)).into())
    });
    table.add("hasValue", "optional(A).() -> bool", Cost::Unit, |optional| {
        Ok(matches!(optional[0], Val::Optional(Some(_))).into())
    });
    table.add("value", "optional(A).() -> A", Cost::Unit, |optional| match &optional[0] {
        Val::Optional(Some(value)) => Ok(Val::clone(value)),
        _ => Err("optional.none() dereference".into()),
    });

    let end = "list(A).() -> optional(A)";
    table.add("first", end, Cost::Unit, |list| Ok(list[0].list()?.iter().next().transpose()?.into()));
    table.add("last", end, Cost::Unit, |list| Ok(list[0].list()?.iter().next_back().transpose()?.into()));
    table.add("optional.unwrap", "(list(optional(A))) -> list(A)", Cost::Unit, unwrap_all);
    table.add("unwrapOpt", "list(optional(A)).() -> list(A)", Cost::Unit, unwrap_all);
}

fn is_zero(value: &Val) -> bool {
    use crate::value::{List, Map};
    match value {
        Val::Null | Val::Bool(false) | Val::Duration(0) => true,
        Val::Timestamp(time) => time.is_zero(),
        // To the real server, a list or map with a schema is never zero.
        Val::List(List::Data(_, Some(_))) | Val::Map(Map::Data(_, Some(_))) => false,
        _ => value.size() == Some(0) || value.as_whole() == Some(0),
    }
}

fn unwrap_all(arguments: &mut [Val]) -> Outcome {
    let unwrap = |item: Outcome| match item {
        Ok(Val::Optional(value)) => value.map(|value| Ok(Val::clone(&value))),
        Ok(other) => Some(Err(format!("value {other} is not optional"))),
        failure => Some(failure),
    };
    arguments[0].list()?.iter().filter_map(unwrap).collect()
}
