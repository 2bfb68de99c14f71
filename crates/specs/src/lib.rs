//! What can be told of a custom resource without its controller: values that fit its schema, changes that a user could
//! make to its spec, and whether its status is good news.
//!
//! Nothing here is certain, since it goes by names and conventions. Callers try each guess on a running controller.

mod changes;
mod invent;
mod meaning;
mod patches;
mod shapes;
pub mod status;

pub use changes::{Change, changes};
pub use invent::fill;
pub use meaning::Sort;
pub use patches::{content, patch_between};

use shakedown_objects::{Value, split_api_version};

/// The entry of a CRD's `versions` that an object is written in. Null if the CRD is of another kind.
pub fn version_of<'a>(object: &Value, definition: &'a Value) -> &'a Value {
    let (spec, (group, version)) = (&definition["spec"], split_api_version(object.api_version()));
    let is_its_own = spec["group"] == group && spec.at("names.kind") == object.kind();
    spec["versions"].items().iter().find(|it| is_its_own && it["name"] == version).unwrap_or(&Value::Null)
}
