//! Nodes.

use std::collections::{BTreeSet, HashSet};

use shakedown_objects::{Path, Problems, Reason, Value, list, names};

use super::addresses::{self, Cidr};
use super::cells;
use super::field::{Field, frozen, go_struct, go_texts};
use super::resources;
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
        node["status"].remove("config");
    }

    fn prepare_update(&self, node: &mut Value, _old: &Value) {
        self.prepare_create(node);
    }

    fn prepare_subresource(&self, _subresource: &str, node: &mut Value, _old: &Value) {
        self.prepare_create(node);
    }

    fn validate_create(&self, node: &Value, problems: &mut Problems) {
        validate_taints(node, problems);
        validate_resources(node, problems);
        let ranges = Field::of(node, "spec.podCIDRs");
        ranges.each().for_each(|range| range.check(addresses::lenient_range, problems));
        let families: HashSet<_> =
            ranges.texts().filter_map(Cidr::parse).map(|range| range.family()).collect();
        if ranges.items().len() > families.len().max(1) {
            ranges.invalid("may specify no more than one CIDR for each IP family", problems);
        }
    }

    fn validate_update(&self, node: &Value, old: &Value, problems: &mut Problems) {
        self.validate_create(node, problems);
        self.validate_subresource("", node, old, problems);
        for (path, name) in [("spec.podCIDRs", "podCIDR"), ("spec.providerID", "providerID")] {
            if old.at(path).is_set() {
                let rule = format!("node updates may not change {name} except from \"\" to valid");
                frozen(path, &rule, node, old, problems);
            }
        }
        validate_taints(node, problems);
        frozen("spec.externalID", "may not be updated", node, old, problems);
    }

    fn validate_subresource(&self, _subresource: &str, node: &Value, _old: &Value, problems: &mut Problems) {
        validate_resources(node, problems);
        let (addresses, mut seen) = (Field::of(node, "status.addresses"), HashSet::new());
        for address in addresses.each() {
            if !seen.insert(["type", "address"].map(|key| address.value[key].text())) {
                problems.add(Reason::Duplicate, &address.path, go_texts(&address, &["Type", "Address"]), "");
            }
        }
    }

    fn warnings(&self, node: &Value, _old: Option<&Value>) -> Vec<String> {
        let external = "spec.externalID: this field is deprecated, and is unused by Kubernetes";
        let mut warnings = Vec::from_iter(node["spec"]["externalID"].is_set().then(|| external.to_owned()));
        warnings.extend(Field::of(node, "spec.podCIDRs").each().flat_map(addresses::range_warnings));
        warnings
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

fn validate_resources(node: &Value, problems: &mut Problems) {
    for list in RESOURCE_LISTS {
        for (resource, amount) in node.at(list).entries() {
            resources::validate_amount(resource, amount, &Path::new(list).child(resource), problems);
        }
    }
}

fn validate_taints(node: &Value, problems: &mut Problems) {
    let taints = Field::of(node, "spec.taints").reported_at(Path::new("metadata.taints"));
    let mut seen = HashSet::new();
    for taint in taints.each() {
        taint.child("key").check(names::qualified_name, problems);
        let complaints = names::label_value(taint["value"].text());
        if !complaints.is_empty() {
            taint.child("value").invalid(complaints.join(";"), problems);
        }
        if taint.child("effect").require("", problems) {
            taint.child("effect").one_of(&["NoSchedule", "PreferNoSchedule", "NoExecute"], problems);
        }
        if !seen.insert(["key", "effect"].map(|key| taint.value[key].text())) {
            let fields =
                [("Key", "".into()), ("Value", "".into()), ("Effect", "".into()), ("TimeAdded", Value::Null)];
            let rule = "taints must be unique by key and effect pair";
            problems.add(Reason::Duplicate, &taint.path, go_struct(&taint, &fields), rule);
        }
    }
}
