//! Validation of security contexts.

use std::collections::HashSet;

use shakedown_objects::Value;

use super::paths::validate_descending_path;
use super::{for_each_container, operating_system};
use crate::field::Field;

const MAX_APP_ARMOR_NAME: usize = 4095;
const PROFILE_TYPES: &[&str] = &["Localhost", "RuntimeDefault", "Unconfined"];
const SYSCTL_PATTERN: &str = r"^([a-z0-9]([-_a-z0-9]*[a-z0-9])?[\./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?$";

/// The number of a user or a group.
pub(super) fn validate_id(id: &Field) {
    id.between(0, i32::MAX.into());
}

pub(super) fn validate_pod_context(spec: &Field) {
    let context = spec.child("securityContext");
    for id in ["fsGroup", "runAsUser", "runAsGroup"] {
        validate_id(&context.child(id));
    }
    context.child("supplementalGroups").each().for_each(|group| validate_id(&group));
    if spec["shareProcessNamespace"].is_true() && spec["hostPID"].is_true() {
        context
            .child("shareProcessNamespace")
            .invalid_as(true, "ShareProcessNamespace and HostPID cannot both be enabled");
    }
    validate_sysctls(&context.child("sysctls"), spec);
    context.child("fsGroupChangePolicy").one_of_if_set(&["Always", "OnRootMismatch"]);
    validate_seccomp(&context.child("seccompProfile"));
    operating_system::validate_windows_options(&context.child("windowsOptions"));
    validate_app_armor(&context.child("appArmorProfile"));
    context.child("supplementalGroupsPolicy").one_of_if_set(&["Merge", "Strict"]);
    context.child("seLinuxChangePolicy").one_of_if_set(&["Recursive"]);
}

pub(super) fn validate_container_context(context: &Field, spec: &Value) {
    validate_id(&context.child("runAsUser"));
    validate_id(&context.child("runAsGroup"));
    let proc_mount = context.child("procMount");
    proc_mount.one_of_if_set(&["Default", "Unmasked"]);
    if *proc_mount == "Unmasked" && spec["hostUsers"].as_bool() != Some(false) {
        proc_mount.invalid("`hostUsers` must be false to use `Unmasked`");
    }
    validate_seccomp(&context.child("seccompProfile"));
    if context["allowPrivilegeEscalation"].as_bool() == Some(false) {
        let refuse = |other| {
            context.invalid_struct(
                "SecurityContext",
                format_args!("cannot set `allowPrivilegeEscalation` to false and {other}"),
            );
        };
        if context["privileged"].is_true() {
            refuse("`privileged` to true");
        }
        if context.at("capabilities.add").texts().any(|capability| capability == "CAP_SYS_ADMIN") {
            refuse("`capabilities.Add` CAP_SYS_ADMIN");
        }
    }
    operating_system::validate_windows_options(&context.child("windowsOptions"));
    validate_app_armor(&context.child("appArmorProfile"));
}

pub(super) fn validate_host_users(spec: &Field) {
    if spec["hostUsers"].as_bool() != Some(false) {
        return;
    }
    for (key, called) in [("hostNetwork", "hostNetwork"), ("hostPID", "HostPID"), ("hostIPC", "HostIPC")] {
        if spec[key].is_true() {
            spec.child(called).forbidden("when `hostUsers` is false");
        }
    }
    for_each_container(spec, |container| {
        container.child("volumeDevices").forbid_if_set("when `hostUsers` is false")
    });
}

fn validate_seccomp(profile: &Field) {
    if profile.is_null() {
        return;
    }
    let (kind, file) = (profile.child("type"), profile.child("localhostProfile"));
    if kind.is_empty() {
        kind.required("type is required when seccompProfile is set")
    } else {
        kind.one_of(PROFILE_TYPES)
    }
    match (*kind == "Localhost", file.is_set()) {
        (true, true) => validate_descending_path(&file),
        (true, false) => file.required("must be set when seccomp type is Localhost"),
        (false, true) => {
            file.holding(profile).invalid_struct("Profile", "can only be set when seccomp type is Localhost")
        }
        (false, false) => {}
    }
}

pub(super) fn is_valid_app_armor_name(name: &str) -> bool {
    !name.is_empty() && name == name.trim() && name.len() <= MAX_APP_ARMOR_NAME
}

fn validate_app_armor(profile: &Field) {
    let (kind, name) = (profile.child("type"), profile.child("localhostProfile"));
    match kind.text() {
        _ if profile.is_null() => {}
        "" => kind.required("type is required when appArmorProfile is set"),
        "Localhost" if name.is_empty() => name.required("must be set when AppArmor type is Localhost"),
        "Localhost" if name.text() != name.text().trim() => {
            name.invalid("must not be padded with whitespace")
        }
        "Localhost" => name.too_long(MAX_APP_ARMOR_NAME),
        "RuntimeDefault" | "Unconfined" if name.is_set() => {
            name.invalid("can only be set when AppArmor type is Localhost")
        }
        _ => kind.one_of(PROFILE_TYPES),
    }
}

fn validate_sysctls(sysctls: &Field, spec: &Value) {
    let mut seen = HashSet::new();
    for sysctl in sysctls.each() {
        let name = sysctl.child("name");
        if name.require() {
            if !is_sysctl(name.text()) {
                name.invalid(format_args!(
                    "must have at most 253 characters and match regex {SYSCTL_PATTERN}"
                ));
            } else if !seen.insert(sysctl.value["name"].text()) {
                name.duplicate(name.value);
            }
        }
        if let Some(sharing) = namespace_switch(&name.text().replace('/', "."))
            && spec[sharing].is_true()
        {
            name.invalid(format_args!("may not be specified when '{sharing}' is true"));
        }
    }
}

fn is_sysctl(name: &str) -> bool {
    let plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
    let is_segment = |segment: &str| {
        segment.starts_with(plain)
            && segment.ends_with(plain)
            && segment.chars().all(|letter| plain(letter) || "-_".contains(letter))
    };
    name.len() <= 253 && name.split(['.', '/']).all(is_segment)
}

/// The field by which a pod shares, with its host, the kernel namespace that a sysctl belongs to.
fn namespace_switch(sysctl: &str) -> Option<&'static str> {
    const IPC: &[&str] =
        &["sem", "shm", "shmall", "shmmax", "shmmni", "shm_rmid_forced", "msg", "msgmax", "msgmnb", "msgmni"];
    if sysctl.starts_with("net.") {
        Some("hostNetwork")
    } else if sysctl.starts_with("fs.mqueue.")
        || sysctl.strip_prefix("kernel.").is_some_and(|rest| IPC.contains(&rest))
    {
        Some("hostIPC")
    } else {
        None
    }
}
