//! Conversion to and from `autoscaling/v1`, which has a field for CPU use and keeps all else in annotations.

use shakedown_objects::builtin::Type;
use shakedown_objects::{Value, json, list, object};

use super::{SOURCES, cpu_metric};
use crate::internal;

pub(super) const METRICS: &str = "autoscaling.alpha.kubernetes.io/metrics";
const BEHAVIOR: &str = "autoscaling.alpha.kubernetes.io/behavior";
const CURRENT_METRICS: &str = "autoscaling.alpha.kubernetes.io/current-metrics";
const CONDITIONS: &str = "autoscaling.alpha.kubernetes.io/conditions";
pub(super) const SPEC_ANNOTATIONS: [&str; 2] = [METRICS, BEHAVIOR];
pub(super) const STATUS_ANNOTATIONS: [&str; 2] = [CURRENT_METRICS, CONDITIONS];

/// What is wanted of a metric, or what is measured. The word starts the names of fields in `v1`.
const TARGET: &str = "target";
const CURRENT: &str = "current";

pub(super) fn drop_annotations(autoscaler: &mut Value) {
    restore_annotations(autoscaler, &Value::Null, SPEC_ANNOTATIONS);
    restore_annotations(autoscaler, &Value::Null, STATUS_ANNOTATIONS);
}

pub(super) fn restore_annotations(autoscaler: &mut Value, old: &Value, keys: [&str; 2]) {
    let mut annotations = autoscaler.annotations().clone();
    keys.iter().for_each(|key| annotations.set(key, &old.annotations()[*key]));
    autoscaler["metadata"].set("annotations", (!annotations.is_empty()).then_some(annotations));
}

pub(super) fn downgrade(autoscaler: &mut Value) {
    autoscaler.set("apiVersion", "autoscaling/v1");
    let mut take = |part: &str, key: &str| autoscaler[part].remove(key).unwrap_or_default();
    let (metrics, behavior) = (take("spec", "metrics"), take("spec", "behavior"));
    let (current, conditions) = (take("status", "currentMetrics"), take("status", "conditions"));

    let wanted = metrics.items().iter().find_map(|metric| cpu_utilization(metric, TARGET));
    let measured = current.items().iter().rev().find_map(|metric| cpu_utilization(metric, CURRENT));
    autoscaler["spec"].set("targetCPUUtilizationPercentage", wanted);
    autoscaler["status"].set("currentCPUUtilizationPercentage", measured);
    autoscaler["status"].set_default("currentReplicas", 0);

    let others = metrics.items().iter().filter(|metric| cpu_utilization(metric, TARGET).is_none());
    for (key, type_name, value) in [
        (METRICS, "Metric", others.map(|metric| flatten(metric, TARGET)).collect()),
        (CURRENT_METRICS, "Metric", current.items().iter().map(|metric| flatten(metric, CURRENT)).collect()),
        (BEHAVIOR, "Behavior", behavior),
        (CONDITIONS, "AutoscalerCondition", conditions),
    ] {
        if !value.is_empty() {
            autoscaler["metadata"]["annotations"].set(key, internal::compact(type_name, &value));
        }
    }
}

/// Annotations that cannot be read are dropped.
pub(super) fn upgrade(autoscaler: &mut Value) {
    autoscaler.set("apiVersion", "autoscaling/v2");
    let [metrics, behavior, current, conditions] = [METRICS, BEHAVIOR, CURRENT_METRICS, CONDITIONS]
        .map(|key| json::parse(autoscaler.annotations()[key].text().as_bytes()).unwrap_or_default());
    drop_annotations(autoscaler);

    let spec = &mut autoscaler["spec"];
    let cpu = spec.remove("targetCPUUtilizationPercentage").map(|percent| cpu_metric(percent.int()));
    spec.set(
        "metrics",
        metrics.items().iter().map(|metric| nest(metric, TARGET)).chain(cpu).collect::<Value>(),
    );
    spec.set("behavior", (!behavior.is_empty()).then(|| internal::with_api_names(&behavior)));

    let status = &mut autoscaler["status"];
    let cpu = status.remove("currentCPUUtilizationPercentage").map(|percent| {
        let resource = object! { "name" => "cpu", CURRENT => object! { "averageUtilization" => percent } };
        list![object! { "type" => "Resource", "resource" => resource }]
    });
    let listed =
        current.as_list().map(|current| current.iter().map(|metric| nest(metric, CURRENT)).collect());
    status.set("currentMetrics", listed.or(cpu));
    status.set("conditions", conditions);
    // What annotations hold is unchecked. Decoding it as the stored type leaves only what belongs there.
    for (part, key) in
        [("spec", "metrics"), ("spec", "behavior"), ("status", "currentMetrics"), ("status", "conditions")]
    {
        let alone = object! { part => object! { key => &autoscaler[part][key] } };
        autoscaler[part].set(key, decoded(alone).map(|alone| alone[part][key].clone()));
    }
    *autoscaler = decoded(autoscaler.clone()).unwrap_or_else(|| autoscaler.clone());
}

