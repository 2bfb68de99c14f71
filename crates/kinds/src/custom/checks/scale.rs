//! The fields that the `scale` subresource reads.

use shakedown_objects::patch::{go_printed, go_type};
use shakedown_objects::{Path, Problems, Value};

/// `path` is as the definition has it, with a leading dot.
pub fn check_replicas(object: &Value, path: &str, problems: &mut Problems) {
    let field = Path::new(path);
    match read(object, path, "int64") {
        Err(complaint) => problems.invalid(&field, 0, complaint),
        Ok(count) if count.int() < 0 => problems.invalid(&field, count, "should be a non-negative integer"),
        Ok(count) if count.int() > i32::MAX.into() => {
            problems.invalid(&field, count, format_args!("should be less than or equal to {}", i32::MAX));
        }
        Ok(_) => {}
    }
}

pub fn check_selector(object: &Value, path: &str, problems: &mut Problems) {
    if let Err(complaint) = read(object, path, "string") {
        problems.invalid(&Path::new(path), "", complaint);
    }
}

/// The value at a path, or null if it is missing.
fn read<'a>(object: &'a Value, path: &str, expected: &str) -> Result<&'a Value, String> {
    let unfit = |path: &str, value: &Value, expected: &str| {
        let (text, found) = (go_printed(value), go_type(value));
        format!("{path} accessor error: {text} is of the type {found}, expected {expected}")
    };
    let (mut value, mut end) = (object, 0);
    for key in path.split('.').skip(1) {
        end += key.len() + 1;
        if value.is_set() && value.as_map().is_none() {
            return Err(unfit(&path[..end], value, go_type(object)));
        }
        let Some(inner) = value.get(key) else { return Ok(&Value::Null) };
        value = inner;
    }
    if go_type(value) == expected { Ok(value) } else { Err(unfit(path, value, expected)) }
}
