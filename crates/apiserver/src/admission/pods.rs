//! The plugins that complete a pod from its node, its priority class and its runtime class, and give it its tolerations.

use shakedown_kinds::platform::quantity;
use shakedown_objects::{Feature, Value, object, quoted};

use super::{limit_ranges, refusal};
use crate::error::Result;
use crate::operation::Operation;

const PRIORITY_CLASSES: &str = "priorityclasses.scheduling.k8s.io";
const DEFAULT_PREEMPTION: &str = "PreemptLowerPriority";
/// How long a pod stays on a node that has failed, unless it says otherwise.
const TOLERATED_SECONDS: i64 = 300;

pub(super) fn mutate(operation: &Operation, pod: &mut Value, old: Option<&Value>) -> Result<()> {
    if operation.resource.collection != "pods" || !operation.subresource.is_empty() {
        return Ok(());
    }
    match old {
        Some(old) => {
            for key in ["priority", "preemptionPolicy"] {
                pod["spec"].set_default(key, &old["spec"][key]);
            }
            tolerate_failed_nodes(&mut pod["spec"]);
            Ok(())
        }
        None => complete(operation, pod).map_err(|cause| refusal(operation, pod, cause)),
    }
}

pub(super) fn validate(operation: &Operation, object: &Value, old: Option<&Value>) -> Result<()> {
    let verdict = match (operation.resource.collection.as_str(), old) {
        (PRIORITY_CLASSES, _) => validate_sole_default(operation, object),
        ("pods", None) if operation.subresource.is_empty() => validate_overhead(operation, &object["spec"]),
        _ => Ok(()),
    };
    verdict.map_err(|cause| refusal(operation, object, cause))
}

fn complete(operation: &Operation, pod: &mut Value) -> Result<(), String> {
    limit_ranges::fill_in(operation, pod);
    copy_topology(operation, &pod["spec"]["nodeName"].clone(), pod);
    let spec = &mut pod["spec"];
    resolve_priority(operation, spec)?;
    tolerate_failed_nodes(spec);
    apply_runtime_class(&runtime_class(operation, spec)?, spec)
}

/// Labels a pod, or its binding, with the zone and the region of its node.
pub(crate) fn copy_topology(operation: &Operation, node: &Value, object: &mut Value) {
    let name = node.as_str().filter(|_| Feature::PodTopologyLabelsAdmission.is_on());
    let Some(node) = name.and_then(|name| operation.server.object("nodes", "", name)) else { return };
    for key in ["topology.kubernetes.io/region", "topology.kubernetes.io/zone"] {
        if let Some(place) = node.labels().get(key) {
            object["metadata"]["labels"].set(key, place);
        }
    }
}

fn default_priority_class(operation: &Operation) -> Option<Value> {
    let classes = operation.server.objects(PRIORITY_CLASSES, "").into_iter();
    classes.filter(|class| class["globalDefault"].is_true()).min_by_key(|class| class["value"].int())
}

fn resolve_priority(operation: &Operation, spec: &mut Value) -> Result<(), String> {
    let class = match spec["priorityClassName"].text() {
        "" => default_priority_class(operation).unwrap_or_default(),
        name => {
            let class = operation.server.object(PRIORITY_CLASSES, "", name);
            class.ok_or_else(|| format!("no PriorityClass with name {name} was found"))?
        }
    };
    let (priority, preemption) =
        (class["value"].int(), class["preemptionPolicy"].as_str().unwrap_or(DEFAULT_PREEMPTION));
    let clash = |what: &str, given: &dyn std::fmt::Display, computed: &dyn std::fmt::Display| {
        Err(format!(
            "the {what} ({given}) must not be provided in pod spec; \
             priority admission controller computed {computed} from the given PriorityClass name"
        ))
    };
    if let Some(given) = spec["priority"].as_int().filter(|given| *given != priority) {
        return clash("integer value of priority", &given, &priority);
    }
    if let Some(given) = spec["preemptionPolicy"].as_str().filter(|given| *given != preemption) {
        return clash("string value of PreemptionPolicy", &given, &preemption);
    }
    spec.set("priorityClassName", &class["metadata"]["name"]);
    spec.set("priority", priority);
    spec.set("preemptionPolicy", preemption);
    Ok(())
}