fn decoded(autoscaler: Value) -> Option<Value> {
    Some(Type::of("autoscaling/v2", "HorizontalPodAutoscaler")?.decode(autoscaler).ok()?.value)
}

fn cpu_utilization(metric: &Value, side: &str) -> Option<i64> {
    let resource = &metric["resource"];
    resource[side]["averageUtilization"]
        .as_int()
        .filter(|_| metric["type"] == "Resource" && resource["name"] == "cpu")
}

/// Where each part of a source of metrics is in `v2` and in `v1`.
fn places(source: &str, side: &str) -> Vec<(String, String)> {
    let amount = |nested: &str, flat: &str| (format!("{side}.{nested}"), format!("{side}{flat}"));
    let moved = |nested: &str, flat: &str| (nested.to_owned(), flat.to_owned());
    let (name, average) = (moved("metric.name", "metricName"), amount("averageValue", "AverageValue"));
    match source {
        "object" => vec![
            name,
            moved("metric.selector", "selector"),
            moved("describedObject", "target"),
            amount("value", "Value"),
            moved(&average.0, "averageValue"),
        ],
        "external" => {
            vec![name, moved("metric.selector", "metricSelector"), amount("value", "Value"), average]
        }
        "pods" => vec![name, moved("metric.selector", "selector"), average],
        _ => vec![
            moved("name", "name"),
            moved("container", "container"),
            average,
            amount("averageUtilization", "AverageUtilization"),
        ],
    }
}

/// The amount that `v1` cannot leave out, and writes as zero.
fn compulsory(source: &str, side: &str) -> Option<String> {
    match (source, side) {
        ("object", _) | ("external", CURRENT) => Some(format!("{side}Value")),
        ("pods", _) | (_, CURRENT) => Some(format!("{side}AverageValue")),
        _ => None,
    }
}

fn convert_sources(metric: &Value, convert: impl Fn(&str, &Value) -> Value) -> Value {
    let mut converted = object! { "type" => &metric["type"] };
    for (_, source) in SOURCES.iter().filter(|(_, source)| metric[*source].is_set()) {
        converted.set(source, convert(source, &metric[*source]));
    }
    converted
}

fn flatten(metric: &Value, side: &str) -> Value {
    convert_sources(metric, |source, nested| {
        let mut flat = object! {};
        places(source, side).iter().for_each(|(from, to)| flat.set(to, nested.at(from)));
        compulsory(source, side).iter().for_each(|key| flat.set_default(key, "0"));
        flat
    })
}

fn nest(metric: &Value, side: &str) -> Value {
    convert_sources(metric, |source, flat| {
        let (mut flat, mut nested) = (flat.clone(), object! {});
        compulsory(source, side).iter().for_each(|key| flat.set_default(key, "0"));
        for (to, from) in places(source, side).iter().filter(|(_, from)| flat[from.as_str()].is_set()) {
            *to.split('.').fold(&mut nested, |holder, key| &mut holder[key]) = flat[from.as_str()].clone();
        }
        if side == TARGET {
            let target = &mut nested[TARGET];
            let kind = match source {
                "object" if target["averageValue"].is_null() => "Value",
                "external" if target["value"].is_set() => "Value",
                _ if target["averageUtilization"].is_set() => "Utilization",
                _ => "AverageValue",
            };
            target.set("type", kind);
        }
        nested
    })
}
