//! What a policy makes of one request.

use shakedown_cel::{Functions, Inputs, Program};
use shakedown_objects::{Str, Value};

use super::expressions::{Compiler, Purpose, Refusal};
use super::mutation::{self, Patch};

const BUDGET: u64 = 10_000_000;
const BUDGET_OF_CONDITIONS: u64 = 2_500_000;
const MAX_MESSAGE_BYTES: usize = 5 * 1024;
const OUT_OF_BUDGET: &str =
    "validation failed due to running out of cost budget, no further validation rules will be run";

/// The `spec` of an admission policy, compiled.
pub struct Policy {
    pub spec: Value,
    variables: Vec<(Str, Program)>,
    conditions: Vec<Expression>,
    /// Each with its `messageExpression`.
    validations: Vec<(Expression, Option<Expression>)>,
    annotations: Vec<Expression>,
    mutations: Vec<Expression>,
}

struct Expression {
    source: Str,
    program: Program,
}

/// What the expressions see. What a request lacks is null.
pub struct Review<'a> {
    pub object: &'a Value,
    pub old_object: &'a Value,
    pub params: &'a Value,
    /// An `AdmissionRequest`.
    pub request: &'a Value,
    pub namespace: &'a Value,
    /// The request as the `spec` of a SubjectAccessReview, without a verb.
    pub access: &'a Value,
    /// Answers such a `spec` with a `status`.
    pub authorize: &'a Functions<'a>,
}

impl Review<'_> {
    fn user(&self) -> Value {
        let mut user = self.access.clone();
        user.remove("resourceAttributes");
        user
    }

    fn variables<'a>(&'a self, user: &'a Value, namespace: &'a Value) -> [(&'static str, &'a Value); 7] {
        [
            ("authorizer", user),
            ("authorizer.requestResource", self.access),
            ("object", self.object),
            ("oldObject", self.old_object),
            ("params", self.params),
            ("request", self.request),
            ("namespaceObject", namespace),
        ]
    }
}

/// Something that a policy holds against a request.
#[derive(Debug, PartialEq)]
pub struct Failure {
    pub message: String,
    /// The `reason` of the `Status`, if the policy names one.
    pub reason: Option<Str>,
    /// It denies the request whatever the binding's actions are.
    pub always_denies: bool,
}

/// Evaluates expressions that share a budget and their variables.
struct Round<'a> {
    inputs: Inputs<'a>,
    budget: u64,
}

/// The budget is spent, and nothing more is evaluated.
struct OutOfBudget;

impl Round<'_> {
    fn run(&mut self, expression: &Expression) -> Result<Result<Value, String>, OutOfBudget> {
        let evaluation = expression.program.evaluate(&self.inputs);
        self.budget = self.budget.checked_sub(evaluation.cost).ok_or(OutOfBudget)?;
        Ok(evaluation
            .result
            .map_err(|error| format!("expression '{}' resulted in error: {error}", expression.source)))
    }
}

impl Policy {
    /// Fails only for a `spec` that validation refuses.
    pub fn compile(spec: &Value) -> Result<Policy, String> {
        Policy::build(spec).map_err(|(Refusal::Invalid(cause) | Refusal::Internal(cause))| cause)
    }

    fn build(spec: &Value) -> Result<Policy, Refusal> {
        let mut compiler = Compiler::new(spec["paramKind"].is_set(), true);
        compiler.is_for_mutations = spec["mutations"].is_set();
        let mut variables = Vec::new();
        for variable in spec["variables"].items() {
            let name = variable["name"].text();
            variables.push((name.into(), compiler.define(name, variable["expression"].text())?));
        }
        let compile = |source: &Value, purpose| {
            Ok(Expression {
                source: source.text().into(),
                program: compiler.compile(source.text(), purpose)?,
            })
        };
        let all = |list: &str, key: &str, purpose| -> Result<Vec<_>, Refusal> {
            spec[list].items().iter().map(|item| compile(&item[key], purpose)).collect()
        };
        let validations = spec["validations"].items().iter().map(|validation| {
            let message = validation.get("messageExpression").map(|source| compile(source, Purpose::Message));
            Ok((compile(&validation["expression"], Purpose::Condition)?, message.transpose()?))
        });
        let mutations = spec["mutations"].items().iter().map(mutation::expression_of);
        Ok(Policy {
            mutations: mutations
                .map(|(source, purpose)| compile(source, purpose))
                .collect::<Result<_, _>>()?,
            spec: spec.clone(),
            variables,
            conditions: all("matchConditions", "expression", Purpose::Condition)?,
            validations: validations.collect::<Result<_, _>>()?,
            annotations: all("auditAnnotations", "valueExpression", Purpose::Annotation)?,
        })
    }

