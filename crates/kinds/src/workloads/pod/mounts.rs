//! Validation of how a container mounts volumes, and of paths in general.

use std::collections::{HashMap, HashSet};

use shakedown_objects::Value;

use super::paths::validate_descending_path;
use super::volumes::Volumes;
use crate::field::Field;
use crate::platform::storage_drivers::has_backstep;

pub(super) fn validate(container: &Field, volumes: &Volumes) {
    let (mounts, devices) = (container.child("volumeMounts"), container.child("volumeDevices"));
    let privileged = container.at("securityContext.privileged").is_true();
    validate_mounts(&mounts, &Uses::of(&devices, "devicePath"), volumes, privileged);
    if !devices.is_empty() {
        validate_devices(&devices, &Uses::of(&mounts, "mountPath"), volumes);
    }
}

/// The volumes and paths that a container's mounts, or its devices, take up.
struct Uses<'a> {
    volumes: HashSet<&'a str>,
    paths: HashSet<&'a str>,
}

impl<'a> Uses<'a> {
    fn of(list: &'a Value, path_key: &str) -> Self {
        let last: HashMap<_, _> =
            list.items().iter().map(|item| (item["name"].text(), item[path_key].text())).collect();
        Uses { volumes: last.keys().copied().collect(), paths: last.into_values().collect() }
    }
}

fn validate_mounts(mounts: &Field, devices: &Uses, volumes: &Volumes, privileged: bool) {
    let mut paths = HashSet::new();
    for mount in mounts.each() {
        let (name, path) = (mount.child("name"), mount.child("mountPath"));
        name.require();
        if !volumes.contains_key(name.text()) {
            name.not_found();
        }
        path.require();
        if !paths.insert(mount.value["mountPath"].text()) {
            path.invalid("must be unique");
        }
        if devices.volumes.contains(name.text()) {
            name.invalid("must not already exist in volumeDevices");
        }
        if devices.paths.contains(path.text()) {
            path.invalid("must not already exist as a path in volumeDevices");
        }
        // From here on, the real server leaves the mount's position out of the path.
        let unplaced = mounts.holding(&mount);
        validate_descending_path(&unplaced.child("subPath"));
        if mount["subPath"].is_set() && mount["subPathExpr"].is_set() {
            mount.child("subPathExpr").invalid("subPathExpr and subPath are mutually exclusive");
        }
        validate_descending_path(&unplaced.child("subPathExpr"));
        validate_propagation(&unplaced, privileged);
    }
}

fn validate_propagation(mount: &Field, privileged: bool) {
    let propagation = mount.child("mountPropagation");
    propagation.one_of_if_set(&["Bidirectional", "HostToContainer", "None"]);
    if *propagation == "Bidirectional" && !privileged {
        propagation.forbidden("Bidirectional mount propagation is available only to privileged containers");
    }
    let recursive = mount.child("recursiveReadOnly");
    recursive.one_of_if_set(&["Disabled", "Enabled", "IfPossible"]);
    if matches!(recursive.text(), "Enabled" | "IfPossible") {
        if !mount["readOnly"].is_true() {
            recursive.forbidden("may only be specified when readOnly is true");
        }
        if propagation.is_set() && *propagation != "None" {
            recursive.forbidden("may only be specified when mountPropagation is None or not specified");
        }
    }
}

fn validate_devices(devices: &Field, mounts: &Uses, volumes: &Volumes) {
    let (mut names, mut paths) = (HashSet::new(), HashSet::new());
    for device in devices.each() {
        let (name, path) = (device.child("name"), device.child("devicePath"));
        name.require();
        if !names.insert(device.value["name"].text()) {
            name.invalid("must be unique");
        }
        match volumes.get(name.text()) {
            None => name.not_found(),
            Some(volume) if volume["persistentVolumeClaim"].is_null() && volume["ephemeral"].is_null() => {
                name.invalid(
                    "can only use volume source type of PersistentVolumeClaim or Ephemeral for block mode",
                );
            }
            Some(_) => {}
        }
        path.require();
        if has_backstep(path.text()) {
            path.invalid("can not contain backsteps ('..')");
        } else if !paths.insert(device.value["devicePath"].text()) {
            path.invalid("must be unique");
        }
        if mounts.volumes.contains(name.text()) {
            name.invalid("must not already exist in volumeMounts");
        }
        if mounts.paths.contains(path.text()) {
            path.invalid("must not already exist as a path in volumeMounts");
        }
    }
}
