//! The volume sources that pods and persistent volumes have in common.

use shakedown_objects::{Value, is_worded_as, names};

use super::values::fill_part;
use crate::field::Field;

pub(crate) fn default(volume: &mut Value) {
    fill_part(volume, "hostPath", [("type", "")]);
    fill_part(volume, "iscsi", [("iscsiInterface", "default")]);
    fill_part(volume, "rbd", [("pool", "rbd"), ("user", "admin"), ("keyring", "/etc/ceph/keyring")]);
    fill_part(volume, "scaleIO", [("storageMode", "ThinProvisioned"), ("fsType", "xfs")]);
    fill_part(volume, "azureDisk", [("cachingMode", "ReadWrite"), ("kind", "Shared"), ("fsType", "ext4")]);
    fill_part(volume, "azureDisk", [("readOnly", false)]);
}

pub(crate) fn host_path(source: &Field) {
    let path = source.child("path");
    if path.require() {
        validate_no_backsteps(&path);
        let types = [
            "",
            "BlockDevice",
            "CharDevice",
            "Directory",
            "DirectoryOrCreate",
            "File",
            "FileOrCreate",
            "Socket",
        ];
        source.child("type").one_of(&types);
    }
}

pub(crate) fn validate_no_backsteps(path: &Field) {
    if has_backstep(path.text()) {
        path.invalid("must not contain '..'");
    }
}

pub(crate) fn require(source: &Field, keys: &[&str]) {
    for key in keys {
        source.child(key).require();
    }
}

fn require_secret_name(source: &Field, key: &str) {
    if let Some(reference) = source.optional(key) {
        reference.child("name").require();
    }
}

pub(crate) fn disk(source: &Field, name_key: &str) {
    source.child(name_key).require();
    source.child("partition").between(1, 255);
}

pub(crate) fn nfs(source: &Field) {
    require(source, &["server", "path"]);
    if !source["path"].text().starts_with('/') {
        source.child("path").invalid("must be an absolute path");
    }
}

/// Pods and persistent volumes word the complaint about a name of no known format differently.
pub(crate) fn iscsi(source: &Field, unknown_format: &str) {
    source.child("targetPortal").require();
    if source.child("iqn").require() {
        iscsi_name(&source.child("iqn"), unknown_format);
    }
    source.child("lun").between(0, 255);
    if (source["chapAuthDiscovery"].is_true() || source["chapAuthSession"].is_true())
        && source["secretRef"].is_null()
    {
        source.child("secretRef").required("");
    }
    if source["initiatorName"].is_set() {
        iscsi_name(&source.child("initiatorname").holding(&source["initiatorName"]), unknown_format);
    }
}

fn iscsi_name(name: &Field, unknown_format: &str) {
    static FORMAT: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        let qualified = r"iqn\.[0-9]{4}-[0-9]{2}\.[[:alnum:].-]+:[^,;*&$|\s]+";
        regex::Regex::new(&format!("(?:{qualified}|^eui.[[:alnum:]]{{16}}|^naa.[[:alnum:]]{{32}})$"))
            .expect("it is valid")
    });
    if !["iqn", "eui", "naa"].iter().any(|prefix| name.text().starts_with(prefix)) {
        name.invalid(unknown_format);
    } else if !FORMAT.is_match(name.text()) {
        name.invalid("must be valid format");
    }
}

pub(crate) fn flocker(source: &Field) {
    match (source["datasetName"].is_set(), source["datasetUUID"].is_set()) {
        (false, false) => source.required("one of datasetName and datasetUUID is required"),
        (true, true) => {
            source.invalid_as("resource", "datasetName and datasetUUID can not be specified simultaneously")
        }
        _ => {}
    }
    if source["datasetName"].text().contains('/') {
        source.child("datasetName").invalid("must not contain '/'");
    }
}

pub(crate) fn cinder(source: &Field) {
    source.child("volumeID").require();
    require_secret_name(source, "secretRef");
}

pub(crate) fn quobyte(source: &Field) {
    let (registry, rule) =
        (source.child("registry"), "must be a host:port pair or multiple pairs separated by commas");
    if registry.is_empty() {
        registry.required(rule);
    } else if source["tenant"].text().len() > 64 {
        source.child("tenant").required("must be a UUID and may not exceed a length of 64 characters");
    } else {
        let is_pair =
            |pair: &&str| pair.matches(':').count() == 1 || (pair.starts_with('[') && pair.contains("]:"));
        registry.text().split(',').filter(|pair| !is_pair(pair)).for_each(|_| registry.invalid(rule));
    }
    source.child("volume").require();
}

pub(crate) fn fibre_channel(source: &Field) {
    let (targets, unit) = (source.child("targetWWNs"), source.child("lun"));
    match (targets.is_set(), source["wwids"].is_set()) {
        (false, false) => targets.required("must specify either targetWWNs or wwids, but not both"),
        (true, true) => targets.invalid("targetWWNs and wwids can not be specified simultaneously"),
        _ => {}
    }
    if targets.is_set() && unit.is_null() {
        unit.required("lun is required if targetWWNs is specified");
    } else if targets.is_set() {
        unit.between(0, 255);
    }
}

pub(crate) fn flex(source: &Field) {
    source.child("driver").require();
    let options = source.child("options");
    for (key, _) in options.entries() {
        let domain = format!(".{}", key.split('/').next().unwrap_or("").to_lowercase());
        if domain.ends_with(".kubernetes.io") || domain.ends_with(".k8s.io") {
            options.key(key).invalid_as(key, "kubernetes.io and k8s.io namespaces are reserved");
        }
    }
}

pub(crate) fn azure_disk(source: &Field) {
    require(source, &["diskName", "diskURI"]);
    source.child("cachingMode").one_of(&["None", "ReadOnly", "ReadWrite"]);
    source.child("kind").one_of(&["Dedicated", "Managed", "Shared"]);
    let (prefix, form) = match source["kind"].text() {
        "Managed" => (
            "/subscriptions/",
            "/subscriptions/{sub-id}/resourcegroups/{group-name}/providers/microsoft.compute/disks/{disk-id}",
        ),
        _ => ("https://", "https://{account-name}.blob.core.windows.net/{container-name}/{disk-name}.vhd"),
    };
    if !source["diskURI"].text().starts_with(prefix) {
        source.child("diskURI").one_of(&[form]);
    }
}

pub(crate) fn storage_os(source: &Field) {
    source.child("volumeName").require_and_check(names::dns_label);
    source.child("volumeNamespace").check_if_set(names::dns_label);
    require_secret_name(source, "secretRef");
}

pub(crate) fn driver_name(driver: &Field) {
    if !driver.require() && is_worded_as(35) {
        return;
    }
    driver.too_long(63);
    driver.check(|name| names::dns_subdomain(&name.to_lowercase()));
}

pub(crate) fn csi(source: &Field) {
    driver_name(&source.child("driver"));
    if let Some(reference) = source.optional("nodePublishSecretRef") {
        let name: &Value = &reference["name"];
        if reference.child("name").require() {
            source.child("name").holding(name).check(names::dns_subdomain);
        }
    }
}

pub(crate) fn has_backstep(path: &str) -> bool {
    path.split('/').any(|step| step == "..")
}
