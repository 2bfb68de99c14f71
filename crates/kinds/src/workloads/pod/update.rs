//! What may change in a pod: little by a plain update, and one thing more by each of two subresources.

use std::collections::HashSet;

use shakedown_objects::{Feature, Value, is_worded_as, quoted};

use super::container::validate_image_spacing;
use super::is_sidecar;
use super::resources::{self, COMPUTE, quality_of_service};
use super::{annotations, scheduling};
use crate::field::Field;
use crate::internal;
use crate::platform::quantity;
use crate::workloads::same;

const LASTING_CONTAINERS: [&str; 2] = ["containers", "initContainers"];
const REQUIRED_NODES: &str =
    "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms";
const CHANGEABLE: &str = "`spec.containers[*].image`,`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,\
    `spec.tolerations` (only additions to existing tolerations),\
    `spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)";

pub(super) fn validate(spec: &Field, old: &Value) {
    for list in LASTING_CONTAINERS {
        let containers = spec.child(list);
        if containers.items().len() != old[list].items().len() {
            return containers.forbidden("pod updates may not add or remove containers");
        }
        for container in containers.each() {
            container.child("image").require();
            validate_image_spacing(&container);
        }
    }
    let deadline = spec.child("activeDeadlineSeconds");
    match (deadline.as_int(), old["activeDeadlineSeconds"].as_int()) {
        (Some(new), _) if new < 0 || new > i32::MAX.into() => return deadline.between(0, i32::MAX.into()),
        (Some(new), Some(old)) if new > old => {
            return deadline.invalid("must be less than or equal to previous value");
        }
        (None, Some(_)) => {
            deadline.invalid_as(Value::Null, "must not update from a positive integer to nil value")
        }
        _ => {}
    }
    validate_tolerations(&spec.child("tolerations"), &old["tolerations"]);
    let old_gates: HashSet<_> =
        old["schedulingGates"].items().iter().map(|gate| gate["name"].text()).collect();
    for gate in spec.child("schedulingGates").each().filter(|gate| !old_gates.contains(gate["name"].text())) {
        let name = gate.child("name");
        name.forbidden(format_args!(
            "only deletion is allowed, but found new scheduling gate '{}'",
            name.text()
        ));
    }

    let mut rest = spec.value.clone();
    for list in LASTING_CONTAINERS {
        rest.each_mut(list)
            .iter_mut()
            .zip(old[list].items())
            .for_each(|(new, old)| restore(new, old, &["image"]));
    }
    restore(&mut rest, old, &["activeDeadlineSeconds", "schedulingGates", "tolerations"]);
    if !old_gates.is_empty() {
        validate_narrowing(spec, old);
        restore_node_choice(&mut rest, old);
    }
    if !same(&rest, old) {
        let diff = internal::diff("PodSpec", old, &rest);
        spec.forbidden(format_args!("pod updates may not change fields other than {CHANGEABLE}\n{diff}"));
    }
}

fn restore(new: &mut Value, old: &Value, keys: &[&str]) {
    keys.iter().for_each(|key| new.set(key, &old[*key]));
}

/// Undoes any change to the fields by which a pod that is not yet scheduled chooses its nodes.
pub(in crate::workloads) fn restore_node_choice(spec: &mut Value, old: &Value) {
    restore(spec, old, &["nodeSelector"]);
    let mut affinity = spec["affinity"].clone();
    restore(&mut affinity, &old["affinity"], &["nodeAffinity"]);
    spec.set(
        "affinity",
        if affinity.is_empty() && old["affinity"].is_empty() { &old["affinity"] } else { &affinity },
    );
}

fn validate_tolerations(tolerations: &Field, old: &Value) {
    let identity = |toleration: &Value| {
        ["key", "operator", "value", "effect"].map(|key| toleration[key].text().to_owned())
    };
    let kept: HashSet<_> = tolerations.items().iter().map(identity).collect();
    if old.items().iter().all(|toleration| kept.contains(&identity(toleration))) {
        scheduling::validate_tolerations(tolerations);
    } else {
        tolerations.forbidden("existing toleration can not be modified except its tolerationSeconds");
    }
}

