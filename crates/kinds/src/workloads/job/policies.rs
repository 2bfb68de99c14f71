//! The rules by which a job fails or succeeds early.

use std::collections::HashSet;

use shakedown_objects::{Reason, Value, names};

use super::indexes;
use crate::field::Field;

const MAX_RULES: usize = 20;
const MAX_EXIT_CODES: usize = 255;
const MAX_INDEXES_LENGTH: usize = 64 << 10;

pub(super) fn validate_failure(policy: &Field, spec: &Value) {
    let rules = policy.child("rules");
    rules.too_many(MAX_RULES);
    for rule in rules.each() {
        let action = rule.child("action");
        choose(&action, &["Count", "FailIndex", "FailJob", "Ignore"]);
        if *action == "FailIndex" && spec["backoffLimitPerIndex"].is_null() {
            action.invalid("requires the backoffLimitPerIndex to be set");
        }
        let (codes, patterns) = (rule.child("onExitCodes"), rule.child("onPodConditions"));
        if codes.is_set() {
            validate_exit_codes(&codes, &spec["template"]["spec"]);
        }
        patterns.too_many(MAX_RULES);
        for pattern in patterns.each() {
            pattern.child("type").check(names::qualified_name);
            choose(&pattern.child("status"), &["False", "True", "Unknown"]);
        }
        match (codes.is_set(), !patterns.is_empty()) {
            (true, true) => rule.add(
                Reason::Invalid,
                None,
                "specifying both OnExitCodes and OnPodConditions is not supported",
            ),
            (false, false) => rule.add(
                Reason::Invalid,
                None,
                "specifying one of OnExitCodes and OnPodConditions is required",
            ),
            _ => {}
        }
    }
}

fn choose(choice: &Field, supported: &[&str]) {
    if choice.is_empty() {
        choice.required(format_args!(r#"valid values: ["{}"]"#, supported.join(r#"" ""#)));
    } else {
        choice.one_of(supported);
    }
}

fn validate_exit_codes(codes: &Field, pod_spec: &Value) {
    choose(&codes.child("operator"), &["In", "NotIn"]);
    let mut containers = pod_spec["containers"].items().iter().chain(pod_spec["initContainers"].items());
    if let Some(name) = codes.optional("containerName")
        && !containers.any(|container| container["name"].text() == name.text())
    {
        name.invalid("must be one of the container or initContainer names in the pod template");
    }
    let values = codes.child("values");
    if values.is_empty() {
        values.invalid_as(values.value, "at least one value is required");
    }
    values.too_many(MAX_EXIT_CODES);
    let mut seen = HashSet::new();
    for code in values.each() {
        if codes["operator"] == "In" && code.int() == 0 {
            code.invalid("must not be 0 for the In operator");
        }
        if !seen.insert(code.int()) {
            code.duplicate(code.int());
        }
    }
    if !values.items().is_sorted_by_key(Value::int) {
        values.invalid("must be ordered");
    }
}

pub(super) fn validate_success(policy: &Field, completions: i64) {
    let rules = policy.child("rules");
    if rules.is_empty() {
        rules.required("at least one rules must be specified when the successPolicy is specified");
    }
    rules.too_many(MAX_RULES);
    for rule in rules.each() {
        if rule.is_empty() {
            rule.required("at least one of succeededCount or succeededIndexes must be specified");
        }
        let listed = rule.optional("succeededIndexes").map(|listed| {
            listed.too_long(MAX_INDEXES_LENGTH);
            let ranges = indexes::parse(listed.text(), completions);
            let ranges = ranges
                .inspect_err(|cause| listed.invalid(format_args!("error parsing succeededIndexes: {cause}")));
            ranges.iter().flatten().map(|range| range.end() - range.start() + 1).sum()
        });
        let Some(count) = rule.optional("succeededCount") else { continue };
        rule.non_negative(&["succeededCount"]);
        let limits = [
            (Some(completions), "specified completions"),
            (listed, "indexes in the specified succeededIndexes field"),
        ];
        for (limit, of) in limits {
            if let Some(limit) = limit.filter(|limit| count.int() > *limit) {
                count.invalid(format_args!("must be less than or equal to {limit} (the number of {of})"));
            }
        }
    }
}
