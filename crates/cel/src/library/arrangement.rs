//! CEL's own functions of lists: those that sort, cut and flatten them.

use std::cmp::Ordering;

use shakedown_objects::Feature;

use super::Table;
use super::lists::ORDERED_TYPES;
use crate::cost::Cost;
use crate::value::{Outcome, Val, check_weight};

pub(super) fn declare(table: &mut Table) {
    table.add("slice", "list(A).(int, int) -> list(A)", Cost::Slice, |it| {
        slice(&it[0], it[1].int(), it[2].int())
    });
    table.add_unguarded("flatten", "list(list(A)).() -> list(A)", Cost::Flatten, |it| flatten(&it[0], 1));
    table.add("flatten", "list(dyn).(int) -> list(dyn)", Cost::Flatten, |it| flatten(&it[0], it[1].int()));
    table.add("reverse", "list(A).() -> list(A)", Cost::Reverse, |it| it[0].list()?.iter().rev().collect());
    table.add("distinct", "list(A).() -> list(A)", Cost::Distinct, |it| distinct(&it[0]));
    table.add("lists.range", "(int) -> list(int)", Cost::Range, |it| range(it[0].int()));
    for key in ORDERED_TYPES {
        table.add_unguarded("sort", &format!("list({key}).() -> list({key})"), Cost::Sort, |it| {
            sort(&it[0], &it[0])
        });
        let signature = format!("list(A).(list({key})) -> list(A)");
        table.add_unguarded("@sortByAssociatedKeys", &signature, Cost::Sort, |it| sort(&it[0], &it[1]));
    }
}

fn items(list: &Val) -> Result<Vec<Val>, String> {
    list.list()?.iter().collect()
}

fn slice(list: &Val, start: i64, end: i64) -> Outcome {
    let list = list.list()?;
    let fault = match (start, end) {
        (..0, _) | (_, ..0) => "negative indexes not supported".to_owned(),
        _ if start > end => "start index must be less than or equal to end index".to_owned(),
        _ if end as usize > list.len() => format!("list is length {}", list.len()),
        _ => return (start..end).map(|position| list.get(position as usize)).collect(),
    };
    Err(format!("cannot slice({start}, {end}), {fault}"))
}

fn flatten(list: &Val, depth: i64) -> Outcome {
    if depth < 0 {
        return Err("level must be non-negative".into());
    }
    let mut flat = items(list)?;
    for _ in 0..depth {
        if !flat.iter().any(|item| matches!(item, Val::List(_))) {
            break;
        }
        let opened = |item: Val| if item.list().is_ok() { items(&item) } else { Ok(vec![item]) };
        flat = flat.into_iter().map(opened).collect::<Result<Vec<_>, _>>()?.concat();
    }
    Ok(Val::List(flat.into()))
}

fn distinct(list: &Val) -> Outcome {
    let mut kept: Vec<Val> = Vec::new();
    for item in items(list)? {
        if kept.iter().all(|earlier| item.equals(earlier) != Ok(true)) {
            kept.push(item);
        }
    }
    Ok(Val::List(kept.into()))
}

fn range(length: i64) -> Outcome {
    if length < 0 && Feature::CelRevisions.is_on() {
        return Err(format!("lists.range: size must be non-negative, got {length}"));
    }
    check_weight(usize::try_from(length).unwrap_or(0).saturating_mul(size_of::<Val>()))?;
    Ok((0..length).collect())
}

fn sort(list: &Val, keys: &Val) -> Outcome {
    let keys = items(keys)?;
    if keys.first().is_some_and(|first| !first.is_ordered()) {
        return Err("list elements must be comparable".into());
    } else if keys.iter().any(|key| key.type_name() != keys[0].type_name()) {
        return Err("list elements must have the same type".into());
    }
    let mut pairs: Vec<_> = keys.into_iter().zip(items(list)?).collect();
    // A NaN has no place among numbers, and sorting needs a total order.
    pairs.sort_by(|(left, _), (right, _)| match (left, right) {
        (Val::Double(left), Val::Double(right)) => left.total_cmp(right),
        _ => left.order(right).unwrap_or(Ordering::Equal),
    });
    Ok(pairs.into_iter().map(|(_, item)| item).collect())
}
