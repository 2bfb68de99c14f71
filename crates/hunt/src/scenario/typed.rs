//! From YAML to a Rust type, with complaints in a YAML author's words.

use serde::de::DeserializeOwned;
use shakedown_objects::Value;
use shakedown_objects::nesting::with_stack;
use shakedown_objects::yaml::Lines;

use crate::model::error::{Place, Result, suggestion};

/// serde_json drops its own tree by plain recursion.
const STACK_BYTES_PER_LEVEL: usize = 2 << 10;

/// `value` is at `path` in the file.
pub(super) fn read<T: DeserializeOwned>(value: &Value, path: &str, file: &Place, lines: &Lines) -> Result<T> {
    let convert =
        || serde_path_to_error::deserialize(serde_json::to_value(value).expect("every value is JSON"));
    with_stack(value.depth() * STACK_BYTES_PER_LEVEL, convert).map_err(|error| {
        let path = format!("{path}.{}", error.path());
        let path = path.trim_matches('.');
        file.at(lines.of(path)).mistake(reworded(path, &error.into_inner().to_string()))
    })
}

pub(super) fn unknown_key(key: &str, known: &[&str]) -> String {
    let help = suggestion(key, known.iter().copied());
    format!(
        "unknown key `{key}`{}",
        help.unwrap_or_else(|| format!("; the keys here are {}", known.join(", ")))
    )
}

fn reworded(path: &str, complaint: &str) -> String {
    let mut quoted = complaint.split('`').skip(1).step_by(2);
    let subject = quoted.next().unwrap_or("");
    if complaint.starts_with("unknown field") {
        return unknown_key(subject, &quoted.collect::<Vec<_>>());
    }
    if complaint.starts_with("missing field") {
        return format!("the key `{subject}` is missing");
    }
    let complaint = complaint
        .replace("invalid type:", "found")
        .replace("a sequence", "a list")
        .replace("found sequence", "found a list")
        .replace("found null", "found nothing");
    if path.is_empty() { complaint } else { format!("{path}: {complaint}") }
}
