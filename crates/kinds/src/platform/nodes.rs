//! Nodes.

use std::collections::{BTreeSet, HashSet};

use shakedown_objects::{Problems, Value, is_worded_as, list, names, quoted};

use super::addresses::{self, Cidr};
use super::cells;
use super::resources;
use crate::field::{Field, advise, inspect};
use crate::table::{Column, age, or_none};
use crate::{Strategy, Traits};

const RESOURCE_LISTS: [&str; 2] = ["status.capacity", "status.allocatable"];

pub(super) struct Node;

impl Strategy for Node {
    fn traits(&self) -> Traits {
        Traits { created_with_status: true, ..Traits::COMMON }
    }

    fn default(&self, node: &mut Value) {
        let capacity = node["status"]["capacity"].clone();
        node["status"].set_default("allocatable", capacity);
        for list in RESOURCE_LISTS {
            node.at_mut(list).into_iter().for_each(resources::round_up);
        }
        // Where the older field and the list disagree, the older one wins.
        let (single, first) = (node["spec"]["podCIDR"].clone(), node["spec"]["podCIDRs"][0].clone());
        if single.is_null() {
            node["spec"].set("podCIDR", first);
        } else if single != first {
            node["spec"].set("podCIDRs", list![single]);
        }
    }

    fn prepare_create(&self, node: &mut Value) {
        node["spec"].remove("configSource");
        node["spec"].remove("podPreemptionPolicy");
        node["status"].remove("config");
    }

    fn prepare_update(&self, node: &mut Value, _old: &Value) {
        self.prepare_create(node);
    }

    fn prepare_subresource(&self, _subresource: &str, node: &mut Value, _old: &Value) {
        self.prepare_create(node);
    }

    fn validate_create(&self, node: &Value, problems: &mut Problems) {
        inspect(node, problems, |node| {
            validate_taints(node);
            validate_resources(node);
            let swap = node
                .child("metadata.nodeSwapStatus.capacity")
                .holding(node.at("status.nodeInfo.swap.capacity"));
            if swap.is_set() && swap.int() <= 0 {
                swap.invalid("must be greater than zero");
            }
            let ranges = node.child("spec.podCIDRs");
            ranges.each().for_each(|range| range.check(addresses::lenient_range));
            let families: HashSet<_> =
                ranges.texts().filter_map(Cidr::parse).map(|range| range.family()).collect();
            if ranges.items().len() > families.len().max(1) {
                ranges.invalid("may specify no more than one CIDR for each IP family");
            }
        });
    }

    fn validate_update(&self, node: &Value, old: &Value, problems: &mut Problems) {
        self.validate_create(node, problems);
        self.validate_subresource("", node, old, problems);
        inspect(node, problems, |node| {
            for (path, name) in [("spec.podCIDRs", "podCIDR"), ("spec.providerID", "providerID")] {
                if old.at(path).is_null() || old.at(path) == node.at(path) {
                    continue;
                } else if name == "providerID" && is_worded_as(37) {
                    let change = if node.at(path).is_set() { "modified" } else { "cleared" };
                    node.child(path)
                        .invalid_as(Value::Null, format_args!("field cannot be {change} once set"));
                } else {
                    let rule = format!("node updates may not change {name} except from \"\" to valid");
                    node.child(path).forbidden(rule);
                }
            }
            validate_taints(node);
            node.child("spec.externalID").frozen(&old["spec"]["externalID"], "may not be updated");
        });
    }

    fn validate_subresource(&self, _subresource: &str, node: &Value, _old: &Value, problems: &mut Problems) {
        inspect(node, problems, |node| {
            validate_resources(node);
            let (addresses, mut seen) = (node.child("status.addresses"), HashSet::new());
            for address in addresses.each() {
                if !seen.insert(["type", "address"].map(|key| address.value[key].text())) {
                    address.duplicate_struct("NodeAddress", "");
                }
            }
        });
    }

