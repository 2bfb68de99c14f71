//! Which objects a quota is about.

use shakedown_objects::{Value, object};

use crate::workloads::pod::quality_of_service;

const ATTRIBUTES_CLASSES: [&str; 3] = [
    "spec.volumeAttributesClassName",
    "status.currentVolumeAttributesClassName",
    "status.modifyVolumeStatus.targetVolumeAttributesClassName",
];

pub fn is_in_scope(quota: &Value, object: &Value) -> bool {
    let mut plain =
        quota.at("spec.scopes").texts().map(|it| object! { "scopeName" => it, "operator" => "Exists" });
    plain.all(|scope| fits(&scope, object))
        && quota.at("spec.scopeSelector.matchExpressions").items().iter().all(|scope| fits(scope, object))
}

fn fits(scope: &Value, object: &Value) -> bool {
    let spec = &object["spec"];
    match (object.kind(), scope["scopeName"].text()) {
        ("Pod", "Terminating") => spec["activeDeadlineSeconds"].is_set(),
        ("Pod", "NotTerminating") => spec["activeDeadlineSeconds"].is_null(),
        ("Pod", "BestEffort") => quality_of_service(spec) == "BestEffort",
        ("Pod", "NotBestEffort") => quality_of_service(spec) != "BestEffort",
        ("Pod", "PriorityClass") => selects(scope, &[spec["priorityClassName"].text()]),
        ("Pod", "CrossNamespacePodAffinity") => looks_at_other_namespaces(&spec["affinity"]),
        ("PersistentVolumeClaim", "VolumeAttributesClass") => {
            selects(scope, &ATTRIBUTES_CLASSES.map(|path| object.at(path).text()))
        }
        _ => false,
    }
}

/// A class that is empty is none.
fn selects(scope: &Value, classes: &[&str]) -> bool {
    let classes = Vec::from_iter(classes.iter().filter(|class| !class.is_empty()));
    let is_listed = |class: &&&str| scope["values"].texts().any(|value| value == **class);
    match scope["operator"].text() {
        "Exists" => !classes.is_empty(),
        "In" => classes.iter().any(is_listed),
        "NotIn" => classes.is_empty() || !classes.iter().all(is_listed),
        _ => classes.is_empty(),
    }
}

fn looks_at_other_namespaces(affinity: &Value) -> bool {
    [&affinity["podAffinity"], &affinity["podAntiAffinity"]].into_iter().any(|rules| {
        let preferred = rules["preferredDuringSchedulingIgnoredDuringExecution"].items().iter();
        let required = rules["requiredDuringSchedulingIgnoredDuringExecution"].items();
        let mut terms = preferred.map(|weighted| &weighted["podAffinityTerm"]).chain(required);
        terms.any(|term| !term["namespaces"].is_empty() || term["namespaceSelector"].is_set())
    })
}
