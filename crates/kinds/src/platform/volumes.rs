//! PersistentVolumes, and what claims share with them.

use shakedown_objects::{Path, Problems, Value, format_time, list, names};

use super::cells;
use super::field::{Field, fill, quantity};
use super::resources;
use crate::table::{Column, age};
use crate::workloads::node_selector;
use crate::{Strategy, Traits};

pub const CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";
const MOUNT_OPTIONS_ANNOTATION: &str = "volume.beta.kubernetes.io/mount-options";

const ACCESS_MODES: [(&str, &str); 4] = [
    ("ReadWriteOnce", "RWO"),
    ("ReadOnlyMany", "ROX"),
    ("ReadWriteMany", "RWX"),
    ("ReadWriteOncePod", "RWOP"),
];

/// Each kind of source in the order in which they are checked, the texts that it needs, and whether it takes
/// mount options by annotation.
const SOURCES: [(&str, &[&str], bool); 22] = [
    ("hostPath", &["path"], false),
    ("gcePersistentDisk", &["pdName"], true),
    ("awsElasticBlockStore", &["volumeID"], true),
    ("glusterfs", &["endpoints", "path"], true),
    ("flocker", &[], false),
    ("nfs", &["server", "path"], true),
    ("rbd", &["monitors", "image"], true),
    ("quobyte", &["volume"], true),
    ("cephfs", &["monitors"], true),
    ("iscsi", &["targetPortal", "iqn"], true),
    ("cinder", &["volumeID"], true),
    ("fc", &[], false),
    ("flexVolume", &["driver"], false),
    ("azureFile", &["secretName", "shareName"], true),
    ("vsphereVolume", &["volumePath"], true),
    ("photonPersistentDisk", &["pdID"], true),
    ("portworxVolume", &["volumeID"], false),
    ("azureDisk", &["diskName", "diskURI"], true),
    ("scaleIO", &["gateway", "system", "volumeName"], false),
    ("local", &["path"], false),
    ("storageos", &["volumeName"], false),
    ("csi", &["driver", "volumeHandle"], false),
];

const SOURCE_DEFAULTS: [(&str, &str, &str); 10] = [
    ("hostPath", "type", ""),
    ("rbd", "pool", "rbd"),
    ("rbd", "user", "admin"),
    ("rbd", "keyring", "/etc/ceph/keyring"),
    ("iscsi", "iscsiInterface", "default"),
    ("azureDisk", "cachingMode", "ReadWrite"),
    ("azureDisk", "fsType", "ext4"),
    ("azureDisk", "kind", "Shared"),
    ("scaleIO", "storageMode", "ThinProvisioned"),
    ("scaleIO", "fsType", "xfs"),
];

/// A source, its name in the warning, and the minor versions that deprecated and disabled it.
const RETIRED_SOURCES: [(&str, &str, u8, u8); 6] = [
    ("cephfs", "cephfs", 28, 31),
    ("photonPersistentDisk", "photonPersistentDisk", 11, 16),
    ("scaleIO", "scaleIO", 16, 22),
    ("storageos", "storageOS", 22, 25),
    ("glusterfs", "glusterfs", 25, 26),
    ("rbd", "rbd", 28, 31),
];

pub(super) struct Volume;

impl Strategy for Volume {
    fn traits(&self) -> Traits {
        super::RETURNED
    }

    fn default(&self, volume: &mut Value) {
        fill(&mut volume["status"], "phase", "Pending");
        let spec = &mut volume["spec"];
        fill(spec, "persistentVolumeReclaimPolicy", "Retain");
        spec.set_default("volumeMode", "Filesystem");
        spec.get_mut("capacity").into_iter().for_each(resources::round_up);
        for (source, key, value) in SOURCE_DEFAULTS {
            spec.get_mut(source).into_iter().for_each(|source| source.set_default(key, value));
        }
        spec.get_mut("azureDisk").into_iter().for_each(|disk| disk.set_default("readOnly", false));
    }

    fn prepare_create(&self, volume: &mut Value) {
        volume["status"].set("phase", "Pending");
        volume["status"].set("lastPhaseTransitionTime", format_time(jiff::Timestamp::now()));
    }

    fn prepare_subresource(&self, _subresource: &str, volume: &mut Value, old: &Value) {
        const SINCE: &str = "lastPhaseTransitionTime";
        let (status, old) = (&mut volume["status"], &old["status"]);
        if status["phase"] == old["phase"] {
            status.set_default(SINCE, &old[SINCE]);
        } else if status[SINCE].is_null() || status[SINCE] == old[SINCE] {
            status.set(SINCE, format_time(jiff::Timestamp::now()));
        }
    }