/// While a pod is gated, the set of nodes that it may run on can shrink.
fn validate_narrowing(spec: &Field, old: &Value) {
    let selector = spec.child("nodeSelector");
    if old["nodeSelector"].entries().any(|(key, value)| selector[key.as_str()] != *value) {
        selector.invalid_as(
            selector.value,
            "only additions to spec.nodeSelector are allowed (no mutations or deletions)",
        );
    }
    let (terms, old_terms) = (spec.child(REQUIRED_NODES), old.at(REQUIRED_NODES).items());
    if !old_terms.is_empty() && terms.items().len() != old_terms.len() {
        return terms.invalid_struct(
            "NodeSelectorTerm",
            "no additions/deletions to non-empty NodeSelectorTerms list are allowed",
        );
    }
    for (term, old) in terms.each().zip(old_terms) {
        let extends = |list: &str| term[list].items().starts_with(old[list].items());
        if !extends("matchExpressions") || !extends("matchFields") || (old.is_empty() && !term.is_empty()) {
            term.invalid_struct("NodeSelectorTerm", "only additions are allowed (no mutations or deletions)");
        }
    }
}

/// Keeps nothing of `pod` but its ephemeral containers.
pub(super) fn prepare_ephemeral(pod: &mut Value, old: &Value) {
    let mut spec = old["spec"].clone();
    restore(&mut spec, &pod["spec"], &["ephemeralContainers"]);
    adopt_spec(pod, old, spec);
}

/// Keeps nothing of `pod` but its containers' resources. Other containers are left for validation to refuse.
pub(super) fn prepare_resize(pod: &mut Value, old: &Value) {
    let mut spec = old["spec"].clone();
    for list in LASTING_CONTAINERS {
        let asked = &pod["spec"][list];
        if asked.items().len() != spec[list].items().len() {
            return;
        }
        if asked.items().iter().zip(spec[list].items()).any(|(new, old)| new["name"] != old["name"]) {
            spec.set(list, asked);
        }
        for (container, asked) in spec.each_mut(list).iter_mut().zip(asked.items()) {
            restore(container, asked, &["resources", "resizePolicy"]);
        }
    }
    if Feature::InPlacePodLevelResourcesVerticalScaling.is_on() {
        restore(&mut spec, &pod["spec"], &["resources"]);
        resources::keep_pod_level(&mut spec, &old["spec"]);
        resources::complete_pod_level(&mut spec);
    }
    adopt_spec(pod, old, spec);
}

fn adopt_spec(pod: &mut Value, old: &Value, spec: Value) {
    pod.set("spec", spec);
    restore(pod, old, &["status"]);
    restore(
        &mut pod["metadata"],
        &old["metadata"],
        &["labels", "annotations", "finalizers", "ownerReferences"],
    );
}

pub(super) fn validate_ephemeral(pod: &Field, old: &Value) {
    if pod.annotations()[annotations::MIRROR].is_set() {
        return pod.key("").forbidden("static pods do not support ephemeral containers");
    }
    let containers = pod.child("spec.ephemeralContainers");
    for old in old.at("spec.ephemeralContainers").items() {
        let refuse = |change: &str, diff: String| {
            let name = quoted(old["name"].text());
            containers
                .forbidden(format_args!("existing ephemeral containers {name} may not be {change}\n{diff}"));
        };
        match containers.items().iter().rfind(|new| new["name"] == old["name"]) {
            None => refuse("removed", String::new()),
            Some(new) if new != old => refuse("changed", internal::diff("EphemeralContainer", old, new)),
            Some(_) => {}
        }
    }
}

