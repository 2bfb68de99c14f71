//! ValidatingAdmissionPolicy and MutatingAdmissionPolicy.

use std::collections::HashSet;

use shakedown_objects::jsonpath::JsonPath;
use shakedown_objects::{Problems, Value, list, metadata, names, split_api_version};

use super::expressions::{Compiler, Purpose};
use super::{mutation, rules};
use crate::field::{Field, inspect};
use crate::table::{Column, age};
use crate::{Strategy, Traits};

const MAX_ANNOTATIONS: usize = 20;
const MAX_ANNOTATION_BYTES: usize = 5 * 1024;

pub(super) struct Definition {
    pub is_mutating: bool,
}

impl Strategy for Definition {
    fn traits(&self) -> Traits {
        super::TRAITS
    }

    fn default(&self, policy: &mut Value) {
        policy["spec"].set_default("failurePolicy", "Fail");
        if let Some(matching) = policy.at_mut("spec.matchConstraints") {
            rules::default_matching(matching);
        }
    }

    fn prepare_subresource(&self, _subresource: &str, policy: &mut Value, old: &Value) {
        for kept in ["labels", "annotations", "finalizers", "ownerReferences"] {
            policy["metadata"].set(kept, &old["metadata"][kept]);
        }
    }

    fn validate_create(&self, policy: &Value, problems: &mut Problems) {
        inspect(policy, problems, |root| {
            let spec = root.child("spec");
            let compiler = check_common_fields(&spec, self.is_mutating);
            if self.is_mutating {
                mutation::check_spec(&spec, &compiler);
            } else {
                check_validations(&spec, policy.name(), &compiler);
            }
        });
    }

    fn validate_subresource(
        &self,
        _subresource: &str,
        policy: &Value,
        _old: &Value,
        problems: &mut Problems,
    ) {
        inspect(policy, problems, |root| check_status(&root.child("status")));
    }

    fn columns(&self) -> Vec<Column> {
        let counted = if self.is_mutating { "Mutations" } else { "Validations" };
        vec![Column::NAME, Column::integer(counted), Column::text("ParamKind"), Column::AGE]
    }

    fn cells(&self, policy: &Value) -> Value {
        let kind =
            policy["spec"].get("paramKind").map(|kind| format!("{}/{}", kind.api_version(), kind.kind()));
        let count = policy["spec"][if self.is_mutating { "mutations" } else { "validations" }].items().len();
        list![policy.name(), count, kind.as_deref().unwrap_or("<unset>"), age(policy)]
    }
}

/// Gives the compiler that knows the variables.
fn check_common_fields(spec: &Field, is_mutating: bool) -> Compiler {
    rules::check_policy_of_failures(spec);
    if let Some(kind) = spec.optional("paramKind") {
        check_param_kind(&kind);
    }
    let constraints = spec.child("matchConstraints");
    if constraints.require() {
        rules::check_match_resources(&constraints);
        constraints.child("resourceRules").require();
    }
    if is_mutating {
        rules::refuse_deletions(&constraints);
    }
    let has_params = spec["paramKind"].is_set();
    rules::check_conditions(&spec.child("matchConditions"), has_params);

    let mut compiler = Compiler::new(has_params, !spec["variables"].is_empty());
    compiler.is_for_mutations = is_mutating;
    for variable in spec.child("variables").each() {
        check_variable(&variable, &mut compiler);
    }
    compiler
}

fn check_validations(spec: &Field, name: &str, compiler: &Compiler) {
    let (validations, annotations) = (spec.child("validations"), spec.child("auditAnnotations"));
    if validations.is_empty() && annotations.is_empty() {
        for list in [validations, annotations] {
            list.require_because("validations or auditAnnotations must contain at least one item");
        }
    }
    for validation in validations.each() {
        check_validation(&validation, compiler);
    }
    check_annotations(&annotations, name, compiler);
}

