//! Validation of a pod's volumes.

use std::collections::{HashMap, HashSet};

use shakedown_objects::{Feature, Value, metadata, names, object, quoted};

use super::environment::{FIELDS_FOR_FILES, validate_field_reference, validate_resource_reference};
use super::paths::{validate_descending_path, validate_file_path};
use crate::field::Field;
use crate::platform::{certificates, claims, namespaces, quantity, storage_drivers as drivers};

/// The volumes that are valid, by name.
pub(super) type Volumes<'a> = HashMap<&'a str, &'a Value>;

/// A source's key, what messages call it when it is one too many and when it is at fault, and its check.
type Source = (&'static str, &'static str, &'static str, fn(&Field));

const fn source(key: &'static str, check: fn(&Field)) -> Source {
    (key, key, key, check)
}

const SOURCES: &[Source] = &[
    source("emptyDir", empty_dir),
    source("hostPath", drivers::host_path),
    source("gitRepo", git_repo),
    ("gcePersistentDisk", "gcePersistentDisk", "persistentDisk", |disk| drivers::disk(disk, "pdName")),
    source("awsElasticBlockStore", |disk| drivers::disk(disk, "volumeID")),
    source("secret", |secret| keys(secret, "secretName")),
    source("nfs", drivers::nfs),
    source("iscsi", |volume| drivers::iscsi(volume, "must be valid format starting with iqn, eui, or naa")),
    source("glusterfs", |volume| drivers::require(volume, &["endpoints", "path"])),
    source("flocker", drivers::flocker),
    source("persistentVolumeClaim", |claim| drivers::require(claim, &["claimName"])),
    source("rbd", |volume| drivers::require(volume, &["monitors", "image"])),
    source("cinder", drivers::cinder),
    ("cephfs", "cephFS", "cephfs", |volume| drivers::require(volume, &["monitors"])),
    source("quobyte", drivers::quobyte),
    ("downwardAPI", "downwarAPI", "downwardAPI", downward_api),
    source("fc", drivers::fibre_channel),
    source("flexVolume", drivers::flex),
    source("configMap", |config| keys(config, "name")),
    source("azureFile", |share| drivers::require(share, &["secretName", "shareName"])),
    source("vsphereVolume", |volume| drivers::require(volume, &["volumePath"])),
    source("photonPersistentDisk", |disk| drivers::require(disk, &["pdID"])),
    source("portworxVolume", |volume| drivers::require(volume, &["volumeID"])),
    source("azureDisk", drivers::azure_disk),
    source("storageos", drivers::storage_os),
    source("projected", projected),
    source("scaleIO", |volume| drivers::require(volume, &["gateway", "system", "volumeName"])),
    source("csi", drivers::csi),
    source("ephemeral", ephemeral),
    source("image", |image| image.child("pullPolicy").one_of(&["Always", "IfNotPresent", "Never"])),
];

pub(super) fn validate<'a>(volumes: &Field<'a>, pod_name: &str) -> Volumes<'a> {
    let own_claim = |volume: &Value| format!("{pod_name}-{}", volume["name"].text());
    let is_ephemeral = |volume: &&Value| volume["ephemeral"].is_set() && !pod_name.is_empty();
    let own_claims: HashSet<_> = volumes.items().iter().filter(is_ephemeral).map(own_claim).collect();
    let mut valid = Volumes::new();
    for (volume, value) in volumes.each().zip(volumes.value.items()) {
        let (before, name) = (volume.problem_count(), volume.child("name"));
        if value["image"].is_set()
            && (!pod_name.is_empty() || Feature::TemplatesNameTheirImageVolumes.is_on())
        {
            volume.child("image.reference").require();
        }
        validate_source(&volume);
        if is_ephemeral(&value) && !name.is_empty() {
            let claim = own_claim(value);
            for complaint in names::dns_subdomain(&claim) {
                name.invalid(format_args!("PVC name {}: {complaint}", quoted(&claim)));
            }
        }
        name.require_and_check(names::dns_label);
        if valid.contains_key(name.text()) {
            name.duplicate(name.value);
        }
        if volume.problem_count() == before {
            valid.insert(value["name"].text(), value);
        }
        let claim = volume.child("persistentVolumeClaim.claimName");
        if own_claims.contains(claim.text()) {
            claim.invalid("must not reference a PVC that gets created for an ephemeral volume");
        }
    }
    valid
}

