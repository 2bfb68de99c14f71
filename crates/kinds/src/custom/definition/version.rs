//! Checks what a version declares beside its schema.

use std::collections::HashSet;

use shakedown_objects::{Path, Problems, Value, object};

use super::schema;
use crate::custom::field_path::{self, Brackets};

const MAX_SELECTABLE_FIELDS: usize = 8;
const MAX_WARNING_BYTES: usize = 256;
const COLUMN_TYPES: [&str; 5] = ["boolean", "date", "integer", "number", "string"];
const COLUMN_FORMATS: [&str; 8] =
    ["byte", "date", "date-time", "double", "float", "int32", "int64", "password"];

/// What all versions declare alike, and the versions without it.
pub(super) fn split_common(versions: &[Value]) -> (Value, Vec<Value>) {
    let (mut common, mut distinct) = (object! {}, versions.to_vec());
    for field in ["schema", "subresources", "additionalPrinterColumns", "selectableFields"] {
        if versions.windows(2).all(|pair| pair[0][field] == pair[1][field]) {
            distinct.iter_mut().for_each(|version| common.set(field, version.remove(field)));
        }
    }
    (common, distinct)
}

pub(super) fn has_status(version: &Value) -> bool {
    version["subresources"]["status"].is_set()
}

pub(super) fn check_deprecation(version: &Value, path: &Path, problems: &mut Problems) {
    let Some(warning) = version["deprecationWarning"].as_str() else { return };
    let mut refuse = |detail: &str| problems.invalid(&path.child("deprecationWarning"), warning, detail);
    if !version["deprecated"].is_true() {
        return refuse("can only be set for deprecated versions");
    }
    if warning.len() > MAX_WARNING_BYTES {
        refuse(&format!("must be <= {MAX_WARNING_BYTES} characters long"));
    } else if warning.is_empty() {
        refuse("must not be an empty string");
    }
    if let Some(index) = warning.find(|next: char| next.is_control() || next.is_whitespace() && next != ' ') {
        refuse(&format!(
            "must only contain printable UTF-8 characters; non-printable character found at index {index}"
        ));
    }
}

/// Checks subresources, columns and selectable fields. The last need a schema beside them.
pub(super) fn check_features(version: &Value, without_schema: &str, path: &Path, problems: &mut Problems) {
    if version["subresources"]["scale"].is_set() {
        check_scale(&version["subresources"]["scale"], &path.child("subresources.scale"), problems);
    }
    for (index, column) in version["additionalPrinterColumns"].items().iter().enumerate() {
        check_column(column, &path.child("additionalPrinterColumns").index(index), problems);
    }
    let path = path.child("selectableFields");
    match (version["selectableFields"].items(), schema::of(version)) {
        ([], _) => {}
        (_, Value::Null) => problems.invalid(&path, "", without_schema),
        (fields, schema) => check_selectable_fields(fields, schema, &path, problems),
    }
}

fn check_scale(scale: &Value, path: &Path, problems: &mut Problems) {
    for (field, parents, place) in [
        ("specReplicasPath", &[".spec."][..], ".spec"),
        ("statusReplicasPath", &[".status."], ".status"),
        ("labelSelectorPath", &[".spec.", ".status."], "either .spec or .status"),
    ] {
        let (text, path) = (scale[field].text(), path.child(field));
        let is_left_out = field == "labelSelectorPath" && text.is_empty();
        if !is_left_out
            && check_json_path(text, &path, problems)
            && !parents.iter().any(|parent| text.starts_with(parent))
        {
            problems.invalid(&path, text, format_args!("should be a json path under {place}"));
        }
    }
}

/// Tells whether the path passed.
fn check_json_path(text: &str, path: &Path, problems: &mut Problems) -> bool {
    if text.is_empty() {
        problems.required(path, "");
    } else if !text.starts_with('.') {
        problems.invalid(path, text, "must be a simple json path starting with .");
    }
    text.starts_with('.')
}

fn check_column(column: &Value, path: &Path, problems: &mut Problems) {
    if column["name"].is_empty() {
        problems.required(&path.child("name"), "");
    }
    for (field, supported) in [("type", &COLUMN_TYPES[..]), ("format", &COLUMN_FORMATS)] {
        let detail = format!("must be one of {}", supported.join(","));
        match column[field].text() {
            "" if field == "type" => problems.required(&path.child(field), detail),
            given if given.is_empty() || supported.contains(&given) => {}
            given => problems.invalid(&path.child(field), given, detail),
        }
    }
    check_json_path(column["jsonPath"].text(), &path.child("JSONPath"), problems);
}

fn check_selectable_fields(fields: &[Value], schema: &Value, list_path: &Path, problems: &mut Problems) {
    let mut seen = HashSet::new();
    for (index, field) in fields.iter().enumerate() {
        let (text, item_path) = (field["jsonPath"].text(), list_path.index(index));
        let path = item_path.child("jsonPath");
        match field_path::resolve(text, schema, Brackets::Refused) {
            _ if text.is_empty() => problems.required(&path, ""),
            Err(error) => problems.invalid(&path, text, format_args!("is an invalid path: {error}")),
            Ok((_, target)) => {
                if text.split('.').nth(1) == Some("metadata") {
                    problems.invalid(&path, text, "must not point to fields in metadata");
                }
                if !matches!(target["type"].text(), "string" | "boolean" | "integer") {
                    let detail = "must point to a field of type string, boolean or integer. \
                        Enum string fields and strings with formats are allowed.";
                    problems.invalid(&path, text, detail);
                }
                if !seen.insert(text) {
                    problems.duplicate(&path, text);
                }
            }
        }
    }
    if seen.len() > MAX_SELECTABLE_FIELDS {
        problems.too_many(list_path, seen.len(), MAX_SELECTABLE_FIELDS);
    }
}
