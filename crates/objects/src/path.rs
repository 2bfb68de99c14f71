//! The place of a field in an object.

use std::fmt;

/// A path such as `spec.containers[0].env[NAME]`. It lives on the stack and costs nothing until printed.
#[derive(Clone, Copy, Debug)]
pub struct Path<'a> {
    parent: Option<&'a Path<'a>>,
    step: Step<'a>,
}

#[derive(Clone, Copy, Debug)]
enum Step<'a> {
    Root,
    Field(&'a str),
    Index(usize),
    Key(&'a str),
}

impl<'a> Path<'a> {
    /// The object itself, which prints as nothing.
    pub const ROOT: Path<'static> = Path { parent: None, step: Step::Root };

    /// A top-level field. The name may hold dots.
    pub const fn new(field: &'a str) -> Self {
        Path { parent: None, step: Step::Field(field) }
    }

    pub fn child(&'a self, field: &'a str) -> Self {
        self.then(Step::Field(field))
    }

    pub fn index(&'a self, position: usize) -> Self {
        self.then(Step::Index(position))
    }

    pub fn key(&'a self, key: &'a str) -> Self {
        self.then(Step::Key(key))
    }

    pub fn is_root(&self) -> bool {
        matches!(self.step, Step::Root)
    }

    fn then(&'a self, step: Step<'a>) -> Self {
        Path { parent: (!self.is_root()).then_some(self), step }
    }
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(parent) = self.parent {
            parent.fmt(formatter)?;
        }
        match self.step {
            Step::Root => Ok(()),
            Step::Field(name) if self.parent.is_none() => formatter.write_str(name),
            Step::Field(name) => write!(formatter, ".{name}"),
            Step::Index(position) => write!(formatter, "[{position}]"),
            Step::Key(key) => write!(formatter, "[{key}]"),
        }
    }
}
