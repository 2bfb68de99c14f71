//! Validation of environment variables, and of the downward API that they share with volumes.

use shakedown_objects::{Feature, Value, names};

use crate::field::Field;
use crate::platform::quantity;
use crate::platform::storage_drivers::has_backstep;

const FIELDS_FOR_VARIABLES: &[&str] = &[
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];
pub(super) const FIELDS_FOR_FILES: &[&str] =
    &["metadata.annotations", "metadata.labels", "metadata.name", "metadata.namespace", "metadata.uid"];
/// Known to the downward API, and yet offered nowhere.
const OTHER_FIELDS: &[&str] = &["spec.restartPolicy", "spec.schedulerName", "status.phase"];
const RESOURCES: &[&str] = &[
    "limits.cpu",
    "limits.ephemeral-storage",
    "limits.memory",
    "requests.cpu",
    "requests.ephemeral-storage",
    "requests.memory",
];
const BYTE_DIVISORS: &[&str] =
    &["1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"];
const TOO_MANY_SOURCES: &str = "may not have more than one field specified at a time";

pub(super) fn validate(container: &Field) {
    for variable in container.child("env").each() {
        variable.child("name").require_and_check(names::env_name);
        if let Some(source) = variable.optional("valueFrom") {
            validate_source(&source, variable["value"].is_set());
        }
    }
    let imports = container.child("envFrom");
    for import in imports.each() {
        import.child("prefix").check_if_set(names::env_name);
        let sources: Vec<_> =
            ["configMapRef", "secretRef"].iter().filter_map(|name| import.optional(name)).collect();
        for source in &sources {
            source.child("name").require_and_check(name_prefix);
        }
        match sources.len() {
            0 => imports.invalid_as("", "must specify one of: `configMapRef` or `secretRef`"),
            1 => {}
            _ => imports.invalid_as("", TOO_MANY_SOURCES),
        }
    }
}

/// The real server checks these names as it does `generateName`, so they may end in a hyphen.
fn name_prefix(name: &str) -> Vec<String> {
    match name.strip_suffix('-') {
        Some(stem) if !stem.is_empty() => names::dns_subdomain(&format!("{stem}a")),
        _ => names::dns_subdomain(name),
    }
}

fn validate_source(source: &Field, has_value: bool) {
    if let Some(reference) = source.optional("fieldRef") {
        validate_field_reference(&reference, FIELDS_FOR_VARIABLES);
    }
    if let Some(reference) = source.optional("resourceFieldRef") {
        validate_resource_reference(&reference, false);
    }
    for reference in ["configMapKeyRef", "secretKeyRef"].iter().filter_map(|name| source.optional(name)) {
        reference.child("name").check(names::dns_subdomain);
        reference.child("key").require_and_check(names::config_key);
    }
    if let Some(reference) = source.optional("fileKeyRef") {
        reference.child("key").require_and_check(names::env_name);
        reference.child("volumeName").require_and_check(names::dns_label);
        if reference.child("path").require() && has_backstep(reference["path"].text()) {
            reference.child("path").invalid("must not contain '..'");
        }
    }
    let last = Feature::EnvFiles.choose(", `secretKeyRef` or `fileKeyRef`", " or `secretKeyRef`");
    match source.entries().count() {
        0 => source.invalid_as(
            "",
            format_args!("must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef`{last}"),
        ),
        _ if has_value => source.invalid_as("", "may not be specified when `value` is not empty"),
        1 => {}
        _ => source.invalid_as("", TOO_MANY_SOURCES),
    }
}

/// A file of variables is written by an earlier container, so it lies in an `emptyDir`.
pub(super) fn validate_file_volumes(container: &Field, volumes: &Value) {
    for variable in
        container.child("env").each().filter(|variable| variable.at("valueFrom.fileKeyRef").is_set())
    {
        let name = variable.child("valueFrom.fileKeyRef.volumeName");
        match volumes.items().iter().rfind(|volume| volume["name"].text() == name.text()) {
            None => name.not_found(),
            Some(volume) if volume["emptyDir"].is_null() => {
                name.invalid("referenced volume must be of type emptyDir")
            }
            Some(_) => {}
        }
    }
}

pub(super) fn validate_field_reference(reference: &Field, supported: &[&str]) {
    let field = reference.child("fieldPath");
    if !field.require() {
        return;
    }
    let unknown = |cause: String| field.invalid(format_args!("error converting fieldPath: {cause}"));
    let (version, path) = (reference["apiVersion"].text(), field.text());
    if version != "v1" {
        return unknown(format!("unsupported pod version: {version}"));
    }
    match path.strip_suffix("']").and_then(|path| path.split_once("['")).filter(|(map, _)| !map.is_empty()) {
        Some(("metadata.labels", key)) => reference.holding(&key.into()).check(names::qualified_name),
        Some(("metadata.annotations", key)) => {
            reference.holding(&key.to_lowercase().into()).check(names::qualified_name)
        }
        Some(_) => unknown(format!("field label does not support subscript: {path}")),
        None if path == "spec.host" => field.holding(&Value::from("spec.nodeName")).one_of(supported),
        None if [FIELDS_FOR_VARIABLES, FIELDS_FOR_FILES, OTHER_FIELDS]
            .iter()
            .any(|known| known.contains(&path)) =>
        {
            field.one_of(supported);
        }
        None => unknown(format!("field label not supported: {path}")),
    }
}

pub(super) fn validate_resource_reference(reference: &Field, needs_container: bool) {
    let resource = reference.child("resource");
    let name =
        resource.text().strip_prefix("limits.").or(resource.text().strip_prefix("requests.")).unwrap_or("");
    let is_huge_pages = name.starts_with("hugepages-");
    if (!needs_container || reference.child("containerName").require())
        && resource.require()
        && !is_huge_pages
    {
        resource.one_of(RESOURCES);
    }
    let divisor = reference.child("divisor");
    let (allowed, called) = match name {
        _ if quantity(&divisor).is_zero() => return,
        "cpu" => (&["1m", "1"][..], "cpu"),
        "memory" => (BYTE_DIVISORS, "memory"),
        "ephemeral-storage" => (BYTE_DIVISORS, "local ephemeral storage"),
        _ if is_huge_pages => (BYTE_DIVISORS, "hugepages"),
        _ => return,
    };
    if !allowed.contains(&divisor.text()) {
        let allowed = allowed.join(if name == "cpu" { " and " } else { ", " });
        let detail = format!("only divisor's values {allowed} are supported with the {called} resource");
        divisor.invalid_as(resource.text(), detail);
    }
}
