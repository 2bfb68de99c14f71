//! What a write demands of the object that it meets.

use shakedown_objects::route::Verb;
use shakedown_objects::{Value, wire};

use super::call::Call;

#[derive(Clone, Copy, Default)]
pub(crate) struct Precondition {
    /// Any change of the object makes the write fail with a conflict.
    pub version: bool,
    pub uid: bool,
    /// A JSON Patch has a `test`.
    pub test: bool,
}

impl Precondition {
    pub fn of(call: &Call) -> Precondition {
        let body = wire::body(&call.body);
        let is_delete = call.route.as_ref().is_some_and(|route| route.verb == Verb::Delete);
        let demands = &body[if is_delete { "preconditions" } else { "metadata" }];
        let sets_version = |operation: &Value| {
            operation["op"] == "replace" && operation["path"] == "/metadata/resourceVersion"
        };
        Precondition {
            version: !demands["resourceVersion"].is_empty() || body.items().iter().any(sets_version),
            uid: !demands["uid"].is_empty(),
            test: body.items().iter().any(|operation| operation["op"] == "test"),
        }
    }

    /// Whether the write fails if what it was built on has changed.
    pub fn guards_content(self) -> bool {
        self.version || self.test
    }
}
