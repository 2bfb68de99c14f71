//! Whom an address stands for, and what a scenario would need for it to answer.

use std::net::SocketAddr;

use shakedown_cluster::{ApiServer, PodRules};
use shakedown_objects::{Value, quoted};

use crate::model::world::{label_of, stable_label};

/// The labels by which people usually select an application's pods.
const USUAL_LABELS: [&str; 3] = ["app.kubernetes.io/name", "app.kubernetes.io/component", "app"];

pub(super) struct Peer {
    /// With its port, and the same in every run.
    pub label: String,
    /// What is wrong, and the lines that would mend it.
    pub lack: Option<(&'static str, String)>,
}

fn rule_for(labels: &Value, rest: &str) -> String {
    let is_steady =
        |key: &str| ["-hash", "-uid", "/pod-name", "/pod-index"].iter().all(|ending| !key.ends_with(ending));
    let has_usual = labels.entries().any(|(key, _)| USUAL_LABELS.contains(&key.as_str()));
    let chosen = labels
        .entries()
        .filter(|(key, _)| if has_usual { USUAL_LABELS.contains(&key.as_str()) } else { is_steady(key) });
    let chosen = Vec::from_iter(chosen.map(|(key, value)| format!("{key}: {}", quoted(value.text()))));
    format!("pods: [{{match: {{{}}}, {rest}}}]", chosen.join(", "))
}

pub(super) fn rule_for_a_request(pod: &Value, port: u16, path: &str) -> (String, String) {
    let answer = format!("http: [{{port: {port}, path: {}, body: ok}}]", quoted(path));
    (format!("{}:{port}", label_of(pod)), rule_for(pod.labels(), &answer))
}

pub(super) fn helper_for(host: Option<&str>) -> String {
    let hosts = host.map(|host| format!(", hosts: [{}]", quoted(host))).unwrap_or_default();
    format!("helpers: [{{name: mock, command: [PROGRAM]{hosts}}}]")
}

impl Peer {
    /// `None` for an address that is no pod's and no Service's.
    pub fn at(address: SocketAddr, server: &ApiServer, rules: &PodRules) -> Option<Peer> {
        let (host, port) = (address.ip().to_string(), address.port());
        let having = |collection, field| {
            server.objects(collection, "").into_iter().find(|it| it.at(field) == host.as_str())
        };
        let (object, pods) = match having("pods", "status.podIP") {
            Some(pod) => (pod.clone(), vec![pod]),
            None => {
                let service = having("services", "spec.clusterIP")?;
                let selector = service.at("spec.selector");
                let selects = |pod: &Value| {
                    !selector.is_empty()
                        && selector.entries().all(|(key, it)| pod.labels()[key.as_str()] == *it)
                };
                let pods = server.objects("pods", service.namespace()).into_iter().filter(selects).collect();
                (service, pods)
            }
        };
        let silent = pods.first().filter(|_| !pods.iter().any(|pod| rules.answers(pod)));
        let lack = silent.map(|pod| ("where nothing runs", rule_for(pod.labels(), "command: [PROGRAM]")));
        Some(Peer { label: format!("{}:{port}", stable_label(&object)), lack })
    }
}