    /// An expression that fails counts against the request, unless the failure policy is to ignore it.
    pub fn judge(&self, review: &Review) -> Vec<Failure> {
        self.try_judge(review).unwrap_or_else(|OutOfBudget| Vec::from_iter(self.error(OUT_OF_BUDGET.into())))
    }

    fn error(&self, message: String) -> Option<Failure> {
        (self.spec["failurePolicy"] != "Ignore").then_some(Failure {
            message,
            reason: None,
            always_denies: false,
        })
    }

    fn round<'a>(&'a self, variables: &'a [(&str, &Value)], review: &Review<'a>, budget: u64) -> Round<'a> {
        Round {
            inputs: Inputs::new(variables).definitions(&self.variables).functions(review.authorize),
            budget,
        }
    }

    /// What the match conditions say, or why they cannot be evaluated.
    pub fn applies(&self, review: &Review) -> Result<bool, String> {
        let user = review.user();
        // Conditions do not see the namespace.
        let variables = review.variables(&user, &Value::Null);
        applies(&self.conditions, self.round(&variables, review, BUDGET_OF_CONDITIONS))
            .unwrap_or_else(|OutOfBudget| Err(OUT_OF_BUDGET.into()))
    }

    /// What the mutation at that position wants changed.
    pub fn patch(&self, position: usize, review: &Review) -> Result<Patch, String> {
        let user = review.user();
        let variables = review.variables(&user, review.namespace);
        let result = self.round(&variables, review, BUDGET).run(&self.mutations[position]);
        Patch::of(result.map_err(|OutOfBudget| OUT_OF_BUDGET)??)
    }

    fn try_judge(&self, review: &Review) -> Result<Vec<Failure>, OutOfBudget> {
        match self.applies(review) {
            Ok(true) => {}
            other => return Ok(Vec::from_iter(other.err().and_then(|message| self.error(message)))),
        }
        let user = review.user();
        let everything = review.variables(&user, review.namespace);
        // Messages and annotations cannot ask the authorizer.
        let without_authorizer = &everything[2..];

        let mut round = self.round(&everything, review, BUDGET);
        let results = self.validations.iter().map(|(expression, _)| round.run(expression));
        let results = results.collect::<Result<Vec<_>, _>>()?;
        let mut round = self.round(without_authorizer, review, round.budget);
        let mut failures = Vec::new();
        for (position, result) in results.into_iter().enumerate() {
            failures.extend(match result {
                Ok(passed) if passed.is_true() => None,
                Ok(_) => self.failure(position, &mut round),
                Err(message) => self.error(message),
            });
        }

        // There is no audit log to write annotations to, but one that fails still has its effect.
        let mut round = self.round(without_authorizer, review, BUDGET);
        for annotation in &self.annotations {
            let failure = round.run(annotation)?.err().and_then(|message| self.error(message));
            failures.extend(failure.map(|failure| Failure { always_denies: true, ..failure }));
        }
        Ok(failures)
    }

    fn failure(&self, position: usize, round: &mut Round) -> Option<Failure> {
        let ((expression, message), validation) =
            (&self.validations[position], &self.spec["validations"][position]);
        let Ok(computed) = message.as_ref().map(|message| round.run(message)).transpose() else {
            return self.error(format!("failed messageExpression: {OUT_OF_BUDGET}"));
        };
        let computed = computed.and_then(Result::ok).unwrap_or_default();
        let computed = Some(computed.text().trim())
            .filter(|text| text.len() <= MAX_MESSAGE_BYTES && !text.contains('\n'));
        let given =
            computed.into_iter().chain([validation["message"].text().trim()]).find(|text| !text.is_empty());
        Some(Failure {
            message: given
                .map_or_else(|| format!("failed expression: {}", expression.source.trim()), str::to_owned),
            reason: validation["reason"].as_str().map(Str::from),
            always_denies: false,
        })
    }
}

/// One match condition that is false outweighs the errors of the others.
fn applies(conditions: &[Expression], mut round: Round) -> Result<Result<bool, String>, OutOfBudget> {
    let results = conditions.iter().map(|condition| round.run(condition)).collect::<Result<Vec<_>, _>>()?;
    if results.contains(&Ok(false.into())) {
        return Ok(Ok(false));
    }
    let mut errors: Vec<_> = results.into_iter().filter_map(Result::err).collect();
    errors.dedup();
    Ok(match errors.len() {
        0 => Ok(true),
        1 => Err(errors.remove(0)),
        _ => Err(format!("[{}]", errors.join(", "))),
    })
}
