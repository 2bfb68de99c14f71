//! Whether a write would change an object, and where.

use shakedown_objects::Value;
use shakedown_objects::nesting::deeper;

/// The path of a field that differs, in the spec if one does there. The server's bookkeeping does not count.
pub(super) fn first(before: &Value, after: &Value) -> Option<String> {
    let [before, after] = [before, after].map(|object| {
        let mut object = object.clone();
        for key in ["managedFields", "resourceVersion", "generation"] {
            object["metadata"].remove(key);
        }
        object
    });
    let in_spec = within(&before["spec"], &after["spec"]).map(|path| format!(".spec{path}"));
    in_spec.or_else(|| within(&before, &after)).map(|path| path.trim_start_matches('.').to_owned())
}

fn within(before: &Value, after: &Value) -> Option<String> {
    if before == after {
        return None;
    }
    if before.is_null() || after.is_null() {
        return Some(String::new());
    }
    let mut keys = before.entries().chain(after.entries()).map(|(key, _)| key.as_str());
    let mut items = before.items().iter().zip(after.items()).enumerate();
    let inner = deeper(|| {
        keys.find_map(|key| Some(format!(".{key}{}", within(&before[key], &after[key])?)))
            .or_else(|| items.find_map(|(index, (old, new))| Some(format!("[{index}]{}", within(old, new)?))))
    });
    Some(inner.unwrap_or_default())
}
