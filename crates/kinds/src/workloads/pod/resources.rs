//! Requests and limits: their validation, their sums and the quality of service that follows from them.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use shakedown_objects::quantity::Quantity;
use shakedown_objects::{Feature, Reason, Str, Value, names, object, quoted};

use super::{containers, is_sidecar};
use crate::field::Field;
use crate::platform::quantity;
use crate::platform::resources::{self, validate_amount};

const HUGE_PAGES: &str = "hugepages-";
/// The resources that decide the quality of service, and that can be resized.
pub(super) const COMPUTE: [&str; 2] = ["cpu", "memory"];

/// The most that a pod's containers hold at any one time. `side` is `requests` or `limits`.
pub fn container_totals(spec: &Value, side: &str) -> BTreeMap<Str, Quantity> {
    let add = |totals: &mut BTreeMap<Str, Quantity>, container: &Value| {
        for (name, amount) in container["resources"][side].entries() {
            let total = totals.entry(name.clone()).or_default();
            *total = *total + quantity(amount);
        }
    };
    let (mut running, mut peaks) = (BTreeMap::new(), Vec::new());
    for container in spec["initContainers"].items() {
        if is_sidecar(container) {
            add(&mut running, container);
        } else {
            let mut peak = running.clone();
            add(&mut peak, container);
            peaks.push(peak);
        }
    }
    spec["containers"].items().iter().for_each(|container| add(&mut running, container));
    for (name, peak) in peaks.into_iter().flatten() {
        running.entry(name).and_modify(|total| *total = peak.max(*total)).or_insert(peak);
    }
    running
}

pub(crate) fn quality_of_service(spec: &Value) -> &'static str {
    let containers = spec["containers"].items().iter().chain(spec["initContainers"].items());
    let own = &spec["resources"];
    let has_own = Feature::PodLevelResourcesFixKubeletQOSClass.choose(!own.is_empty(), own.is_set());
    let holders: Vec<_> = if has_own { vec![spec] } else { containers.collect() };
    let amounts = |side: &'static str, name: &'static str| {
        let amounts = holders.iter().map(move |holder| quantity(&holder["resources"][side][name]));
        amounts.filter(|amount| amount.sign() > 0)
    };
    let total = |side, name| amounts(side, name).fold(Quantity::default(), |total, amount| total + amount);
    let is_pinned = |name| {
        amounts("limits", name).count() == holders.len() && total("requests", name) == total("limits", name)
    };
    if COMPUTE.into_iter().all(|name| total("requests", name).is_zero() && total("limits", name).is_zero()) {
        "BestEffort"
    } else if COMPUTE.into_iter().all(is_pinned) {
        "Guaranteed"
    } else {
        "Burstable"
    }
}

/// A pod with limits of its own requests what its containers do, or else those limits.
pub(super) fn default_pod_level(spec: &mut Value) {
    if spec["resources"]["limits"].is_empty() && spec["resources"]["requests"].is_empty() {
        return;
    }
    for (name, total) in container_totals(spec, "limits") {
        if name.starts_with(HUGE_PAGES) && spec["resources"]["requests"][name.as_str()].is_null() {
            spec["resources"]["limits"].set_default(&name, total.to_string());
        }
    }
    let limits = spec["resources"]["limits"].clone();
    if limits.is_empty() && !Feature::PodLevelResourcesFixDefaulting.is_on() {
        return;
    }
    for (name, total) in container_totals(spec, "requests") {
        if COMPUTE.contains(&name.as_str()) {
            spec["resources"]["requests"].set_default(&name, total.to_string());
        }
    }
    for (name, limit) in limits.entries().filter(|(name, _)| suits_pod_level(name)) {
        spec["resources"]["requests"].set_default(name, limit);
    }
}

/// The same after admission, where newer versions do it. They also limit the pod if all its containers are limited.
pub(super) fn complete_pod_level(spec: &mut Value) {
    if !Feature::PodLevelResourcesFixDefaulting.is_on() {
        return;
    }
    default_pod_level(spec);
    for (name, request) in
        spec["resources"]["requests"].clone().entries().filter(|(name, _)| suits_pod_level(name))
    {
        if containers(spec).all(|container| container["resources"]["limits"].get(name).is_some()) {
            let total = container_totals(spec, "limits").remove(name).unwrap_or_default();
            spec["resources"]["limits"].set_default(name, total.max(quantity(request)).to_string());
        }
    }
}

/// For a client that does not know the field.
pub(super) fn keep_pod_level(spec: &mut Value, old: &Value) {
    if Feature::PodLevelResourcesFixDefaulting.is_on() {
        spec.set_default("resources", &old["resources"]);
    }
}

fn suits_pod_level(name: &str) -> bool {
    COMPUTE.contains(&name) || name.starts_with(HUGE_PAGES)
}

/// Checks the name of a resource that a container may use.
pub(in crate::workloads) fn validate_container_resource(name: &Field) {
    resources::validate_container_name(name.text(), name);
}

