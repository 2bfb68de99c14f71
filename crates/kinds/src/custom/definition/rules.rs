//! Checks the `x-kubernetes-validations` of a schema: their fields, that they compile, and what they may cost.

use std::cmp::Reverse;

use shakedown_objects::nesting::deeper;
use shakedown_objects::schema::{ListType, Shape};
use shakedown_objects::{Path, Problems, Reason, Value};

use super::internal;
use crate::custom::compiled::Node;
use crate::custom::compiled::{RULES, Rule};
use crate::custom::field_path::{self, Brackets};

const EXPRESSION_COST_LIMIT: u64 = 10_000_000;
const SCHEMA_COST_LIMIT: u64 = 100_000_000;
/// How many of the costliest expressions are named when the schema costs too much.
const CULPRITS_SHOWN: usize = 4;
const REASONS: [&str; 4] =
    ["FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired"];

/// Checks what can be seen without compiling.
pub(super) fn check_declarations(node: &Value, path: &Path, problems: &mut Problems) {
    let rules_path = path.child(RULES);
    for (index, rule) in node[RULES].items().iter().enumerate() {
        let path = rules_path.index(index);
        let is_blank = |field: &str| !rule[field].is_empty() && rule[field].text().trim().is_empty();
        let has_breaks = |text: &str| text.contains(['\n', '\r']);
        let (condition, message) = (rule["rule"].text().trim(), rule["message"].text().trim());
        if condition.is_empty() {
            problems.required(&path.child("rule"), "rule is not specified");
        } else if is_blank("message") {
            problems.invalid(&path.child("message"), &rule["message"], "must be non-empty if specified");
        } else if has_breaks(message) {
            problems.invalid(&path.child("message"), &rule["message"], "must not contain line breaks");
        } else if has_breaks(condition) && message.is_empty() {
            problems
                .required(&path.child("message"), "message must be specified if rule contains line breaks");
        }
        if is_blank("messageExpression") {
            problems.required(
                &path.child("messageExpression"),
                "messageExpression must be non-empty if specified",
            );
        }
        if rule["reason"].is_set() {
            problems.one_of(&path.child("reason"), &rule["reason"], &REASONS);
        }
        let field = rule["fieldPath"].text();
        for (is_faulty, detail) in [
            (is_blank("fieldPath"), "must be non-empty if specified"),
            (has_breaks(field), "must not contain line breaks"),
            (field_path::resolve(field, node, Brackets::Allowed).is_err(), "must be a valid path"),
        ] {
            if is_faulty {
                problems.invalid(&path.child("fieldPath"), field, detail);
            }
        }
    }
}

/// Compiles the rules, except where the schema below them already has one of `problems`.
pub(super) fn check_compiled(root: &Node, path: &Path, problems: &mut Problems) {
    let mut survey = Survey { earlier: problems, found: Problems::default(), costs: Vec::new() };
    survey.node(root, Some(1), None, path);
    let Survey { found, mut costs, .. } = survey;
    problems.0.extend(found.0);

    let total = costs.iter().fold(0, |total: u64, (_, cost)| total.saturating_add(*cost));
    if total > SCHEMA_COST_LIMIT {
        costs.retain(|(_, cost)| *cost >= SCHEMA_COST_LIMIT / 100);
        costs.sort_by_key(|(_, cost)| Reverse(*cost));
        for (field, _) in costs.iter().take(CULPRITS_SHOWN) {
            let detail =
                "contributed to estimated rule cost total exceeding cost limit for entire OpenAPIv3 schema";
            problems.forbidden(&Path::new(field), detail);
        }
        let subject = "x-kubernetes-validations estimated rule cost total for entire OpenAPIv3 schema";
        problems.forbidden(path, over_budget(subject, total, SCHEMA_COST_LIMIT));
    }
}

struct Survey<'a> {
    earlier: &'a Problems,
    found: Problems,
    /// The path and estimated cost of each expression.
    costs: Vec<(String, u64)>,
}

