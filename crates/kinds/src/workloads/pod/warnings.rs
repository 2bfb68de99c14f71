//! Warnings about pods and templates that are valid, and yet unlikely to do what was meant.

use std::collections::{HashMap, HashSet};

use shakedown_objects::{Value, quoted};

use super::annotations::{self, POD_SECCOMP, SECCOMP_PREFIX};
use super::scheduling::{POD_AFFINITIES, PREFERRED, REQUIRED};
use super::{addresses, containers, for_each_container};
use crate::field::Field;
use crate::platform::node_selector::{mention_retired, retired_label};
use crate::platform::{claims, quantity};

/// Bounds the warnings that compare each item of a list with every earlier one.
const MAX_COMPARED: usize = 256;
const NO_SELECTOR: &str = "a null labelSelector results in matching no pod";
const NO_SECCOMP: &str = r#"non-functional in v1.27+; use the "seccompProfile" field instead"#;
const NO_SYSCTLS: &str = r#"non-functional in v1.11+; use the "sysctls" field instead"#;
const RETIRED_ANNOTATIONS: &[(&str, &str)] = &[
    (
        "scheduler.alpha.kubernetes.io/critical-pod",
        r#"non-functional in v1.16+; use the "priorityClassName" field instead"#,
    ),
    ("security.alpha.kubernetes.io/sysctls", NO_SYSCTLS),
    ("security.alpha.kubernetes.io/unsafe-sysctls", NO_SYSCTLS),
];
const RETIRED_VOLUMES: &[(&str, &str, &str)] = &[
    ("photonPersistentDisk", "photonPersistentDisk", "v1.11, non-functional in v1.16+"),
    ("gitRepo", "gitRepo", "v1.11, and disabled by default in v1.33+"),
    ("scaleIO", "scaleIO", "v1.16, non-functional in v1.22+"),
    ("flocker", "flocker", "v1.22, non-functional in v1.25+"),
    ("storageos", "storageOS", "v1.22, non-functional in v1.25+"),
    ("quobyte", "quobyte", "v1.22, non-functional in v1.25+"),
    ("glusterfs", "glusterfs", "v1.25, non-functional in v1.26+"),
    ("cephfs", "cephfs", "v1.28, non-functional in v1.31+"),
    ("rbd", "rbd", "v1.28, non-functional in v1.31+"),
];

