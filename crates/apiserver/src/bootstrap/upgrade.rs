//! What a newer version makes of an older one's objects.

use shakedown_objects::builtin::Type;
use shakedown_objects::{Features, Kubernetes, Str, Value};

use super::shared::SHARED;
use crate::archive::Contents;

impl Contents {
    /// Adds the defaults, the built-in objects and the rules of built-in roles that have come since `from`.
    pub fn move_up(&mut self, from: Kubernetes, to: Features) {
        to.enter(|| self.objects.iter_mut().for_each(|(_, object)| fill_defaults(object)));
        for (collection, wanted) in SHARED.of(to.kubernetes) {
            let is_it = |other: &Str, object: &Value| {
                other == collection
                    && object.name() == wanted.value.name()
                    && object.namespace() == wanted.value.namespace()
            };
            let is_new = !SHARED.of(from).iter().any(|(other, old)| is_it(other, &old.value));
            let changed = match self.objects.iter().position(|(other, object)| is_it(other, object)) {
                Some(position) if add_rules(&mut self.objects[position].1, &wanted.value) => position,
                None if is_new => {
                    self.objects.push((collection.clone(), wanted.value.clone()));
                    self.objects.len() - 1
                }
                _ => continue,
            };
            self.revision += 1;
            self.objects[changed].1["metadata"].set("resourceVersion", self.revision.to_string());
        }
    }
}

/// The real server does this as it reads an object, so its `resourceVersion` stays.
fn fill_defaults(object: &mut Value) {
    let Some(go_type) = Type::of(object.api_version(), object.kind()) else { return };
    let mut filled = object.clone();
    shakedown_kinds::builtin(object.api_version(), object.kind()).default(&mut filled);
    if let Ok(decoded) = go_type.decode(filled) {
        *object = decoded.value;
    }
}

/// Tells whether the role lacked any.
fn add_rules(role: &mut Value, wanted: &Value) -> bool {
    let is_frozen = role.annotations()["rbac.authorization.kubernetes.io/autoupdate"] == "false";
    let lacked =
        wanted["rules"].items().iter().filter(|rule| !is_frozen && !role["rules"].items().contains(rule));
    let lacked = Vec::from_iter(lacked);
    lacked.iter().for_each(|rule| role["rules"].push(*rule));
    !lacked.is_empty()
}