impl Survey<'_> {
    /// `repeats` is how often the node can occur in one object, if the schema bounds that.
    /// `unkeyed_list` is the outermost list above it whose items cannot be paired with their predecessors.
    fn node(&mut self, node: &Node, repeats: Option<u64>, unkeyed_list: Option<&Path>, path: &Path) {
        if !node.holds.rules {
            return;
        }
        deeper(|| self.children(node, repeats, unkeyed_list, path));
        let below = format!("{path}.");
        if self.earlier.0.iter().any(|problem| problem.field.starts_with(&below)) {
            return;
        }
        let path = path.child(RULES);
        let Some(rules) = node.rules() else {
            let detail = "internal error: failed to construct type information for x-kubernetes-validations \
                rules: unable to convert structural schema to CEL declarations";
            return self.found.add(Reason::Internal, &path, None, detail);
        };
        for (index, rule) in rules.iter().enumerate() {
            let repeats = repeats.unwrap_or_else(|| shakedown_cel::max_cardinality(&node.schema));
            self.rule(rule, repeats, unkeyed_list, &path.index(index));
        }
    }

    fn children(&mut self, node: &Node, repeats: Option<u64>, unkeyed_list: Option<&Path>, path: &Path) {
        let repeats = repeats.zip(capacity(node)).map(|(repeats, capacity)| repeats.saturating_mul(capacity));
        if let Some(values) = &node.additional {
            self.node(values, repeats, unkeyed_list, &path.child("additionalProperties"));
        }
        for (name, property) in &node.properties {
            self.node(property, repeats, unkeyed_list, &path.child("properties").key(name));
        }
        if let Some(items) = &node.items {
            let is_keyed = matches!(node.schema.list_type, ListType::Map(_));
            self.node(items, repeats, unkeyed_list.or((!is_keyed).then_some(path)), &path.child("items"));
        }
    }

    fn rule(&mut self, rule: &Rule, repeats: u64, unkeyed_list: Option<&Path>, path: &Path) {
        for (field, compiled, repeats) in
            [("rule", Some(&rule.condition), repeats), ("messageExpression", rule.message.as_ref(), 1)]
        {
            let path = path.child(field);
            match compiled {
                None => {}
                Some(Err(error)) => {
                    self.found.add(Reason::Invalid, &path, Some(internal::rule(&rule.declaration)), error)
                }
                Some(Ok(program)) => {
                    let cost = program.max_cost().saturating_mul(repeats);
                    if cost > EXPRESSION_COST_LIMIT {
                        let subject = format!("estimated {field} cost");
                        self.found.forbidden(&path, over_budget(&subject, cost, EXPRESSION_COST_LIMIT));
                    }
                    self.costs.push((path.to_string(), cost));
                }
            }
        }
        let optional_old_self = &rule.declaration["optionalOldSelf"];
        if let Some(list) = unkeyed_list.filter(|_| rule.is_transition()) {
            let detail = format_args!(
                "oldSelf cannot be used on the uncorrelatable portion of the schema within {list}"
            );
            self.found.invalid(&path.child("rule"), &rule.declaration["rule"], detail);
        } else if optional_old_self.is_set() && !rule.is_transition() {
            let detail = "may not be set if oldSelf is not used in rule";
            self.found.invalid(&path.child("optionalOldSelf"), optional_old_self, detail);
        }
    }
}

/// How many values of each of its child schemas a node can hold, if that is bounded.
fn capacity(node: &Node) -> Option<u64> {
    let limit = match node.schema.shape {
        Some(Shape::Array) => "maxItems",
        Some(Shape::Object) if node.is_map() => "maxProperties",
        _ => return Some(1),
    };
    node.schema.source[limit].as_int().map(|limit| limit.max(0) as u64)
}

fn over_budget(subject: &str, cost: u64, limit: u64) -> String {
    let factor = match cost as f64 / limit as f64 {
        factor if factor > 100.0 => "more than 100".to_owned(),
        factor if factor < 1.5 => format!("{factor:.6}"),
        factor => format!("{factor:.1}"),
    };
    format!(
        "{subject} exceeds budget by factor of {factor}x (try simplifying the rule, or adding maxItems, \
         maxProperties, and maxLength where arrays, maps, and strings are declared)"
    )
}