pub(super) fn validate_container(resources: &Field, spec: &Value) {
    validate_amounts(resources, validate_container_resource);
    validate_claims(&resources.child("claims"), spec);
}

pub(crate) fn validate_overhead(overhead: &Field) {
    if overhead.is_set() {
        validate_container(&overhead.holding(&object! { "limits" => overhead.value }), &Value::Null);
    }
}

pub(super) fn validate_pod_level(spec: &Field) {
    let Some(resources) = spec.optional("resources") else { return };
    if spec["os"]["name"] == "windows" {
        return resources.forbidden("may not be set for a windows pod");
    }
    resources.child("claims").forbid_if_set("claims may not be set for Resources at pod-level");
    validate_amounts(&resources, |name| {
        let before = name.problem_count();
        resources::validate_name(name.text(), name);
        if name.problem_count() == before && !suits_pod_level(name.text()) {
            name.one_of(&["cpu", HUGE_PAGES, "memory"]);
        }
    });
    validate_claims(&resources.child("claims"), spec);
    for side in ["requests", "limits"] {
        let own = resources.child(side);
        for (name, total) in container_totals(spec, side) {
            let amount = own.key(&name);
            if amount.is_set()
                && total > quantity(&amount)
                && (side == "requests" || name.starts_with(HUGE_PAGES))
            {
                amount.invalid(format_args!(
                    "must be greater than or equal to aggregate container {side} of {total}"
                ));
            }
        }
    }
    for container in resources.child("containers").holding(&spec["containers"]).each() {
        for (name, limit) in container.at("resources.limits").entries() {
            let ceiling = &resources["limits"][name.as_str()];
            if ceiling.is_set() && quantity(limit) > quantity(ceiling) {
                let detail = format!("must be less than or equal to pod limits of {}", ceiling.text());
                container.key(name).child("limits").invalid_as(limit, detail);
            }
        }
    }
}

fn validate_amounts(resources: &Field, check_name: fn(&Field)) {
    let (limits, requests) = (resources.child("limits"), resources.child("requests"));
    for (name, _) in limits.entries() {
        let limit = limits.key(name);
        check_name(&limit.holding(&name.into()));
        validate_amount(name, &limit);
        validate_page_count(name, &limit);
    }
    for (name, _) in requests.entries() {
        let (request, limit) = (requests.key(name), limits.key(name));
        check_name(&request.holding(&name.into()));
        validate_amount(name, &request);
        let may_overcommit = resources::is_native(name) && !name.starts_with(HUGE_PAGES);
        let beside = |relation| {
            requests.invalid_as(
                request.value,
                format_args!("must be {relation} {name} limit of {}", limit.text()),
            );
        };
        if limit.is_null() && !may_overcommit {
            limits.required("Limit must be set for non overcommitable resources");
        } else if !may_overcommit && quantity(&request) != quantity(&limit) {
            beside("equal to");
        } else if limit.is_set() && quantity(&request) > quantity(&limit) {
            beside("less than or equal to");
        }
        validate_page_count(name, &request);
    }
    let names = || limits.entries().chain(requests.entries()).map(|(name, _)| name.as_str());
    if names().any(|name| name.starts_with(HUGE_PAGES)) && !names().any(|name| COMPUTE.contains(&name)) {
        resources.forbidden("HugePages require cpu or memory");
    }
}

fn validate_page_count(name: &str, amount: &Field) {
    let Some(size) = name.strip_prefix(HUGE_PAGES) else { return };
    let size: Quantity = size.parse().unwrap_or_default();
    if size.sign() <= 0 || !size.is_integer() || quantity(amount).value() % size.value() != 0 {
        amount.invalid(format_args!("{} is not positive integer multiple of {name}", amount.text()));
    }
}

fn validate_claims(claims: &Field, spec: &Value) {
    let declared = spec["resourceClaims"].items().iter().map(|claim| claim["name"].text());
    let declared: BTreeSet<_> = declared.filter(|name| !name.is_empty() && !claims.is_empty()).collect();
    let (mut whole, mut parts, mut partly) = (HashSet::new(), HashSet::new(), HashSet::new());
    for claim in claims.each() {
        let (name, request) = (claim.value["name"].text(), claim.value["request"].text());
        if name.is_empty() {
            claim.required("");
            continue;
        }
        if whole.contains(name) || (request.is_empty() && partly.contains(name)) {
            claim.duplicate(name);
        } else if request.is_empty() {
            whole.insert(name);
        } else {
            claim.child("request").check(names::dns_label);
            partly.insert(name);
            if !parts.insert((name, request)) {
                claim.duplicate(format!("{name}/{request}"));
            }
        }
        if !declared.contains(name) {
            let choices = match Vec::from_iter(declared.iter().copied()).join(", ") {
                none if none.is_empty() => " which is empty".to_owned(),
                some => format!(": {some}"),
            };
            let detail = format!("must be one of the names in pod.spec.resourceClaims{choices}");
            claim.add(Reason::NotFound, Some(quoted(name)), detail);
        }
    }
}
