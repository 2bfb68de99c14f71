//! Checks what a conversion webhook answers.

use shakedown_objects::patch::go_type;
use shakedown_objects::{Path, Problems, Value, metadata};

use crate::webhooks::Review;

pub(super) fn objects(review: &Review, answer: &Value) -> Result<Vec<Value>, String> {
    review.check_type(answer)?;
    let response =
        answer.get("response").filter(|response| response.is_set()).ok_or("no response provided")?;
    review.check_uid(answer)?;
    match (response.at("result.status").text(), response.at("result.message").text()) {
        ("Success", _) => Ok(response["convertedObjects"].items().to_vec()),
        (status, "") => Err(format!("response.result.status was '{status}', not 'Success'")),
        (_, message) => Err(message.to_owned()),
    }
}

/// The converted object, of whose metadata only the labels and annotations count. An error starts with what is invalid.
pub(super) fn accepted(original: &Value, mut converted: Value, api_version: &str) -> Result<Value, String> {
    let types =
        [("groupVersion", api_version, converted.api_version()), ("kind", original.kind(), converted.kind())];
    if let Some((what, expected, found)) = types.iter().find(|(_, expected, found)| expected != found) {
        return Err(format!("object at index 0: invalid {what} (expected {expected}, received {found})"));
    }
    for (what, key) in [("name", "name"), ("namespace", "namespace"), ("UID", "uid")] {
        let (expected, found) = (original["metadata"][key].text(), converted["metadata"][key].text());
        if expected != found {
            return Err(format!("object: must have the same {what}: {expected} != {found}"));
        }
    }
    let mut kept = original["metadata"].clone();
    for key in ["labels", "annotations"] {
        let texts = &converted["metadata"][key];
        if *texts != kept[key] {
            check_texts(key, texts).map_err(|cause| format!("metadata: {cause}"))?;
            kept.set(key, texts);
        }
    }
    converted.set("metadata", kept);
    Ok(converted)
}

fn check_texts(key: &str, texts: &Value) -> Result<(), String> {
    if texts.is_set() && texts.as_map().is_none() {
        return Err(format!("invalid metadata.{key} of type {} in converted object", go_type(texts)));
    }
    if let Some((name, value)) = texts.entries().find(|(_, value)| value.as_str().is_none()) {
        return Err(format!(
            "metadata.{key}[{name}] must be a string, but is {} in converted object",
            go_type(value)
        ));
    }
    let mut problems = Problems::default();
    match key {
        "labels" => metadata::validate_labels(texts, &Path::new("metadata.labels"), &mut problems),
        _ => metadata::validate_annotations(texts, &Path::new("metadata.annotation"), &mut problems),
    }
    if problems.is_empty() { Ok(()) } else { Err(problems.to_string()) }
}