fn validate_source(volume: &Field) {
    let mut sources = SOURCES.iter().filter(|(key, ..)| volume[*key].is_set());
    match sources.next() {
        Some((key, _, called, check)) => check(&volume.child(called).holding(&volume[*key])),
        None => volume.required("must specify a volume type"),
    }
    for (_, called, ..) in sources {
        volume.child(called).forbidden("may not specify more than 1 volume type");
    }
    let (name, iscsi) = (volume.child("name"), &volume["iscsi"]);
    if iscsi["initiatorName"].is_set() && name.text().len() + 1 + iscsi["targetPortal"].text().len() > 64 {
        name.invalid(
            "Total length of <volume name>:<iscsi.targetPortal> must be under 64 characters if \
             iscsi.initiatorName is specified.",
        );
    }
}

fn empty_dir(directory: &Field) {
    if quantity(&directory["sizeLimit"]).sign() < 0 {
        directory.child("sizeLimit").forbidden("SizeLimit field must be a valid resource quantity");
    }
}

fn git_repo(source: &Field) {
    source.child("repository").require();
    validate_descending_path(&source.child("directory"));
}

fn file_mode(mode: &Field) {
    if !(0..=0o777).contains(&mode.int()) {
        mode.invalid("must be a number between 0 and 0777 (octal), both inclusive");
    }
}

/// The keys of a Secret or a ConfigMap, as files.
fn keys(source: &Field, name_key: &str) {
    source.child(name_key).require();
    file_mode(&source.child("defaultMode"));
    source.child("items").each().for_each(|item| key_file(&item));
}

fn key_file(item: &Field) {
    item.child("key").require();
    validate_file_path(&item.child("path"));
    file_mode(&item.child("mode"));
}

fn downward_api(source: &Field) {
    file_mode(&source.child("defaultMode"));
    source["items"].items().iter().for_each(|item| downward_file(&source.holding(item)));
}

fn downward_file(file: &Field) {
    validate_file_path(&file.child("path"));
    match (file.optional("fieldRef"), file.optional("resourceFieldRef")) {
        (Some(reference), other) => {
            validate_field_reference(&reference, FIELDS_FOR_FILES);
            if other.is_some() {
                file.invalid_as(
                    "resource",
                    "fieldRef and resourceFieldRef can not be specified simultaneously",
                );
            }
        }
        (None, Some(reference)) => validate_resource_reference(&reference, true),
        (None, None) => file.required("one of fieldRef and resourceFieldRef is required"),
    }
    file_mode(&file.child("mode"));
}

fn projected(volume: &Field) {
    file_mode(&volume.child("defaultMode"));
    let mut paths = HashSet::new();
    let mut claim_path = |file: &Value, shown: &str| {
        if !file["path"].is_empty() && !paths.insert(file["path"].text().to_owned()) {
            volume.invalid_as(shown, "conflicting duplicate paths");
        }
    };
    for source in volume.child("sources").each() {
        for keys in ["secret", "configMap"].iter().filter_map(|name| source.optional(name)) {
            keys.child("name").require();
            for item in keys.child("items").each() {
                key_file(&item);
                claim_path(&item, keys["name"].text());
            }
        }
        for file in source.at("downwardAPI.items").items() {
            downward_file(&source.child("downwardAPI").holding(file));
            claim_path(file, file["path"].text());
        }
        if let Some(token) = source.optional("serviceAccountToken") {
            let lifetime = token.child("expirationSeconds");
            if let Some(fault) = namespaces::token_lifetime_fault(lifetime.int()) {
                lifetime.invalid(fault);
            }
            validate_file_path(&volume.holding(&token).child("path"));
        }
        if let Some(bundle) = source.optional("clusterTrustBundle") {
            trust_bundle(&bundle);
            claim_path(&bundle, bundle["path"].text());
        }
        if let Some(certificate) = source.optional("podCertificate") {
            pod_certificate(&certificate);
            let files = ["credentialBundlePath", "keyPath", "certificateChainPath"]
                .map(|key| certificate.filled(key));
            for path in files.iter().flatten() {
                validate_file_path(path);
                claim_path(&object! { "path" => path.value }, path.text());
            }
            if files.iter().all(Option::is_none) {
                certificate.required(
                    "specify at least one of credentialBundlePath, keyPath, and certificateChainPath",
                );
            }
        }
        if source.entries().count() > 1 {
            source.forbidden("may not specify more than 1 volume type per source");
        }
    }
}

