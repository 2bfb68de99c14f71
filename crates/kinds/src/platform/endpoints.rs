//! Endpoints and EndpointSlices.

use std::collections::HashSet;

use shakedown_objects::{Problems, Value, list, names};

use super::values::fill;
use super::{addresses, cells};
use crate::field::{Field, advise, inspect};
use crate::table::{Column, age};
use crate::{Strategy, Traits};

pub(super) const PROTOCOLS: [&str; 3] = ["SCTP", "TCP", "UDP"];
const ADDRESS_LISTS: [&str; 2] = ["addresses", "notReadyAddresses"];

pub(super) struct Endpoints;

impl Strategy for Endpoints {
    fn traits(&self) -> Traits {
        let warning = "v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice";
        Traits { deprecation: Some(warning), ..super::CREATED_BY_UPDATE }
    }

    fn default(&self, endpoints: &mut Value) {
        for subset in endpoints.each_mut("subsets") {
            subset.each_mut("ports").iter_mut().for_each(|port| fill(port, "protocol", "TCP"));
        }
    }

    fn validate_create(&self, endpoints: &Value, problems: &mut Problems) {
        inspect(endpoints, problems, |endpoints| {
            for subset in endpoints.child("subsets").each() {
                if ADDRESS_LISTS.iter().all(|list| subset[*list].is_empty()) {
                    subset.required("must specify `addresses` or `notReadyAddresses`");
                }
                for address in ADDRESS_LISTS.map(|list| subset.child(list)).iter().flat_map(Field::each) {
                    address.child("ip").check(addresses::lenient);
                    address.child("hostname").check_if_set(names::dns_label);
                    address.child("nodeName").check_if_set(names::dns_subdomain);
                    address.child("ip").check(addresses::reachable);
                }
                let ports = subset.child("ports");
                for port in ports.each() {
                    validate_port_name(&port, &ports);
                    port.child("port").check_port();
                    validate_protocols(&port);
                }
            }
        });
    }

    fn validate_update(&self, endpoints: &Value, old: &Value, problems: &mut Problems) {
        if endpoints["subsets"] != old["subsets"] {
            self.validate_create(endpoints, problems);
        }
    }

    fn warnings(&self, endpoints: &Value, _old: Option<&Value>) -> Vec<String> {
        advise(endpoints, |endpoints| {
            for subset in endpoints.child("subsets").each() {
                for address in ADDRESS_LISTS.map(|list| subset.child(list)).iter().flat_map(Field::each) {
                    addresses::warn(&address.child("ip"));
                }
            }
        })
    }

    fn columns(&self) -> Vec<Column> {
        cells::named(&["Endpoints", "Age"])
    }

    fn cells(&self, endpoints: &Value) -> Value {
        let targets = endpoints["subsets"].items().iter().flat_map(|subset| {
            let ports = subset["ports"].as_list().unwrap_or(&[Value::Null]).iter();
            ports.flat_map(|port| {
                subset["addresses"].items().iter().map(|address| {
                    match (address["ip"].text(), &port["port"]) {
                        (address, Value::Null) => address.to_owned(),
                        (address, port) if address.contains(':') => format!("[{address}]:{port}"),
                        (address, port) => format!("{address}:{port}"),
                    }
                })
            })
        });
        let shown =
            if endpoints["subsets"].is_empty() { "<none>".to_owned() } else { cells::abridged(targets) };
        list![endpoints.name(), shown, age(endpoints)]
    }
}

/// A port needs a name only where there are several.
pub(super) fn validate_port_name(port: &Field, ports: &Value) {
    if ports.items().len() > 1 || port["name"].is_set() {
        port.child("name").require_and_check(names::dns_label);
    }
}

fn validate_protocols(port: &Field) {
    port.child("protocol").one_of(&PROTOCOLS);
    port.child("appProtocol").check_if_set(names::qualified_name);
}

pub(super) struct Slice;

impl Strategy for Slice {
    fn traits(&self) -> Traits {
        super::GENERATIONAL
    }

    fn default(&self, slice: &mut Value) {
        for port in slice.each_mut("ports") {
            port.set_default("name", "");
            port.set_default("protocol", "TCP");
        }
    }

    fn prepare_create(&self, slice: &mut Value) {
        slice
            .each_mut("endpoints")
            .iter_mut()
            .for_each(|endpoint| drop(endpoint.remove("deprecatedTopology")));
    }

    fn prepare_update(&self, slice: &mut Value, _old: &Value) {
        self.prepare_create(slice);
    }

