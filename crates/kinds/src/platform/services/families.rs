//! The fields that say which addresses a Service has.

use shakedown_objects::{Problems, Value, list};

use super::{has_address, has_health_check, is_headless, node_ports, wants_node_ports};
use crate::field::{Field, inspect};
use crate::platform::addresses;
use crate::platform::values::fill;

const FAMILIES: [&str; 2] = ["IPv4", "IPv6"];

/// Readies a spec for allocation: keeps what `old` was allocated, and fills in `clusterIPs`, `ipFamilies` and
/// `ipFamilyPolicy` for a cluster that has these `families`. For a create, `old` is null.
pub fn settle(spec: &mut Value, old: &Value, families: &[&str]) -> Result<(), Problems> {
    if old.is_set() {
        inherit(spec, old);
    }
    let (address, addresses) = (spec["clusterIP"].clone(), &spec["clusterIPs"]);
    if address.is_set() && address != old["clusterIP"] && *addresses == old["clusterIPs"] {
        spec.set("clusterIPs", list![address]);
    } else if address.is_set() && address == old["clusterIP"] {
        fill(spec, "clusterIPs", &old["clusterIPs"]);
    } else if address.is_null() && *addresses == old["clusterIPs"] {
        spec.remove("clusterIPs");
    }
    if !has_address(spec) {
        return Ok(());
    }
    // With no address and no pods of its own, a Service can stand for endpoints of either family.
    let is_manual = spec["clusterIP"] == "None" && spec["selector"].is_empty();
    spec.set_default("ipFamilyPolicy", &old["ipFamilyPolicy"]);
    spec.set_default("ipFamilyPolicy", if is_manual { "RequireDualStack" } else { "SingleStack" });
    let is_single = spec["ipFamilyPolicy"] == "SingleStack";

    step(spec, validate)?;
    for list in ["clusterIPs", "ipFamilies"] {
        if is_single && spec[list].items().len() > 1 && spec[list] == old[list] {
            spec.set(list, list![&old[list][0]]);
        }
    }
    step(spec, |spec| validate_policy(&spec, old, families))?;
    let unnamed = spec["clusterIPs"].texts().skip(spec["ipFamilies"].items().len());
    Vec::from_iter(unnamed.filter_map(family_of)).into_iter().for_each(|it| spec["ipFamilies"].push(it));
    if !is_manual {
        step(spec, |spec| validate_against_cluster(&spec, families))?;
    }
    fill(spec, "ipFamilies", list![families[0]]);
    if (is_manual || families.len() > 1) && !is_single && spec["ipFamilies"].items().len() == 1 {
        let other = FAMILIES.into_iter().find(|other| spec["ipFamilies"][0] != *other);
        spec["ipFamilies"].push(other);
    }
    Ok(())
}

/// Each step of the checks refuses by itself.
fn step(spec: &Value, check: impl FnOnce(Field)) -> Result<(), Problems> {
    let mut problems = Problems::default();
    inspect(spec, &mut problems, |root| check(root.child("spec").holding(spec)));
    if problems.is_empty() { Ok(()) } else { Err(problems) }
}

/// An update need not repeat what was allocated.
fn inherit(spec: &mut Value, old: &Value) {
    if has_address(old) && has_address(spec) {
        fill(spec, "clusterIP", &old["clusterIP"]);
        fill(spec, "clusterIPs", &old["clusterIPs"]);
    }
    if wants_node_ports(old) && wants_node_ports(spec) {
        let named = node_ports(spec);
        for port in spec.each_mut("ports") {
            let before = old["ports"].items().iter().find(|before| before["name"] == port["name"]);
            let node_port = before.and_then(|before| before["nodePort"].as_int());
            port.set_default("nodePort", node_port.filter(|node_port| !named.contains(node_port)));
        }
    }
    if has_health_check(old) && has_health_check(spec) {
        spec.set_default("healthCheckNodePort", &old["healthCheckNodePort"]);
    }
}

pub(super) fn validate(spec: Field) {
    let (all, families) = (spec.child("clusterIPs"), spec.child("ipFamilies"));
    if spec["clusterIP"].is_null() && all.is_set() {
        all.invalid("must be empty when `clusterIP` is not specified");
    } else if all[0] != spec["clusterIP"] && all.require() {
        all.invalid("first value must match `clusterIP`");
    }
    let mut seen = std::collections::HashSet::new();
    for family in families.each() {
        family.one_of(&FAMILIES);
        if !seen.insert(family.value.text()) {
            family.repeats();
        }
    }
    if let Some(policy) = spec.optional("ipFamilyPolicy") {
        policy.one_of(&["PreferDualStack", "RequireDualStack", "SingleStack"]);
    }
    if is_headless(&spec) {
        return;
    }
    if all[0] == "None" {
        all.invalid("'None' must be the first and only value");
    }
    all.each().skip(usize::from(all[0] == "None")).for_each(|address| address.check(addresses::lenient));
    if all.items().len() > 2 {
        all.invalid("may only hold up to 2 values");
    }
    let Some(found) = all.texts().map(family_of).collect::<Option<Vec<_>>>() else { return };
    if found.len() > 1 && found.iter().all(|family| *family == found[0]) {
        all.invalid("may specify no more than one IP for each IP family");
    }
    for (position, (address, wanted)) in all.each().zip(families.texts()).enumerate() {
        if FAMILIES.contains(&wanted) && found[position] != wanted {
            address.invalid(format!("expected an {wanted} value as indicated by `ipFamilies[{position}]`"));
        }
    }
}

fn family_of(address: &str) -> Option<&'static str> {
    addresses::parse(address).map(addresses::family)
}

fn validate_policy(spec: &Field, old: &Value, cluster: &[&str]) {
    let refuse = |rule: &str| spec.child("ipFamilyPolicy").invalid(rule);
    let count = |spec: &Value, field: &str| spec[field].items().len();
    for (field, what) in [("clusterIPs", "cluster IPs"), ("ipFamilies", "IP families")] {
        if spec["ipFamilyPolicy"] == "SingleStack" && count(spec, field) == 2 {
            refuse(&format!(
                "must be 'RequireDualStack' or 'PreferDualStack' when multiple {what} are specified"
            ));
        }
    }
    for (field, what) in [("clusterIPs", "cluster IP"), ("ipFamilies", "IP family")] {
        if spec["ipFamilyPolicy"] != "SingleStack" && (1..count(old, field)).contains(&count(spec, field)) {
            refuse(&format!("must be 'SingleStack' to release the secondary {what}"));
        }
    }
    for (position, address) in spec["clusterIPs"].texts().enumerate().skip(count(spec, "ipFamilies")) {
        if let Some(family) = family_of(address).filter(|family| !cluster.contains(family)) {
            let fault = format!("{family} is not configured on this cluster");
            spec.child("clusterIPs").item(position).invalid_as(&spec["clusterIPs"], fault);
        }
    }
}

fn validate_against_cluster(spec: &Field, cluster: &[&str]) {
    if spec["ipFamilyPolicy"] == "RequireDualStack" && cluster.len() < 2 {
        spec.child("ipFamilyPolicy").invalid("this cluster is not configured for dual-stack services");
    }
    for family in spec.child("ipFamilies").each().filter(|family| !cluster.contains(&family.text())) {
        family.invalid("not configured on this cluster");
    }
}
