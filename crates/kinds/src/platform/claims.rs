//! PersistentVolumeClaims, whose spec is also a template in pods and stateful sets.

use shakedown_objects::{Path, Problems, Value, list, names};

use super::cells;
use super::field::{Field, fill, quantity};
use super::resources;
use super::volumes::{self, CLASS_ANNOTATION};
use crate::table::{Column, age};
use crate::{Strategy, Traits};

const RESIZE_STATES: [&str; 5] = [
    "ControllerResizeInProgress",
    "ControllerResizeInfeasible",
    "NodeResizeInProgress",
    "NodeResizeInfeasible",
    "NodeResizePending",
];

pub(super) struct Claim;

impl Strategy for Claim {
    fn traits(&self) -> Traits {
        super::RETURNED
    }

    fn default(&self, claim: &mut Value) {
        default(claim);
    }

    fn prepare_create(&self, claim: &mut Value) {
        claim["status"].set("phase", "Pending");
        settle_data_source(&mut claim["spec"], &Value::Null);
    }

    fn prepare_update(&self, claim: &mut Value, old: &Value) {
        settle_data_source(&mut claim["spec"], &old["spec"]);
    }

    fn validate_create(&self, claim: &Value, problems: &mut Problems) {
        validate_spec(&claim["spec"], &Path::new("spec"), problems);
    }

    fn validate_update(&self, claim: &Value, old: &Value, problems: &mut Problems) {
        // The real server reports each fault of the spec twice.
        self.validate_create(claim, problems);
        self.validate_create(claim, problems);
        validate_change(claim, old, problems);
    }

    fn validate_subresource(&self, _subresource: &str, claim: &Value, _old: &Value, problems: &mut Problems) {
        let status = Field::of(claim, "status");
        status.child("capacity").each_entry().for_each(|(_, size)| volumes::validate_size(&size, problems));
        let states = status.child("allocatedResourceStatuses");
        for (resource, state) in states.entries() {
            validate_resource_name(resource, &states.path, problems);
            if !RESIZE_STATES.contains(&state.text()) {
                problems.not_supported(&states.path, resource, &RESIZE_STATES);
            }
        }
        let allocated = status.child("allocatedResources");
        for (resource, size) in allocated.each_entry() {
            if validate_resource_name(resource, &allocated.path, problems) {
                volumes::validate_size(&size, problems);
            }
        }
    }

    fn warnings(&self, claim: &Value, _old: Option<&Value>) -> Vec<String> {
        let of_spec = spec_warnings(&claim["spec"], &Path::new("spec"));
        volumes::class_annotation_warning(claim).into_iter().chain(of_spec).collect()
    }

    fn columns(&self) -> Vec<Column> {
        let classes = ["StorageClass", "VolumeAttributesClass", "Age", "VolumeMode*"];
        cells::named(&[&["Status", "Volume", "Capacity", "Access Modes"], &classes[..]].concat())
    }

    fn cells(&self, claim: &Value) -> Value {
        let (spec, status) = (&claim["spec"], &claim["status"]);
        let (capacity, modes) = match spec["volumeName"].text() {
            "" => ("", String::new()),
            _ => {
                (cells::or(&status["capacity"]["storage"], "0"), volumes::short_modes(&status["accessModes"]))
            }
        };
        list![
            claim.name(),
            cells::phase(claim),
            spec["volumeName"].text(),
            capacity,
            modes,
            volumes::class_of(claim),
            cells::or(&spec["volumeAttributesClassName"], "<unset>"),
            age(claim),
            cells::or(&spec["volumeMode"], "<unset>")
        ]
    }
}

/// The defaults of a whole claim, as a stateful set holds them.
pub(crate) fn default(claim: &mut Value) {
    default_spec(&mut claim["spec"]);
    fill(&mut claim["status"], "phase", "Pending");
    for list in ["status.capacity", "status.allocatedResources"] {
        claim.at_mut(list).into_iter().for_each(resources::round_up);
    }
}

pub(crate) fn default_spec(spec: &mut Value) {
    spec.set_default("volumeMode", "Filesystem");
    for list in ["resources.requests", "resources.limits"] {
        spec.at_mut(list).into_iter().for_each(resources::round_up);
    }
}

pub(crate) fn validate_spec(spec: &Value, path: &Path, problems: &mut Problems) {
    let spec = Field { value: spec, path: *path };
    spec.child("accessModes").require("at least 1 access mode is required", problems);
    spec.child("selector").check_selector(problems);
    volumes::validate_access_modes(spec.child("accessModes"), problems);
    let size = spec.child("resources.requests.storage").reported_at(path.child("resources[storage]"));
    if size.require("", problems) && quantity(&size).sign() <= 0 {
        size.invalid("must be greater than zero", problems);
    }
    if let Some(class) = spec.filled("storageClassName") {
        class.check(names::dns_subdomain, problems);
    }
    spec.child("volumeMode").one_of(&["Block", "Filesystem"], problems);
    let (source, reference) = (spec.optional("dataSource"), spec.optional("dataSourceRef"));
    source.iter().chain(&reference).for_each(|source| validate_data_source(source, problems));
    if let (Some(source), Some(reference)) = (source, reference) {
        // The real server prints a value of its own here, which has no fields that show.
        let nothing = Value::Map(Default::default());
        if !reference["namespace"].is_empty() {
            problems.invalid(path, nothing, "may not be specified when dataSourceRef.namespace is specified");
        } else if ["apiGroup", "kind", "name"].iter().any(|key| source[*key] != reference[*key]) {
            problems.invalid(path, nothing, "must match dataSourceRef");
        }
    }
    if let Some(class) = spec.filled("volumeAttributesClassName") {
        class.check(names::dns_subdomain, problems);
    }
}

