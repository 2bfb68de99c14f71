//! Compiles and runs `x-kubernetes-validations`.

use std::fmt::Display;

use shakedown_cel::{Error, Inputs, Program};
use shakedown_objects::nesting::deeper;
use shakedown_objects::{Path, Problems, Reason, Value, is_worded_as, quoted, shown};

use super::correlation::{FormerItems, is_unchanged};
use crate::custom::compiled::{Node, Rule};

/// What all the rules of one object may cost together.
const BUDGET: u64 = 10_000_000;
const MAX_MESSAGE_BYTES: usize = 5 * 1024;
const NO_FURTHER_RULES: &str = "no further validation rules will be run";

/// The outcome of all the rules at and below a node.
pub struct RuleRun {
    pub problems: Problems,
    /// Rules that fail on a value which the update leaves as it was.
    pub tolerated: Problems,
    budget: u64,
}

/// A value on which rules run.
#[derive(Clone, Copy)]
struct Subject<'a> {
    node: &'a Node,
    value: &'a Value,
    old: Option<&'a Value>,
    /// The nearest value with a predecessor, from this one up. If it is unchanged, failures are tolerated.
    excuse: Option<(&'a Node, &'a Value, &'a Value)>,
}

impl<'a> Subject<'a> {
    fn child(self, node: &'a Node, value: &'a Value, old: Option<&'a Value>) -> Self {
        let excuse = self.excuse.map(|outer| old.map_or(outer, |old| (node, value, old)));
        Subject { node, value, old, excuse }
    }
}

/// Too much has been spent, and the run ends.
struct Exhausted;

impl RuleRun {
    pub fn strict(node: &Node, value: &Value, old: Option<&Value>, path: &Path) -> Self {
        RuleRun::over(Subject { node, value, old, excuse: None }, path)
    }

    pub fn ratcheting(node: &Node, value: &Value, old: Option<&Value>) -> Self {
        RuleRun::over(Subject { node, value, old, excuse: old.map(|old| (node, value, old)) }, &Path::ROOT)
    }

    fn over(subject: Subject, path: &Path) -> Self {
        let mut run =
            RuleRun { problems: Problems::default(), tolerated: Problems::default(), budget: BUDGET };
        let (Ok(()) | Err(Exhausted)) = run.visit(subject, path);
        run
    }

    fn visit(&mut self, subject: Subject, path: &Path) -> Result<(), Exhausted> {
        let Subject { node, value, old, .. } = subject;
        if !node.holds.rules || value.is_null() {
            return Ok(());
        }
        for rule in node.rules().unwrap_or_default() {
            self.apply(rule, Subject { old: old.filter(|old| old.is_set()), ..subject }, path)?;
        }
        for (key, value) in value.entries() {
            let Some(field) = node.field(key) else { continue };
            let mut child = subject.child(field, value, old.and_then(|old| old.get(key)));
            if path.is_root() && matches!(key.as_str(), "apiVersion" | "kind") {
                child.excuse = None;
            }
            deeper(|| self.visit(child, &node.path_to(key, path)))?;
        }
        if let Some(item_node) = node.items.as_ref().filter(|items| items.holds.rules) {
            let former = FormerItems::new(node, old);
            for (index, item) in value.items().iter().enumerate() {
                deeper(|| self.visit(subject.child(item_node, item, former.of(item)), &path.index(index)))?;
            }
        }
        Ok(())
    }

    fn apply(&mut self, rule: &Rule, subject: Subject, path: &Path) -> Result<(), Exhausted> {
        let result = match &rule.condition {
            Ok(_) if rule.is_transition() && subject.old.is_none() && !rule.takes_optional_old_self() => {
                return Ok(());
            }
            Ok(program) => self.evaluate(program, subject),
            Err(error) => {
                self.refuse(subject, path, format_args!("rule compile error: {error}"));
                return Ok(());
            }
        };
        let title = rule.title();
        match result {
            Some(Ok(Value::Bool(true))) => {}
            Some(Ok(_)) => {
                self.report(rule, subject, &rule.field.as_ref().map_or(*path, |field| path.child(field)))?
            }
            Some(Err(Error::Failed(error))) if error.starts_with("no such overload") => {
                let cause = "call arguments did not match a supported operator, function or macro signature";
                self.refuse(subject, path, format_args!("'{error}': {cause} for rule: {title}"));
            }
            Some(Err(Error::Failed(error))) => {
                self.refuse(subject, path, format_args!("{error} evaluating rule: {title}"));
            }
            Some(Err(error @ Error::CostLimit)) => {
                let detail =
                    format!("'{error}': {NO_FURTHER_RULES} due to call cost exceeds limit for rule: {title}");
                return self.give_up(subject, path, detail);
            }
            None => {
                let detail =
                    format!("validation failed due to running out of cost budget, {NO_FURTHER_RULES}");
                return self.give_up(subject, path, detail);
            }
        }
        Ok(())
    }