fn check_status(status: &Field) {
    for warning in status.child("typeChecking.expressionWarnings").each() {
        warning.child("warning").require();
        let reference = warning.child("fieldRef");
        if require_text(&reference, "") && JsonPath::parse(reference.text().trim()).is_none() {
            reference.invalid("invalid JSONPath");
        }
    }
    status.child("conditions").apply(metadata::validate_conditions);
}

/// Refuses a blank text, and tells whether there was more.
fn require_text(field: &Field, detail: &str) -> bool {
    field.holding(&field.text().trim().into()).require_because(detail)
}

fn joined(complaints: Vec<String>) -> Vec<String> {
    Vec::from_iter((!complaints.is_empty()).then(|| complaints.join(",")))
}

fn check_param_kind(param_kind: &Field) {
    let (api_version, kind) = (param_kind.child("apiVersion"), param_kind.child("kind"));

    let (group, version) = split_api_version(api_version.text());
    if version.contains('/') {
        api_version.invalid(format_args!("unexpected GroupVersion string: {}", api_version.text()));
    } else if api_version.require() {
        if !group.is_empty() {
            api_version.check_text(group, |group| joined(names::dns_subdomain(group)));
        }
        match version {
            "" => api_version.invalid("version must be specified"),
            _ => api_version.check_text(version, |version| joined(names::letter_label(version))),
        }
    }
    kind.require_and_check(names::kind);
}

fn check_variable(variable: &Field, compiler: &mut Compiler) {
    let (name, expression) = (variable.child("name"), variable.child("expression"));
    let is_identifier =
        names::c_identifier(name.text()).is_empty() && !shakedown_cel::is_reserved(name.text());
    if require_text(&name, "name is not specified") && !is_identifier {
        name.invalid("must be a valid CEL identifier");
    }
    if require_text(&expression, "expression is not specified")
        && let Err(refusal) = compiler.define(name.text(), expression.text())
    {
        refusal.report(&expression);
    }
}

fn check_validation(validation: &Field, compiler: &Compiler) {
    const BLANK: &str = "must be non-empty if specified";
    let expression = validation.child("expression");
    if require_text(&expression, "expression is not specified") {
        compiler.check(&expression, Purpose::Condition);
    }
    match validation.filled("messageExpression") {
        Some(message) if message.text().trim().is_empty() => message.invalid(BLANK),
        Some(message) => compiler.check(&message, Purpose::Message),
        None => {}
    }
    match validation.filled("message") {
        Some(message) if message.text().trim().is_empty() => message.invalid(BLANK),
        Some(message) if message.text().trim().contains(['\n', '\r']) => {
            message.invalid("must not contain line breaks");
        }
        _ => {}
    }
    validation.child("reason").one_of_if_set(&["Forbidden", "Invalid", "RequestEntityTooLarge"]);
}

fn check_annotations(annotations: &Field, policy_name: &str, compiler: &Compiler) {
    if annotations.items().len() > MAX_ANNOTATIONS {
        annotations.invalid_struct(
            "AuditAnnotation",
            format_args!("must not have more than {MAX_ANNOTATIONS} auditAnnotations"),
        );
    }
    let mut seen = HashSet::new();
    for annotation in annotations.each() {
        let (key, expression) = (annotation.child("key"), annotation.child("valueExpression"));
        match policy_name {
            "" => key.invalid("requires metadata.name be non-empty"),
            _ => key.check_text(&format!("{policy_name}/{}", key.text()), names::qualified_name),
        }
        let source = expression.text().trim();
        if source.len() > MAX_ANNOTATION_BYTES {
            expression.required(format_args!("must not exceed {MAX_ANNOTATION_BYTES} bytes in length"));
        } else if require_text(&expression, "valueExpression is not specified")
            && let Err(refusal) = compiler.compile(source, Purpose::Annotation)
        {
            refusal.report(&expression);
        }
        if !seen.insert(key.text().to_owned()) {
            key.repeats();
        }
    }
}
