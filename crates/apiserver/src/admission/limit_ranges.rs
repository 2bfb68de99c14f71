//! The defaults and bounds that a namespace's LimitRanges set on pods and claims.

use std::collections::HashSet;

use shakedown_kinds::platform::quantity;
use shakedown_kinds::workloads::pod::container_totals;
use shakedown_objects::{Value, object};

use crate::operation::Operation;

/// Says which amounts of a pod are not its author's.
const ANNOTATION: &str = "kubernetes.io/limit-ranger";

/// Gives the containers of a new pod the amounts that they leave out.
pub(super) fn fill_in(operation: &Operation, pod: &mut Value) {
    for range in operation.server.objects("limitranges", operation.namespace) {
        let mut changes = Vec::new();
        for (list, called) in [("containers", "container"), ("initContainers", "init container")] {
            for container in pod["spec"].each_mut(list) {
                for (defaults, side, noun) in
                    [("defaultRequest", "requests", "request"), ("default", "limits", "limit")]
                {
                    let mut filled = Vec::new();
                    for (name, amount) in
                        of_type(&range, "Container").rev().flat_map(|limit| limit[defaults].entries())
                    {
                        if container["resources"][side][name.as_str()].is_null() {
                            container["resources"][side].set(name, amount);
                            filled.push(name.as_str());
                        }
                    }
                    if !filled.is_empty() {
                        filled.sort_unstable();
                        changes.push(format!(
                            "{} {noun} for {called} {}",
                            filled.join(", "),
                            container["name"].text()
                        ));
                    }
                }
            }
        }
        if !changes.is_empty() {
            pod["metadata"]["annotations"]
                .set(ANNOTATION, format!("LimitRanger plugin set: {}", changes.join("; ")));
        }
    }
}

fn of_type<'a>(range: &'a Value, kind: &'a str) -> impl DoubleEndedIterator<Item = &'a Value> {
    range["spec"]["limits"].items().iter().filter(move |limit| limit["type"] == kind)
}

pub(super) fn validate(operation: &Operation, object: &Value, old: Option<&Value>) -> Result<(), String> {
    let is_pod = match (operation.resource.collection.as_str(), operation.subresource, old) {
        (_, _, Some(old)) if old.is_being_deleted() => return Ok(()),
        ("pods", "", None) | ("pods", "resize", _) => true,
        ("persistentvolumeclaims", "", _) => false,
        _ => return Ok(()),
    };
    let spec = &object["spec"];
    for range in operation.server.objects("limitranges", operation.namespace) {
        let mut faults = Vec::new();
        for limit in range["spec"]["limits"].items() {
            let mut check = |resources: &Value| faults.extend(breaches(limit, resources));
            match (limit["type"].text(), is_pod) {
                ("Container", true) => {
                    let containers = spec["containers"].items().iter().chain(spec["initContainers"].items());
                    containers.for_each(|container| check(&container["resources"]));
                }
                ("Pod", true) => check(&pod_totals(spec)),
                ("PersistentVolumeClaim", false) => {
                    check(&object! { "requests" => &spec["resources"]["requests"] })
                }
                _ => {}
            }
        }
        let mut seen = HashSet::new();
        faults.retain(|fault| seen.insert(fault.clone()));
        match faults.as_slice() {
            [] => {}
            [only] => return Err(only.clone()),
            several => return Err(format!("[{}]", several.join(", "))),
        }
    }
    Ok(())
}

/// A pod's own amounts, and the sums of its containers' where it has none.
fn pod_totals(spec: &Value) -> Value {
    let mut totals = spec["resources"].clone();
    for side in ["requests", "limits"] {
        for (name, total) in container_totals(spec, side) {
            totals[side].set_default(&name, total.to_string());
        }
    }
    totals
}

fn breaches(limit: &Value, resources: &Value) -> Vec<String> {
    let holder = limit["type"].text();
    let amounts =
        |name: &str| [("request", &resources["requests"][name]), ("limit", &resources["limits"][name])];
    let mut found = Vec::new();
    for (key, called) in [("min", "minimum"), ("max", "maximum")] {
        for (name, bound) in limit[key].entries() {
            // The first is the one that must be there.
            let mut amounts = amounts(name);
            if key == "max" && holder != "PersistentVolumeClaim" {
                amounts.reverse();
            }
            let is_beyond = |amount: &Value| {
                amount.is_set()
                    && if key == "min" {
                        quantity(amount) < quantity(bound)
                    } else {
                        quantity(amount) > quantity(bound)
                    }
            };
            let rule = format!("{called} {name} usage per {holder} is {}", bound.text());
            if amounts[0].1.is_null() {
                found.push(format!("{rule}.  No {} is specified", amounts[0].0));
            } else if let Some((side, amount)) = amounts.into_iter().find(|(_, amount)| is_beyond(amount)) {
                found.push(format!("{rule}, but {side} is {}", amount.text()));
            }
        }
    }
    for (name, most) in limit["maxLimitRequestRatio"].entries().filter(|_| holder != "PersistentVolumeClaim")
    {
        let rule = format!("{name} max limit to request ratio per {holder} is {}", most.text());
        let amounts = amounts(name).map(|(side, amount)| (side, quantity(amount).milli_value()));
        let ratio = amounts[1].1 as f64 / amounts[0].1 as f64;
        if let Some((side, _)) = amounts.into_iter().find(|(_, amount)| *amount == 0) {
            found.push(format!("{rule}, but no {side} is specified or {side} is 0"));
        } else if ratio * 1000.0 > quantity(most).milli_value() as f64 {
            found.push(format!("{rule}, but provided ratio is {ratio:.6}"));
        }
    }
    found
}