    fn warnings(&self, node: &Value, _old: Option<&Value>) -> Vec<String> {
        advise(node, |node| {
            if let Some(external) = node.optional("spec.externalID") {
                external.warn("this field is deprecated, and is unused by Kubernetes");
            }
            node.child("spec.podCIDRs").each().for_each(addresses::warn_of_range);
        })
    }

    fn selectable(&self, node: &Value, field: &str) -> Option<String> {
        (field == "spec.unschedulable").then(|| node.at(field).is_true().to_string())
    }

    fn columns(&self) -> Vec<Column> {
        let wide = ["Internal-IP*", "External-IP*", "OS-Image*", "Kernel-Version*", "Container-Runtime*"];
        cells::named(&[&["Status", "Roles", "Age", "Version"], &wide[..]].concat())
    }

    fn cells(&self, node: &Value) -> Value {
        let readiness = match node.condition("Ready") {
            Value::Null => "Unknown",
            ready if ready["status"] == "True" => "Ready",
            _ => "NotReady",
        };
        let cordon = if node["spec"]["unschedulable"].is_true() { ",SchedulingDisabled" } else { "" };
        let roles =
            node.labels().entries().filter_map(|(key, _)| key.strip_prefix("node-role.kubernetes.io/"));
        let roles: BTreeSet<_> = roles
            .chain([node.labels()["kubernetes.io/role"].text()])
            .filter(|role| !role.is_empty())
            .collect();
        let address = |address_type: &str| {
            let found =
                node["status"]["addresses"].items().iter().find(|address| address["type"] == address_type);
            found.map_or("<none>", |address| address["address"].text())
        };
        let info = &node["status"]["nodeInfo"];
        let known = |key: &str| if info[key].is_empty() { "<unknown>" } else { info[key].text() };
        list![
            node.name(),
            format!("{readiness}{cordon}"),
            or_none(&cells::joined(roles, ",")),
            age(node),
            info["kubeletVersion"].text(),
            address("InternalIP"),
            address("ExternalIP"),
            known("osImage"),
            known("kernelVersion"),
            known("containerRuntimeVersion")
        ]
    }
}

fn validate_resources(node: &Field) {
    for list in RESOURCE_LISTS {
        for (resource, amount) in node.at(list).entries() {
            resources::validate_amount(resource, &node.child(list).child(resource).holding(amount));
        }
    }
    validate_declared_features(&node.child("status.declaredFeatures"));
}

fn validate_declared_features(features: &Field) {
    let is_word = |word: &str| {
        word.starts_with(|first: char| first.is_ascii_alphabetic())
            && word.bytes().all(|it| it.is_ascii_alphanumeric())
    };
    for (position, feature) in features.each().enumerate() {
        let (name, next) = (feature.text(), features.item(position + 1));
        if !name.starts_with(|first: char| first.is_ascii_uppercase()) || !name.split('/').all(is_word) {
            feature.invalid(format_args!(
                "invalid feature name {}: must start with an UpperCamelCase segment, with subsequent segments separated \
                 by '/' (e.g., MyFeature or MyFeature/mySubFeature), and contain only alphanumeric characters and slashes",
                quoted(name)
            ));
        }
        if *next == name {
            next.repeats();
        } else if next.is_set() && next.text() < name {
            next.invalid("list must be sorted alphabetically");
        }
    }
}

fn validate_taints(node: &Field) {
    let taints = node.child("metadata.taints").holding(&node["spec"]["taints"]);
    let mut seen = HashSet::new();
    for taint in taints.each() {
        taint.child("key").check(names::qualified_name);
        let complaints = names::label_value(taint["value"].text());
        if !complaints.is_empty() {
            taint.child("value").invalid(complaints.join(";"));
        }
        if taint.child("effect").require() {
            taint.child("effect").one_of(&["NoSchedule", "PreferNoSchedule", "NoExecute"]);
        }
        if !seen.insert(["key", "effect"].map(|key| taint.value[key].text())) {
            taint.duplicate_struct("Taint", "taints must be unique by key and effect pair");
        }
    }
}