pub(crate) fn spec_warnings(spec: &Value, path: &Path) -> Vec<String> {
    let warning = |list: &str| {
        let size = quantity(&spec["resources"][list]["storage"]);
        let fault = format!("fractional byte value \"{size}\" is invalid, must be an integer");
        (!size.is_integer()).then(|| format!("{path}.resources.{list}[storage]: {fault}"))
    };
    ["requests", "limits"].into_iter().filter_map(warning).collect()
}

fn validate_data_source(source: &Field, problems: &mut Problems) {
    source.child("name").require("", problems);
    source.child("kind").require("", problems);
    match source.filled("apiGroup") {
        Some(group) => group.check(names::dns_subdomain, problems),
        None if source["kind"] == "PersistentVolumeClaim" => {}
        None => {
            let rule = "must be 'PersistentVolumeClaim' when referencing the default apiGroup";
            problems.invalid(&source.path, source["kind"].text(), rule);
        }
    }
    if let Some(namespace) = source.filled("namespace") {
        namespace.check(names::dns_label, problems);
    }
}

/// `dataSource` and `dataSourceRef` mirror each other, and the older one takes only claims and snapshots.
fn settle_data_source(spec: &mut Value, old: &Value) {
    // A source in another namespace needs a feature that is off by default.
    if !spec["dataSourceRef"]["namespace"].is_empty() && old["dataSourceRef"].is_null() {
        spec.remove("dataSourceRef");
    }
    let (source, mut reference) = (spec["dataSource"].clone(), spec["dataSourceRef"].clone());
    let is_known = matches!(
        (source["apiGroup"].text(), source["kind"].text()),
        ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot")
    );
    if reference.is_null() && (is_known || old["dataSource"].is_set()) {
        spec.set("dataSourceRef", source);
    } else if reference.is_null() {
        spec.remove("dataSource");
    } else if source.is_null() && reference.remove("namespace").unwrap_or_default().is_empty() {
        spec.set("dataSource", reference);
    }
}

fn validate_change(claim: &Value, old: &Value, problems: &mut Problems) {
    let (spec, old_spec) = (Field::of(claim, "spec"), &old["spec"]);
    let (annotation, old_annotation) =
        (&claim.annotations()[CLASS_ANNOTATION], &old.annotations()[CLASS_ANNOTATION]);
    let class = &spec["storageClassName"];
    let gains_class =
        old_spec["storageClassName"].is_null() && (old_annotation.is_null() || class == old_annotation);
    let leaves_annotation = gains_class && class.is_set() && annotation.is_null();
    if annotation.text() != old_annotation.text() && !leaves_annotation {
        let annotations = Path::new("metadata.annotations");
        problems.invalid(&annotations.child(CLASS_ANNOTATION), annotation.text(), "field is immutable");
    }

    let size = spec.child("resources.requests.storage");
    let old_size = old_spec.at("resources.requests.storage");
    let is_bound = claim["status"]["phase"] == "Bound";
    let mut allowed = old_spec.clone();
    let changeable = [
        ("volumeName", old_spec["volumeName"].is_empty()),
        ("storageClassName", gains_class),
        ("volumeAttributesClassName", is_bound),
    ];
    for (field, _) in changeable.into_iter().filter(|(_, may_change)| *may_change) {
        allowed.set(field, &spec[field]);
    }
    if size.is_set() && (is_bound || quantity(&size) == quantity(old_size)) {
        allowed["resources"]["requests"].set("storage", size.value);
    }
    if allowed != *spec {
        let exceptions = "resources.requests and volumeAttributesClassName for bound claims";
        problems.forbidden(&spec.path, format!("spec is immutable after creation except {exceptions}"));
    }
    if quantity(&size) < quantity(old_size) && quantity(&size) <= quantity(old.at("status.capacity.storage"))
    {
        problems.forbidden(&size.path, "field can not be less than status.capacity");
    }
    problems.immutable(&Path::new("volumeMode"), &spec["volumeMode"], &old_spec["volumeMode"]);

    let attributes = spec.child("volumeAttributesClassName");
    let is_in_use = old["status"]["currentVolumeAttributesClassName"].is_set();
    if is_in_use && attributes.is_empty() && *attributes != old_spec["volumeAttributesClassName"] {
        let value = if attributes.is_null() { "nil" } else { "empty string" };
        let rule =
            format!("update to {value} is forbidden when status.currentVolumeAttributesClassName is not nil");
        problems.forbidden(&attributes.path, rule);
    }
}

/// Tells whether the name is fine.
fn validate_resource_name(resource: &str, path: &Path, problems: &mut Problems) -> bool {
    let before = problems.0.len();
    problems.check(path, resource, names::qualified_name);
    if problems.0.len() == before && resources::is_native(resource) && resource != "storage" {
        problems.not_supported(path, resource, &["storage"]);
    }
    problems.0.len() == before
}