    fn validate_create(&self, volume: &Value, problems: &mut Problems) {
        validate_spec(Field::of(volume, "spec"), problems);
        let takes_options =
            SOURCES.iter().any(|(source, _, takes)| *takes && volume["spec"][*source].is_set());
        if !takes_options && volume.annotations()[MOUNT_OPTIONS_ANNOTATION].is_set() {
            let annotations = Path::new("metadata.annotations");
            let rule = "may not specify mount options for this volume type";
            problems.forbidden(&annotations.child(MOUNT_OPTIONS_ANNOTATION), rule);
        }
    }

    fn validate_update(&self, volume: &Value, old: &Value, problems: &mut Problems) {
        // The real server reports each fault of the spec twice.
        self.validate_create(volume, problems);
        validate_spec(Field::of(volume, "spec"), problems);
        let (mut spec, old) = (volume["spec"].clone(), &old["spec"]);
        if let Some(csi) = spec.get_mut("csi").filter(|_| old["csi"]["controllerExpandSecretRef"].is_null()) {
            csi.remove("controllerExpandSecretRef");
        }
        if SOURCES.iter().any(|(source, ..)| spec[*source] != old[*source]) {
            let rule = "spec.persistentvolumesource is immutable after creation";
            problems.forbidden(&Path::new("spec.persistentvolumesource"), rule);
        }
        problems.immutable(&Path::new("volumeMode"), &spec["volumeMode"], &old["volumeMode"]);
        if old["nodeAffinity"].is_set() && spec["nodeAffinity"] != old["nodeAffinity"] {
            let rule = "field is immutable, except for updating from beta label to GA";
            problems.invalid(&Path::new("nodeAffinity"), &spec["nodeAffinity"], rule);
        }
        if old["volumeAttributesClassName"].is_set() && spec["volumeAttributesClassName"].is_null() {
            let rule = "update from non-nil value to nil is forbidden";
            problems.forbidden(&Path::new("spec.volumeAttributesClassName"), rule);
        }
    }

    fn warnings(&self, volume: &Value, _old: Option<&Value>) -> Vec<String> {
        let mut warnings = Vec::from_iter(class_annotation_warning(volume));
        warnings.extend(annotation_warning(volume, MOUNT_OPTIONS_ANNOTATION, "v1.31", "mountOptions"));
        if volume["spec"]["persistentVolumeReclaimPolicy"] == "Recycle" {
            let warning = "spec.persistentVolumeReclaimPolicy: The Recycle reclaim policy is deprecated. \
                Instead, the recommended approach is to use dynamic provisioning.";
            warnings.push(warning.to_owned());
        }
        for (source, name, deprecated, disabled) in RETIRED_SOURCES {
            if volume["spec"][source].is_set() {
                warnings.push(format!(
                    "spec.{name}: deprecated in v1.{deprecated}, non-functional in v1.{disabled}+"
                ));
            }
        }
        warnings
    }

    fn columns(&self) -> Vec<Column> {
        let classes = ["StorageClass", "VolumeAttributesClass", "Reason", "Age", "VolumeMode*"];
        cells::named(&[["Capacity", "Access Modes", "Reclaim Policy", "Status", "Claim"], classes].concat())
    }

    fn cells(&self, volume: &Value) -> Value {
        let (spec, claim) = (&volume["spec"], &volume["spec"]["claimRef"]);
        let claim = claim.is_set().then(|| format!("{}/{}", claim["namespace"].text(), claim["name"].text()));
        list![
            volume.name(),
            cells::or(&spec["capacity"]["storage"], "0"),
            short_modes(&spec["accessModes"]),
            spec["persistentVolumeReclaimPolicy"].text(),
            cells::phase(volume),
            claim.unwrap_or_default(),
            class_of(volume),
            cells::or(&spec["volumeAttributesClassName"], "<unset>"),
            volume["status"]["reason"].text(),
            age(volume),
            cells::or(&spec["volumeMode"], "<unset>")
        ]
    }
}

