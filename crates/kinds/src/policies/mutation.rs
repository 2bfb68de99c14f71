//! The mutations of a MutatingAdmissionPolicy: how they are written, and the patches that they give.

use shakedown_cel::TYPE_KEY;
use shakedown_objects::nesting::deeper;
use shakedown_objects::{Value, quoted};

use super::expressions::{Compiler, Purpose};
use crate::field::Field;

/// Each `patchType`, the key of its expression, and what that must give.
const SORTS: [(&str, &str, Purpose); 2] = [
    ("ApplyConfiguration", "applyConfiguration", Purpose::ApplyConfiguration),
    ("JSONPatch", "jsonPatch", Purpose::JsonPatch),
];

pub enum Patch {
    ApplyConfiguration(Value),
    Json(Value),
}

impl Patch {
    /// From what an expression has given.
    pub(super) fn of(mut result: Value) -> Result<Patch, String> {
        let mut faults = Vec::new();
        let patch = if result.as_list().is_some() {
            for operation in result.items_mut() {
                operation.remove(TYPE_KEY);
                if let Some(value) = operation.get_mut("value") {
                    let path = value[TYPE_KEY].as_str().map(str::to_owned);
                    drop_type_names(value, path.as_deref(), &mut faults);
                }
            }
            Patch::Json(result)
        } else {
            drop_type_names(&mut result, Some("Object"), &mut faults);
            Patch::ApplyConfiguration(result)
        };
        if faults.is_empty() { Ok(patch) } else { Err(format!("type mismatch: {}", faults.join("\n"))) }
    }
}

/// A type must be named after the `path` to its field, where that is known.
fn drop_type_names(value: &mut Value, path: Option<&str>, faults: &mut Vec<String>) {
    let name = value.remove(TYPE_KEY);
    if let Some((name, path)) = name.as_ref().zip(path).filter(|(name, path)| name.text() != *path) {
        let [name, path] = [name.text(), path].map(quoted);
        faults.push(format!("unexpected type name {name}, expected {path}, which matches field name path from root Object type"));
    }
    for key in Vec::from_iter(value.entries().map(|(key, _)| key.clone())) {
        let inner = path.map(|path| if name.is_some() { format!("{path}.{key}") } else { path.to_owned() });
        deeper(|| drop_type_names(&mut value[key.as_str()], inner.as_deref(), faults));
    }
    for item in value.items_mut() {
        deeper(|| drop_type_names(item, path, faults));
    }
}

/// The source of a valid mutation, and what it must give.
pub(super) fn expression_of(mutation: &Value) -> (&Value, Purpose) {
    let (_, key, purpose) = SORTS[usize::from(mutation["patchType"] == SORTS[1].0)];
    (&mutation[key]["expression"], purpose)
}

pub(super) fn check_spec(spec: &Field, compiler: &Compiler) {
    let (mutations, policy) = (spec.child("mutations"), spec.child("reinvocationPolicy"));
    mutations.require_because("mutations must contain at least one item");
    mutations.each().for_each(|mutation| check(&mutation, compiler));
    if policy.require() {
        policy.one_of(&["IfNeeded", "Never"]);
    }
}

fn check(mutation: &Field, compiler: &Compiler) {
    let sort = mutation.child("patchType");
    let Some((name, key, purpose)) = SORTS.into_iter().find(|(name, ..)| *sort == *name) else {
        if sort.require() {
            sort.one_of(&SORTS.map(|(name, ..)| name));
        }
        return;
    };
    if let Some(holder) = mutation.optional(key) {
        let (written, trimmed) = (holder.child("expression"), holder["expression"].text().trim().into());
        if written.holding(&trimmed).require() {
            compiler.check(&written.holding(&trimmed), purpose);
        }
    } else {
        mutation.child(key).required(format_args!("must be specified when patchType is {name}"));
    }
    for other in
        SORTS.iter().map(|(_, other, _)| *other).filter(|other| *other != key && mutation[*other].is_set())
    {
        mutation.child(other).invalid_as(
            format!("{{{other}}}"),
            format_args!("must not be specified when patchType is {name}"),
        );
    }
}
