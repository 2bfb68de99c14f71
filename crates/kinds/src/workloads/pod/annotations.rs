//! The annotations that mean something on a pod, most of them the forerunners of fields.

use shakedown_objects::{Value, json, object, quoted};

use super::paths::validate_descending_path;
use super::{CONTAINER_LISTS, containers, for_each_container, scheduling, security};
use crate::field::Field;

pub(super) const MIRROR: &str = "kubernetes.io/config.mirror";
pub(super) const APP_ARMOR_PREFIX: &str = "container.apparmor.security.beta.kubernetes.io/";
pub(super) const POD_SECCOMP: &str = "seccomp.security.alpha.kubernetes.io/pod";
pub(super) const SECCOMP_PREFIX: &str = "container.seccomp.security.alpha.kubernetes.io/";
const TOLERATIONS: &str = "scheduler.alpha.kubernetes.io/tolerations";
const DELETION_COST: &str = "controller.kubernetes.io/pod-deletion-cost";

/// The profile that a seccomp or AppArmor annotation stands for.
pub(super) fn profile(annotation: &str) -> Option<Value> {
    match annotation {
        "unconfined" => Some(object! { "type" => "Unconfined" }),
        "runtime/default" | "docker/default" => Some(object! { "type" => "RuntimeDefault" }),
        _ => Some(
            object! { "type" => "Localhost", "localhostProfile" => annotation.strip_prefix("localhost/")? },
        ),
    }
}

/// AppArmor has no use for Docker's name for the default.
pub(super) fn app_armor_profile(annotation: &str) -> Option<Value> {
    profile(annotation).filter(|_| annotation != "docker/default")
}

pub(super) fn app_armor_key(container: &Value) -> String {
    format!("{APP_ARMOR_PREFIX}{}", container["name"].text())
}

/// Gives the containers of a new pod the AppArmor profiles that its annotations name.
pub(super) fn copy_app_armor_to_fields(pod: &mut Value) {
    let (annotations, of_pod) =
        (pod.annotations().clone(), pod.at("spec.securityContext.appArmorProfile").clone());
    if annotations.is_empty() || pod.at("spec.os.name") == "windows" {
        return;
    }
    for list in CONTAINER_LISTS {
        for container in pod["spec"].each_mut(list) {
            let named = app_armor_profile(annotations[app_armor_key(container).as_str()].text());
            let usable = |profile: &Value| {
                profile["localhostProfile"].as_str().is_none_or(security::is_valid_app_armor_name)
            };
            if let Some(profile) = named.filter(|profile| usable(profile) && *profile != of_pod) {
                container["securityContext"].set_default("appArmorProfile", profile);
            }
        }
    }
}

pub(super) fn validate(annotations: &Field, spec: &Value) {
    if annotations[MIRROR].is_set() && spec["nodeName"].is_empty() {
        annotations.key(MIRROR).invalid("must set spec.nodeName if mirror pod annotation is set");
    }
    if !annotations[TOLERATIONS].is_empty() {
        match json::parse(annotations[TOLERATIONS].text().as_bytes()) {
            Ok(tolerations) => {
                scheduling::validate_tolerations(&annotations.child(TOLERATIONS).holding(&tolerations))
            }
            Err(error) => annotations.invalid_as(TOLERATIONS, error),
        }
    }
    let cost = annotations.key(DELETION_COST);
    let is_padded = cost.text().starts_with(['+', '0']) && cost.text() != "0";
    if cost.is_set() && (is_padded || cost.text().parse::<i32>().is_err()) {
        cost.invalid("must be a 32bit integer");
    }
    let seccomp = annotations.entries().filter(|(key, _)| key.starts_with(SECCOMP_PREFIX));
    for key in annotations
        .get(POD_SECCOMP)
        .map(|_| POD_SECCOMP)
        .into_iter()
        .chain(seccomp.map(|(key, _)| key.as_str()))
    {
        let place = annotations.child(key);
        match profile(annotations[key].text()) {
            Some(profile) => validate_descending_path(&place.holding(&profile["localhostProfile"])),
            None => place.invalid_as(&annotations[key], "must be a valid seccomp profile"),
        }
    }
    for (key, value) in annotations.entries() {
        let Some(name) = key.strip_prefix(APP_ARMOR_PREFIX) else { continue };
        if !containers(spec).any(|container| container["name"] == name) {
            annotations.key(key).invalid_as(name, "container not found");
        }
        if !value.is_empty() && app_armor_profile(value.text()).is_none() {
            annotations
                .key(key)
                .invalid(format_args!("invalid AppArmor profile name: {}", quoted(value.text())));
        }
    }
}

pub(super) fn validate_update(annotations: &Field, old: &Value) {
    for (key, _) in old.entries().filter(|(key, value)| annotations[key.as_str()] != **value) {
        if key.starts_with(APP_ARMOR_PREFIX) {
            annotations.key(key).forbidden("may not remove or update AppArmor annotations");
        } else if key == MIRROR {
            annotations.key(key).forbidden("may not remove or update mirror pod annotation");
        }
    }
    for (key, _) in annotations.entries().filter(|(key, _)| old[key.as_str()].is_null()) {
        if key.starts_with(APP_ARMOR_PREFIX) {
            annotations.key(key).forbidden("may not add AppArmor annotations");
        } else if key == MIRROR {
            annotations.key(key).forbidden("may not add mirror pod annotation");
        }
    }
}

/// Where both an annotation and a field name a profile, they must name the same one.
pub(super) fn validate_agreement(annotations: &Value, spec: &Field) {
    if annotations.is_empty() {
        return;
    }
    agree("seccomp", &annotations[POD_SECCOMP], &spec.child("securityContext.seccompProfile"));
    for_each_container(spec, |container| {
        let annotation = &annotations[format!("{SECCOMP_PREFIX}{}", container["name"].text()).as_str()];
        agree("seccomp", annotation, &container.child("securityContext.seccompProfile"));
    });
    if spec["os"]["name"] == "windows" {
        return;
    }
    for_each_container(spec, |container| {
        let own = container.child("securityContext.appArmorProfile");
        let effective =
            if own.is_set() { own } else { own.holding(spec.at("securityContext.appArmorProfile")) };
        agree("apparmor", &annotations[app_armor_key(container).as_str()], &effective);
    });
}

fn agree(mechanism: &str, annotation: &Value, field: &Field) {
    if annotation.is_null() || !matches!(field["type"].text(), "Unconfined" | "RuntimeDefault" | "Localhost")
    {
        return;
    }
    let read = if mechanism == "seccomp" { profile } else { app_armor_profile };
    let named = read(annotation.text()).unwrap_or_default();
    if named["type"] != field["type"] {
        field.child("type").forbidden(format_args!("{mechanism} type in annotation and field must match"));
    } else if field["type"] == "Localhost" && named["localhostProfile"] != field["localhostProfile"] {
        field
            .child("localhostProfile")
            .forbidden(format_args!("{mechanism} profile in annotation and field must match"));
    }
}
