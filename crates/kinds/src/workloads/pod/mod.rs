//! Pods, and the templates of pods that other kinds hold.

mod addresses;
mod annotations;
mod columns;
mod container;
mod defaults;
mod environment;
mod gates;
mod image;
mod mounts;
mod operating_system;
mod paths;
mod probes;
mod resources;
mod restarts;
mod scheduling;
mod security;
mod spec;
mod status;
mod update;
mod volumes;
mod warnings;

use shakedown_objects::{Problems, Value, metadata};

pub(super) use self::defaults::default_spec;
pub(super) use self::gates::drop_disabled;
pub use self::resources::container_totals;
pub(crate) use self::resources::quality_of_service;
pub(super) use self::resources::validate_container_resource;
pub(super) use self::resources::validate_overhead;
pub(super) use self::scheduling::validate_tolerations;
pub(super) use self::update::restore_node_choice;
pub(super) use self::warnings::warn;
use crate::field::{Field, advise, inspect};
use crate::table::Column;
use crate::{Strategy, Traits};

const CONTAINER_LISTS: [&str; 3] = ["initContainers", "containers", "ephemeralContainers"];

/// Every container of a pod's spec, in the order in which they start.
pub fn containers(spec: &Value) -> impl Iterator<Item = &Value> + Clone {
    CONTAINER_LISTS.into_iter().flat_map(|list| spec[list].items())
}

/// Whether a pod is in a phase that it never leaves.
pub fn has_ended(pod: &Value) -> bool {
    matches!(pod["status"]["phase"].text(), "Succeeded" | "Failed")
}

fn for_each_container(spec: &Field, mut visit: impl FnMut(&Field)) {
    for list in CONTAINER_LISTS {
        spec.child(list).each().for_each(|container| visit(&container));
    }
}

pub(super) fn validate_template_metadata(template: &Field) {
    let metadata = template.holding(&template["metadata"]);
    metadata.child("labels").apply(metadata::validate_labels);
    metadata.child("annotations").apply(metadata::validate_annotations);
    annotations::validate(&metadata.child("annotations"), &template["spec"]);
}

pub(super) fn validate_template(template: &Field) {
    validate_template_metadata(template);
    let spec = template.child("spec");
    spec::validate(&spec, "");
    annotations::validate_agreement(template.annotations(), &spec);
    spec.child("ephemeralContainers").forbid_if_set("ephemeral containers not allowed in pod template");
}

/// What holds for a pod at all times.
fn validate_whole(pod: &Field) {
    let spec = pod.child("spec");
    annotations::validate(&pod.child("metadata.annotations"), &spec);
    spec::validate(&spec, pod.name());
    for volume in spec.child("volumes").each().filter(|_| spec["serviceAccountName"].is_empty()) {
        for source in volume.child("projected.sources").each() {
            source
                .child("serviceAccountToken")
                .forbid_if_set("must not be specified when serviceAccountName is not set");
        }
    }
    for list in ["containers", "initContainers"] {
        spec.child(list).each().for_each(|container| container::validate_image_spacing(&container));
    }
}

pub(super) struct Pod;

impl Strategy for Pod {
    fn traits(&self) -> Traits {
        Traits { has_generation: true, delete_returns_object: true, ..Traits::COMMON }
    }

    fn default(&self, pod: &mut Value) {
        defaults::default_pod(pod);
    }

    fn prepare_create(&self, pod: &mut Value) {
        drop_disabled(&mut pod["spec"]);
        resources::complete_pod_level(&mut pod["spec"]);
        pod.set("status", status::initial(&pod["spec"]));
        scheduling::resolve_label_keys(pod);
        annotations::copy_app_armor_to_fields(pod);
    }

    fn prepare_update(&self, pod: &mut Value, old: &Value) {
        resources::keep_pod_level(&mut pod["spec"], &old["spec"]);
        drop_disabled(&mut pod["spec"]);
    }

    fn prepare_subresource(&self, subresource: &str, pod: &mut Value, old: &Value) {
        match subresource {
            "ephemeralcontainers" => update::prepare_ephemeral(pod, old),
            "resize" => update::prepare_resize(pod, old),
            _ => return status::prepare(pod, old),
        }
        drop_disabled(&mut pod["spec"]);
    }

    fn validate_create(&self, pod: &Value, problems: &mut Problems) {
        inspect(pod, problems, |pod| {
            validate_whole(pod);
            let spec = pod.child("spec");
            spec.child("ephemeralContainers").forbid_if_set("cannot be set on create");
            if !spec["schedulingGates"].is_empty() {
                spec.child("nodeName")
                    .forbid_if_set("cannot be set until all schedulingGates have been cleared");
            }
            annotations::validate_agreement(pod.annotations(), &spec);
        });
    }

    fn validate_update(&self, pod: &Value, old: &Value, problems: &mut Problems) {
        inspect(pod, problems, |pod| {
            validate_whole(pod);
            annotations::validate_update(&pod.child("metadata.annotations"), old.annotations());
            if pod["spec"] != old["spec"] {
                update::validate(&pod.child("spec"), &old["spec"]);
            }
        });
    }

    fn validate_subresource(&self, subresource: &str, pod: &Value, old: &Value, problems: &mut Problems) {
        inspect(pod, problems, |pod| match subresource {
            "ephemeralcontainers" => {
                validate_whole(pod);
                update::validate_ephemeral(pod, old);
            }
            "resize" => {
                validate_whole(pod);
                update::validate_resize(pod, old);
            }
            _ => {
                let annotations = pod.child("metadata.annotations");
                annotations::validate_update(&annotations, old.annotations());
                annotations::validate(&annotations, &pod["spec"]);
                status::validate(&pod.child("status"), old);
            }
        });
    }

    fn warnings(&self, pod: &Value, old: Option<&Value>) -> Vec<String> {
        if old.is_some() {
            return Vec::new();
        }
        advise(pod, |pod| {
            super::warn_about_name(pod, "the Pod's hostname");
            warn(pod);
        })
    }

    fn warnings_on_arrival(&self, pod: &Value) -> Vec<String> {
        advise(pod, warnings::app_armor_annotations)
    }

    fn grace_period(&self, pod: &Value, requested: Option<i64>) -> Option<i64> {
        if pod["spec"]["nodeName"].is_empty() || has_ended(pod) {
            return Some(0);
        }
        let seconds = requested.unwrap_or(pod["spec"]["terminationGracePeriodSeconds"].int());
        Some(if seconds < 0 { 1 } else { seconds })
    }

    fn selectable(&self, pod: &Value, field: &str) -> Option<String> {
        match field {
            "spec.host" => self.selectable(pod, "spec.nodeName"),
            "spec.hostNetwork" => Some(pod.at(field).is_true().to_string()),
            "spec.nodeName"
            | "spec.restartPolicy"
            | "spec.schedulerName"
            | "spec.serviceAccountName"
            | "status.phase"
            | "status.podIP"
            | "status.podIPs"
            | "status.nominatedNodeName" => Some(pod.at(field).text().to_owned()),
            _ => None,
        }
    }

    fn columns(&self) -> Vec<Column> {
        columns::columns()
    }

    fn cells(&self, pod: &Value) -> Value {
        columns::cells(pod)
    }

    fn row_conditions(&self, pod: &Value) -> Value {
        columns::conditions(pod)
    }
}

fn is_sidecar(init_container: &Value) -> bool {
    init_container["restartPolicy"] == "Always"
}
