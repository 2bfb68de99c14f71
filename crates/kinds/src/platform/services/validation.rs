//! What a Service may say, once its addresses and ports are allocated.

use std::collections::HashSet;

use shakedown_objects::{Path, Problems, Reason, Value, names, object};

use super::{
    HINTS_ANNOTATION, MODE_ANNOTATION, families, has_address, has_health_check, has_node_ports, is_external,
    is_headless, is_load_balancer,
};
use crate::platform::field::{Field, go_struct};
use crate::platform::{addresses, endpoints};

const ONLY_LOAD_BALANCERS: &str = "may only be used when `type` is 'LoadBalancer'";
const POLICIES: [&str; 2] = ["Cluster", "Local"];

pub(super) fn validate(service: &Value, problems: &mut Problems) {
    let (spec, annotations) = (Field::of(service, "spec"), Field::of(service, "metadata.annotations"));
    let (hints, mode) = (&annotations[HINTS_ANNOTATION], annotations.key(MODE_ANNOTATION));
    if hints.is_set() && mode.is_set() && *hints != *mode {
        mode.invalid(format!("must match annotations[{HINTS_ANNOTATION}] when both are specified"), problems);
    }
    validate_type(&spec, problems);
    validate_ports(&spec, problems);
    spec.child("selector").check_labels(problems);
    spec.child("sessionAffinity").one_of(&["ClientIP", "None"], problems);
    let timeout = spec.child("sessionAffinityConfig.clientIP.timeoutSeconds");
    if spec["sessionAffinity"] == "ClientIP" && !(1..=86400).contains(&timeout.int()) {
        timeout.invalid("must be greater than 0 and less than 86400", problems);
    }
    if has_address(&spec) {
        families::validate(spec, problems);
    }
    for address in spec.child("externalIPs").each() {
        let is_address = addresses::parse(address.text()).is_some();
        address.check(if is_address { addresses::reachable } else { addresses::lenient }, problems);
    }
    spec.child("type").one_of(&["ClusterIP", "ExternalName", "LoadBalancer", "NodePort"], problems);
    validate_port_numbers(&spec, problems);
    validate_source_ranges(&spec, &annotations, problems);
    if !is_load_balancer(&spec) {
        spec.child("allocateLoadBalancerNodePorts").forbid(ONLY_LOAD_BALANCERS, problems);
    }
    validate_class(&spec, problems);
    validate_traffic(&spec, problems);
}

fn validate_type(spec: &Field, problems: &mut Problems) {
    if !has_address(spec) {
        for field in ["clusterIPs", "ipFamilies", "ipFamilyPolicy"] {
            spec.child(field).forbid("may not be set for ExternalName services", problems);
        }
        let name = spec.child("externalName");
        match name.text().strip_suffix('.').unwrap_or(name.text()) {
            "" => problems.required(&name.path, ""),
            host => problems.check(&name.path, host, names::dns_subdomain),
        }
    } else if !is_headless(spec) {
        spec.child("ports").require("", problems);
    } else if has_node_ports(spec) {
        let rule = format!("may not be set to 'None' for {} services", spec["type"].text());
        problems.invalid(&Path::new("spec.clusterIPs[0]"), "None", rule);
    }
}

fn validate_ports(spec: &Field, problems: &mut Problems) {
    let (ports, mut seen) = (spec.child("ports"), HashSet::new());
    for port in ports.each() {
        endpoints::validate_port_name(&port, &ports, problems);
        if port.value["name"].as_str().is_some_and(|name| !seen.insert(name)) {
            port.child("name").duplicate(problems);
        }
        port.child("port").check_port(problems);
        port.child("protocol").one_of(&endpoints::PROTOCOLS, problems);
        port.child("targetPort").check_port(problems);
        port.child("appProtocol").check_optional(names::qualified_name, problems);
    }
}

