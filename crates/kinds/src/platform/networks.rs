//! NetworkPolicies, and the addresses and ranges of Services.

use shakedown_objects::selector::LabelSelector;
use shakedown_objects::{Path, Problems, Reason, Value, list, names};

use super::addresses::{self, Cidr};
use super::cells;
use super::field::{Field, fill, go_struct, go_texts};
use crate::table::{Column, age};
use crate::{Names, Strategy, Traits};

/// The lists of rules, and what each calls its peers.
const DIRECTIONS: [(&str, &str); 2] = [("spec.ingress", "from"), ("spec.egress", "to")];

pub(super) struct Policy;

impl Strategy for Policy {
    fn traits(&self) -> Traits {
        super::GENERATIONAL
    }

    fn default(&self, policy: &mut Value) {
        let types =
            if policy["spec"]["egress"].is_empty() { list!["Ingress"] } else { list!["Ingress", "Egress"] };
        fill(&mut policy["spec"], "policyTypes", types);
        for (rules, _) in DIRECTIONS {
            for port in policy.each_mut(rules).iter_mut().flat_map(|rule| rule.each_mut("ports")) {
                port.set_default("protocol", "TCP");
            }
        }
    }

    fn validate_create(&self, policy: &Value, problems: &mut Problems) {
        Field::of(policy, "spec.podSelector").check_selector(problems);
        for (rules, peers) in DIRECTIONS {
            for rule in Field::of(policy, rules).each() {
                rule.child("ports").each().for_each(|port| validate_port(port, problems));
                rule.child(peers).each().for_each(|peer| validate_peer(peer, problems));
            }
        }
        let types = Field::of(policy, "spec.policyTypes");
        if types.items().len() > 2 {
            return types.invalid("may not specify more than two policyTypes", problems);
        }
        types.each().for_each(|policy_type| policy_type.one_of(&["Ingress", "Egress"], problems));
    }

    fn warnings(&self, policy: &Value, _old: Option<&Value>) -> Vec<String> {
        let mut warnings = Vec::new();
        for (rules, peers) in DIRECTIONS {
            for rule in Field::of(policy, rules).each() {
                for peer in rule.child(peers).each() {
                    warnings.extend(addresses::range_warnings(peer.child("ipBlock.cidr")));
                    warnings.extend(peer.child("ipBlock.except").each().flat_map(addresses::range_warnings));
                }
            }
        }
        warnings
    }

    fn columns(&self) -> Vec<Column> {
        cells::named(&["Pod-Selector", "Age"])
    }

    fn cells(&self, policy: &Value) -> Value {
        let selector = LabelSelector::from_value(&policy["spec"]["podSelector"]).unwrap_or_default();
        list![policy.name(), cells::selector(&selector), age(policy)]
    }
}

fn validate_port(entry: Field, problems: &mut Problems) {
    entry.child("protocol").one_of(&["TCP", "UDP", "SCTP"], problems);
    let (port, end) = (entry.child("port"), entry.optional("endPort"));
    if let Some(end) = end.filter(|_| port.as_int().is_none()) {
        let state = if port.is_null() { "not specified" } else { "non-numeric" };
        end.invalid(format!("may not be specified when `port` is {state}"), problems);
    }
    if port.is_set() {
        port.check_port(problems);
    }
    if let (Some(end), Some(start)) = (end, port.as_int()) {
        if end.int() < start {
            problems.invalid(&end.path, start, "must be greater than or equal to `port`");
        }
        end.check_port(problems);
    }
}

fn validate_peer(peer: Field, problems: &mut Problems) {
    let selectors = ["podSelector", "namespaceSelector"].map(|selector| peer.child(selector));
    selectors.iter().for_each(|selector| selector.check_selector(problems));
    let has_selector = selectors.iter().any(|selector| selector.is_set());
    if let Some(block) = peer.optional("ipBlock") {
        validate_block(block, problems);
        if has_selector {
            problems.forbidden(&peer.path, "may not specify both ipBlock and another peer");
        }
    } else if !has_selector {
        problems.required(&peer.path, "must specify a peer");
    }
}

