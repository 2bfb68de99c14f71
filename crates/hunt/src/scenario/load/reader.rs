//! The parts of a file that many keys have, each with its line.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use shakedown_objects::Value;
use shakedown_objects::yaml::Document;

use crate::model::error::{Place, Result};
use crate::scenario::{Program, typed};

/// Parts of the file are named by paths such as `steps[2].wait`.
pub(super) struct Reader {
    pub place: Place,
    pub folder: PathBuf,
    pub document: Document,
}

/// Reads each item of a list, telling `read` its path.
pub(super) fn each<T, U>(
    key: &str,
    items: &[T],
    mut read: impl FnMut(&str, &T) -> Result<U>,
) -> Result<Vec<U>> {
    items.iter().enumerate().map(|(position, item)| read(&format!("{key}[{position}]"), item)).collect()
}

impl Reader {
    pub fn at(&self, path: &str) -> Place {
        self.place.at(self.document.lines.of(path))
    }

    pub fn typed<T: DeserializeOwned>(&self, path: &str, value: &Value) -> Result<T> {
        typed::read(value, path, &self.place, &self.document.lines)
    }

    pub fn program(&self, path: &str, words: &[Value]) -> Result<Program> {
        if words.is_empty() {
            return Err(self.at(path).mistake("the command is empty"));
        }
        let command = each(path, words, |path, word| self.word(path, word))?;
        Ok(Program { command, env: BTreeMap::new(), place: self.at(path) })
    }

    /// A scalar as it was written: `yes` stays `yes`, and `0644` stays `0644`.
    pub fn word(&self, path: &str, value: &Value) -> Result<String> {
        let written = value.as_str().or_else(|| self.document.spellings.get(path).map(String::as_str));
        match (written, value) {
            (_, Value::List(_) | Value::Map(_)) => {
                Err(self.at(path).mistake(format_args!("{path} must be text")))
            }
            (Some(text), _) => Ok(text.to_owned()),
            (None, scalar) => Ok(scalar.to_string()),
        }
    }

    /// The `command` and the `env` of what is at a path.
    pub fn program_with(
        &self,
        path: &str,
        command: &[Value],
        env: &BTreeMap<String, Value>,
    ) -> Result<Program> {
        let variable = |(name, value): (&String, _)| {
            Ok((name.clone(), self.word(&format!("{path}.env.{name}"), value)?))
        };
        let env = env.iter().map(variable).collect::<Result<_>>()?;
        Ok(Program { env, ..self.program(&format!("{path}.command"), command)? })
    }
}
