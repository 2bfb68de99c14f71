//! Validation of a pod's spec, in the order in which the real server reports.

use std::collections::HashSet;

use shakedown_objects::{Value, metadata, names};

use super::container::{self, Surroundings};
use super::{
    addresses, environment, for_each_container, operating_system, resources, scheduling, security, volumes,
};
use crate::field::Field;

const MAX_NAMESERVERS: usize = 3;
const MAX_SEARCH_PATHS: usize = 32;
const MAX_SEARCH_LIST_LENGTH: usize = 2048;

/// `pod_name` is empty for a template.
pub(super) fn validate(spec: &Field, pod_name: &str) {
    let volumes = volumes::validate(&spec.child("volumes"), pod_name);
    validate_resource_claims(&spec.child("resourceClaims"));
    container::validate_all(spec, &Surroundings { spec: spec.value, volumes });
    resources::validate_pod_level(spec);
    validate_host_network_ports(spec);
    spec.child("restartPolicy").one_of(&["Always", "OnFailure", "Never"]);
    spec.child("dnsPolicy").one_of(&["ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"]);
    spec.child("nodeSelector").apply(metadata::validate_labels);
    security::validate_pod_context(spec);
    scheduling::validate_affinity(&spec.child("affinity"));
    validate_dns(&spec.child("dnsConfig"), spec["dnsPolicy"] == "None");
    for gate in spec.child("readinessGates").each() {
        gate.child("conditionType").check(names::qualified_name);
    }
    scheduling::validate_gates(&spec.child("schedulingGates"));
    scheduling::validate_spread(&spec.child("topologySpreadConstraints"));
    operating_system::validate_host_process(spec);
    security::validate_host_users(spec);
    validate_hostname_override(spec);
    spec.child("serviceAccountName").check_if_set(names::dns_subdomain);
    spec.child("nodeName").check_if_set(names::dns_subdomain);
    spec.child("activeDeadlineSeconds").between(1, i32::MAX.into());
    spec.child("hostname").check_if_set(names::dns_label);
    spec.child("subdomain").check_if_set(names::dns_label);
    scheduling::validate_tolerations(&spec.child("tolerations"));
    for alias in spec.child("hostAliases").each() {
        addresses::validate(&alias.child("ip"));
        alias.child("hostnames").each().for_each(|hostname| hostname.check(names::dns_subdomain));
    }
    spec.child("priorityClassName").check_if_set(names::dns_subdomain);
    spec.child("runtimeClassName").check_if_set(names::dns_subdomain);
    if let Some(policy) = spec.optional("preemptionPolicy")
        && policy.require()
    {
        policy.one_of(&["PreemptLowerPriority", "Never"]);
    }
    resources::validate_overhead(&spec.child("overhead"));
    operating_system::validate(spec);
    for_each_container(spec, |container| environment::validate_file_volumes(container, &spec["volumes"]));
}

fn validate_hostname_override(spec: &Field) {
    let Some(name) = spec.optional("hostnameOverride") else { return };
    for rival in ["setHostnameAsFQDN", "hostNetwork"].into_iter().filter(|rival| spec[*rival].is_true()) {
        name.forbidden(format_args!("may not be specified when {rival} is true"));
    }
    name.too_long(64);
    name.check(names::dns_subdomain);
}

fn validate_resource_claims(claims: &Field) {
    let mut seen = HashSet::new();
    for claim in claims.each() {
        let name = claim.child("name");
        if name.require() {
            if seen.insert(claim.value["name"].text()) {
                name.check(names::dns_label)
            } else {
                name.duplicate(name.value)
            }
        }
        let sources = ["resourceClaimName", "resourceClaimTemplateName"];
        let complaint = match sources.map(|source| claim[source].is_set()) {
            [true, true] => {
                Some("at most one of `resourceClaimName` or `resourceClaimTemplateName` may be specified")
            }
            [false, false] => Some("must specify one of: `resourceClaimName`, `resourceClaimTemplateName`"),
            _ => None,
        };
        if let Some(complaint) = complaint {
            claim.invalid_struct("PodResourceClaim", complaint);
        }
        sources.iter().for_each(|source| claim.child(source).check_if_set(names::dns_subdomain));
    }
}

fn validate_host_network_ports(spec: &Field) {
    if !spec["hostNetwork"].is_true() {
        return;
    }
    for container in spec.child("containers").each() {
        for port in container.child("ports").each() {
            if port["hostPort"].is_set() && port["hostPort"] != port["containerPort"] {
                port.child("hostPort")
                    .invalid_number("must match `containerPort` when `hostNetwork` is true");
            }
        }
    }
}

fn validate_dns(config: &Field, stands_alone: bool) {
    let (nameservers, searches) = (config.child("nameservers"), config.child("searches"));
    if stands_alone && config.is_null() {
        return config.required("must provide `dnsConfig` when `dnsPolicy` is None");
    }
    if stands_alone && nameservers.is_empty() {
        return nameservers.required("must provide at least one DNS nameserver when `dnsPolicy` is None");
    }
    if nameservers.items().len() > MAX_NAMESERVERS {
        nameservers.invalid(format_args!("must not have more than {MAX_NAMESERVERS} nameservers"));
    }
    nameservers.each().for_each(|nameserver| addresses::validate(&nameserver));
    if searches.items().len() > MAX_SEARCH_PATHS {
        searches.invalid(format_args!("must not have more than {MAX_SEARCH_PATHS} search paths"));
    }
    if searches.texts().map(|search| search.len() + 1).sum::<usize>() > MAX_SEARCH_LIST_LENGTH + 1 {
        searches.invalid(format_args!(
            "must not have more than {MAX_SEARCH_LIST_LENGTH} characters (including spaces) in the search list"
        ));
    }
    for search in searches.each().filter(|search| search.text() != ".") {
        let domain = Value::from(search.text().strip_suffix('.').unwrap_or(search.text()));
        search.holding(&domain).check(names::dns_subdomain_with_underscore);
    }
    for option in config.child("options").each().filter(|option| option["name"].is_empty()) {
        option.required("must not be empty");
    }
}
