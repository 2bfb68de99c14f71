//! `/healthz`, `/livez` and `/readyz`.
//!
//! This server is ready before it listens, so every check passes. They have the real server's names because
//! probes ask for them, and exclude them, by name.

use shakedown_objects::{is_worded_as, quoted};

use crate::http::{Query, Response, reply};

const START_HOOKS: &str = "start-apiserver-admission-initializer generic-apiserver-start-informers \
    priority-and-fairness-config-consumer priority-and-fairness-filter storage-object-count-tracker-hook \
    start-apiextensions-informers start-apiextensions-controllers crd-informer-synced \
    start-system-namespaces-controller peer-endpoint-reconciler-controller start-cluster-authentication-info-controller \
    start-kube-apiserver-identity-lease-controller start-kube-apiserver-identity-lease-garbage-collector \
    storage-readiness start-legacy-token-tracking-controller start-service-ip-repair-controllers rbac/bootstrap-roles \
    scheduling/bootstrap-system-priority-classes priority-and-fairness-config-producer bootstrap-controller \
    start-kubernetes-service-cidr-controller start-kube-aggregator-informers \
    apiservice-status-local-available-controller apiservice-status-remote-available-controller \
    apiservice-registration-controller apiservice-discovery-controller kube-apiserver-autoregistration";
const LAST_START_HOOKS: &str = "apiservice-openapi-controller apiservice-openapiv3-controller";
const SINCE_1_36: [&str; 3] =
    ["loopback-serving-certificate", "peer-endpoint-reconciler-controller", "storage-readiness"];

pub(crate) const ENDPOINTS: [&str; 3] = ["healthz", "livez", "readyz"];

pub(crate) fn checks(endpoint: &str) -> Vec<String> {
    let names = |text: &'static str| {
        text.split_whitespace()
            .filter(|name| is_worded_as(36) || !SINCE_1_36.contains(name))
            .map(String::from)
    };
    let hooks = |text| names(text).map(|hook| format!("poststarthook/{hook}"));
    let for_readiness = |text| names(if endpoint == "readyz" { text } else { "" });
    names(if endpoint == "readyz" { "ping log etcd" } else { "ping log loopback-serving-certificate etcd" })
        .chain(for_readiness("etcd-readiness informer-sync"))
        .chain(hooks(START_HOOKS))
        .chain(names("autoregister-completion"))
        .chain(hooks(LAST_START_HOOKS))
        .chain(for_readiness("shutdown"))
        .collect()
}

/// `None` if the path is not a health check.
pub(crate) fn answer(path: &str, query: &Query) -> Option<Response> {
    let path = path.strip_prefix('/')?;
    let (endpoint, check) =
        path.split_once('/').map_or((path, None), |(endpoint, check)| (endpoint, Some(check)));
    let checks = ENDPOINTS.contains(&endpoint).then(|| checks(endpoint))?;
    let is_known = |name: &str| checks.iter().any(|known| known == name);
    if check.is_some() || query.get("verbose").is_none() {
        return check.is_none_or(is_known).then(|| reply::text(200, "ok"));
    }

    let mut excluded: Vec<&str> = query.all("exclude").collect();
    excluded.sort_unstable();
    excluded.dedup();
    let line = |check: &String| match excluded.contains(&check.as_str()) {
        true => format!("[+]{check} excluded: ok\n"),
        false => format!("[+]{check} ok\n"),
    };
    let mut report: String = checks.iter().map(line).collect();
    let unknown: Vec<String> =
        excluded.iter().filter(|name| !is_known(name)).map(|name| quoted(name)).collect();
    if !unknown.is_empty() {
        report +=
            &format!("warn: some health checks cannot be excluded: no matches for {}\n", unknown.join(","));
    }
    Some(reply::text(200, format!("{report}{endpoint} check passed\n")))
}
