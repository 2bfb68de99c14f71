//! Whether a pod may run on a node. There is always room, so only labels and taints count.

use shakedown_objects::selector::LabelSelector;
use shakedown_objects::{Value, object};

/// Whether a node meets a pod spec's node name, node selector and required node affinity.
pub(crate) fn selects(spec: &Value, node: &Value) -> bool {
    let required = spec.at("affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution");
    (spec["nodeName"].is_empty() || spec["nodeName"] == node.name())
        && LabelSelector::from_labels(&spec["nodeSelector"]).matches(node.labels())
        && (required.is_null()
            || required["nodeSelectorTerms"].items().iter().any(|term| meets_term(term, node)))
}

fn meets_term(term: &Value, node: &Value) -> bool {
    let (expressions, fields) = (term["matchExpressions"].items(), term["matchFields"].items());
    let node_fields = object! { "metadata.name" => node.name() };
    expressions.len() + fields.len() > 0
        && expressions.iter().all(|requirement| meets(requirement, node.labels()))
        && fields.iter().all(|requirement| meets(requirement, &node_fields))
}

fn meets(requirement: &Value, labels: &Value) -> bool {
    let (found, values) = (&labels[requirement["key"].text()], &requirement["values"]);
    let numbers = || found.text().parse::<i64>().ok().zip(values[0].text().parse::<i64>().ok());
    match requirement["operator"].text() {
        "In" => values.items().contains(found),
        "NotIn" => !values.items().contains(found),
        "Exists" => found.is_set(),
        "DoesNotExist" => found.is_null(),
        "Gt" => numbers().is_some_and(|(found, bound)| found > bound),
        "Lt" => numbers().is_some_and(|(found, bound)| found < bound),
        _ => false,
    }
}

pub(crate) fn tolerates(spec: &Value, taint: &Value) -> bool {
    toleration_of(spec, taint).is_some()
}

/// The first that fits.
pub(crate) fn toleration_of<'a>(spec: &'a Value, taint: &Value) -> Option<&'a Value> {
    spec["tolerations"].items().iter().find(|toleration| {
        let agrees = |field: &str| toleration[field].is_empty() || toleration[field] == taint[field];
        agrees("key")
            && agrees("effect")
            && (toleration["operator"] == "Exists" || toleration["value"].text() == taint["value"].text())
    })
}

/// The first of a node's taints with one of these effects that a pod spec does not tolerate.
pub(crate) fn untolerated_taint<'a>(spec: &Value, node: &'a Value, effects: &[&str]) -> Option<&'a Value> {
    let mut taints = node.at("spec.taints").items().iter();
    taints.find(|taint| effects.contains(&taint["effect"].text()) && !tolerates(spec, taint))
}
