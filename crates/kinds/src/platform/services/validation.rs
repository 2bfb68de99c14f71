//! What a Service may say, once its addresses and ports are allocated.

use std::collections::HashSet;

use shakedown_objects::{Value, is_worded_as, metadata, names, object};

use super::{
    HINTS_ANNOTATION, MODE_ANNOTATION, families, has_address, has_health_check, has_node_ports, is_external,
    is_headless, is_load_balancer,
};
use crate::field::Field;
use crate::platform::{addresses, endpoints};

const ONLY_LOAD_BALANCERS: &str = "may only be used when `type` is 'LoadBalancer'";
const POLICIES: [&str; 2] = ["Cluster", "Local"];

pub(super) fn validate(service: &Field) {
    let (spec, annotations) = (service.child("spec"), service.child("metadata.annotations"));
    let (hints, mode) = (&annotations[HINTS_ANNOTATION], annotations.key(MODE_ANNOTATION));
    if hints.is_set() && mode.is_set() && *hints != *mode {
        mode.invalid(format!("must match annotations[{HINTS_ANNOTATION}] when both are specified"));
    }
    validate_type(&spec);
    validate_ports(&spec);
    spec.child("selector").apply(metadata::validate_labels);
    spec.child("sessionAffinity").one_of(&["ClientIP", "None"]);
    let timeout = spec.child("sessionAffinityConfig.clientIP.timeoutSeconds");
    if spec["sessionAffinity"] == "ClientIP" && !(1..=86400).contains(&timeout.int()) {
        timeout.invalid("must be greater than 0 and less than 86400");
    }
    if has_address(&spec) {
        families::validate(spec);
    }
    for address in spec.child("externalIPs").each() {
        let is_address = addresses::lenient(address.text()).is_empty();
        address.check(if is_address { addresses::reachable } else { addresses::lenient });
    }
    spec.child("type").one_of(&["ClusterIP", "ExternalName", "LoadBalancer", "NodePort"]);
    validate_port_numbers(&spec);
    validate_source_ranges(&spec, &annotations);
    if !is_load_balancer(&spec) {
        spec.child("allocateLoadBalancerNodePorts").forbid_if_set(ONLY_LOAD_BALANCERS);
    }
    validate_class(&spec);
    validate_traffic(&spec);
}

fn validate_type(spec: &Field) {
    if !has_address(spec) {
        for field in ["clusterIPs", "ipFamilies", "ipFamilyPolicy"] {
            spec.child(field).forbid_if_set("may not be set for ExternalName services");
        }
        let name = spec.child("externalName");
        match name.text().strip_suffix('.').unwrap_or(name.text()) {
            "" => name.required(""),
            host => name.check_text(host, names::dns_subdomain),
        }
    } else if !is_headless(spec) {
        spec.child("ports").require();
    } else if has_node_ports(spec) {
        let rule = format!("may not be set to 'None' for {} services", spec["type"].text());
        spec.child("clusterIPs").item(0).invalid(rule);
    }
}

fn validate_ports(spec: &Field) {
    let (ports, mut seen) = (spec.child("ports"), HashSet::new());
    for port in ports.each() {
        endpoints::validate_port_name(&port, &ports);
        if port.value["name"].as_str().is_some_and(|name| !seen.insert(name)) {
            port.child("name").repeats();
        }
        port.child("port").check_port();
        port.child("protocol").one_of(&endpoints::PROTOCOLS);
        port.child("targetPort").check_port();
        port.child("appProtocol").check_if_set(names::qualified_name);
    }
}

fn validate_port_numbers(spec: &Field) {
    let ports = spec.child("ports");
    for port in ports.each().filter(|_| spec["type"] == "ClusterIP") {
        port.child("nodePort").forbid_if_set("may not be used when `type` is 'ClusterIP'");
    }
    let repeats = |number: &'static str| {
        let mut seen = HashSet::new();
        ports.each().filter(move |port| !seen.insert((port.value["protocol"].text(), port[number].int())))
    };
    for port in repeats("nodePort").filter(|port| port["nodePort"].is_set()) {
        port.child("nodePort").duplicate(&port["nodePort"]);
    }
    for port in repeats("port") {
        let key = object! { "protocol" => &port["protocol"], "port" => &port["port"] };
        port.holding(&key).duplicate_struct("ServicePort", "");
    }
}

fn validate_source_ranges(spec: &Field, annotations: &Field) {
    let listed = spec.child("LoadBalancerSourceRanges").holding(&spec["loadBalancerSourceRanges"]);
    let annotation = annotations.key("service.beta.kubernetes.io/load-balancer-source-ranges");
    let ranges = if listed.is_set() { listed } else { annotation };
    if ranges.is_set() && !is_load_balancer(spec) {
        ranges.forbidden(ONLY_LOAD_BALANCERS);
    }
    ranges.each().for_each(|range| range.check_text(range.text().trim(), addresses::lenient_range));
    for range in ranges.text().split(',').filter(|_| !ranges.text().trim().is_empty()) {
        ranges.check_text(range.trim(), addresses::lenient_range);
    }
}

