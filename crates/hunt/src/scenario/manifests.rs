//! Objects from files and folders, read as kubectl reads them.

use std::fs;
use std::path::Path;

use shakedown_objects::Value;
use shakedown_objects::nesting::deeper;
use shakedown_objects::yaml::{self, Document};

use super::Manifest;
use crate::model::error::{Error, Place, Result};

/// The objects of a file, or of a folder's YAML and JSON files in the order of their names.
pub(crate) fn read(path: &Path, named_at: &Place) -> Result<Vec<Manifest>> {
    let mut files = vec![path.to_owned()];
    if path.is_dir() {
        let entries = fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        files = entries
            .map_err(|error| named_at.mistake(format_args!("cannot read {}: {error}", path.display())))?;
        files.retain(|file| {
            !file.is_dir()
                && file.extension().is_some_and(|end| end == "yaml" || end == "yml" || end == "json")
        });
        files.sort();
    }
    let mut manifests = Vec::new();
    for file in files {
        for document in read_documents(&file, named_at)? {
            manifests.extend(unpack(&document.value, Place::file(&file).at(document.lines.of("")))?);
        }
    }
    if manifests.is_empty() {
        return Err(named_at.mistake(format_args!("{} holds no objects", path.display())));
    }
    Ok(manifests)
}

/// An object, or the items of a `List`.
pub(super) fn unpack(object: &Value, place: Place) -> Result<Vec<Manifest>> {
    // A custom kind may end so too, and then has a name.
    let is_list =
        object["items"].as_list().is_some() || object.name().is_empty() && object["items"].is_null();
    if let Some(kind) = object.kind().strip_suffix("List").filter(|_| is_list) {
        let unpack_item = |item: &Value| {
            let mut item = item.clone();
            // The server leaves the type out of a list's items.
            if item.as_map().is_some() && item["kind"].is_null() && item["apiVersion"].is_null() {
                item.set("apiVersion", object.api_version());
                item.set("kind", kind);
            }
            deeper(|| unpack(&item, place.clone()))
        };
        return Ok(object["items"].items().iter().map(unpack_item).collect::<Result<Vec<_>>>()?.concat());
    }
    if object.as_map().is_none() {
        return Err(place.mistake(format_args!(
            "an object is expected here, and this is of type {}",
            object.type_name()
        )));
    }
    match ["apiVersion", "kind", "metadata.name"].into_iter().find(|field| object.at(field).text().is_empty())
    {
        Some(field) => Err(place.mistake(format_args!("the object needs `{field}`, as text"))),
        None => Ok(vec![Manifest { object: object.clone(), place }]),
    }
}

pub(super) fn read_documents(path: &Path, named_at: &Place) -> Result<Vec<Document>> {
    documents(bytes_of(path, named_at)?, &Place::file(path))
}

pub(crate) fn bytes_of(path: &Path, named_at: &Place) -> Result<Vec<u8>> {
    fs::read(path).map_err(|error| named_at.mistake(format_args!("cannot read {}: {error}", path.display())))
}

pub(super) fn documents(bytes: Vec<u8>, file: &Place) -> Result<Vec<Document>> {
    yaml::parse_file(bytes).map_err(|error| file.at(error.line).mistake(error.cause))
}

/// The objects that a command has printed. They are all blamed on the place that names it.
pub(crate) fn read_printed(bytes: Vec<u8>, place: &Place) -> Result<Vec<Manifest>> {
    let blame = |line, cause| place.mistake(format_args!("in line {line} of what this prints: {cause}"));
    let mut manifests = Vec::new();
    for document in yaml::parse_file(bytes).map_err(|error| blame(error.line, error.cause))? {
        manifests.extend(unpack(&document.value, place.clone()).map_err(|error| match error {
            Error::Mistake { cause, .. } => blame(document.lines.of(""), cause),
            other => other,
        })?);
    }
    if manifests.is_empty() {
        return Err(place.mistake("this prints no objects"));
    }
    Ok(manifests)
}
