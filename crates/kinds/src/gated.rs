//! Dropping the fields of features that are switched off.

use shakedown_objects::{Feature, Value};

/// A dotted path that passes through lists, and the gate that keeps its field. An alpha field has none.
pub(crate) type Gated = (&'static str, Option<Feature>);

pub(crate) fn drop(object: &mut Value, fields: &[Gated]) {
    for (path, _) in fields.iter().filter(|(_, gate)| !gate.is_some_and(Feature::is_on)) {
        remove(object, path);
    }
}

/// Looks first, since a mutable walk would copy what is shared.
fn remove(value: &mut Value, path: &str) {
    match path.split_once('.') {
        _ if !holds(value, path) => {}
        _ if value.as_list().is_some() => value.items_mut().iter_mut().for_each(|item| remove(item, path)),
        Some((key, rest)) => remove(&mut value[key], rest),
        None => _ = value.remove(path),
    }
}

fn holds(value: &Value, path: &str) -> bool {
    match (value, path.split_once('.')) {
        (Value::List(items), _) => items.iter().any(|item| holds(item, path)),
        (_, Some((key, rest))) => value.get(key).is_some_and(|inner| holds(inner, rest)),
        (_, None) => value.get(path).is_some(),
    }
}
