//! Node selectors, which tie pods and volumes to nodes.

use shakedown_objects::{Path, Problems, Value, names};

use crate::field::Field;

/// Checks a selector that must hold: an object with `nodeSelectorTerms`.
pub fn validate(selector: &Value, path: &Path, problems: &mut Problems) {
    let path = path.child("nodeSelectorTerms");
    let terms = selector["nodeSelectorTerms"].items();
    if terms.is_empty() {
        problems.required(&path, "must have at least one node selector term");
    }
    for (position, term) in terms.iter().enumerate() {
        validate_term(term, names::label_value, &path.index(position), problems);
    }
}

/// Checks a term that is only preferred, whose values may be any text.
pub fn validate_preference(term: &Value, path: &Path, problems: &mut Problems) {
    validate_term(term, |_| Vec::new(), path, problems);
}

fn validate_term(term: &Value, value_check: names::Check, path: &Path, problems: &mut Problems) {
    for (position, requirement) in term["matchExpressions"].items().iter().enumerate() {
        validate_expression(
            requirement,
            value_check,
            &path.child("matchExpressions").index(position),
            problems,
        );
    }
    for (position, requirement) in term["matchFields"].items().iter().enumerate() {
        validate_field(requirement, &path.child("matchFields").index(position), problems);
    }
}

fn validate_expression(requirement: &Value, value_check: names::Check, path: &Path, problems: &mut Problems) {
    let values = path.child("values");
    match (requirement["operator"].text(), requirement["values"].items().len()) {
        ("In" | "NotIn", 1..) | ("Exists" | "DoesNotExist", 0) | ("Gt" | "Lt", 1) => {}
        ("In" | "NotIn", _) => {
            problems.required(&values, "must be specified when `operator` is 'In' or 'NotIn'")
        }
        ("Exists" | "DoesNotExist", _) => {
            problems.forbidden(&values, "may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
        }
        ("Gt" | "Lt", _) => {
            problems.required(&values, "must be specified single value when `operator` is 'Lt' or 'Gt'");
        }
        (operator, _) => problems.invalid(&path.child("operator"), operator, "not a valid selector operator"),
    }
    problems.check(&path.child("key"), requirement["key"].text(), names::qualified_name);
    check_values(requirement, value_check, &values, problems);
}

fn validate_field(requirement: &Value, path: &Path, problems: &mut Problems) {
    let values = path.child("values");
    match (requirement["operator"].text(), requirement["values"].items().len()) {
        ("In" | "NotIn", 1) => {}
        ("In" | "NotIn", _) => problems.required(
            &values,
            "must be only one value when `operator` is 'In' or 'NotIn' for node field selector",
        ),
        (operator, _) => problems.invalid(&path.child("operator"), operator, "not a valid selector operator"),
    }
    match requirement["key"].text() {
        "metadata.name" => check_values(requirement, names::dns_subdomain, &values, problems),
        key => problems.invalid(&path.child("key"), key, "not a valid field selector key"),
    }
}

fn check_values(requirement: &Value, check: names::Check, path: &Path, problems: &mut Problems) {
    for (position, value) in requirement["values"].texts().enumerate() {
        problems.check(&path.index(position), value, check);
    }
}

pub(crate) fn mention_retired(label: &Field) {
    if let Some(advice) = retired_label(label.text()) {
        label.warn(format_args!("{} is {advice}", label.text()));
    }
}

pub(crate) fn retired_label(label: &str) -> Option<String> {
    let (since, successor) = match label {
        "beta.kubernetes.io/arch" => ("v1.14", "kubernetes.io/arch"),
        "beta.kubernetes.io/os" => ("v1.14", "kubernetes.io/os"),
        "beta.kubernetes.io/instance-type" => ("v1.17", "node.kubernetes.io/instance-type"),
        "failure-domain.beta.kubernetes.io/region" => ("v1.17", "topology.kubernetes.io/region"),
        "failure-domain.beta.kubernetes.io/zone" => ("v1.17", "topology.kubernetes.io/zone"),
        "node-role.kubernetes.io/master" => {
            return Some(r#"use "node-role.kubernetes.io/control-plane" instead"#.into());
        }
        _ => return None,
    };
    Some(format!(r#"deprecated since {since}; use "{successor}" instead"#))
}
