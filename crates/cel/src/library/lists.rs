//! Kubernetes' functions of lists, and CEL's of sets.

use std::cmp::Ordering;

use super::{Code, Table, operators};
use crate::cost::Cost;
use crate::value::{NO_OVERLOAD, Outcome, Val};

pub(super) const ORDERED_TYPES: [&str; 8] =
    ["int", "uint", "double", "bool", "duration", "timestamp", "string", "bytes"];

pub(super) fn declare(table: &mut Table) {
    for item in ORDERED_TYPES {
        table.add("isSorted", &format!("list({item}).() -> bool"), Cost::Traverse, |list| {
            let items = ordered_items(&list[0])?;
            Ok(items.is_sorted_by(|left, right| left.order(right) != Some(Ordering::Greater)).into())
        });
        let signature = format!("list({item}).() -> {item}");
        table.add("min", &signature, Cost::Traverse, |list| extreme(&list[0], "min", Ordering::Less));
        table.add("max", &signature, Cost::Traverse, |list| extreme(&list[0], "max", Ordering::Greater));
    }
    let sums: [(&str, Code); 4] = [
        ("int", |list| sum(&list[0], Val::Int(0))),
        ("uint", |list| sum(&list[0], Val::Uint(0))),
        ("double", |list| sum(&list[0], Val::Double(0.0))),
        ("duration", |list| sum(&list[0], Val::Duration(0))),
    ];
    for (item, code) in sums {
        table.add("sum", &format!("list({item}).() -> {item}"), Cost::Traverse, code);
    }
    table.add("indexOf", "list(A).(A) -> int", Cost::Traverse, |arguments| {
        Ok(position(arguments[0].list()?.iter().position(|item| is_same(item, &arguments[1]))))
    });
    table.add("lastIndexOf", "list(A).(A) -> int", Cost::Traverse, |arguments| {
        Ok(position(arguments[0].list()?.iter().rposition(|item| is_same(item, &arguments[1]))))
    });

    let signature = "(list(A), list(A)) -> bool";
    table.add("sets.contains", signature, Cost::Pairs(1), |pair| Ok(includes(&pair[0], &pair[1])?.into()));
    table.add("sets.equivalent", signature, Cost::Pairs(2), |pair| {
        Ok((includes(&pair[0], &pair[1])? && includes(&pair[1], &pair[0])?).into())
    });
    table.add("sets.intersects", signature, Cost::Pairs(1), |pair| {
        let other = pair[1].list()?;
        Ok(pair[0].list()?.iter().flatten().any(|item| other.contains(&item)).into())
    });
}

/// -1 stands for none.
pub(super) fn position(found: Option<usize>) -> Val {
    found.map_or(Val::Int(-1), Val::from)
}

fn is_same(item: Outcome, wanted: &Val) -> bool {
    item.and_then(|item| item.equals(wanted)) == Ok(true)
}

fn ordered_items(list: &Val) -> Result<Vec<Val>, String> {
    let ordered = |item: Outcome| Some(item?).filter(Val::is_ordered).ok_or_else(|| NO_OVERLOAD.into());
    list.list()?.iter().map(ordered).collect()
}

fn extreme(list: &Val, name: &str, better: Ordering) -> Outcome {
    let best = ordered_items(list)?
        .into_iter()
        .reduce(|best, item| if item.order(&best) == Some(better) { item } else { best });
    best.ok_or_else(|| format!("{name} called on empty list"))
}

fn sum(list: &Val, zero: Val) -> Outcome {
    list.list()?.iter().try_fold(zero, |total, item| operators::add(&mut [total, item?]))
}

fn includes(whole: &Val, part: &Val) -> Result<bool, String> {
    let whole = whole.list()?;
    part.list()?.iter().try_fold(true, |so_far, item| Ok(so_far && whole.contains(&item?)))
}
