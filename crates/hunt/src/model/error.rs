//! Why a job could not be done. What a job finds is not an error.

use std::fmt::{self, Display};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
pub enum Error {
    /// A mistake in a scenario, a manifest or a finding file.
    #[error("{place}: {cause}")]
    Mistake { place: Place, cause: String },
    /// A controller or a command failed, and `output` is the end of what it printed.
    #[error("{place}: {cause}{}", indented(output))]
    Program { place: Place, cause: String, output: String },
    #[error("{0}")]
    Machine(String),
}

fn indented(output: &str) -> String {
    if output.is_empty() {
        return "; it printed nothing".to_owned();
    }
    output.lines().fold("; its output ends:".to_owned(), |text, line| text + "\n  | " + line)
}

impl Error {
    /// Without its place and its output.
    pub(crate) fn cause(&self) -> &str {
        let (Error::Mistake { cause, .. } | Error::Program { cause, .. } | Error::Machine(cause)) = self;
        cause
    }

    /// For `map_err`: says what was being done when the machine failed.
    pub(crate) fn machine(doing: impl Display) -> impl FnOnce(io::Error) -> Error {
        move |error| Error::Machine(format!("cannot {doing}: {error}"))
    }
}

/// A file, and a line of it where one is to blame.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Place {
    pub file: Arc<PathBuf>,
    pub line: Option<usize>,
}

impl Place {
    pub(crate) fn file(file: &Path) -> Self {
        Place { file: Arc::new(file.to_owned()), line: None }
    }

    pub(crate) fn at(&self, line: usize) -> Self {
        Place { file: self.file.clone(), line: Some(line) }
    }

    pub(crate) fn mistake(&self, cause: impl Display) -> Error {
        Error::Mistake { place: self.clone(), cause: cause.to_string() }
    }

    pub(crate) fn failed(&self, cause: impl Display, output: String) -> Error {
        Error::Program { place: self.clone(), cause: cause.to_string(), output }
    }
}

impl Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.file.display())?;
        self.line.map_or(Ok(()), |line| write!(formatter, ":{line}"))
    }
}

/// ``; did you mean `x`?`` for the nearest of some names, if one is near.
pub(crate) fn suggestion<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let distance = |name: &str| strsim::damerau_levenshtein(&given.to_lowercase(), &name.to_lowercase());
    let nearest = known.into_iter().min_by_key(|name| distance(name))?;
    (distance(nearest) <= given.chars().count().div_ceil(3)).then(|| format!("; did you mean `{nearest}`?"))
}
