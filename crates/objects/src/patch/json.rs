//! JSON patch (RFC 6902), as lenient as the real server's.

use std::borrow::Cow;

use super::{PatchError, cannot_unmarshal};
use crate::Value;
use crate::nesting::MAX_DEPTH;

const MAX_OPERATIONS: usize = 10_000;

/// How the cause ends when the operation `test` does not hold.
pub const TEST_FAILED: &str = "test failed";

/// How many bytes of JSON all the `copy` operations of one patch may add.
const MAX_COPIED_BYTES: usize = 3 * 1024 * 1024;

/// Applies every operation, or none.
///
/// Beyond the RFC: a negative index counts from the end, a key that an object lacks reads as null (so it
/// can be replaced, tested and copied), and a missing `value` is null.
pub fn json(target: &Value, patch: &Value) -> Result<Value, PatchError> {
    if let Some(cause) = malformation(patch) {
        return Err(PatchError::bad_request(format!("error decoding patch: {cause}")));
    }
    let count = patch.items().len();
    if count > MAX_OPERATIONS {
        let message = format!(
            "Request entity too large: The allowed maximum operations in a JSON patch is {MAX_OPERATIONS}, got {count}"
        );
        return Err(PatchError { code: 413, message });
    }
    let mut document = Document { root: target.clone(), copied_bytes: 0 };
    for operation in patch.items() {
        document.perform(operation).ok_or_else(PatchError::rejected)?;
    }
    Ok(document.root)
}

/// Like [`json`], and a failure says which operation did not apply, as it does for a webhook's patch.
pub fn json_with_cause(target: &Value, patch: &Value) -> Result<Value, String> {
    let mut document = Document { root: target.clone(), copied_bytes: 0 };
    for operation in patch.items() {
        let (verb, path) = (operation["op"].text(), operation["path"].text());
        document.perform(operation).ok_or_else(|| match verb {
            "add" | "remove" => {
                format!("{verb} operation does not apply: doc is missing path: \"{path}\": missing value")
            }
            "replace" | "move" | "copy" => {
                format!("{verb} operation does not apply: doc is missing path: {path}: missing value")
            }
            "test" if !path.is_empty() && document.get(path).is_none() => {
                format!("test operation does not apply: is missing path: {path}: missing value")
            }
            "test" => format!("testing value {path} failed: {TEST_FAILED}"),
            _ => format!("Unexpected kind: {verb}"),
        })?;
    }
    Ok(document.root)
}

fn malformation(patch: &Value) -> Option<String> {
    if patch.is_set() && patch.as_list().is_none() {
        return Some(cannot_unmarshal(patch, "value of type []handlers.jsonPatchOp"));
    }
    patch.items().iter().find_map(|operation| {
        if operation.is_set() && operation.as_map().is_none() {
            return Some(cannot_unmarshal(operation, "value of type handlers.jsonPatchOp"));
        }
        let is_mistyped = |name: &&str| operation[*name].is_set() && operation[*name].as_str().is_none();
        let name = ["op", "path", "from"].into_iter().find(is_mistyped)?;
        Some(cannot_unmarshal(&operation[name], &format!("struct field jsonPatchOp.{name} of type string")))
    })
}

/// Its methods return `None` when an operation does not apply.
struct Document {
    root: Value,
    copied_bytes: usize,
}

impl Document {
    fn perform(&mut self, operation: &Value) -> Option<()> {
        let (path, value) = (operation["path"].as_str()?, &operation["value"]);
        match operation["op"].text() {
            "add" => self.add(path, fitting(path, value.clone())?),
            "remove" => self.remove(path).map(drop),
            "replace" => self.replace(path, fitting(path, value.clone())?),
            "test" if path.is_empty() => (self.root == *value).then_some(()),
            "test" => (self.get(path)? == value && operation.get("value").is_some()).then_some(()),
            "move" => {
                let from = operation["from"].as_str()?;
                let moved = self.remove(from)?;
                let sinks = tokens(path).count() > tokens(from).count();
                self.add(path, if sinks { fitting(path, moved)? } else { moved })
            }
            "copy" => {
                let copy = self.get(operation["from"].as_str()?)?.clone();
                self.copied_bytes += crate::json::to_bytes(&copy).len();
                (self.copied_bytes <= MAX_COPIED_BYTES).then_some(())?;
                self.add(path, fitting(path, copy)?)
            }
            _ => None,
        }
    }

    fn get(&self, pointer: &str) -> Option<&Value> {
        pointer.contains('/').then_some(())?;
        tokens(pointer).try_fold(&self.root, |container, token| match container {
            Value::Map(_) => Some(&container[&*token]),
            Value::List(items) => items.get(position(&token, items.len())?),
            _ => None,
        })
    }

    /// The container that a pointer leads into, and the pointer's last token.
    fn parent<'a>(&mut self, pointer: &'a str) -> Option<(&mut Value, Cow<'a, str>)> {
        let (way, last) = pointer.rsplit_once('/')?;
        let parent = tokens(way).try_fold(&mut self.root, |container, token| child(container, &token))?;
        Some((parent, unescaped(last)))
    }

    fn add(&mut self, pointer: &str, value: Value) -> Option<()> {
        let (parent, token) = self.parent(pointer)?;
        match parent.as_list_mut() {
            Some(items) if token == "-" => items.push(value),
            Some(items) => items.insert(position(&token, items.len() + 1)?, value),
            None => parent.as_map_mut()?.insert(&token, value),
        }
        Some(())
    }

    fn remove(&mut self, pointer: &str) -> Option<Value> {
        let (parent, token) = self.parent(pointer)?;
        match parent.as_list_mut() {
            Some(items) => Some(items.remove(position(&token, items.len())?)),
            None => parent.remove(&token),
        }
    }

    fn replace(&mut self, pointer: &str, value: Value) -> Option<()> {
        if pointer.is_empty() {
            // The real server passes over a scalar in silence.
            if matches!(value, Value::Map(_) | Value::List(_)) {
                self.root = value;
            }
            return Some(());
        }
        match self.parent(pointer)? {
            (Value::Map(map), token) => map.insert(&token, value),
            (list, token) => *child(list, &token)? = value,
        }
        Some(())
    }
}

fn child<'a>(container: &'a mut Value, token: &str) -> Option<&'a mut Value> {
    match container {
        Value::Map(map) => map.get_mut(token),
        other => {
            let items = other.as_list_mut()?;
            position(token, items.len()).map(|position| &mut items[position])
        }
    }
}

/// Whatever comes before a pointer's first slash is ignored.
fn tokens(pointer: &str) -> impl Iterator<Item = Cow<'_, str>> {
    pointer.split('/').skip(1).map(unescaped)
}

fn unescaped(token: &str) -> Cow<'_, str> {
    if token.contains('~') { token.replace("~1", "/").replace("~0", "~").into() } else { token.into() }
}

/// The one of `count` places that a token names.
fn position(token: &str, count: usize) -> Option<usize> {
    let index: isize = token.parse().ok()?;
    let position = usize::try_from(index).ok().or(count.checked_add_signed(index))?;
    (position < count).then_some(position)
}

/// The value, unless it would lie too deep at that place to be parsed again.
fn fitting(pointer: &str, value: Value) -> Option<Value> {
    (tokens(pointer).count() + value.depth() <= MAX_DEPTH).then_some(value)
}
