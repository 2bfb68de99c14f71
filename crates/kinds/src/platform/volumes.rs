//! PersistentVolumes, and what claims share with them.

use shakedown_objects::{Problems, Value, list, names};

use super::cells;
use super::node_selector;
use super::values::{fill, quantity};
use super::{resources, storage_drivers as drivers};
use crate::field::{Field, advise, inspect};
use crate::table::{Column, age};
use crate::{Strategy, Traits, internal};

pub const CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";
const MOUNT_OPTIONS_ANNOTATION: &str = "volume.beta.kubernetes.io/mount-options";

const ACCESS_MODES: [(&str, &str); 4] = [
    ("ReadWriteOnce", "RWO"),
    ("ReadOnlyMany", "ROX"),
    ("ReadWriteMany", "RWX"),
    ("ReadWriteOncePod", "RWOP"),
];

/// A kind of source, whether it takes mount options by annotation, and its check.
type Source = (&'static str, bool, fn(&Field));

const SOURCES: [Source; 22] = [
    ("hostPath", false, drivers::host_path),
    ("gcePersistentDisk", true, |disk| drivers::disk(disk, "pdName")),
    ("awsElasticBlockStore", true, |disk| drivers::disk(disk, "volumeID")),
    ("glusterfs", true, |source| drivers::require(source, &["endpoints", "path"])),
    ("flocker", false, drivers::flocker),
    ("nfs", true, drivers::nfs),
    ("rbd", true, |source| drivers::require(source, &["monitors", "image"])),
    ("quobyte", true, drivers::quobyte),
    ("cephfs", true, |source| drivers::require(source, &["monitors"])),
    ("iscsi", true, |source| drivers::iscsi(source, "must be valid format")),
    ("cinder", true, drivers::cinder),
    ("fc", false, drivers::fibre_channel),
    ("flexVolume", false, drivers::flex),
    ("azureFile", true, |source| drivers::require(source, &["secretName", "shareName"])),
    ("vsphereVolume", true, |source| drivers::require(source, &["volumePath"])),
    ("photonPersistentDisk", true, |source| drivers::require(source, &["pdID"])),
    ("portworxVolume", false, |source| drivers::require(source, &["volumeID"])),
    ("azureDisk", true, drivers::azure_disk),
    ("scaleIO", false, |source| drivers::require(source, &["gateway", "system", "volumeName"])),
    ("local", false, validate_local),
    ("storageos", false, drivers::storage_os),
    ("csi", false, validate_csi),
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
        drivers::default(spec);
    }

    fn prepare_create(&self, volume: &mut Value) {
        volume["status"].set("phase", "Pending");
        volume["status"].set("lastPhaseTransitionTime", shakedown_objects::now());
    }

    fn prepare_subresource(&self, _subresource: &str, volume: &mut Value, old: &Value) {
        const SINCE: &str = "lastPhaseTransitionTime";
        let (status, old) = (&mut volume["status"], &old["status"]);
        if status["phase"] == old["phase"] {
            status.set_default(SINCE, &old[SINCE]);
        } else if status[SINCE].is_null() || status[SINCE] == old[SINCE] {
            status.set(SINCE, shakedown_objects::now());
        }
    }

    fn validate_create(&self, volume: &Value, problems: &mut Problems) {
        inspect(volume, problems, |volume| {
            validate_spec(volume.child("spec"));
            let takes_options =
                SOURCES.iter().any(|(source, takes, _)| *takes && volume["spec"][*source].is_set());
            if !takes_options && volume.annotations()[MOUNT_OPTIONS_ANNOTATION].is_set() {
                let annotations = volume.child("metadata.annotations");
                let rule = "may not specify mount options for this volume type";
                annotations.child(MOUNT_OPTIONS_ANNOTATION).forbidden(rule);
            }
        });
    }

    fn validate_update(&self, volume: &Value, old: &Value, problems: &mut Problems) {
        self.validate_create(volume, problems);
        inspect(volume, problems, |volume| {
            let (mut spec, old) = (volume["spec"].clone(), &old["spec"]);
            if let Some(csi) =
                spec.get_mut("csi").filter(|_| old["csi"]["controllerExpandSecretRef"].is_null())
            {
                csi.remove("controllerExpandSecretRef");
            }
            if SOURCES.iter().any(|(source, ..)| spec[*source] != old[*source]) {
                let changes = internal::diff("PersistentVolumeSource", old, &spec);
                let rule = format!("spec.persistentvolumesource is immutable after creation\n{changes}");
                volume.child("spec.persistentvolumesource").forbidden(rule);
            }
            volume.child("volumeMode").holding(&spec["volumeMode"]).immutable(&old["volumeMode"]);
            if old["nodeAffinity"].is_set() && spec["nodeAffinity"] != old["nodeAffinity"] {
                let rule = "field is immutable, except for updating from beta label to GA";
                volume
                    .child("nodeAffinity")
                    .holding(&spec["nodeAffinity"])
                    .invalid_struct("VolumeNodeAffinity", rule);
            }
            if old["volumeAttributesClassName"].is_set() && spec["volumeAttributesClassName"].is_null() {
                let rule = "update from non-nil value to nil is forbidden";
                volume.child("spec.volumeAttributesClassName").forbidden(rule);
            }
        });
    }

    fn warnings(&self, volume: &Value, _old: Option<&Value>) -> Vec<String> {
        advise(volume, |volume| {
            warn_of_class_annotation(volume);
            warn_of_annotation(volume, MOUNT_OPTIONS_ANNOTATION, "v1.31", "mountOptions");
            let (spec, policy) = (volume.child("spec"), volume.child("spec.persistentVolumeReclaimPolicy"));
            if *policy == "Recycle" {
                let advice = "Instead, the recommended approach is to use dynamic provisioning.";
                policy.warn(format!("The Recycle reclaim policy is deprecated. {advice}"));
            }
            for term in spec.child("nodeAffinity.required.nodeSelectorTerms").each() {
                term.child("matchExpressions")
                    .each()
                    .for_each(|expression| node_selector::mention_retired(&expression.child("key")));
            }
            for (source, name, deprecated, disabled) in RETIRED_SOURCES {
                if spec[source].is_set() {
                    spec.child(name)
                        .warn(format!("deprecated in v1.{deprecated}, non-functional in v1.{disabled}+"));
                }
            }
        })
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

fn validate_spec(spec: Field) {
    spec.child("accessModes").require();
    validate_access_modes(spec.child("accessModes"));
    let capacity = spec.child("capacity");
    capacity.require();
    if !capacity.entries().map(|(resource, _)| resource).eq(["storage"]) {
        capacity.apply(|given, path, problems| problems.not_supported(path, given, &["storage"]));
    }
    for (_, size) in capacity.each_entry() {
        validate_size(&size);
        if quantity(&size).sign() <= 0 {
            size.invalid("must be greater than zero");
        }
    }
    let policy = spec.child("persistentVolumeReclaimPolicy");
    policy.one_of(&["Delete", "Recycle", "Retain"]);
    if let Some(affinity) = spec.optional("nodeAffinity") {
        match affinity.child("required") {
            missing if missing.is_null() => missing.required("must specify required node constraints"),
            required => required.apply(node_selector::validate),
        }
    }
    validate_sources(&spec);
    if *policy == "Recycle" && spec["hostPath"]["path"] == "/" {
        policy.forbid_if_set("may not be 'recycle' for a hostPath mount of '/'");
    }
    spec.child("storageClassName").check_if_set(names::dns_subdomain);
    spec.child("volumeMode").one_of(&["Block", "Filesystem"]);
    if let Some(class) = spec.optional("volumeAttributesClassName") {
        if class.require_because("an empty string is disallowed") {
            class.check(names::dns_subdomain);
        }
        spec.child("csi").require_because("has to be specified when using volumeAttributesClassName");
    }
}

fn validate_sources(spec: &Field) {
    let mut given = SOURCES.iter().filter(|(name, ..)| spec[*name].is_set());
    let Some((name, _, check)) = given.next() else { return spec.required("must specify a volume type") };
    check(&spec.child(name));
    if *name == "local" && spec["nodeAffinity"].is_null() {
        spec.child("nodeAffinity").required("Local volume requires node affinity");
    }
    given.for_each(|(extra, ..)| spec.child(extra).forbidden("may not specify more than 1 volume type"));
}

fn validate_local(source: &Field) {
    source.child("path").require();
    drivers::validate_no_backsteps(&source.child("path"));
}

fn validate_csi(source: &Field) {
    drivers::driver_name(&source.child("driver"));
    source.child("volumeHandle").require();
    for purpose in ["controllerPublish", "controllerExpand", "nodePublish", "nodeExpand"] {
        if let Some(secret) = source.optional(&format!("{purpose}SecretRef")) {
            secret.child("name").require_and_check(names::dns_subdomain);
            secret.child("namespace").require_and_check(names::dns_label);
        }
    }
}

pub(super) fn validate_access_modes(modes: Field) {
    let mut supported = ACCESS_MODES.map(|(mode, _)| mode);
    supported.sort_unstable();
    modes.items().iter().for_each(|mode| modes.holding(mode).one_of(&supported));
    let is_shared = |mode| mode != "ReadWriteOncePod" && supported.contains(&mode);
    if modes.texts().any(|mode| mode == "ReadWriteOncePod") && modes.texts().any(is_shared) {
        modes.forbid_if_set("may not use ReadWriteOncePod with other access modes");
    }
}

pub(super) fn validate_size(size: &Field) {
    let bytes = quantity(size).value();
    if bytes < 0 {
        size.invalid_as(bytes, "must be a valid resource quantity");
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

pub(super) fn warn_of_class_annotation(object: &Field) {
    warn_of_annotation(object, CLASS_ANNOTATION, "v1.8", "storageClassName");
}

fn warn_of_annotation(object: &Field, key: &str, since: &str, field: &str) {
    if object.annotations()[key].is_set() {
        let advice = format!("deprecated since {since}; use \"{field}\" attribute instead");
        object.child("metadata.annotations").key(key).warn(advice);
    }
}