fn trust_bundle(bundle: &Field) {
    match (bundle.optional("name"), bundle.optional("signerName")) {
        (Some(_), Some(_)) => {
            bundle.invalid_struct("TrustBundle", "only one of name and signerName may be used")
        }
        (Some(name), None) => {
            name.require_because("must be a valid object name");
            // What comes before the last colon is the signer.
            for complaint in names::dns_subdomain(name.text().rsplit(':').next().unwrap_or_default()) {
                name.invalid(format_args!("not a valid clustertrustbundlename: {complaint}"));
            }
            if let Some(selector) = bundle.optional("labelSelector") {
                selector.invalid_struct("LabelSelector", "labelSelector must be unset if name is specified");
            }
        }
        (None, Some(signer)) => {
            signer.require_because("must be a valid signer name");
            certificates::validate_signer(&signer);
            bundle.child("labelSelector").apply(metadata::validate_label_selector);
        }
        (None, None) => bundle.required("either name or signerName must be specified"),
    }
    validate_file_path(&bundle.child("path"));
}

fn pod_certificate(certificate: &Field) {
    const DAY: i64 = 24 * 3600;
    certificates::validate_signer(&certificate.child("signerName"));
    let annotations = certificate.child("userAnnotations");
    for key in annotations.entries().map(|(key, _)| key.to_lowercase()) {
        annotations.check_text(&key, |key| match names::qualified_name(key) {
            none if none.is_empty() && !key.contains('/') => {
                vec![r#"must be a domain-prefixed key (such as "acme.io/foo")"#.to_owned()]
            }
            complaints => complaints,
        });
    }
    certificate.child("keyType").one_of(&[
        "RSA3072",
        "RSA4096",
        "ECDSAP256",
        "ECDSAP384",
        "ECDSAP521",
        "ED25519",
    ]);
    let domain = certificate["signerName"].text().split('/').next().unwrap_or_default();
    let longest =
        if domain == "kubernetes.io" || domain.ends_with(".kubernetes.io") { DAY } else { 91 * DAY };
    match certificate.optional("maxExpirationSeconds") {
        Some(seconds) if seconds.int() < 3600 => {
            seconds.invalid("if provided, maxExpirationSeconds must be >= 3600")
        }
        Some(seconds) if seconds.int() > longest => {
            seconds.invalid(format_args!("if provided, maxExpirationSeconds must be <= {longest}"));
        }
        _ => {}
    }
}

fn ephemeral(source: &Field) {
    let template = source.child("volumeClaimTemplate");
    if template.is_null() {
        return template.required("");
    }
    let metadata = template.child("metadata");
    metadata.child("annotations").apply(metadata::validate_annotations);
    metadata.child("labels").apply(metadata::validate_labels);
    for (key, _) in metadata.entries().filter(|(key, _)| !matches!(key.as_str(), "labels" | "annotations")) {
        metadata.child(key).forbid_if_set("cannot be set");
    }
    claims::validate_spec(&template.child("spec"));
}