fn validate_class(spec: &Field) {
    match spec.optional("loadBalancerClass") {
        Some(class) if is_load_balancer(spec) => class.check(names::qualified_name),
        Some(class) => class.forbidden(ONLY_LOAD_BALANCERS),
        None => {}
    }
}

fn validate_traffic(spec: &Field) {
    let (external, health_check) = (spec.child("externalTrafficPolicy"), spec.child("healthCheckNodePort"));
    if is_external(spec) {
        external.one_of(&POLICIES);
    } else if external.is_set() {
        external.invalid("may only be set for externally-accessible services");
    }
    if !has_health_check(spec) && health_check.is_set() {
        let rule = "may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'";
        health_check.invalid(rule);
    }
    if let Some(internal) = spec.optional("internalTrafficPolicy") {
        internal.one_of(&POLICIES);
    }
    if let Some(distribution) = spec.optional("trafficDistribution") {
        distribution.one_of(&["PreferClose", "PreferSameZone", "PreferSameNode"]);
    }
}

pub(super) fn validate_change(spec: Field, old: &Value) {
    const SET_ONCE: &str = "may not change once set";
    let keep = |field: &str| {
        let list = spec.child(field);
        for (position, before) in old[field].items().iter().enumerate().take(list.items().len().max(1)) {
            if list[position] != *before {
                list.item(position).invalid_as(list.value, SET_ONCE);
            }
        }
    };
    if has_address(&spec) && has_address(old) {
        keep("clusterIPs");
        if !is_headless(&spec) && !is_headless(old) {
            keep("ipFamilies");
        }
    }
    if is_load_balancer(&spec)
        && is_load_balancer(old)
        && spec["loadBalancerClass"] != old["loadBalancerClass"]
    {
        spec.child("loadBalancerClass").invalid_as(&spec["loadBalancerClass"], SET_ONCE);
    }
    validate_class(&spec);
    let port = spec.child("healthCheckNodePort");
    if has_health_check(&spec) && has_health_check(old) && *port != old["healthCheckNodePort"] {
        port.forbid_if_set("field is immutable");
    }
}

pub(super) fn validate_status(service: &Field) {
    let entries = service.child("status.loadBalancer.ingress");
    if !is_load_balancer(&service["spec"]) {
        return entries.forbid_if_set("may only be used when `spec.type` is 'LoadBalancer'");
    }
    for entry in entries.each() {
        entry.child("ip").check_if_set(addresses::lenient);
        match entry.optional("ipMode") {
            Some(mode) if entry["ip"].is_set() => mode.one_of(&["Proxy", "VIP"]),
            Some(mode) => mode.forbidden("may not be specified when `ip` is not set"),
            None => {}
        }
        addresses::validate_load_balancer_host(&entry);
    }
}

pub(super) fn warn(service: &Field) {
    let spec = service.child("spec");
    if service.annotations()[HINTS_ANNOTATION].is_set() {
        let advice = format!("please use {MODE_ANNOTATION} instead");
        service.warn_plainly(format!("annotation {HINTS_ANNOTATION} is deprecated, {advice}"));
    }
    let ignored = |field: &str, is_given: bool, when: &str| {
        if is_given {
            service.warn_plainly(format!("spec.{field} is ignored {when}"));
        }
    };
    spec.child("clusterIPs").each().for_each(|address| addresses::warn(&address));
    if spec["type"] == "ClusterIP" && is_headless(&spec) {
        const HEADLESS: &str = "for headless services";
        ignored("loadBalancerIP", spec["loadBalancerIP"].is_set(), HEADLESS);
        ignored("externalIPs", spec["externalIPs"].is_set(), HEADLESS);
        ignored("SessionAffinity", spec["sessionAffinity"] != "None", HEADLESS);
    }
    if spec["externalIPs"].is_set() && has_address(&spec) && !is_headless(&spec) && is_worded_as(36) {
        let warning = "spec.externalIPs is deprecated and may no longer be implemented in some clusters";
        service.warn_plainly(warning.to_owned());
    }
    spec.child("externalIPs").each().for_each(|address| addresses::warn(&address));
    addresses::warn(&spec.child("loadBalancerIP"));
    spec.child("loadBalancerSourceRanges").each().for_each(addresses::warn_of_range);
    if has_address(&spec) {
        ignored("externalName", spec["externalName"].is_set(), r#"when spec.type is not "ExternalName""#);
    } else {
        ignored("externalIPs", spec["externalIPs"].is_set(), r#"when spec.type is "ExternalName""#);
    }
    if spec["trafficDistribution"] == "PreferClose" && is_worded_as(35) {
        spec.child("trafficDistribution").warn(r#""PreferClose" is deprecated; use "PreferSameZone""#);
    }
}
