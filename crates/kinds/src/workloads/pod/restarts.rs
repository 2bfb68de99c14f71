//! A container's own restart policy and rules.

use shakedown_objects::{Feature, Value, is_worded_as};

use super::{containers, is_sidecar};
use crate::field::Field;

const RESTART_ALL: &str = "RestartAllContainers";

pub(super) fn validate_of_init(container: &Field) {
    if !is_sidecar(container) && container["restartPolicy"].is_set() {
        return validate(container);
    }
    if !is_sidecar(container) {
        require_policy(container);
    } else if Feature::RestartAllContainersOnContainerExits.is_on() {
        validate(container);
    } else {
        let rule = "restartPolicyRules are not allowed for init containers with restart policy Always";
        container.child("restartPolicyRules").forbid_if_set(rule);
    }
}

fn require_policy(container: &Field) {
    if container["restartPolicy"].is_null() && container["restartPolicyRules"].is_set() {
        container.child("restartPolicy").required("must specify restartPolicy when restart rules are used");
    }
}

pub(super) fn validate(container: &Field) {
    let at_most = |list: &Field, limit| {
        if is_worded_as(36) { list.too_many(limit) } else { list.too_large(list.items().len(), limit) }
    };
    require_policy(container);
    container.child("restartPolicy").one_of_if_set(&["Always", "Never", "OnFailure"]);
    let rules = container.child("restartPolicyRules");
    at_most(&rules, 20);
    for rule in rules.each() {
        let actions = ["Restart", RESTART_ALL];
        rule.child("action")
            .one_of(Feature::RestartAllContainersOnContainerExits.choose(&actions, &actions[..1]));
        match rule.optional("exitCodes") {
            Some(codes) => {
                codes.child("operator").one_of(&["In", "NotIn"]);
                at_most(&codes.child("values"), 255);
            }
            None => rule.child("exitCodes").required("must be specified"),
        }
    }
}

/// Whether the container or init container of that name may start again after it has ended with this code.
pub(super) fn may_restart(spec: &Value, name: &Value, code: i64) -> bool {
    let container = containers(spec).find(|container| container["name"] == *name).unwrap_or(&Value::Null);
    let applies = |rule: &Value| {
        let codes = &rule["exitCodes"];
        codes["values"].items().contains(&code.into()) == (codes["operator"] == "In")
    };
    let mut all_rules = containers(spec).flat_map(|container| container["restartPolicyRules"].items());
    if all_rules.any(|rule| rule["action"] == RESTART_ALL)
        || container["restartPolicyRules"].items().iter().any(applies)
    {
        return true;
    }
    match container.get("restartPolicy").unwrap_or(&spec["restartPolicy"]).text() {
        "Always" => container.is_set() || !Feature::ContainerRestartRules.is_on(),
        policy => policy == "OnFailure" && code != 0,
    }
}
