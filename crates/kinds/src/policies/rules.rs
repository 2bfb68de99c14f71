//! Defaults and checks of the fields that say which requests a policy, binding or webhook applies to.

use std::collections::HashSet;

use shakedown_objects::{Value, metadata, names, object};

use super::expressions::{Compiler, Purpose};
use crate::field::Field;

const MAX_CONDITIONS: usize = 64;

/// For a webhook or a `MatchResources`.
pub(super) fn default_matching(matching: &mut Value) {
    matching.set_default("matchPolicy", "Equivalent");
    matching.set_default("namespaceSelector", object! {});
    matching.set_default("objectSelector", object! {});
    for list in ["rules", "resourceRules", "excludeResourceRules"] {
        for rule in matching.each_mut(list) {
            rule.set_default("scope", "*");
        }
    }
}

pub(super) fn check_policy_of_failures(holder: &Field) {
    holder.child("failurePolicy").one_of(&["Fail", "Ignore"]);
}

pub(super) fn check_policy_of_matching(holder: &Field) {
    holder.child("matchPolicy").one_of(&["Equivalent", "Exact"]);
}

pub(super) fn check_selectors(holder: &Field) {
    holder.child("namespaceSelector").apply(metadata::validate_label_selector);
    holder.child("objectSelector").apply(metadata::validate_label_selector);
}

pub(super) fn check_match_resources(matching: &Field) {
    check_policy_of_matching(matching);
    check_selectors(matching);
    for list in ["resourceRules", "excludeResourceRules"] {
        for rule in matching.child(list).each() {
            check_distinct(&rule.child("resourceNames"), |name| name.check(names::path_segment));
            check_rule(&rule);
        }
    }
}

/// Checks each text of a list, and refuses those that came before.
pub(super) fn check_distinct(list: &Field, check: impl Fn(&Field)) {
    let mut seen = HashSet::new();
    for item in list.each() {
        check(&item);
        if !seen.insert(item.value.text()) {
            item.repeats();
        }
    }
}

pub(super) fn check_rule(rule: &Field) {
    let (operations, versions) = (rule.child("operations"), rule.child("apiVersions"));
    check_choices(&operations, "operations");
    for operation in operations.each() {
        operation.one_of(&["*", "CONNECT", "CREATE", "DELETE", "UPDATE"]);
    }
    check_choices(&rule.child("apiGroups"), "API groups");
    check_choices(&versions, "API versions");
    for version in versions.each() {
        version.require();
    }
    check_resources(&rule.child("resources"));
    rule.child("scope").one_of(&["*", "Cluster", "Namespaced"]);
}

fn check_choices(list: &Field, noun: &str) {
    list.require();
    if list.items().len() > 1 && list.texts().any(|choice| choice == "*") {
        list.invalid(format_args!("if '*' is present, must not specify other {noun}"));
    }
}

fn check_resources(resources: &Field) {
    resources.require();
    let mut earlier = HashSet::new();
    for entry in resources.each() {
        entry.require();
        let text = entry.value.text();
        let Some((resource, subresource)) = text.split_once('/') else { continue };
        for wildcard in [format!("{resource}/*"), format!("*/{subresource}")] {
            if earlier.contains(wildcard.as_str()) {
                entry.invalid(format_args!("if '{wildcard}' is present, must not specify {text}"));
            }
        }
        earlier.insert(text);
    }
    if resources.items().len() > 1 && earlier.contains("*/*") {
        resources.invalid("if '*/*' is present, must not specify other resources");
    }
    // The real server looks at the last of these alone, so that `[pods, '*']` passes.
    let last_plain = resources.texts().filter(|text| !text.is_empty() && !text.contains('/')).last();
    if resources.texts().any(|text| text == "*") && last_plain != Some("*") {
        resources.invalid("if '*' is present, must not specify other resources without subresources");
    }
}

pub(super) fn check_conditions(conditions: &Field, has_params: bool) {
    conditions.too_many(MAX_CONDITIONS);
    let (compiler, mut seen) = (Compiler::new(has_params, false), HashSet::new());
    for condition in conditions.each() {
        let (written, name) = (condition.child("expression"), condition.child("name"));
        let trimmed = written.text().trim().into();
        let expression = written.holding(&trimmed);
        if expression.require() {
            compiler.check(&expression, Purpose::Condition);
        }
        name.require_and_check(names::qualified_name);
        if !name.is_empty() && !seen.insert(name.text().to_owned()) {
            name.repeats();
        }
    }
}

/// A mutating policy cannot match a request that has no object.
pub(super) fn refuse_deletions(matching: &Field) {
    for operation in matching["resourceRules"].items().iter().flat_map(|rule| rule["operations"].items()) {
        matching
            .child("resourceRules.operations")
            .holding(operation)
            .one_of(&["*", "CONNECT", "CREATE", "UPDATE"]);
    }
}
