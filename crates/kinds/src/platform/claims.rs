//! PersistentVolumeClaims, whose spec is also a template in pods and stateful sets.

use shakedown_objects::{Problems, Value, list, metadata, names};

use super::cells;
use super::resources;
use super::values::{fill, quantity};
use super::volumes::{self, CLASS_ANNOTATION};
use crate::field::{Field, advise, inspect};
use crate::table::{Column, age};

use crate::{Strategy, Traits, internal};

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
        inspect(claim, problems, |claim| validate_spec(&claim.child("spec")));
    }

    fn validate_update(&self, claim: &Value, old: &Value, problems: &mut Problems) {
        self.validate_create(claim, problems);
        inspect(claim, problems, |claim| validate_change(claim, old));
    }

    fn validate_subresource(&self, _subresource: &str, claim: &Value, _old: &Value, problems: &mut Problems) {
        inspect(claim, problems, |claim| {
            let status = claim.child("status");
            status.child("capacity").each_entry().for_each(|(_, size)| volumes::validate_size(&size));
            let states = status.child("allocatedResourceStatuses");
            for (resource, state) in states.entries() {
                validate_resource_name(resource, &states);
                if !RESIZE_STATES.contains(&state.text()) {
                    states.holding(&resource.into()).one_of(&RESIZE_STATES);
                }
            }
            let allocated = status.child("allocatedResources");
            for (resource, size) in allocated.each_entry() {
                if validate_resource_name(resource, &allocated) {
                    volumes::validate_size(&size);
                }
            }
        });
    }

    fn warnings(&self, claim: &Value, _old: Option<&Value>) -> Vec<String> {
        advise(claim, |claim| {
            volumes::warn_of_class_annotation(claim);
            warn_of_sizes(&claim.child("spec"));
        })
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

pub(crate) fn validate_spec(spec: &Field) {
    spec.child("accessModes").require_because("at least 1 access mode is required");
    spec.child("selector").apply(metadata::validate_label_selector);
    volumes::validate_access_modes(spec.child("accessModes"));
    let size = spec.child("resources[storage]").holding(spec.at("resources.requests.storage"));
    if size.require() && quantity(&size).sign() <= 0 {
        size.invalid("must be greater than zero");
    }
    if let Some(class) = spec.filled("storageClassName") {
        class.check(names::dns_subdomain);
    }
    spec.child("volumeMode").one_of(&["Block", "Filesystem"]);
    let (source, reference) = (spec.optional("dataSource"), spec.optional("dataSourceRef"));
    source.iter().chain(&reference).for_each(validate_data_source);
    if let (Some(source), Some(reference)) = (source, reference) {
        // The real server prints a value of its own here, which has no fields that show.
        let nothing = Value::Map(Default::default());
        if !reference["namespace"].is_empty() {
            spec.invalid_as(nothing, "may not be specified when dataSourceRef.namespace is specified");
        } else if ["apiGroup", "kind", "name"].iter().any(|key| source[*key] != reference[*key]) {
            spec.invalid_as(nothing, "must match dataSourceRef");
        }
    }
    if let Some(class) = spec.filled("volumeAttributesClassName") {
        class.check(names::dns_subdomain);
    }
}

pub(crate) fn warn_of_sizes(spec: &Field) {
    for list in ["resources.requests", "resources.limits"].map(|list| spec.child(list)) {
        let size = quantity(&list["storage"]);
        if !size.is_integer() {
            list.key("storage")
                .warn(format!("fractional byte value \"{size}\" is invalid, must be an integer"));
        }
    }
}

fn validate_data_source(source: &Field) {
    source.child("name").require();
    source.child("kind").require();
    match source.filled("apiGroup") {
        Some(group) => group.check(names::dns_subdomain),
        None if source["kind"] == "PersistentVolumeClaim" => {}
        None => {
            let rule = "must be 'PersistentVolumeClaim' when referencing the default apiGroup";
            source.invalid_as(source["kind"].text(), rule);
        }
    }
    if let Some(namespace) = source.filled("namespace") {
        namespace.check(names::dns_label);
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

fn validate_change(claim: &Field, old: &Value) {
    let (spec, old_spec) = (claim.child("spec"), &old["spec"]);
    let (annotation, old_annotation) =
        (&claim.annotations()[CLASS_ANNOTATION], &old.annotations()[CLASS_ANNOTATION]);
    let class = &spec["storageClassName"];
    let gains_class =
        old_spec["storageClassName"].is_null() && (old_annotation.is_null() || class == old_annotation);
    let leaves_annotation = gains_class && class.is_set() && annotation.is_null();
    if annotation.text() != old_annotation.text() && !leaves_annotation {
        let annotations = claim.child("metadata.annotations");
        annotations.child(CLASS_ANNOTATION).invalid_as(annotation.text(), "field is immutable");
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
        let changes = internal::diff("ClaimSpec", &allowed, &spec);
        spec.forbidden(format!("spec is immutable after creation except {exceptions}\n{changes}"));
    }
    if quantity(&size) < quantity(old_size) && quantity(&size) <= quantity(old.at("status.capacity.storage"))
    {
        size.forbidden("field can not be less than status.capacity");
    }
    claim.child("volumeMode").holding(&spec["volumeMode"]).immutable(&old_spec["volumeMode"]);

    let attributes = spec.child("volumeAttributesClassName");
    let is_in_use = old["status"]["currentVolumeAttributesClassName"].is_set();
    if is_in_use && attributes.is_empty() && *attributes != old_spec["volumeAttributesClassName"] {
        let value = if attributes.is_null() { "nil" } else { "empty string" };
        let rule =
            format!("update to {value} is forbidden when status.currentVolumeAttributesClassName is not nil");
        attributes.forbidden(rule);
    }
}

/// Tells whether the name is fine.
fn validate_resource_name(resource: &str, place: &Field) -> bool {
    let before = place.problem_count();
    place.check_text(resource, names::qualified_name);
    if place.problem_count() == before && resources::is_native(resource) {
        place.holding(&resource.into()).one_of(&["storage"]);
    }
    place.problem_count() == before
}
