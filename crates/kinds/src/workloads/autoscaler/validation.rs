//! Validation of an autoscaler's spec, in its stored form.

use shakedown_objects::{Feature, is_worded_as, names, split_api_version};

use super::{SOURCES, source_key};
use crate::field::Field;
use crate::platform::quantity;
use crate::workloads::pod;

const MAX_WINDOW_SECONDS: i64 = 3600;
const MAX_PERIOD_SECONDS: i64 = 1800;

pub(super) fn validate(spec: &Field) {
    let (least, most) = (spec.child("minReplicas"), spec.child("maxReplicas"));
    let lowest = Feature::HPAScaleToZero.choose(0, 1);
    if least.int() < lowest {
        least.invalid_number(format_args!("must be greater than or equal to {lowest}"));
    }
    match most.int() {
        1.. => {}
        _ if !is_worded_as(36) => most.invalid_number("must be greater than 0"),
        0 => most.required("must be set and greater than 0"),
        _ => most.invalid_number("must be greater than or equal to 1"),
    }
    if most.int() < least.int() {
        most.invalid_number("must be greater than or equal to `minReplicas`");
    }
    validate_reference(
        &spec.child("scaleTargetRef"),
        spec["scaleTargetRef"].kind() != "ReplicationController",
    );
    let metrics = spec.child("metrics");
    metrics.each().for_each(|metric| validate_metric(&metric));
    if least.int() == 0
        && !metrics.items().iter().any(|metric| matches!(metric["type"].text(), "Object" | "External"))
    {
        metrics.forbidden(
            "must specify at least one Object or External metric to support scaling to zero replicas",
        );
    }
    for rules in ["behavior.scaleUp", "behavior.scaleDown"].iter().filter_map(|name| spec.optional(name)) {
        validate_rules(&rules);
    }
}

fn validate_reference(reference: &Field, needs_group: bool) {
    reference.child("kind").require_and_check(names::path_segment);
    reference.child("name").require_and_check(names::path_segment);
    let version = reference.child("apiVersion");
    if version.text().matches('/').count() > 1 {
        version.invalid(format_args!("unexpected GroupVersion string: {}", version.text()));
    } else if needs_group && split_api_version(version.text()).0.is_empty() {
        version.invalid("apiVersion must specify API group");
    }
}

/// Tells whether the field is there.
fn demand(field: &Field, what: &str) -> bool {
    if field.is_empty() {
        field.required(format_args!("must specify a {what}"));
    }
    !field.is_empty()
}

fn validate_metric(metric: &Field) {
    demand(&metric.child("type"), "metric source type");
    metric.child("type").one_of(&["ContainerResource", "External", "Object", "Pods", "Resource"]);
    let present: Vec<_> =
        SOURCES.into_iter().map(|(_, key)| key).filter(|key| metric[*key].is_set()).collect();
    if let Some(first) = present.first() {
        validate_source(&metric.child(first), first);
    }
    let expected = source_key(metric);
    match expected {
        Some(key) if metric[key].is_null() => {
            metric.child(key).required("must populate information for the given metric source")
        }
        Some(_) => {}
        None => metric.child("type").one_of(&["ContainerResource", "External", "Object", "Pods", "Resource"]),
    }
    for other in present.iter().filter(|key| present.len() > 1 && Some(**key) != expected) {
        metric.child(other).forbidden("must populate the given metric source only");
    }
}

fn validate_source(source: &Field, key: &str) {
    if key == "object" {
        validate_reference(&source.child("describedObject"), false);
    }
    if matches!(key, "resource" | "containerResource") {
        let (name, container) = (source.child("name"), source.child("container"));
        if demand(&name, "resource name") && key == "containerResource" {
            pod::validate_container_resource(&name);
        }
        if key == "containerResource" && demand(&container, "container") {
            container.check(names::dns_label);
        }
    } else if demand(&source.child("metric.name"), "metric name") {
        source.child("metric.name").check(names::path_segment);
    }
    validate_target(&source.child("target"), key);
}

fn validate_target(target: &Field, source: &str) {
    let kind = target.child("type");
    demand(&kind, "metric target type");
    if !matches!(kind.text(), "Utilization" | "Value" | "AverageValue") {
        kind.invalid("must be either Utilization, Value, or AverageValue");
    }
    let [value, average, utilization] =
        ["value", "averageValue", "averageUtilization"].map(|name| target.child(name));
    for amount in [value, average].iter().filter(|amount| amount.is_set() && quantity(amount).sign() <= 0) {
        amount.invalid("must be positive");
    }
    if utilization.is_set() && utilization.int() < 1 {
        utilization.invalid("must be greater than 0");
    }
    match (source, value.is_set(), average.is_set(), utilization.is_set()) {
        ("object", false, false, _) => average.required("must set either a target value or averageValue"),
        ("external", false, false, _) => {
            average.required("must set either a target value for metric or a per-pod target")
        }
        ("external", true, true, _) => {
            value.forbidden("may not set both a target value for metric and a per-pod target")
        }
        ("pods", _, false, _) => average.required("must specify a positive target averageValue"),
        ("resource" | "containerResource", _, false, false) => {
            utilization.required("must set either a target raw value or a target utilization");
        }
        ("resource" | "containerResource", _, true, true) => {
            average.forbidden("may not set both a target raw value and a target utilization");
        }
        _ => {}
    }
}

fn validate_rules(rules: &Field) {
    let window = rules.child("stabilizationWindowSeconds");
    if window.int() < 0 {
        window.invalid("must be greater than or equal to zero");
    }
    at_most(&window, MAX_WINDOW_SECONDS);
    rules.child("selectPolicy").one_of_if_set(&["Disabled", "Max", "Min"]);
    if rules["policies"].is_empty() {
        rules.child("policies").required("must specify at least one Policy");
    }
    for policy in rules.child("policies").each() {
        policy.child("type").one_of(&["Percent", "Pods"]);
        for count in
            ["value", "periodSeconds"].map(|name| policy.child(name)).iter().filter(|count| count.int() <= 0)
        {
            count.invalid_number("must be greater than zero");
        }
        at_most(&policy.child("periodSeconds"), MAX_PERIOD_SECONDS);
    }
    if quantity(&rules["tolerance"]).sign() < 0 {
        rules.child("tolerance").invalid("must be greater than or equal to 0");
    }
}

fn at_most(seconds: &Field, limit: i64) {
    if seconds.int() > limit {
        seconds.invalid(format_args!("must be less than or equal to {limit}"));
    }
}