fn validate_block(block: Field, problems: &mut Problems) {
    block.child("cidr").check_required(addresses::lenient_range, problems);
    let Some(range) = Cidr::parse(block["cidr"].text()) else { return };
    for exception in block.child("except").each() {
        exception.check(addresses::lenient_range, problems);
        if Cidr::parse(exception.text()).is_some_and(|inner| !range.strictly_contains(&inner)) {
            exception.invalid("must be a strict subset of `cidr`", problems);
        }
    }
}

pub(super) struct IpAddress;

impl Strategy for IpAddress {
    fn traits(&self) -> Traits {
        Traits { names: Names::PathSegment, ..Traits::COMMON }
    }

    fn validate_create(&self, address: &Value, problems: &mut Problems) {
        Field::of(address, "metadata.name").check(addresses::strict, problems);
        let parent = Field::of(address, "spec.parentRef");
        if parent.is_null() {
            return problems.required(&parent.path, "");
        }
        parent.child("group").check_optional(names::dns_subdomain, problems);
        parent.child("resource").check_required(names::path_segment, problems);
        parent.child("name").check_required(names::path_segment, problems);
        parent.child("namespace").check(names::path_segment, problems);
    }

    fn validate_update(&self, address: &Value, old: &Value, problems: &mut Problems) {
        self.validate_create(address, problems);
        if address["spec"] != old["spec"] {
            let shown = go_texts(&address["spec"]["parentRef"], &["Group", "Resource", "Namespace", "Name"]);
            problems.add(Reason::Invalid, &Path::new("spec.parentRef"), shown, "field is immutable");
        }
    }

    fn columns(&self) -> Vec<Column> {
        cells::named(&["ParentRef"])
    }

    fn cells(&self, address: &Value) -> Value {
        let given = |keys: [&str; 2]| {
            keys.map(|key| address["spec"]["parentRef"][key].as_str()).into_iter().flatten()
        };
        let resource = cells::joined(given(["resource", "group"]), ".").to_lowercase();
        // The real server sends an age too, although it has no column for it.
        list![
            address.name(),
            format!("{resource}/{}", cells::joined(given(["namespace", "name"]), "/")),
            age(address)
        ]
    }
}

pub(super) struct ServiceRange;

impl Strategy for ServiceRange {
    fn traits(&self) -> Traits {
        Traits { created_with_status: true, ..Traits::COMMON }
    }

    fn validate_create(&self, object: &Value, problems: &mut Problems) {
        let ranges = Field::of(object, "spec.cidrs");
        ranges.require("at least one CIDR required", problems);
        if ranges.items().len() > 2 {
            let shown = go_struct(&object["spec"], &[("CIDRs", Value::Null)]);
            return problems.add(Reason::Invalid, &ranges.path, shown, "may only hold up to 2 values");
        }
        ranges.each().for_each(|range| range.check(addresses::strict_range, problems));
        let [first, second] =
            [0, 1].map(|position| Cidr::parse(ranges[position].text()).map(|range| range.family()));
        if first.is_some() && first == second {
            let rule =
                "may specify no more than one IP for each IP family, i.e 192.168.0.0/24 and 2001:db8::/64";
            ranges.invalid(rule, problems);
        }
    }

    fn validate_update(&self, object: &Value, old: &Value, problems: &mut Problems) {
        self.validate_create(object, problems);
        let (ranges, old) = (Field::of(object, "spec.cidrs"), old["spec"]["cidrs"].items());
        if ranges.items().len() < old.len() {
            return ranges.invalid("field is immutable", problems);
        }
        ranges.each().zip(old).for_each(|(range, old)| problems.immutable(&range.path, &range, old));
    }

    fn columns(&self) -> Vec<Column> {
        cells::named(&["CIDRs", "Age"])
    }

    fn cells(&self, object: &Value) -> Value {
        list![object.name(), cells::joined(object["spec"]["cidrs"].texts(), ","), age(object)]
    }
}
