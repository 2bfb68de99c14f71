//! A compiled expression, and what it is run on.

use std::cell::RefCell;
use std::collections::HashMap;

use shakedown_objects::{Str, Value};

use crate::nodes::{Global, Node};
use crate::value::Outcome;
use crate::{Error, Type};

/// What one evaluation may cost on the real server.
pub const COST_LIMIT: u64 = 1_000_000;

/// An expression that has passed the type checker. It can be shared and evaluated any number of times.
#[derive(Debug)]
pub struct Program {
    pub(crate) root: Node,
    pub(crate) height: usize,
    pub(crate) globals: Vec<Global>,
    pub(crate) host_calls: Vec<HostCall>,
    pub(crate) result_type: Type,
    pub(crate) max_cost: u64,
}

/// A place where an expression calls a function of the host.
#[derive(Clone, Debug, PartialEq)]
pub struct HostCall {
    pub function: Str,
    /// The text of each argument that is a string literal.
    pub literals: Vec<Option<Str>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    /// Values that JSON lacks, such as timestamps, arrive as text.
    pub result: Result<Value, Error>,
    /// What was spent, also when it failed.
    pub cost: u64,
}

impl Program {
    pub fn result_type(&self) -> &Type {
        &self.result_type
    }

    /// Whether the expression names this variable of its environment.
    pub fn mentions(&self, variable: &str) -> bool {
        self.globals.iter().any(|global| global.name == variable)
    }

    pub fn host_calls(&self) -> &[HostCall] {
        &self.host_calls
    }

    /// The real server's estimate of the most that one evaluation costs.
    pub fn max_cost(&self) -> u64 {
        self.max_cost
    }
}

/// The host's functions: given a name and arguments, a value or the message of an error.
pub type Functions<'a> = dyn Fn(&str, &[Value]) -> Result<Value, String> + 'a;

/// The values of variables, and the host's functions.
pub struct Inputs<'a> {
    pub(crate) variables: &'a [(&'a str, &'a Value)],
    pub(crate) functions: Option<&'a Functions<'a>>,
    pub(crate) times: &'a [&'a str],
    pub(crate) cost_limit: u64,
    pub(crate) definitions: &'a [(Str, Program)],
    pub(crate) known_definitions: RefCell<HashMap<Str, Outcome>>,
}

impl<'a> Inputs<'a> {
    /// A variable that is left out is an error to read, or `optional.none()` if its type is optional.
    pub fn new(variables: &'a [(&'a str, &'a Value)]) -> Self {
        let known_definitions = RefCell::default();
        Inputs {
            variables,
            functions: None,
            times: &[],
            cost_limit: COST_LIMIT,
            definitions: &[],
            known_definitions,
        }
    }

    pub fn functions(self, functions: &'a Functions<'a>) -> Self {
        Inputs { functions: Some(functions), ..self }
    }

    /// Names those of the host's functions whose text is a time stamp.
    pub fn times(self, times: &'a [&'a str]) -> Self {
        Inputs { times, ..self }
    }

    pub fn cost_limit(self, cost_limit: u64) -> Self {
        Inputs { cost_limit, ..self }
    }

    /// The fields of the variable of type [`Type::definitions`]. Each is evaluated when it is first read, and
    /// at most once for these inputs.
    pub fn definitions(self, definitions: &'a [(Str, Program)]) -> Self {
        Inputs { definitions, ..self }
    }
}
