//! Where a Service leads.

use std::net::Ipv4Addr;

use shakedown_apiserver::ApiServer;
use shakedown_objects::Value;

pub(super) struct Endpoint {
    pub address: Ipv4Addr,
    /// Its pod's, or else its address with dashes.
    pub hostname: String,
    /// As its EndpointSlice has them.
    pub ports: Value,
}

impl Endpoint {
    /// Its number for a port of the Service.
    pub fn port_for(&self, port: &Value) -> Option<u16> {
        let own = self.ports.items().iter().find(|own| own["name"].text() == port["name"].text())?;
        own["port"].as_int()?.try_into().ok()
    }
}

pub(super) fn cluster_address(service: &Value) -> Option<Ipv4Addr> {
    service.at("spec.clusterIP").text().parse().ok()
}

/// In the order of their addresses.
pub(super) fn ready(server: &ApiServer, service: &Value) -> Vec<Endpoint> {
    let slices = server.objects("endpointslices.discovery.k8s.io", service.namespace());
    let mut all = Vec::new();
    for slice in slices.iter().filter(|it| it.labels()["kubernetes.io/service-name"] == service.name()) {
        for endpoint in
            slice["endpoints"].items().iter().filter(|it| it.at("conditions.ready").as_bool() != Some(false))
        {
            let written = endpoint["addresses"][0].text();
            let hostname = endpoint["hostname"].as_str().map_or(written.replace('.', "-"), String::from);
            all.extend(written.parse().map(|address| Endpoint {
                address,
                hostname,
                ports: slice["ports"].clone(),
            }));
        }
    }
    all.sort_by_key(|endpoint| endpoint.address);
    all
}
