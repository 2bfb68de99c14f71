//! Services. The server allocates their addresses and ports between [`settle`] and `prepare_*`.

mod families;
mod validation;

use std::collections::BTreeSet;

pub use families::settle;
use shakedown_objects::selector::LabelSelector;
use shakedown_objects::{Feature, Problems, Value, list, object};

use super::cells;
use crate::field::{advise, inspect};
use crate::platform::values::fill;
use crate::table::{Column, age, or_none};
use crate::{Names, Strategy, Traits};

const HINTS_ANNOTATION: &str = "service.kubernetes.io/topology-aware-hints";
const MODE_ANNOTATION: &str = "service.kubernetes.io/topology-mode";
const AFFINITY_SECONDS: i64 = 3 * 3600;

pub(super) struct Service;

impl Strategy for Service {
    fn traits(&self) -> Traits {
        let names = Feature::RelaxedServiceNameValidation.choose(Names::Label, Names::LetterLabel);
        Traits { names, created_by_update: true, ..super::RETURNED }
    }

    fn default(&self, service: &mut Value) {
        let spec = &mut service["spec"];
        fill(spec, "sessionAffinity", "None");
        match spec["sessionAffinity"].text() {
            "None" => drop(spec.remove("sessionAffinityConfig")),
            "ClientIP" => {
                spec["sessionAffinityConfig"]["clientIP"].set_default("timeoutSeconds", AFFINITY_SECONDS)
            }
            _ => {}
        }
        fill(spec, "type", "ClusterIP");
        for port in spec.each_mut("ports") {
            fill(port, "protocol", "TCP");
            if port["targetPort"].int() == 0 && port["targetPort"].text().is_empty() {
                port.set("targetPort", port["port"].int());
            }
        }
        if is_external(spec) {
            fill(spec, "externalTrafficPolicy", "Cluster");
        }
        if spec["type"] == "ClusterIP" || has_node_ports(spec) {
            spec.set_default("internalTrafficPolicy", "Cluster");
        }
        if is_load_balancer(spec) {
            spec.set_default("allocateLoadBalancerNodePorts", true);
            for entry in service
                .each_mut("status.loadBalancer.ingress")
                .iter_mut()
                .filter(|entry| entry["ip"].is_set())
            {
                entry.set_default("ipMode", "VIP");
            }
        }
    }

    fn prepare_create(&self, service: &mut Value) {
        if !has_address(&service["spec"]) {
            service["spec"].remove("internalTrafficPolicy");
        }
    }

    fn prepare_update(&self, service: &mut Value, old: &Value) {
        drop_leftovers(&mut service["spec"], &old["spec"]);
        if !is_load_balancer(&service["spec"]) {
            service["status"].set("loadBalancer", object! {});
        }
        self.prepare_create(service);
    }

    fn validate_create(&self, service: &Value, problems: &mut Problems) {
        inspect(service, problems, validation::validate);
    }

    fn validate_update(&self, service: &Value, old: &Value, problems: &mut Problems) {
        inspect(service, problems, |service| {
            validation::validate_change(service.child("spec"), &old["spec"]);
            validation::validate(service);
        });
    }

    fn validate_subresource(
        &self,
        _subresource: &str,
        service: &Value,
        _old: &Value,
        problems: &mut Problems,
    ) {
        inspect(service, problems, validation::validate_status);
    }

    fn warnings(&self, service: &Value, _old: Option<&Value>) -> Vec<String> {
        advise(service, validation::warn)
    }

    fn selectable(&self, service: &Value, field: &str) -> Option<String> {
        matches!(field, "spec.clusterIP" | "spec.type").then(|| service.at(field).text().to_owned())
    }

    fn columns(&self) -> Vec<Column> {
        cells::named(&["Type", "Cluster-IP", "External-IP", "Port(s)", "Age", "Selector*"])
    }

    fn cells(&self, service: &Value) -> Value {
        let spec = &service["spec"];
        let outside =
            cells::joined(load_balancer_hosts(service).into_iter().chain(spec["externalIPs"].texts()), ",");
        let outside = match spec["type"].text() {
            "ExternalName" => spec["externalName"].text(),
            "LoadBalancer" if outside.is_empty() => "<pending>",
            _ => or_none(&outside),
        };
        let ports = spec["ports"].items().iter().map(|port| match port["nodePort"].int() {
            0 => format!("{}/{}", port["port"], port["protocol"].text()),
            node_port => format!("{}:{node_port}/{}", port["port"], port["protocol"].text()),
        });
        list![
            service.name(),
            spec["type"].text(),
            or_none(spec["clusterIP"].text()),
            outside,
            or_none(&cells::joined(ports, ",")),
            age(service),
            cells::selector(&LabelSelector::from_labels(&spec["selector"]))
        ]
    }
}

/// Where the load balancer of a Service or Ingress is reached.
pub(super) fn load_balancer_hosts(object: &Value) -> BTreeSet<&str> {
    let entries = object.at("status.loadBalancer.ingress").items().iter();
    entries.filter_map(|entry| entry["ip"].as_str().or(entry["hostname"].as_str())).collect()
}

/// Whether a spec has `clusterIP` at all, be it `None`.
pub fn has_address(spec: &Value) -> bool {
    spec["type"] != "ExternalName"
}

pub fn is_headless(spec: &Value) -> bool {
    spec["clusterIPs"].texts().eq(["None"])
}

pub fn has_node_ports(spec: &Value) -> bool {
    spec["type"] == "NodePort" || is_load_balancer(spec)
}

/// Whether a port that asks for no node port is given one.
pub fn wants_node_ports(spec: &Value) -> bool {
    spec["type"] == "NodePort" || is_load_balancer(spec) && spec["allocateLoadBalancerNodePorts"].is_true()
}

pub fn has_health_check(spec: &Value) -> bool {
    is_load_balancer(spec) && spec["externalTrafficPolicy"] == "Local"
}

pub fn node_ports(spec: &Value) -> BTreeSet<i64> {
    spec["ports"].items().iter().filter_map(|port| port["nodePort"].as_int()).collect()
}

fn is_load_balancer(spec: &Value) -> bool {
    spec["type"] == "LoadBalancer"
}

fn is_external(spec: &Value) -> bool {
    has_node_ports(spec) || spec["type"] == "ClusterIP" && !spec["externalIPs"].is_empty()
}

/// A change of type takes away the fields that the new type has no use for, unless the update changes them.
fn drop_leftovers(spec: &mut Value, old: &Value) {
    type Applies = fn(&Value) -> bool;
    let dependent: [(Applies, &[&str]); 7] = [
        (has_address, &["clusterIP", "clusterIPs"]),
        (has_address, &["ipFamilies"]),
        (has_address, &["ipFamilyPolicy"]),
        (has_health_check, &["healthCheckNodePort"]),
        (is_load_balancer, &["allocateLoadBalancerNodePorts"]),
        (is_load_balancer, &["loadBalancerClass"]),
        (is_external, &["externalTrafficPolicy"]),
    ];
    for (applies, fields) in dependent {
        if applies(old) && !applies(spec) && fields.iter().all(|field| spec[*field] == old[*field]) {
            fields.iter().for_each(|field| drop(spec.remove(field)));
        }
    }
    if has_node_ports(old) && !has_node_ports(spec) && node_ports(spec).is_subset(&node_ports(old)) {
        spec.each_mut("ports").iter_mut().for_each(|port| drop(port.remove("nodePort")));
    }
}
