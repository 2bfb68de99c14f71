//! Reads the discovery document of an aggregated server.

use shakedown_objects::builtin::{ResourceFacts, SubresourceFacts};
use shakedown_objects::{Str, Value};

/// `list` is an `APIResourceList`.
pub(super) fn resources(group: &str, version: &str, list: &Value) -> Vec<ResourceFacts> {
    let texts = |list: &Value| list.texts().map(Str::from).collect();
    let entries = list["resources"].items();
    let subresources = |plural: &str| {
        let read = |entry: &Value| {
            let name = entry["name"].text().strip_prefix(plural)?.strip_prefix('/')?;
            Some(SubresourceFacts {
                name: name.into(),
                group: entry["group"].as_str().unwrap_or(group).into(),
                version: entry["version"].as_str().unwrap_or(version).into(),
                kind: entry.kind().into(),
                verbs: texts(&entry["verbs"]),
            })
        };
        entries.iter().filter_map(read).collect()
    };
    let resource = |entry: &Value| ResourceFacts {
        group: group.into(),
        version: version.into(),
        plural: entry["name"].text().into(),
        singular: entry["singularName"].text().into(),
        kind: entry.kind().into(),
        namespaced: entry["namespaced"].is_true(),
        verbs: texts(&entry["verbs"]),
        short_names: texts(&entry["shortNames"]),
        categories: texts(&entry["categories"]),
        storage_version_hash: entry["storageVersionHash"].text().into(),
        subresources: subresources(entry["name"].text()),
    };
    entries.iter().filter(|entry| !entry["name"].text().contains('/')).map(resource).collect()
}
