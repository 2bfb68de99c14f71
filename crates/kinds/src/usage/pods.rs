//! What a pod uses of a quota.

use std::collections::BTreeSet;

use shakedown_objects::{Str, Value};

use super::{Amounts, PODS};
use crate::platform::{quantity, resources};
use crate::workloads::pod::{container_totals, has_ended};

const STANDARD: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];
const HUGE_PAGES: &str = "hugepages-";

/// The side, `requests` or `limits`, and the resource that a quota's name stands for.
fn meaning(name: &str) -> Option<(&str, &str)> {
    let has_a_bare_name = |resource: &str| STANDARD.contains(&resource) || resource.starts_with(HUGE_PAGES);
    match name.split_once('.') {
        Some(meant @ ("requests", it)) if has_a_bare_name(it) || !resources::is_native(it) => Some(meant),
        Some(meant @ ("limits", it)) if STANDARD.contains(&it) => Some(meant),
        _ => has_a_bare_name(name).then_some(("requests", name)),
    }
}

pub(super) fn uses(name: &str) -> bool {
    name == PODS || meaning(name).is_some()
}

pub(super) fn usage(pod: &Value) -> Amounts {
    if has_ended(pod) || has_outstayed_its_grace(pod) {
        return Amounts::new();
    }
    let (spec, mut amounts) = (&pod["spec"], Amounts::from([(PODS.into(), 1.into())]));
    for side in ["requests", "limits"] {
        let mut totals = container_totals(spec, side);
        totals.extend(spec["resources"][side].entries().map(|(name, own)| (name.clone(), quantity(own))));
        for (name, overhead) in spec["overhead"].entries() {
            // What has no limit still has none.
            if side == "requests" || totals.contains_key(name) {
                let total = totals.entry(name.clone()).or_default();
                *total = *total + quantity(overhead);
            }
        }
        for (resource, total) in totals {
            let names = [Str::from(format!("{side}.{resource}")), resource.clone()].into_iter();
            amounts.extend(names.filter(|it| meaning(it) == Some((side, &resource))).map(|it| (it, total)));
        }
    }
    amounts
}

/// A pod on a node that is lost must not keep its successor from being made.
fn has_outstayed_its_grace(pod: &Value) -> bool {
    let due = pod.at("metadata.deletionTimestamp").text().parse::<jiff::Timestamp>();
    let grace = pod.at("metadata.deletionGracePeriodSeconds").int();
    due.is_ok_and(|due| shakedown_clock::now().duration_since(due).as_secs() > grace)
}

/// Each container must say how much CPU and memory it takes, where a quota has `limited` that. Gives who does not.
pub fn unspecified<'a>(spec: &Value, limited: impl Iterator<Item = &'a str>) -> Option<String> {
    if spec["resources"].entries().any(|(_, amounts)| !amounts.is_empty()) {
        return None;
    }
    let lack = |name| {
        let (side, resource) = meaning(name).filter(|(_, resource)| matches!(*resource, "cpu" | "memory"))?;
        let containers = spec["containers"].items().iter().chain(spec["initContainers"].items());
        let silent = containers.filter(|container| container["resources"][side][resource].is_null());
        let names = Vec::from_iter(BTreeSet::from_iter(silent.map(|container| container["name"].text())));
        (!names.is_empty()).then(|| format!("{name} for: {}", names.join(",")))
    };
    let lacks = Vec::from_iter(limited.filter_map(lack));
    (!lacks.is_empty()).then(|| format!("must specify {}", lacks.join("; ")))
}
