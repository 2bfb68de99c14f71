//! NetworkPolicies, and the addresses and ranges of Services.

use shakedown_objects::selector::LabelSelector;
use shakedown_objects::{Feature, Problems, Value, list, metadata, names, reworded};

use super::addresses::{self, Cidr};
use super::cells;
use super::values::fill;
use crate::field::{Field, advise, inspect};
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
        inspect(policy, problems, |policy| {
            policy.child("spec.podSelector").apply(metadata::validate_label_selector);
            for (rules, peers) in DIRECTIONS {
                for rule in policy.child(rules).each() {
                    rule.child("ports").each().for_each(|port| validate_port(port));
                    rule.child(peers).each().for_each(|peer| validate_peer(peer));
                }
            }
            let types = policy.child("spec.policyTypes");
            if types.items().len() > 2 {
                return types.invalid("may not specify more than two policyTypes");
            }
            types.each().for_each(|policy_type| policy_type.one_of(&["Ingress", "Egress"]));
        });
    }

    fn warnings(&self, policy: &Value, _old: Option<&Value>) -> Vec<String> {
        advise(policy, |policy| {
            for (rules, peers) in DIRECTIONS {
                for rule in policy.child(rules).each() {
                    for peer in rule.child(peers).each() {
                        addresses::warn_of_range(peer.child("ipBlock.cidr"));
                        peer.child("ipBlock.except").each().for_each(addresses::warn_of_range);
                    }
                }
            }
        })
    }

    fn columns(&self) -> Vec<Column> {
        cells::named(&["Pod-Selector", "Age"])
    }

    fn cells(&self, policy: &Value) -> Value {
        let selector = LabelSelector::from_value(&policy["spec"]["podSelector"]).unwrap_or_default();
        list![policy.name(), cells::selector(&selector), age(policy)]
    }
}

fn validate_port(entry: Field) {
    entry.child("protocol").one_of(&["TCP", "UDP", "SCTP"]);
    let (port, end) = (entry.child("port"), entry.optional("endPort"));
    if let Some(end) = end.filter(|_| port.as_int().is_none()) {
        let state = if port.is_null() { "not specified" } else { "non-numeric" };
        end.invalid(format!("may not be specified when `port` is {state}"));
    }
    if port.is_set() {
        port.check_port();
    }
    if let (Some(end), Some(start)) = (end, port.as_int()) {
        if end.int() < start {
            end.invalid_as(reworded(37, end.int(), start), "must be greater than or equal to `port`");
        }
        end.check_port();
    }
}

fn validate_peer(peer: Field) {
    let selectors = ["podSelector", "namespaceSelector"].map(|selector| peer.child(selector));
    selectors.iter().for_each(|selector| selector.apply(metadata::validate_label_selector));
    let has_selector = selectors.iter().any(|selector| selector.is_set());
    if let Some(block) = peer.optional("ipBlock") {
        validate_block(block);
        if has_selector {
            peer.forbidden("may not specify both ipBlock and another peer");
        }
    } else if !has_selector {
        peer.required("must specify a peer");
    }
}

fn validate_block(block: Field) {
    block.child("cidr").require_and_check(addresses::lenient_range);
    let Some(range) = Cidr::parse(block["cidr"].text()) else { return };
    for exception in block.child("except").each() {
        exception.check(addresses::lenient_range);
        if Cidr::parse(exception.text()).is_some_and(|inner| !range.strictly_contains(&inner)) {
            exception.invalid("must be a strict subset of `cidr`");
        }
    }
}

pub(super) struct IpAddress;

impl Strategy for IpAddress {
    fn traits(&self) -> Traits {
        Traits { names: Names::PathSegment, ..Traits::COMMON }
    }

    fn validate_create(&self, address: &Value, problems: &mut Problems) {
        inspect(address, problems, |address| {
            address.child("metadata.name").check(addresses::strict);
            let parent = address.child("spec.parentRef");
            if parent.is_null() {
                return parent.required("");
            }
            parent.child("group").check_if_set(names::dns_subdomain);
            parent.child("resource").require_and_check(names::path_segment);
            parent.child("name").require_and_check(names::path_segment);
            parent.child("namespace").check(names::path_segment);
        });
    }

    fn validate_update(&self, address: &Value, old: &Value, problems: &mut Problems) {
        self.validate_create(address, problems);
        inspect(address, problems, |address| {
            if address["spec"] != old["spec"] {
                address.child("spec.parentRef").invalid_struct("ParentReference", "field is immutable");
            }
        });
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
        Traits { created_with_status: !Feature::ServiceCIDRStatusFieldWiping.is_on(), ..Traits::COMMON }
    }

    fn validate_create(&self, object: &Value, problems: &mut Problems) {
        inspect(object, problems, |object| {
            let ranges = object.child("spec.cidrs");
            ranges.require_because("at least one CIDR required");
            if ranges.items().len() > 2 {
                return ranges
                    .holding(&object["spec"])
                    .invalid_struct("ServiceRanges", "may only hold up to 2 values");
            }
            ranges.each().for_each(|range| range.check(addresses::strict_range));
            let [first, second] =
                [0, 1].map(|position| Cidr::parse(ranges[position].text()).map(|range| range.family()));
            if first.is_some() && first == second {
                let rule = "may specify no more than one IP for each IP family, i.e 192.168.0.0/24 and 2001:db8::/64";
                ranges.invalid(rule);
            }
        });
    }

    fn validate_update(&self, object: &Value, old: &Value, problems: &mut Problems) {
        self.validate_create(object, problems);
        inspect(object, problems, |object| {
            let (ranges, old) = (object.child("spec.cidrs"), old["spec"]["cidrs"].items());
            if ranges.items().len() < old.len() {
                return ranges.invalid("field is immutable");
            }
            ranges.each().zip(old).for_each(|(range, old)| range.immutable(old));
        });
    }

    fn columns(&self) -> Vec<Column> {
        cells::named(&["CIDRs", "Age"])
    }

    fn cells(&self, object: &Value) -> Value {
        list![object.name(), cells::joined(object["spec"]["cidrs"].texts(), ","), age(object)]
    }
}