fn validate_port_numbers(spec: &Field, problems: &mut Problems) {
    let ports = spec.child("ports");
    for port in ports.each().filter(|_| spec["type"] == "ClusterIP") {
        port.child("nodePort").forbid("may not be used when `type` is 'ClusterIP'", problems);
    }
    let repeats = |number: &'static str| {
        let mut seen = HashSet::new();
        ports.each().filter(move |port| !seen.insert((port.value["protocol"].text(), port[number].int())))
    };
    for port in repeats("nodePort").filter(|port| port["nodePort"].is_set()) {
        problems.duplicate(&port.path.child("nodePort"), &port["nodePort"]);
    }
    for port in repeats("port") {
        let key = object! { "protocol" => &port["protocol"], "port" => &port["port"] };
        let (text, zero) = (Value::from(""), Value::Int(0));
        let fields = [
            ("Name", text.clone()),
            ("Protocol", text),
            ("AppProtocol", Value::Null),
            ("Port", zero.clone()),
            ("TargetPort", zero.clone()),
            ("NodePort", zero),
        ];
        problems.add(Reason::Duplicate, &port.path, go_struct(&key, &fields), "");
    }
}

fn validate_source_ranges(spec: &Field, annotations: &Field, problems: &mut Problems) {
    let listed =
        spec.child("loadBalancerSourceRanges").reported_at(Path::new("spec.LoadBalancerSourceRanges"));
    let annotation = annotations.key("service.beta.kubernetes.io/load-balancer-source-ranges");
    let ranges = if listed.is_set() { listed } else { annotation };
    if ranges.is_set() && !is_load_balancer(spec) {
        problems.forbidden(&ranges.path, ONLY_LOAD_BALANCERS);
    }
    ranges
        .each()
        .for_each(|range| problems.check(&range.path, range.text().trim(), addresses::lenient_range));
    for range in ranges.text().split(',').filter(|_| !ranges.text().trim().is_empty()) {
        problems.check(&ranges.path, range.trim(), addresses::lenient_range);
    }
}

fn validate_class(spec: &Field, problems: &mut Problems) {
    match spec.optional("loadBalancerClass") {
        Some(class) if is_load_balancer(spec) => class.check(names::qualified_name, problems),
        Some(class) => problems.forbidden(&class.path, ONLY_LOAD_BALANCERS),
        None => {}
    }
}

fn validate_traffic(spec: &Field, problems: &mut Problems) {
    let (external, health_check) = (spec.child("externalTrafficPolicy"), spec.child("healthCheckNodePort"));
    if is_external(spec) {
        external.one_of(&POLICIES, problems);
    } else if external.is_set() {
        external.invalid("may only be set for externally-accessible services", problems);
    }
    if !has_health_check(spec) && health_check.is_set() {
        let rule = "may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'";
        health_check.invalid(rule, problems);
    }
    if let Some(internal) = spec.optional("internalTrafficPolicy") {
        internal.one_of(&POLICIES, problems);
    }
    if let Some(distribution) = spec.optional("trafficDistribution") {
        distribution.one_of(&["PreferClose", "PreferSameZone", "PreferSameNode"], problems);
    }
}

pub(super) fn validate_change(spec: Field, old: &Value, problems: &mut Problems) {
    const SET_ONCE: &str = "may not change once set";
    let mut keep_first = |field: &str| {
        let list = spec.child(field);
        if list[0] != old[field][0] {
            problems.invalid(&list.path.index(0), list.value, SET_ONCE);
        }
    };
    if has_address(&spec) && has_address(old) {
        keep_first("clusterIPs");
        if !is_headless(&spec) && !is_headless(old) {
            keep_first("ipFamilies");
        }
    }
    if is_load_balancer(&spec)
        && is_load_balancer(old)
        && spec["loadBalancerClass"] != old["loadBalancerClass"]
    {
        spec.child("loadBalancerClass").invalid(SET_ONCE, problems);
    }
    validate_class(&spec, problems);
    let port = spec.child("healthCheckNodePort");
    if has_health_check(&spec) && has_health_check(old) && *port != old["healthCheckNodePort"] {
        port.forbid("field is immutable", problems);
    }
}

pub(super) fn validate_status(service: &Value, problems: &mut Problems) {
    let entries = Field::of(service, "status.loadBalancer.ingress");
    if !is_load_balancer(&service["spec"]) {
        return entries.forbid("may only be used when `spec.type` is 'LoadBalancer'", problems);
    }
    for entry in entries.each() {
        entry.child("ip").check_optional(addresses::lenient, problems);
        match entry.optional("ipMode") {
            Some(mode) if entry["ip"].is_set() => mode.one_of(&["Proxy", "VIP"], problems),
            Some(mode) => problems.forbidden(&mode.path, "may not be specified when `ip` is not set"),
            None => {}
        }
        addresses::validate_load_balancer_host(&entry, problems);
    }
}
