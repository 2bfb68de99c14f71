//! Holds pods to the security standard that their namespace's labels name.

mod standards;

use std::collections::BTreeMap;

use shakedown_kinds::workloads::pod::containers;
use shakedown_objects::{Path, Problems, Value, quoted};

use self::standards::{Level, Policy};
use crate::error::{ApiError, Result, Subject};
use crate::operation::Operation;

const LABEL_PREFIX: &str = "pod-security.kubernetes.io/";

pub(super) fn validate(operation: &Operation, object: &Value, old: Option<&Value>) -> Result<()> {
    let template = match (operation.resource.collection.as_str(), operation.subresource) {
        ("namespaces", "") => return validate_namespace(operation, object, old),
        ("pods", "" | "ephemeralcontainers") if old.is_none_or(|old| runs_other_images(object, old)) => {
            object
        }
        ("podtemplates", "") => &object["template"],
        ("cronjobs.batch", "") => object.at("spec.jobTemplate.spec.template"),
        (
            "replicationcontrollers"
            | "replicasets.apps"
            | "deployments.apps"
            | "statefulsets.apps"
            | "daemonsets.apps"
            | "jobs.batch",
            "",
        ) => &object["spec"]["template"],
        _ => return Ok(()),
    };
    let namespace = operation.server.object("namespaces", "", operation.namespace).unwrap_or_default();
    let (enforced, mut advised) = (policy(&namespace, "enforce"), policy(&namespace, "warn"));
    if label(&namespace, "warn").is_null() {
        advised = Policy {
            level: enforced.level,
            minor: if label(&namespace, "warn-version").is_set() { advised } else { enforced }.minor,
        };
    }
    let verdict = |policy: Policy| {
        let faults: Vec<_> = policy
            .violations(template)
            .iter()
            .map(|(reason, detail)| format!("{reason} ({detail})"))
            .collect();
        (!faults.is_empty()).then(|| format!("PodSecurity \"{policy}\": {}", faults.join(", ")))
    };
    if operation.resource.collection == "pods"
        && let Some(verdict) = verdict(enforced)
    {
        return Err(super::refusal(operation, object, format!("violates {verdict}")));
    }
    operation.warn(verdict(advised).map(|verdict| format!("would violate {verdict}")));
    Ok(())
}

/// Other updates are let through, so that a pod from laxer times can still be labelled and deleted.
fn runs_other_images(pod: &Value, old: &Value) -> bool {
    let [new, old] = [pod, old].map(|pod| containers(&pod["spec"]).map(|container| &container["image"]));
    !new.eq(old)
}

fn label<'a>(namespace: &'a Value, name: &str) -> &'a Value {
    &namespace.labels()[format!("{LABEL_PREFIX}{name}").as_str()]
}

fn policy(namespace: &Value, mode: &str) -> Policy {
    Policy {
        level: Level::named(label(namespace, mode).text()).unwrap_or(Level::Privileged),
        minor: minor_version(label(namespace, &format!("{mode}-version")).text()),
    }
}

fn minor_version(version: &str) -> Option<u32> {
    version.strip_prefix("v1.")?.parse().ok().filter(|minor| format!("v1.{minor}") == version)
}

fn validate_namespace(operation: &Operation, namespace: &Value, old: Option<&Value>) -> Result<()> {
    let (mut problems, labels) = (Problems::default(), Path::new("metadata.labels"));
    for mode in ["enforce", "audit", "warn"] {
        let mut refuse = |name: &str, is_valid: fn(&str) -> bool, rule: &str| {
            if let Some(value) = label(namespace, name).as_str().filter(|value| !is_valid(value)) {
                problems.invalid(&labels.key(&format!("{LABEL_PREFIX}{name}")), value, rule);
            }
        };
        refuse(
            mode,
            |level| Level::named(level).is_some(),
            "must be one of privileged, baseline, restricted",
        );
        let is_version = |version: &str| version == "latest" || minor_version(version).is_some();
        refuse(&format!("{mode}-version"), is_version, r#"must be "latest" or "v1.x""#);
    }
    ApiError::unless_valid(Subject::kind(&operation.resource.facts, namespace.name()), &problems)?;
    let enforced = policy(namespace, "enforce");
    if let Some(before) = old.map(|old| policy(old, "enforce"))
        && (enforced.level > before.level || enforced.minor != before.minor)
    {
        warn_about_existing_pods(operation, namespace.name(), enforced);
    }
    Ok(())
}

fn warn_about_existing_pods(operation: &Operation, namespace: &str, policy: Policy) {
    let mut by_reasons: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for pod in operation.server.objects("pods", namespace) {
        let reasons: Vec<_> = policy.violations(&pod).into_iter().map(|(reason, _)| reason).collect();
        if !reasons.is_empty() {
            by_reasons.entry(reasons.join(", ")).or_default().push(pod.name().to_owned());
        }
    }
    let line = |(reasons, pods): (String, Vec<String>)| match pods.len() - 1 {
        0 => format!("{}: {reasons}", pods[0]),
        1 => format!("{} (and 1 other pod): {reasons}", pods[0]),
        others => format!("{} (and {others} other pods): {reasons}", pods[0]),
    };
    let mut lines: Vec<_> = by_reasons.into_iter().map(line).collect();
    if !lines.is_empty() {
        lines.sort();
        let name = quoted(namespace);
        operation.warn([format!(
            "existing pods in namespace {name} violate the new PodSecurity enforce level \"{policy}\""
        )]);
        operation.warn(lines);
    }
}