    fn changes_generation(&self, slice: &Value, old: &Value) -> bool {
        slice.labels() != old.labels()
            || ["endpoints", "ports"].iter().any(|list| slice[*list].items() != old[*list].items())
    }

    fn validate_create(&self, slice: &Value, problems: &mut Problems) {
        inspect(slice, problems, |slice| {
            let address_type = slice.child("addressType");
            if address_type.require() {
                address_type.one_of(&["FQDN", "IPv4", "IPv6"]);
            }
            let (ports, mut seen) = (slice.child("ports"), HashSet::new());
            for port in at_most(20_000, &ports) {
                if let Some(name) = port.filled("name") {
                    name.check(names::dns_label);
                }
                if !seen.insert(port.value["name"].text()) {
                    port.child("name").repeats();
                }
                validate_protocols(&port);
            }
            for endpoint in at_most(1000, &slice.child("endpoints")) {
                validate_endpoint(&endpoint, address_type.text());
            }
        });
    }

    fn validate_update(&self, slice: &Value, old: &Value, problems: &mut Problems) {
        let mut changed = slice.clone();
        if slice["endpoints"] == old["endpoints"] {
            changed.remove("endpoints");
        }
        self.validate_create(&changed, problems);
        inspect(slice, problems, |slice| slice.child("addressType").immutable(old.at("addressType")));
    }

    fn warnings(&self, slice: &Value, old: Option<&Value>) -> Vec<String> {
        advise(slice, |slice| {
            if old.is_none() && slice["addressType"] == "FQDN" {
                slice.child("spec.addressType").warn("FQDN endpoints are deprecated");
            }
            for endpoint in slice.child("endpoints").each() {
                endpoint.child("addresses").each().for_each(|address| addresses::warn(&address));
            }
        })
    }

    fn columns(&self) -> Vec<Column> {
        cells::named(&["AddressType", "Ports", "Endpoints", "Age"])
    }

    fn cells(&self, slice: &Value) -> Value {
        let ports = slice["ports"].items().iter().map(|port| match &port["port"] {
            Value::Null => port["name"].text().to_owned(),
            number => number.to_string(),
        });
        let addresses = slice["endpoints"].items().iter().flat_map(|endpoint| endpoint["addresses"].texts());
        let [ports, addresses] = [cells::abridged(ports), cells::abridged(addresses.map(str::to_owned))]
            .map(|cell| if cell.is_empty() { "<unset>".to_owned() } else { cell });
        list![slice.name(), slice["addressType"].text(), ports, addresses, age(slice)]
    }
}

/// The items of a list, or none if there are too many.
fn at_most<'a>(limit: usize, list: &'a Field<'a>) -> impl Iterator<Item = Field<'a>> {
    list.too_many(limit);
    list.each().filter(move |_| list.items().len() <= limit)
}

fn validate_endpoint(endpoint: &Field, address_type: &str) {
    let list = endpoint.child("addresses");
    list.require_because("must contain at least 1 address");
    for address in at_most(100, &list) {
        let syntax: names::Check = match address_type {
            "IPv4" => addresses::lenient,
            "IPv6" => addresses::strict,
            "FQDN" => domain_name,
            _ => break,
        };
        address.check(syntax);
        let parsed = addresses::parse(address.text()).filter(|_| syntax(address.text()).is_empty());
        if let Some(parsed) = parsed.filter(|_| address_type != "FQDN") {
            if addresses::family(parsed) != address_type {
                list.holding(&address).invalid(format!("must be an {address_type} address"));
            }
            address.check(addresses::reachable);
        }
    }
    endpoint.child("nodeName").check_if_set(names::dns_subdomain);
    endpoint.child("hostname").check_if_set(names::dns_label);
    let hints: [(_, names::Check); 2] =
        [("hints.forZones", names::label_value), ("hints.forNodes", names::dns_subdomain)];
    for (hints, check) in hints {
        let (hints, mut seen) = (endpoint.child(hints), HashSet::new());
        for hint in at_most(8, &hints) {
            if !seen.insert(hint.value["name"].text()) {
                hint.child("name").repeats();
            }
            hint.child("name").check(check);
        }
    }
}

fn domain_name(text: &str) -> Vec<String> {
    let name = text.strip_suffix('.').unwrap_or(text);
    let mut complaints = names::dns_subdomain(name);
    if complaints.is_empty() && !name.contains('.') {
        complaints.push("should be a domain with at least two segments separated by dots".to_owned());
    }
    complaints
}
