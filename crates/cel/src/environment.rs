//! What an expression may name.

use std::sync::Arc;

use shakedown_objects::{Schema, Str};

use crate::{Type, schema, types};

/// The variables and host functions that are in scope, besides Kubernetes' libraries.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    variables: Vec<(Str, Type)>,
    functions: Vec<(Str, usize)>,
    pub(crate) is_for_mutations: bool,
    /// The schema of `self` and `oldSelf`, which types their values and bounds their sizes.
    pub(crate) schema: Option<Arc<Schema>>,
}

impl Environment {
    pub fn new() -> Self {
        Self::default()
    }

    /// The scope of an `x-kubernetes-validations` rule: `self` and `oldSelf`, typed by the schema.
    ///
    /// `None` if CEL has no type for the schema, as when it only preserves unknown fields.
    pub fn for_rule(schema: &Arc<Schema>, optional_old_self: bool) -> Option<Self> {
        let schema = schema::exposed(schema);
        let self_type = types::of_schema(&schema, "selfType0")?;
        let old_type = if optional_old_self { Type::optional(self_type.clone()) } else { self_type.clone() };
        let environment = Environment { schema: Some(schema), ..Self::new() };
        Some(environment.variable("self", self_type).variable("oldSelf", old_type))
    }

    /// Declares a variable, in place of any other of that name.
    pub fn variable(mut self, name: &str, variable_type: Type) -> Self {
        self.variables.retain(|(declared, _)| declared != name);
        self.variables.push((name.into(), variable_type));
        self
    }

    /// Declares a function of dynamically typed values, which [`crate::Inputs::functions`] supplies.
    pub fn function(mut self, name: &str, arity: usize) -> Self {
        self.functions.push((name.into(), arity));
        self
    }

    /// Adds what a MutatingAdmissionPolicy has: `Object{}` with the types below it, `JSONPatch{}` and `jsonpatch.escapeKey`.
    pub fn for_mutations(self) -> Self {
        Environment { is_for_mutations: true, ..self }
    }

    pub(crate) fn type_of(&self, variable: &str) -> Option<&Type> {
        self.variables.iter().find(|(name, _)| name == variable).map(|(_, found)| found)
    }

    pub(crate) fn arity_of(&self, function: &str) -> Option<usize> {
        self.functions.iter().find(|(name, _)| name == function).map(|(_, arity)| *arity)
    }
}
