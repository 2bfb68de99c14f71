//! The way from source text to a program.

use crate::{CompileError, Environment, Program, check, plan, syntax};

impl Environment {
    pub fn compile(&self, source: &str) -> Result<Program, CompileError> {
        let mut tree = syntax::parse(source).map_err(|faults| faults.into_error(source))?;
        check::check(&mut tree, self).map_err(|faults| faults.into_error(source))?;
        plan::program(&tree, self).map_err(CompileError::Instantiation)
    }
}
