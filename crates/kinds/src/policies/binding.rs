//! The bindings of validating and of mutating admission policies.

use shakedown_objects::{Problems, Value, list, metadata, names};

use super::rules;
use crate::field::{Field, inspect};
use crate::table::{Column, age};
use crate::{Strategy, Traits};

pub(super) struct Binding {
    pub is_mutating: bool,
}

impl Strategy for Binding {
    fn traits(&self) -> Traits {
        super::TRAITS
    }

    fn default(&self, binding: &mut Value) {
        if let Some(matching) = binding.at_mut("spec.matchResources") {
            rules::default_matching(matching);
        }
    }

    fn validate_create(&self, binding: &Value, problems: &mut Problems) {
        inspect(binding, problems, |root| {
            let spec = root.child("spec");
            check_spec(&spec);
            if self.is_mutating {
                rules::refuse_deletions(&spec.child("matchResources"));
            } else {
                check_actions(&spec.child("validationActions"));
            }
        });
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::NAME, Column::text("PolicyName"), Column::text("ParamRef"), Column::AGE]
    }

    fn cells(&self, binding: &Value) -> Value {
        let reference = &binding["spec"]["paramRef"];
        let params = match (reference["name"].as_str(), reference.get("selector")) {
            (Some(name), _) => format!("{}/{name}", reference["namespace"].as_str().unwrap_or("*")),
            (None, Some(selector)) => as_go_struct(selector),
            (None, None) => "<unset>".to_owned(),
        };
        list![binding.name(), binding["spec"]["policyName"].text(), params, age(binding)]
    }
}

fn check_spec(spec: &Field) {
    spec.child("policyName").require_and_check(names::dns_subdomain);
    if let Some(reference) = spec.optional("paramRef") {
        check_param_reference(&reference);
    }
    if let Some(matching) = spec.optional("matchResources") {
        rules::check_match_resources(&matching);
    }
}

fn check_actions(actions: &Field) {
    rules::check_distinct(actions, |action| action.one_of(&["Audit", "Deny", "Warn"]));
    if ["Deny", "Warn"].iter().all(|wanted| actions.texts().any(|action| action == *wanted)) {
        let reason = "repeating the same validation failure information in the API response and headers serves no purpose";
        actions.invalid(format_args!("must not contain both Deny and Warn ({reason})"));
    }
    actions.require_because("at least one validation action is required");
}

fn check_param_reference(reference: &Field) {
    const EXCLUSIVE: &str = "name and selector are mutually exclusive";
    let (name, selector) = (reference.child("name"), reference.child("selector"));
    let has_both = !name.is_empty() && selector.is_set();
    name.check_if_set(names::path_segment);
    if has_both {
        name.forbidden(EXCLUSIVE);
    }
    selector.apply(metadata::validate_label_selector);
    if has_both {
        selector.forbidden(EXCLUSIVE);
    }
    if name.is_empty() && selector.is_null() {
        reference.required("one of name or selector must be specified");
    }
    let action = reference.child("parameterNotFoundAction");
    if action.require() {
        action.one_of(&["Deny", "Allow"]);
    }
}

/// The real server's table shows a selector as Go prints its struct.
fn as_go_struct(selector: &Value) -> String {
    let labels: String =
        selector["matchLabels"].entries().map(|(key, value)| format!("{key}: {},", value.text())).collect();
    let requirement = |term: &Value| {
        let (key, operator) = (term["key"].text(), term["operator"].text());
        let values = term["values"].texts().collect::<Vec<_>>().join(" ");
        format!("LabelSelectorRequirement{{Key:{key},Operator:{operator},Values:[{values}],}},")
    };
    let terms: String = selector["matchExpressions"].items().iter().map(requirement).collect();
    format!(
        "&LabelSelector{{MatchLabels:map[string]string{{{labels}}},MatchExpressions:[]LabelSelectorRequirement{{{terms}}},}}"
    )
}
