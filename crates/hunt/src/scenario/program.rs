//! From a command as a scenario writes it to one that can be started.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use super::template;
use crate::model::error::{Error, Place, Result};

/// How much of a program's output an error shows.
pub(crate) const SHOWN_LINES: usize = 20;

/// A command whose `${NAME}`s have yet to be filled in.
#[derive(Clone)]
pub(crate) struct Program {
    pub command: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub place: Place,
}

impl Program {
    /// `given` is added to the environment, and `port` is asked for each `${PORT_NAME}`.
    pub fn command(
        &self,
        folder: &Path,
        given: &[(&str, OsString)],
        port: impl Fn(&str) -> Option<u16>,
    ) -> Result<Command> {
        let expand = |text: &String| self.expand(text, given, &port);
        let words = self.command.iter().map(expand).collect::<Result<Vec<_>>>()?;
        let executable =
            if words[0].contains('/') { folder.join(&words[0]) } else { PathBuf::from(&words[0]) };
        let mut command = Command::new(executable);
        command.args(&words[1..]).current_dir(folder).envs(given.iter().cloned());
        for (name, value) in &self.env {
            command.env(name, expand(value)?);
        }
        Ok(command)
    }

    pub fn expand(
        &self,
        text: &str,
        given: &[(&str, OsString)],
        port: impl Fn(&str) -> Option<u16>,
    ) -> Result<String> {
        template::expand(text, |name| {
            let value = match given.iter().find(|(known, _)| *known == name) {
                Some((_, value)) => Some(value.to_string_lossy().into_owned()),
                None if name.starts_with("PORT_") => port(name).map(|port| port.to_string()),
                None => env::var(name).ok(),
            };
            value.ok_or_else(|| self.place.mistake(format_args!("${{{name}}} is not set in the environment")))
        })
    }

    pub fn cannot_start(&self, error: &io::Error) -> Error {
        self.place.mistake(format_args!("cannot start `{}`: {error}", self.command[0]))
    }
}
