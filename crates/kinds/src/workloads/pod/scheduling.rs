//! Where a pod may run: affinity, tolerations, spreading and gates.

use std::collections::{HashMap, HashSet};

use shakedown_objects::{Value, is_worded_as, list, metadata, names, object};

use crate::field::Field;
use crate::platform::node_selector;

pub(super) const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
pub(super) const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
pub(super) const POD_AFFINITIES: [&str; 2] = ["podAffinity", "podAntiAffinity"];

/// Turns `matchLabelKeys` and `mismatchLabelKeys` into requirements on the values of a new pod's own labels.
pub(super) fn resolve_label_keys(pod: &mut Value) {
    let labels = pod.labels().clone();
    let resolve = |term: &mut Value| {
        for (keys, operator) in [("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn")] {
            for key in term[keys].clone().texts().filter(|key| labels[*key].is_set()) {
                if let Some(selector) = term.get_mut("labelSelector") {
                    let requirement =
                        object! { "key" => key, "operator" => operator, "values" => list![&labels[key]] };
                    selector["matchExpressions"].push(requirement);
                }
            }
        }
    };
    for kind in POD_AFFINITIES {
        let Some(affinity) = pod.at_mut("spec.affinity").and_then(|affinity| affinity.get_mut(kind)) else {
            continue;
        };
        affinity.each_mut(REQUIRED).iter_mut().for_each(resolve);
        affinity
            .each_mut(PREFERRED)
            .iter_mut()
            .filter_map(|term| term.get_mut("podAffinityTerm"))
            .for_each(resolve);
    }
    pod.each_mut("spec.topologySpreadConstraints").iter_mut().for_each(resolve);
}

pub(super) fn validate_affinity(affinity: &Field) {
    let nodes = affinity.child("nodeAffinity");
    if let Some(selector) = nodes.optional(REQUIRED) {
        selector.apply(node_selector::validate);
    }
    for preference in nodes.child(PREFERRED).each() {
        validate_weight(&preference);
        preference.child("preference").apply(node_selector::validate_preference);
    }
    for pods in POD_AFFINITIES.map(|kind| affinity.child(kind)) {
        pods.child(REQUIRED).each().for_each(|term| validate_pod_term(&term));
        for preference in pods.child(PREFERRED).each() {
            validate_weight(&preference);
            validate_pod_term(&preference.child("podAffinityTerm"));
        }
    }
}

fn validate_weight(preference: &Field) {
    if !(1..=100).contains(&preference["weight"].int()) {
        preference.child("weight").invalid_number("must be in the range 1-100");
    }
}

fn validate_pod_term(term: &Field) {
    term.child("labelSelector").apply(metadata::validate_label_selector);
    term.child("namespaceSelector").apply(metadata::validate_label_selector);
    for namespace in term["namespaces"].items() {
        term.child("namespace").holding(namespace).check(names::dns_label);
    }
    validate_label_keys(term);
    if term["topologyKey"].is_empty() {
        term.child("topologyKey").required("can not be empty");
    }
    term.child("topologyKey").check(names::qualified_name);
}

fn validate_label_keys(term: &Field) {
    let (matching, selector) = (term.child("matchLabelKeys"), &term["labelSelector"]);
    for keys in ["matchLabelKeys", "mismatchLabelKeys"].iter().filter_map(|name| term.optional(name)) {
        if selector.is_null() {
            keys.forbidden("must not be specified when labelSelector is not set");
        } else {
            keys.each().for_each(|key| key.check(names::qualified_name));
        }
    }
    // A pod's own keys have been merged into its selector by now, so only a second mention is a clash.
    let positions: HashMap<_, _> = matching.texts().zip(0..).collect();
    let mut mentioned: HashSet<_> = selector["matchLabels"].entries().map(|(key, _)| key.as_str()).collect();
    for key in selector["matchExpressions"].items().iter().map(|requirement| requirement["key"].text()) {
        if let (false, Some(position)) = (mentioned.insert(key), positions.get(key)) {
            term.item(*position).invalid_as(key, "exists in both matchLabelKeys and labelSelector");
        }
    }
    let mismatching: HashSet<_> = term["mismatchLabelKeys"].texts().collect();
    for key in matching.each().filter(|key| mismatching.contains(key.text())) {
        key.invalid("exists in both matchLabelKeys and mismatchLabelKeys");
    }
}

pub(crate) fn validate_tolerations(tolerations: &Field) {
    for toleration in tolerations.each() {
        let (operator, effect) = (toleration.child("operator"), toleration.child("effect"));
        toleration.child("key").check_if_set(names::qualified_name);
        if toleration["key"].is_empty() && *operator != "Exists" {
            operator.invalid(
                "operator must be Exists when `key` is empty, which means \"match all values and all keys\"",
            );
        }
        if toleration["tolerationSeconds"].is_set() && *effect != "NoExecute" {
            effect.invalid("effect must be 'NoExecute' when `tolerationSeconds` is set");
        }
        let value = toleration["value"].text();
        match operator.text() {
            "" | "Equal" if !names::label_value(value).is_empty() => {
                operator.invalid_as(value, names::label_value(value).join(";"));
            }
            "Exists" if !value.is_empty() => {
                operator.invalid_as(value, "value must be empty when `operator` is 'Exists'")
            }
            // The real server lists the very operator that it refuses.
            "Lt" | "Gt" if is_worded_as(35) => operator.apply(|operator, path, problems| {
                problems.not_supported(path, operator, &["Equal", "Exists", "Lt", "Gt"]);
            }),
            _ => operator.one_of_if_set(&["Equal", "Exists"]),
        }
        effect.one_of_if_set(&["NoSchedule", "PreferNoSchedule", "NoExecute"]);
    }
}

pub(super) fn validate_gates(gates: &Field) {
    let mut seen = HashSet::new();
    for gate in gates.each() {
        let name = &gate.value["name"];
        gate.holding(name).check(names::qualified_name);
        if !seen.insert(name.text()) {
            gate.duplicate(name.text());
        }
    }
}

pub(super) fn validate_spread(constraints: &Field) {
    let pair = |constraint: &Value| {
        format!("{{{}, {}}}", constraint["topologyKey"].text(), constraint["whenUnsatisfiable"].text())
    };
    let last: HashMap<_, _> = constraints.items().iter().map(pair).zip(0..).collect();
    for (position, constraint) in constraints.each().enumerate() {
        if constraint["maxSkew"].int() <= 0 {
            constraint.child("maxSkew").invalid_number("must be greater than zero");
        }
        if constraint["topologyKey"].is_empty() {
            constraint.child("topologyKey").required("can not be empty");
        }
        let action = constraint.child("whenUnsatisfiable");
        action.one_of(&["DoNotSchedule", "ScheduleAnyway"]);
        if last[&pair(&constraint)] != position {
            constraint.child("{topologyKey, whenUnsatisfiable}").duplicate(pair(&constraint));
        }
        if let Some(domains) = constraint.optional("minDomains") {
            if domains.int() <= 0 {
                domains.invalid("must be greater than zero");
            }
            if *action != "DoNotSchedule" {
                domains.invalid(format_args!(
                    "can only use minDomains if whenUnsatisfiable=DoNotSchedule, not {}",
                    action.text()
                ));
            }
        }
        constraint.child("nodeAffinityPolicy").one_of_if_set(&["Honor", "Ignore"]);
        constraint.child("nodeTaintsPolicy").one_of_if_set(&["Honor", "Ignore"]);
        validate_label_keys(&constraint);
        constraint.child("labelSelector").apply(metadata::validate_label_selector);
    }
}