    /// `None` if it cost more than was left.
    fn evaluate(&mut self, program: &Program, subject: Subject) -> Option<Result<Value, Error>> {
        let variables = [("self", subject.value), ("oldSelf", subject.old.unwrap_or(&Value::Null))];
        let known = if subject.old.is_some() { &variables[..] } else { &variables[..1] };
        let evaluation = program.evaluate(&Inputs::new(known));
        self.budget = self.budget.checked_sub(evaluation.cost)?;
        Some(evaluation.result)
    }

    fn report(&mut self, rule: &Rule, subject: Subject, path: &Path) -> Result<(), Exhausted> {
        let detail = match self.computed_message(rule, subject, path)? {
            Some(message) => message,
            None if rule.declaration["message"].is_set() => rule.title().to_owned(),
            None => format!("failed rule: {}", rule.title()),
        };
        let is_excused = |(node, value, old)| !rule.is_transition() && is_unchanged(node, value, old);
        let problems =
            if subject.excuse.is_some_and(is_excused) { &mut self.tolerated } else { &mut self.problems };
        match rule.declaration["reason"].text() {
            "FieldValueForbidden" => problems.forbidden(path, detail),
            "FieldValueRequired" => problems.required(path, detail),
            "FieldValueDuplicate" => problems.add(Reason::Duplicate, path, shown_subject(subject), ""),
            _ => problems.add(Reason::Invalid, path, shown_subject(subject), detail),
        }
        Ok(())
    }

    /// `None` if there is no `messageExpression`, or it gives no single short line.
    fn computed_message(
        &mut self,
        rule: &Rule,
        subject: Subject,
        path: &Path,
    ) -> Result<Option<String>, Exhausted> {
        let Some(Ok(program)) = &rule.message else { return Ok(None) };
        // The real server binds a message's `oldSelf` only beside a transition rule, and never as an optional.
        let has_old_self = subject.node.rules().unwrap_or_default().iter().any(Rule::is_transition);
        if program.mentions("oldSelf") && (!has_old_self || rule.takes_optional_old_self()) {
            return Ok(None);
        }
        let cause = match self.evaluate(program, subject) {
            Some(Ok(message)) => {
                let line = message.text().trim();
                let is_fit = (1..=MAX_MESSAGE_BYTES).contains(&line.len()) && !line.contains('\n');
                return Ok(is_fit.then(|| line.to_owned()));
            }
            Some(Err(Error::Failed(_))) => return Ok(None),
            Some(Err(Error::CostLimit)) => {
                let source = quoted(rule.declaration["messageExpression"].text());
                format!("{NO_FURTHER_RULES} due to call cost exceeds limit for messageExpression: {source}")
            }
            None => format!(
                "messageExpression evaluation failed due to running out of cost budget, {NO_FURTHER_RULES}"
            ),
        };
        self.give_up(subject, path, cause)
    }

    fn refuse(&mut self, subject: Subject, path: &Path, detail: impl Display) {
        self.problems.add(Reason::Invalid, path, Some(shown_type(subject)), detail);
    }

    fn give_up<T>(&mut self, subject: Subject, path: &Path, detail: String) -> Result<T, Exhausted> {
        self.refuse(subject, path, detail);
        Err(Exhausted)
    }
}

/// A problem shows the type in place of the value.
fn shown_type(subject: Subject) -> String {
    quoted(subject.node.schema.source["type"].text())
}

/// What a rule that fails shows.
fn shown_subject(subject: Subject) -> Option<String> {
    match subject.node.schema.source["type"].text() {
        _ if !is_worded_as(35) => Some(shown_type(subject)),
        "object" | "array" => None,
        _ => Some(shown(subject.value)),
    }
}
