//! A validation rule, compiled.

use std::sync::Arc;

use shakedown_cel::{CompileError, Environment, Program, Type};
use shakedown_objects::{Schema, Value};

use crate::custom::field_path::{self, Brackets};

pub const RULES: &str = "x-kubernetes-validations";

pub struct Rule {
    pub declaration: Value,
    pub condition: Result<Program, String>,
    /// The `messageExpression`, if there is one and the condition compiles.
    pub message: Option<Result<Program, String>>,
    /// The `fieldPath`, as a problem shows it.
    pub field: Option<String>,
}

impl Rule {
    /// `None` if CEL has no type for the schema.
    pub fn compile_all(schema: &Arc<Schema>) -> Option<Vec<Rule>> {
        let compile = |declaration: &Value| {
            let optional_old_self = declaration["optionalOldSelf"].is_true();
            let environment = Environment::for_rule(schema, optional_old_self)?;
            let condition = compile_condition(&environment, declaration["rule"].text());
            let message = declaration["messageExpression"].as_str().filter(|_| condition.is_ok());
            let field = declaration["fieldPath"].as_str().and_then(|path| {
                field_path::resolve(path, &schema.source, Brackets::Allowed).ok().map(|(shown, _)| shown)
            });
            let message = message.map(|source| compile_message(&environment, source));
            Some(Rule { declaration: declaration.clone(), condition, message, field })
        };
        schema.source[RULES].items().iter().map(compile).collect()
    }

    /// Whether the rule compares a value with its predecessor.
    pub fn is_transition(&self) -> bool {
        self.condition.as_ref().is_ok_and(|program| program.mentions("oldSelf"))
    }

    pub fn takes_optional_old_self(&self) -> bool {
        self.declaration["optionalOldSelf"].is_true()
    }

    /// What a problem calls the rule.
    pub fn title(&self) -> &str {
        self.declaration["message"].as_str().unwrap_or(self.declaration["rule"].text()).trim()
    }
}

fn compile_condition(environment: &Environment, source: &str) -> Result<Program, String> {
    match environment.compile(source) {
        Ok(program) if *program.result_type() == Type::Bool => Ok(program),
        Ok(_) => Err("cel expression must evaluate to a bool".to_owned()),
        Err(error @ CompileError::Issues(_)) => Err(format!("compilation failed: {error}")),
        Err(error) => Err(format!("program instantiation failed: {error}")),
    }
}

fn compile_message(environment: &Environment, source: &str) -> Result<Program, String> {
    match environment.compile(source) {
        Ok(program) if *program.result_type() == Type::String => Ok(program),
        Ok(_) => Err("messageExpression must evaluate to a string".to_owned()),
        Err(error @ CompileError::Issues(_)) => Err(format!("messageExpression compilation failed: {error}")),
        Err(error) => Err(format!("messageExpression instantiation failed: {error}")),
    }
}
