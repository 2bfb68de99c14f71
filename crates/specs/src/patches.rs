//! Merge patches between two versions of an object.

use shakedown_objects::nesting::deeper;
use shakedown_objects::{Value, object};

/// What a user asks for: the `spec`, or whatever a kind has in its place.
pub fn content(object: &Value) -> Value {
    let mut content = object.clone();
    ["apiVersion", "kind", "metadata", "status"].into_iter().for_each(|key| _ = content.remove(key));
    content
}

/// The merge patch that turns one value into another. It is empty for two maps that are equal.
pub fn patch_between(from: &Value, to: &Value) -> Value {
    if from.as_map().is_none() || to.as_map().is_none() {
        return to.clone();
    }
    let mut patch = object! {};
    for (key, _) in from.entries().chain(to.entries()) {
        let (old, new) = (&from[key.as_str()], &to[key.as_str()]);
        if old != new {
            patch[key.as_str()] = deeper(|| patch_between(old, new));
        }
    }
    patch
}
