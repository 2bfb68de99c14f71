//! What goes wrong, in the words of the real server.

use std::fmt;

/// Why an expression was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum CompileError {
    /// Faults of syntax or type. The real server puts `compilation failed: ` before them.
    #[error("{}", list(.0))]
    Issues(Vec<Issue>),
    /// A constant part fails, such as `int('x')`. The real server says `program instantiation failed: `.
    #[error("{0}")]
    Instantiation(String),
}

/// One fault, at one place in the source.
#[derive(Clone, Debug, PartialEq)]
pub struct Issue {
    pub message: String,
    /// The line and column, both from 1, unless the fault is the whole expression's.
    pub position: Option<(usize, usize)>,
    source_line: Option<String>,
}

/// Why an evaluation gave no value.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("operation cancelled: actual cost limit exceeded")]
    CostLimit,
    #[error("{0}")]
    Failed(String),
}

const MAX_ISSUES: usize = 100;
const MAX_QUOTED_LINE: usize = 16384;

/// Faults by their byte offset, while they are gathered.
#[derive(Default)]
pub(crate) struct Faults(Vec<(Option<usize>, String)>);

impl Faults {
    pub fn add(&mut self, offset: impl Into<Option<usize>>, message: impl Into<String>) {
        if self.0.len() < MAX_ISSUES {
            self.0.push((offset.into(), message.into()));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn into_error(mut self, source: &str) -> CompileError {
        self.0.sort_by_key(|(offset, _)| *offset);
        let locate = |(offset, message): (Option<usize>, String)| {
            let Some(offset) = offset else { return Issue { message, position: None, source_line: None } };
            let before = &source[..offset];
            let start = before.rfind('\n').map_or(0, |newline| newline + 1);
            let line = source[start..].split('\n').next().unwrap_or_default();
            Issue {
                message,
                position: Some((before.matches('\n').count() + 1, before[start..].chars().count() + 1)),
                source_line: (!source.is_empty() && line.len() <= MAX_QUOTED_LINE)
                    .then(|| line.replace('\t', " ")),
            }
        };
        CompileError::Issues(self.0.into_iter().map(locate).collect())
    }
}

fn list(issues: &[Issue]) -> String {
    issues.iter().map(Issue::to_string).collect::<Vec<_>>().join("\n")
}

impl fmt::Display for Issue {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((line, column)) = self.position else {
            return write!(formatter, "ERROR: <input>:-1:0: {}", self.message);
        };
        write!(formatter, "ERROR: <input>:{line}:{column}: {}", self.message)?;
        let Some(text) = &self.source_line else { return Ok(()) };
        let mut characters = text.chars();
        let dots = characters.by_ref().take(column - 1);
        let dots: String = dots.map(|character| if character.is_ascii() { '.' } else { '．' }).collect();
        let caret = if characters.next().is_none_or(|character| character.is_ascii()) { '^' } else { '＾' };
        write!(formatter, "\n | {text}\n | {dots}{caret}")
    }
}