/// `pod` is a pod or a template.
pub(in crate::workloads) fn warn(pod: &Field) {
    let (spec, annotations) = (pod.child("spec"), pod.child("metadata.annotations"));
    node_labels(&spec);
    for (key, advice) in RETIRED_ANNOTATIONS.iter().filter(|(key, _)| annotations[*key].is_set()) {
        annotations.key(key).warn(advice);
    }
    for volume in spec.child("volumes").each() {
        for (_, called, since) in RETIRED_VOLUMES.iter().filter(|(key, ..)| volume[*key].is_set()) {
            volume.child(called).warn(format_args!("deprecated in {since}"));
        }
        claims::warn_of_sizes(&volume.child("ephemeral.volumeClaimTemplate.spec"));
    }
    spec.child("volumes").each().for_each(|volume| overlapping_files(&volume));
    repeats(&spec.child("hostAliases"), "ip");
    repeats(&spec.child("imagePullSecrets"), "name");
    for secret in spec.child("imagePullSecrets").each().filter(|secret| secret["name"].is_empty()) {
        secret.child("name").warn(r#"invalid empty name """#);
    }
    for name in ["memory", "ephemeral-storage"] {
        fractional_bytes(&spec.child("overhead").key(name));
    }
    if annotations[POD_SECCOMP].is_set() && spec.at("securityContext.seccompProfile").is_null() {
        annotations.key(POD_SECCOMP).warn(NO_SECCOMP);
    }
    app_armor_annotations(pod);
    for_each_container(&spec, |container| {
        seccomp_annotation(&annotations, container);
        for name in ["memory", "ephemeral-storage"] {
            fractional_bytes(&container.child("resources.limits").key(name));
            fractional_bytes(&container.child("resources.requests").key(name));
        }
        hidden_variables(&container.child("env"));
    });
    ports(&spec);
    if spec["terminationGracePeriodSeconds"].int() < 0 {
        spec.child("terminationGracePeriodSeconds")
            .warn("must be >= 0; negative values are invalid and will be treated as 1");
    }
    empty_affinities(&spec.child("affinity"));
    spec.child("dnsConfig.nameservers").each().for_each(|nameserver| addresses::warn(&nameserver));
    spec.child("hostAliases").each().for_each(|alias| addresses::warn(&alias.child("ip")));
}

fn node_labels(spec: &Field) {
    let selector = spec.child("nodeSelector");
    for (label, advice) in selector.entries().filter_map(|(label, _)| Some((label, retired_label(label)?))) {
        selector.key(label).warn(advice);
    }
    let term = |term: &Field| {
        for requirement in term.child("matchExpressions").each() {
            mention_retired(&requirement.child("key"));
            for value in requirement.child("values").each() {
                for complaint in shakedown_objects::names::label_value(value.text()) {
                    value.warn(format_args!("{} is invalid, {complaint}", value.text()));
                }
            }
        }
    };
    let nodes = spec.child("affinity.nodeAffinity");
    nodes.child(REQUIRED).child("nodeSelectorTerms").each().for_each(|required| term(&required));
    nodes.child(PREFERRED).each().for_each(|preferred| term(&preferred.child("preference")));
    for constraint in spec.child("topologySpreadConstraints").each() {
        mention_retired(&constraint.child("topologyKey"));
        missing_selector(&constraint);
    }
}

fn missing_selector(term: &Field) {
    if term["labelSelector"].is_null() {
        term.child("labelSelector").warn(NO_SELECTOR);
    }
}

fn empty_affinities(affinity: &Field) {
    for pods in POD_AFFINITIES.map(|kind| affinity.child(kind)) {
        pods.child(REQUIRED).each().for_each(|term| missing_selector(&term));
        pods.child(PREFERRED)
            .each()
            .for_each(|preferred| missing_selector(&preferred.child("podAffinityTerm")));
    }
}

fn fractional_bytes(amount: &Field) {
    if amount.is_set() && quantity(amount).milli_value() % 1000 != 0 {
        amount.warn(format_args!(
            "fractional byte value {} is invalid, must be an integer",
            quoted(amount.text())
        ));
    }
}

fn repeats(list: &Field, key: &str) {
    let mut seen = HashSet::new();
    for item in list.each().filter(|item| !seen.insert(item.value[key].text())) {
        item.child(key).warn(format_args!("duplicate {key} {}", quoted(item[key].text())));
    }
}

fn seccomp_annotation(annotations: &Field, container: &Value) {
    let key = format!("{SECCOMP_PREFIX}{}", container["name"].text());
    if annotations[key.as_str()].is_set() && container.at("securityContext.seccompProfile").is_null() {
        annotations.key(&key).warn(NO_SECCOMP);
    }
}

/// Annotations that say more than the fields do. A pod's are copied into its fields, so it is asked before that.
pub(super) fn app_armor_annotations(pod: &Field) {
    let annotations = pod.child("metadata.annotations");
    let of_pod = pod.at("spec.securityContext.appArmorProfile");
    for container in containers(&pod["spec"]).filter(|_| !annotations.is_empty()) {
        let key = annotations::app_armor_key(container);
        let annotation = annotations.key(&key);
        let repeats_the_pod = annotations::app_armor_profile(annotation.text()).as_ref() == Some(of_pod);
        if annotation.is_set()
            && container.at("securityContext.appArmorProfile").is_null()
            && !repeats_the_pod
        {
            annotation.warn(r#"deprecated since v1.30; use the "appArmorProfile" field instead"#);
        }
    }
}

fn hidden_variables(variables: &Field) {
    let mut seen = HashSet::new();
    for variable in variables.each().filter(|variable| !seen.insert(variable.value["name"].text())) {
        let (name, value) = (variable["name"].text(), variable["value"].text());
        let reference = format!("$({name})");
        if value == reference || !value.contains(&reference) {
            variable.warn(format_args!(
                "hides previous definition of {}, which may be dropped when using apply",
                quoted(name)
            ));
        }
    }
}

fn ports(spec: &Field) {
    let mut by_number: HashMap<(i64, String), Vec<(String, Value)>> = HashMap::new();
    for_each_container(spec, |container| {
        for port in container.child("ports").each() {
            let (number, protocol) = (port["containerPort"].int(), port["protocol"].text());
            if port["hostIP"].is_set() && port["hostPort"].is_null() {
                port.warn(format_args!(
                    "hostIP set without hostPort: {{Name:{} HostPort:0 ContainerPort:{number} Protocol:{protocol} HostIP:{}}}",
                    port["name"].text(),
                    port["hostIP"].text()
                ));
            }
            let earlier = by_number.entry((number, protocol.to_owned())).or_default();
            for (place, other) in earlier.iter().take(MAX_COMPARED) {
                if let Some(clash) = port_clash(&port, other) {
                    port.warn(format_args!("{clash} port definition with {place}"));
                }
            }
            earlier.push((port.to_string(), port.value.clone()));
        }
    });
    let mut by_name = HashMap::new();
    for_each_container(spec, |container| {
        for port in container.child("ports").each().filter(|port| port["name"].is_set()) {
            let first: &String =
                by_name.entry(port["name"].text().to_owned()).or_insert_with(|| port.to_string());
            if *first != port.to_string() {
                port.warn(format_args!(
                    "duplicate port name {} with {first}, services and probes that select ports by name will use {first}",
                    quoted(port["name"].text())
                ));
            }
        }
    });
}

fn port_clash(port: &Value, other: &Value) -> Option<&'static str> {
    let same_host_port = port["hostPort"] == other["hostPort"];
    if same_host_port && port["hostIP"] == other["hostIP"] {
        Some("duplicate")
    } else if port["hostPort"].is_null() || other["hostPort"].is_null() {
        Some("overlapping")
    } else if same_host_port && port["hostIP"].is_null() != other["hostIP"].is_null() {
        Some("dangerously ambiguous")
    } else {
        None
    }
}

/// What a source of files is called in a warning.
fn source_name(key: &str, source: &Value) -> String {
    match key {
        "configMap" => format!("ConfigMap {}", quoted(source["name"].text())),
        "secret" => format!("Secret {}", quoted(source.get("secretName").unwrap_or(&source["name"]).text())),
        "downwardAPI" => "DownwardAPI".to_owned(),
        "clusterTrustBundle" => {
            format!(
                "ClusterTrustBundle {}",
                quoted(source.get("name").unwrap_or(&source["signerName"]).text())
            )
        }
        _ => "ServiceAccountToken".to_owned(),
    }
}

fn overlapping_files(volume: &Field) {
    let say = |source: &str, what: String| {
        volume.warn_plainly(format!("volume {} ({source}){what}", quoted(volume["name"].text())));
    };
    let paths = |source: &'_ Value| {
        let files = source.get("path").map_or(source["items"].items(), |_| std::slice::from_ref(source));
        files.iter().map(|file| file["path"].text().trim_end_matches('/').to_owned()).collect::<Vec<_>>()
    };
    let mut earlier: Vec<(String, String)> = Vec::new();
    let mut add = |volume_source: &str, path: String, origin: &str| {
        let shown = format!("{}{origin}", quoted(&path));
        let holds = |outer: &str, inner: &str| {
            inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        for (_, other) in
            earlier.iter().take(MAX_COMPARED).filter(|(other, _)| holds(other, &path) || holds(&path, other))
        {
            say(volume_source, format!(": overlapping paths: {shown} with {other}"));
        }
        earlier.push((path, shown));
    };
    for key in ["configMap", "secret", "downwardAPI"] {
        paths(&volume[key]).into_iter().for_each(|path| add(&source_name(key, &volume[key]), path, ""));
    }
    for projection in volume.at("projected.sources").items() {
        if projection.is_empty() {
            say("Projected", " has no sources provided".to_owned());
        }
        for (key, source) in projection.entries() {
            paths(source)
                .into_iter()
                .for_each(|path| add("Projected", path, &format!(" ({})", source_name(key, source))));
        }
    }
}
