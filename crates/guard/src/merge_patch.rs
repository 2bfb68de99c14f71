//! The JSON merge patch (RFC 7386) between two values.

use serde_json::Value;

/// `None` if they mean the same. A removed field is `null`, and a changed list is given whole.
pub fn between(before: &Value, after: &Value) -> Option<Value> {
    if mean_the_same(before, after) {
        return None;
    }
    let (Value::Object(old), Value::Object(new)) = (before, after) else { return Some(after.clone()) };
    let keys = old.keys().chain(new.keys().filter(|key| !old.contains_key(*key)));
    Some(keys.filter_map(|key| Some((key.clone(), between(&before[key], &after[key])?))).collect())
}

/// Absent, `null` and empty are all one, since servers and serializers turn each into the others.
fn mean_the_same(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Object(fields), Value::Object(others)) => fields
            .keys()
            .chain(others.keys().filter(|key| !fields.contains_key(*key)))
            .all(|key| mean_the_same(&left[key], &right[key])),
        (Value::Array(items), Value::Array(others)) => {
            items.len() == others.len() && items.iter().zip(others).all(|(a, b)| mean_the_same(a, b))
        }
        _ => left == right || is_empty(left) && is_empty(right),
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(is_empty),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::between;

    #[test]
    fn absent_and_empty_need_no_patch() {
        for (left, right) in [
            (json!(null), json!({"list": [], "map": {"inner": null}})),
            (json!({"a": 1}), json!({"a": 1, "list": []})),
            (json!([{"a": 1, "map": {}}]), json!([{"a": 1}])),
        ] {
            assert_eq!((between(&left, &right), between(&right, &left)), (None, None), "{left} {right}");
        }
    }

    #[test]
    fn a_patch_holds_only_what_changed() {
        for (before, after, patch) in [
            (json!({"a": 1, "b": 2}), json!({"a": 1}), json!({"b": null})),
            (json!({"map": {"a": 1, "b": 2}}), json!({"map": {"a": 1, "b": 3}}), json!({"map": {"b": 3}})),
            (json!({"map": {"a": 1}}), json!({"map": {}}), json!({"map": {"a": null}})),
            (json!({"list": [1, 2]}), json!({"list": [2, 1]}), json!({"list": [2, 1]})),
            (json!({"list": [1]}), json!({"list": []}), json!({"list": []})),
            (json!({}), json!({"a": 0, "b": "", "c": false}), json!({"a": 0, "b": "", "c": false})),
        ] {
            assert_eq!(between(&before, &after), Some(patch));
        }
    }
}