pub(super) fn validate_resize(pod: &Field, old: &Value) {
    let spec = pod.child("spec");
    let has_own = !spec["resources"].is_empty() || !old["spec"]["resources"].is_empty();
    let refuse = |why: &str| pod.key("").forbidden(why);
    if has_own && !is_worded_as(35) {
        return refuse("pods with pod-level resources cannot be resized");
    } else if old.annotations()[annotations::MIRROR].is_set() {
        return refuse("static pods cannot be resized");
    } else if old.at("spec.os.name") == "windows" {
        return refuse("windows pods cannot be resized");
    } else if has_own && !Feature::InPlacePodLevelResourcesVerticalScaling.is_on() {
        return refuse(
            "resize of pods with pod-level resources is forbidden when InPlacePodLevelResourcesVerticalScalingEnabled feature gate is disabled",
        );
    } else if has_own {
        validate_pod_level_resize(&spec, &old["spec"]);
    }
    if old["status"]["qosClass"] != quality_of_service(&spec) {
        spec.invalid_as(
            pod["status"]["qosClass"].text(),
            "Pod QOS Class may not change as a result of resizing",
        );
    }
    let running =
        old.at("status.containerStatuses").items().iter().find(|status| status["state"]["running"].is_set());
    if running.is_some_and(|status| status["resources"].is_null()) {
        spec.forbidden("Pod running on node without support for resize");
    }
    if keeps_containers(&spec, &old["spec"]) {
        validate_resized_amounts(&spec, &old["spec"]);
    }
}

fn keeps_containers(spec: &Field, old: &Value) -> bool {
    let before = spec.problem_count();
    for list in LASTING_CONTAINERS {
        let containers = spec.child(list);
        if containers.items().len() != old[list].items().len() {
            containers.forbidden(format_args!("{list} may not be added or removed on resize"));
            continue;
        }
        for (container, _) in
            containers.each().zip(old[list].items()).filter(|(new, old)| new["name"] != old["name"])
        {
            container
                .child("name")
                .forbidden(format_args!("{list} may not be renamed or reordered on resize"));
        }
    }
    spec.problem_count() == before
}

fn refuse_removals(resources: &Field, old: &Value, called: &str) {
    for side in ["requests", "limits"] {
        if old[side].entries().any(|(name, _)| resources[side][name.as_str()].is_null()) {
            resources.child(side).forbidden(format_args!("{called} {side} cannot be removed"));
        }
    }
}

/// What a resize must leave as it is, in a container or a pod's spec.
fn fixed_part(holder: &Value) -> impl PartialEq {
    let amounts = ["requests", "limits"].map(|side| {
        let entries =
            holder["resources"][side].entries().filter(|(name, _)| !COMPUTE.contains(&name.as_str()));
        entries.map(|(name, amount)| (name.clone(), quantity(amount))).collect::<Vec<_>>()
    });
    (amounts, holder["resources"]["claims"].clone(), holder["resizePolicy"].clone())
}

fn validate_pod_level_resize(spec: &Field, old: &Value) {
    if spec["resources"].is_null() {
        return spec.child("resources").forbidden("pod-level resources cannot be removed");
    }
    refuse_removals(&spec.child("resources"), &old["resources"], "pod-level resource");
    if fixed_part(spec) != fixed_part(old) {
        spec.forbidden("only cpu and memory resources are mutable at pod-level");
    }
}

fn validate_resized_amounts(spec: &Field, old: &Value) {
    let can_resize =
        |init: &Value| is_sidecar(init) || Feature::InPlacePodVerticalScalingInitContainers.is_on();
    let (inits, containers) = (spec.child("initContainers"), spec.child("containers"));
    let init_pairs = || inits.each().zip(old["initContainers"].items());
    let pairs = || containers.each().zip(old["containers"].items());
    for (container, old) in init_pairs().filter(|(_, old)| can_resize(old)).chain(pairs()) {
        refuse_removals(&container.child("resources"), &old["resources"], "resource");
    }
    for _ in pairs().filter(|(new, old)| fixed_part(new) != fixed_part(old)) {
        spec.forbidden("only cpu and memory resources are mutable");
    }
    for (new, old) in init_pairs() {
        match (can_resize(old), fixed_part(&new) == fixed_part(old)) {
            (true, false) if is_worded_as(36) => {
                new.forbidden("only cpu and memory resources for init or sidecar containers are mutable");
            }
            (true, false) => {
                spec.forbidden("only cpu and memory resources for sidecar containers are mutable")
            }
            (false, _) if !same(&new, old) => {
                spec.forbidden("resources for non-sidecar init containers are immutable")
            }
            _ => {}
        }
    }
}
