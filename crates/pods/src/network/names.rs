//! What the names of a cluster stand for, as in Kubernetes' specification of DNS.

use std::net::Ipv4Addr;

use shakedown_apiserver::ApiServer;
use shakedown_objects::Value;

use super::endpoints::{self, Endpoint};

pub(super) const DOMAIN: &str = "cluster.local";

pub(super) enum Record {
    Address(Ipv4Addr),
    Alias(String),
    Server(String, u16),
    /// The name of an address.
    Owner(String),
}

/// Takes a name in lower case. One with no record does not exist.
pub(super) fn records(server: &ApiServer, name: &str) -> Vec<Record> {
    let of_service = |name: &str, namespace: &str, read: &dyn Fn(&Value) -> Vec<Record>| {
        server.object("services", namespace, name).map(|service| read(&service)).unwrap_or_default()
    };
    match Vec::from_iter(name.split('.'))[..] {
        [dashed, _, "pod", "cluster", "local"] => {
            dashed.replace('-', ".").parse().into_iter().map(Record::Address).collect()
        }
        [name, namespace, "svc", "cluster", "local"] => of_service(name, namespace, &|service| {
            if let Some(alias) = service.at("spec.externalName").as_str() {
                return vec![Record::Alias(alias.trim_end_matches('.').to_owned())];
            }
            let addresses = match endpoints::cluster_address(service) {
                Some(address) => vec![address],
                None => endpoints::ready(server, service).iter().map(|endpoint| endpoint.address).collect(),
            };
            addresses.into_iter().map(Record::Address).chain(servers(server, service, |_| true)).collect()
        }),
        [host, name, namespace, "svc", "cluster", "local"] => of_service(name, namespace, &|service| {
            let named = endpoints::ready(server, service).into_iter().filter(|it| it.hostname == host);
            named.map(|endpoint| Record::Address(endpoint.address)).collect()
        }),
        [port, protocol, name, namespace, "svc", "cluster", "local"] => {
            of_service(name, namespace, &|service| {
                servers(server, service, |it| {
                    port.strip_prefix('_') == it["name"].as_str()
                        && protocol
                            .strip_prefix('_')
                            .is_some_and(|own| own.eq_ignore_ascii_case(it["protocol"].text()))
                })
            })
        }
        [d, c, b, a, "in-addr", "arpa"] => {
            [a, b, c, d].join(".").parse().map(|it| owners(server, it)).unwrap_or_default()
        }
        _ => Vec::new(),
    }
}

/// Whether a name that has no record was meant for something outside the cluster.
pub(super) fn is_foreign(server: &ApiServer, name: &str) -> bool {
    let Some((_, last)) = name.rsplit_once('.') else { return false };
    let is_known = server.object("namespaces", "", last).is_some()
        || server.objects("services", "").iter().any(|service| service.name() == last);
    !is_known && !name.ends_with(DOMAIN) && !["svc", "pod", "arpa"].contains(&last)
}

fn name_of(service: &Value, endpoint: Option<&Endpoint>) -> String {
    let host = endpoint.map(|endpoint| format!("{}.", endpoint.hostname)).unwrap_or_default();
    format!("{host}{}.{}.svc.{DOMAIN}", service.name(), service.namespace())
}

fn servers(server: &ApiServer, service: &Value, is_meant: impl Fn(&Value) -> bool) -> Vec<Record> {
    let ports = service.at("spec.ports").items().iter().filter(|port| is_meant(port));
    if endpoints::cluster_address(service).is_some() {
        return ports.map(|port| Record::Server(name_of(service, None), port["port"].int() as u16)).collect();
    }
    let ready = endpoints::ready(server, service);
    let pairs = ports.flat_map(|port| ready.iter().filter_map(move |it| Some((it, it.port_for(port)?))));
    pairs.map(|(endpoint, port)| Record::Server(name_of(service, Some(endpoint)), port)).collect()
}

fn owners(server: &ApiServer, address: Ipv4Addr) -> Vec<Record> {
    let name_in = |service: &Value| match endpoints::cluster_address(service) {
        Some(own) => (own == address).then(|| name_of(service, None)),
        None => endpoints::ready(server, service)
            .iter()
            .find(|it| it.address == address)
            .map(|it| name_of(service, Some(it))),
    };
    server.objects("services", "").iter().filter_map(name_in).map(Record::Owner).collect()
}