fn validate_sole_default(operation: &Operation, class: &Value) -> Result<(), String> {
    match default_priority_class(operation) {
        Some(other) if class["globalDefault"].is_true() && other.name() != class.name() => Err(format!(
            "PriorityClass {} is already marked as default. Only one default can exist",
            other.name()
        )),
        _ => Ok(()),
    }
}

fn tolerate_failed_nodes(spec: &mut Value) {
    for taint in ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"] {
        let covers = |toleration: &Value| {
            [taint, ""].contains(&toleration["key"].text())
                && ["NoExecute", ""].contains(&toleration["effect"].text())
        };
        if !spec["tolerations"].items().iter().any(covers) {
            spec["tolerations"].push(object! {
                "key" => taint, "operator" => "Exists", "effect" => "NoExecute", "tolerationSeconds" => TOLERATED_SECONDS,
            });
        }
    }
}

/// Null if the pod names none.
fn runtime_class(operation: &Operation, spec: &Value) -> Result<Value, String> {
    let Some(name) = spec["runtimeClassName"].as_str() else { return Ok(Value::Null) };
    let class = operation.server.object("runtimeclasses.node.k8s.io", "", name);
    class.ok_or_else(|| format!("pod rejected: RuntimeClass {} not found", quoted(name)))
}

fn apply_runtime_class(class: &Value, spec: &mut Value) -> Result<(), String> {
    if class["overhead"].is_set() {
        spec.set_default("overhead", &class["overhead"]["podFixed"]);
        check_overhead(class, spec)?;
    }
    let Some(scheduling) = class.get("scheduling") else { return Ok(()) };
    for (label, value) in scheduling["nodeSelector"].entries() {
        spec["nodeSelector"].set_default(label, value);
        let (value, own) = (value.text(), spec["nodeSelector"][label.as_str()].text());
        if own != value {
            return Err(format!(
                "conflict: runtimeClass.scheduling.nodeSelector[{label}] = {value}; pod.spec.nodeSelector[{label}] = {own}"
            ));
        }
    }
    let all = [spec["tolerations"].items(), scheduling["tolerations"].items()].concat();
    let mut merged: Vec<&Value> = Vec::new();
    for (position, toleration) in all.iter().enumerate() {
        let later = all[position + 1..].iter().filter(|other| *other != toleration);
        if !merged.iter().copied().chain(later).any(|other| includes(other, toleration)) {
            merged.push(toleration);
        }
    }
    spec.set("tolerations", merged.into_iter().collect::<Value>());
    Ok(())
}

/// Whether one toleration tolerates all that another does.
fn includes(wide: &Value, narrow: &Value) -> bool {
    let any_value = wide["operator"] == "Exists";
    let (limit, other_limit) = (wide["tolerationSeconds"].as_int(), narrow["tolerationSeconds"].as_int());
    wide == narrow
        || (wide["key"] == narrow["key"] || (wide["key"].is_empty() && any_value))
            && (wide["effect"].is_empty() || wide["effect"] == narrow["effect"])
            && limit.is_none_or(|limit| {
                wide["effect"] != "NoExecute" || other_limit.is_some_and(|other| other <= limit)
            })
            && (any_value || (narrow["operator"] == "Equal" && wide["value"] == narrow["value"]))
}

fn validate_overhead(operation: &Operation, spec: &Value) -> Result<(), String> {
    match runtime_class(operation, spec)? {
        class if class["overhead"].is_set() => check_overhead(&class, spec),
        _ if spec["overhead"].is_null() => Ok(()),
        _ => {
            Err("pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead"
                .to_owned())
        }
    }
}

fn check_overhead(class: &Value, spec: &Value) -> Result<(), String> {
    let [fixed, own] = [&class["overhead"]["podFixed"], &spec["overhead"]]
        .map(|amounts| amounts.entries().map(|(name, amount)| (name, quantity(amount))));
    if fixed.eq(own) {
        Ok(())
    } else {
        Err("pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead".to_owned())
    }
}