fn validate_spec(spec: Field, problems: &mut Problems) {
    spec.child("accessModes").require("", problems);
    validate_access_modes(spec.child("accessModes"), problems);
    let capacity = spec.child("capacity");
    capacity.require("", problems);
    if !capacity.entries().map(|(resource, _)| resource).eq(["storage"]) {
        problems.not_supported(&capacity.path, capacity.value, &["storage"]);
    }
    for (_, size) in capacity.each_entry() {
        validate_size(&size, problems);
        if quantity(&size).sign() <= 0 {
            size.invalid("must be greater than zero", problems);
        }
    }
    let policy = spec.child("persistentVolumeReclaimPolicy");
    policy.one_of(&["Delete", "Recycle", "Retain"], problems);
    if let Some(affinity) = spec.optional("nodeAffinity") {
        match affinity.child("required") {
            missing if missing.is_null() => {
                problems.required(&missing.path, "must specify required node constraints")
            }
            required => node_selector::validate(&required, &required.path, problems),
        }
    }
    validate_sources(&spec, problems);
    if *policy == "Recycle" && spec["hostPath"]["path"] == "/" {
        policy.forbid("may not be 'recycle' for a hostPath mount of '/'", problems);
    }
    spec.child("storageClassName").check_optional(names::dns_subdomain, problems);
    spec.child("volumeMode").one_of(&["Block", "Filesystem"], problems);
    if let Some(class) = spec.optional("volumeAttributesClassName") {
        if class.require("an empty string is disallowed", problems) {
            class.check(names::dns_subdomain, problems);
        }
        spec.child("csi").require("has to be specified when using volumeAttributesClassName", problems);
    }
}

fn validate_sources(spec: &Field, problems: &mut Problems) {
    let mut given = SOURCES.iter().filter_map(|(name, needs, _)| Some((*name, *needs, spec.optional(name)?)));
    let Some((name, needs, source)) = given.next() else {
        return problems.required(&spec.path, "must specify a volume type");
    };
    if name == "csi" && !source["driver"].is_empty() {
        validate_driver_name(source.child("driver"), problems);
    }
    needs.iter().for_each(|need| _ = source.child(need).require("", problems));
    let path = source.child("path");
    if matches!(name, "hostPath" | "local") && path.text().split('/').any(|part| part == "..") {
        path.invalid("must not contain '..'", problems);
    }
    match name {
        "hostPath" => {
            let files = ["Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket"];
            source.child("type").one_of(&[&["", "BlockDevice", "CharDevice"], &files[..]].concat(), problems);
        }
        "nfs" if !path.text().starts_with('/') => path.invalid("must be an absolute path", problems),
        "local" if spec["nodeAffinity"].is_null() => {
            problems.required(&spec.path.child("nodeAffinity"), "Local volume requires node affinity");
        }
        "csi" => {
            let secrets = [
                "controllerPublishSecretRef",
                "controllerExpandSecretRef",
                "nodePublishSecretRef",
                "nodeExpandSecretRef",
            ];
            for secret in secrets.into_iter().filter_map(|name| source.optional(name)) {
                secret.child("name").check_required(names::dns_subdomain, problems);
                secret.child("namespace").check_required(names::dns_label, problems);
            }
        }
        _ => {}
    }
    given.for_each(|(.., extra)| problems.forbidden(&extra.path, "may not specify more than 1 volume type"));
}

pub(super) fn validate_driver_name(name: Field, problems: &mut Problems) {
    if name.require("", problems) {
        if name.text().len() > 63 {
            problems.too_long(&name.path, 63);
        }
        name.check(|name| names::dns_subdomain(&name.to_lowercase()), problems);
    }
}

pub(super) fn validate_access_modes(modes: Field, problems: &mut Problems) {
    let mut supported = ACCESS_MODES.map(|(mode, _)| mode);
    supported.sort_unstable();
    modes.items().iter().for_each(|mode| problems.one_of(&modes.path, mode, &supported));
    let is_shared = |mode| mode != "ReadWriteOncePod" && supported.contains(&mode);
    if modes.texts().any(|mode| mode == "ReadWriteOncePod") && modes.texts().any(is_shared) {
        modes.forbid("may not use ReadWriteOncePod with other access modes", problems);
    }
}

pub(super) fn validate_size(size: &Field, problems: &mut Problems) {
    let bytes = quantity(size).value();
    if bytes < 0 {
        problems.invalid(&size.path, bytes, "must be a valid resource quantity");
    }
}

pub(super) fn short_modes(modes: &Value) -> String {
    let given = ACCESS_MODES.iter().filter(|(mode, _)| modes.texts().any(|given| given == *mode));
    cells::joined(given.map(|(_, short)| short), ",")
}

/// The storage class of a volume or claim.
pub fn class_of(object: &Value) -> &str {
    cells::or(&object.annotations()[CLASS_ANNOTATION], object["spec"]["storageClassName"].text())
}

pub(super) fn class_annotation_warning(object: &Value) -> Option<String> {
    annotation_warning(object, CLASS_ANNOTATION, "v1.8", "storageClassName")
}

fn annotation_warning(object: &Value, key: &str, since: &str, field: &str) -> Option<String> {
    let warning = || {
        format!("metadata.annotations[{key}]: deprecated since {since}; use \"{field}\" attribute instead")
    };
    object.annotations()[key].is_set().then(warning)
}
