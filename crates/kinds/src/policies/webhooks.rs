//! MutatingWebhookConfiguration and ValidatingWebhookConfiguration.

use std::collections::HashSet;

use shakedown_objects::{Problems, Value, list, names};

use super::rules;
use crate::field::{Field, inspect};
use crate::table::{Column, age};
use crate::{Strategy, Traits, webhook};

pub(super) struct Configuration {
    pub is_mutating: bool,
}

impl Strategy for Configuration {
    fn traits(&self) -> Traits {
        super::TRAITS
    }

    fn default(&self, configuration: &mut Value) {
        for hook in configuration.each_mut("webhooks") {
            rules::default_matching(hook);
            hook.set_default("failurePolicy", "Fail");
            hook.set_default("timeoutSeconds", 10);
            if self.is_mutating {
                hook.set_default("reinvocationPolicy", "Never");
            }
            if let Some(service) = hook.at_mut("clientConfig.service") {
                service.set_default("port", 443);
            }
        }
    }

    fn changes_generation(&self, configuration: &Value, old: &Value) -> bool {
        configuration["webhooks"] != old["webhooks"]
    }

    fn validate_create(&self, configuration: &Value, problems: &mut Problems) {
        inspect(configuration, problems, |root| check_webhooks(&root.child("webhooks")));
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::NAME, Column::integer("Webhooks"), Column::AGE]
    }

    fn cells(&self, configuration: &Value) -> Value {
        list![configuration.name(), configuration["webhooks"].items().len(), age(configuration)]
    }
}

fn check_webhooks(hooks: &Field) {
    let mut seen = HashSet::new();
    for hook in hooks.each() {
        check_webhook(&hook);
        let versions = hook.child("admissionReviewVersions");
        if versions.require_because("must specify one of v1, v1beta1") {
            versions.apply(webhook::check_review_versions);
        }
        let name = hook.child("name");
        if !name.is_empty() && !seen.insert(name.text().to_owned()) {
            name.repeats();
        }
    }
}

fn fully_qualified(name: &str) -> Vec<String> {
    match names::dns_subdomain(name) {
        complaints if !complaints.is_empty() => vec![complaints.join(",")],
        _ if name.split('.').count() < 3 => {
            vec!["should be a domain with at least three segments separated by dots".into()]
        }
        none => none,
    }
}

fn check_webhook(hook: &Field) {
    hook.child("name").require_and_check(fully_qualified);
    for rule in hook.child("rules").each() {
        rules::check_rule(&rule);
    }
    rules::check_policy_of_failures(hook);
    rules::check_policy_of_matching(hook);
    match hook.child("sideEffects") {
        effects if effects.is_null() => effects.required("must specify one of None, NoneOnDryRun"),
        effects => effects.one_of(&["None", "NoneOnDryRun"]),
    }
    let timeout = hook.child("timeoutSeconds");
    if !(1..=30).contains(&timeout.int()) {
        timeout.invalid("the timeout value must be between 1 and 30 seconds");
    }
    rules::check_selectors(hook);
    hook.child("reinvocationPolicy").one_of_if_set(&["IfNeeded", "Never"]);
    hook.child("clientConfig").apply(webhook::check_client);
    rules::check_conditions(&hook.child("matchConditions"), false);
}
