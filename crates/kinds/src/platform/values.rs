//! Shorthands for reading and defaulting values.

use shakedown_objects::{Quantity, Value};

/// Sets a text or list that is missing or empty.
pub(super) fn fill(object: &mut Value, key: &str, value: impl Into<Value>) {
    if object[key].is_empty() {
        object.set(key, value);
    }
}

/// A missing quantity is zero.
pub fn quantity(value: &Value) -> Quantity {
    value.text().parse().unwrap_or_default()
}

/// Gives defaults to a part, if it is there.
pub(crate) fn fill_part<T: Into<Value>>(
    holder: &mut Value,
    part: &str,
    defaults: impl IntoIterator<Item = (&'static str, T)>,
) {
    if let Some(part) = holder.get_mut(part) {
        defaults.into_iter().for_each(|(key, value)| part.set_default(key, value));
    }
}
