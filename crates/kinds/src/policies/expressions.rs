//! What the expressions of policies and webhooks may name, and what they must give.

use shakedown_cel::{CompileError, Environment, Program, Type};
use shakedown_objects::{PerVersion, Reason, Str};

use crate::field::Field;

/// Why an expression is of no use.
pub(super) enum Refusal {
    Invalid(String),
    Internal(String),
}

impl Refusal {
    pub fn report(self, expression: &Field) {
        match self {
            Refusal::Invalid(detail) => expression.invalid(detail),
            Refusal::Internal(detail) => expression.add(Reason::Internal, None, detail),
        }
    }
}

/// The place of an expression, which decides its scope and its type.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Condition,
    Message,
    Annotation,
    Variable,
    ApplyConfiguration,
    JsonPatch,
}

pub(super) struct Compiler {
    has_params: bool,
    pub is_for_mutations: bool,
    /// `None` where there is no `variables` at all.
    variables: Option<Vec<(Str, Type)>>,
}

impl Compiler {
    pub fn new(has_params: bool, has_variables: bool) -> Self {
        Compiler { has_params, is_for_mutations: false, variables: has_variables.then(Vec::new) }
    }

    /// Compiles a variable, which later expressions can then name.
    pub fn define(&mut self, name: &str, source: &str) -> Result<Program, Refusal> {
        let program = self.compile(source, Purpose::Variable);
        let result_type = program.as_ref().map_or(Type::Dyn, |program| program.result_type().clone());
        self.variables.get_or_insert_default().push((name.into(), result_type));
        program
    }

    pub fn compile(&self, source: &str, purpose: Purpose) -> Result<Program, Refusal> {
        let program = self.environment(purpose).compile(source).map_err(|error| match error {
            CompileError::Issues(_) => Refusal::Invalid(format!("compilation failed: {error}")),
            CompileError::Instantiation(_) => {
                Refusal::Internal(format!("program instantiation failed: {error}"))
            }
        })?;
        let wanted = match (purpose, program.result_type()) {
            (Purpose::Variable, _)
            | (Purpose::Condition, Type::Bool)
            | (Purpose::Message, Type::String)
            | (Purpose::Annotation, Type::String | Type::Null) => return Ok(program),
            (Purpose::ApplyConfiguration, found) if found.to_string() == "Object" => return Ok(program),
            (Purpose::JsonPatch, found) if found.to_string() == "list(JSONPatch)" => return Ok(program),
            (Purpose::ApplyConfiguration, _) => "Object",
            (Purpose::JsonPatch, _) => "list(JSONPatch)",
            (Purpose::Condition, _) => "bool",
            (Purpose::Message, _) => "string",
            (Purpose::Annotation, _) => "one of [string null_type]",
        };
        Err(Refusal::Invalid(format!("must evaluate to {wanted} but got {}", program.result_type())))
    }

    pub fn check(&self, expression: &Field, purpose: Purpose) {
        if let Err(refusal) = self.compile(expression.text(), purpose) {
            refusal.report(expression);
        }
    }

    fn environment(&self, purpose: Purpose) -> Environment {
        let mut environment = COMMON.current().clone();
        if self.is_for_mutations {
            environment = environment.for_mutations();
        }
        if self.has_params {
            environment = environment.variable("params", Type::Dyn);
        }
        if let Some(variables) = &self.variables {
            let results = variables.iter().map(|(name, result_type)| (name.as_str(), result_type));
            environment = environment.variable("variables", Type::definitions(results));
        }
        if purpose == Purpose::Message {
            return environment;
        }
        environment
            .variable("authorizer", Type::AUTHORIZER)
            .variable("authorizer.requestResource", Type::RESOURCE_CHECK)
    }
}

static COMMON: PerVersion<Environment> = PerVersion::new(|| {
    let objects = Environment::new().variable("object", Type::Dyn).variable("oldObject", Type::Dyn);
    objects.variable("request", request_type()).variable("namespaceObject", namespace_type())
});

/// A type whose fields are the named strings and some others.
fn object_type<const N: usize>(name: &str, strings: &[&str], others: [(&str, Type); N]) -> Type {
    Type::object(
        &format!("kubernetes.{name}"),
        strings.iter().map(|field| (*field, Type::String)).chain(others),
    )
}

fn request_type() -> Type {
    let kind = object_type("GroupVersionKind", &["group", "version", "kind"], []);
    let resource = object_type("GroupVersionResource", &["group", "version", "resource"], []);
    let extra = Type::map(Type::String, Type::list(Type::String));
    let user = object_type(
        "UserInfo",
        &["username", "uid"],
        [("groups", Type::list(Type::String)), ("extra", extra)],
    );
    let others = [
        ("kind", kind.clone()),
        ("requestKind", kind),
        ("resource", resource.clone()),
        ("requestResource", resource),
        ("userInfo", user),
        ("dryRun", Type::Bool),
        ("options", Type::Dyn),
    ];
    object_type(
        "AdmissionRequest",
        &["subResource", "requestSubResource", "name", "namespace", "operation"],
        others,
    )
}

fn namespace_type() -> Type {
    let (finalizers, texts) =
        (("finalizers", Type::list(Type::String)), Type::map(Type::String, Type::String));
    let others = [
        ("labels", texts.clone()),
        ("annotations", texts),
        ("creationTimestamp", Type::Timestamp),
        ("deletionTimestamp", Type::Timestamp),
        ("deletionGracePeriodSeconds", Type::Int),
        ("generation", Type::Int),
        finalizers.clone(),
    ];
    let metadata = object_type(
        "NamespaceMetadata",
        &["name", "generateName", "namespace", "UID", "resourceVersion"],
        others,
    );
    let time = ("lastTransitionTime", Type::Timestamp);
    let condition = object_type("NamespaceCondition", &["status", "type", "message", "reason"], [time]);
    let status = object_type("NamespaceStatus", &["phase"], [("conditions", Type::list(condition))]);
    let spec = object_type("NamespaceSpec", &[], [finalizers]);
    object_type("Namespace", &[], [("metadata", metadata), ("spec", spec), ("status", status)])
}
