//! The conditions that the server itself writes.

use shakedown_objects::Value;

use crate::writes::now;

/// Adds a condition to an object's status, or replaces the one of its type. Its time of transition is now,
/// unless its `status` stays as it was.
pub(crate) fn set(object: &mut Value, mut condition: Value) {
    let before = object.condition(condition["type"].text());
    let since = if before["status"] == condition["status"] {
        before["lastTransitionTime"].clone()
    } else {
        now().into()
    };
    condition.set("lastTransitionTime", since);
    match object.each_mut("status.conditions").iter_mut().find(|present| present["type"] == condition["type"])
    {
        Some(present) => *present = condition,
        None => object["status"]["conditions"].push(condition),
    }
}
