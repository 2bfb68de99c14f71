//! Reads the rules for pods.

use std::path::Path;

use regex::Regex;
use shakedown_cluster::{Exec, HttpAnswer, PodProgram, PodRule};
use shakedown_objects::Value;

use super::reader::{Reader, each};
use crate::model::error::{Place, Result};
use crate::scenario::{PodSetup, format, manifests};

/// Reads a file that holds what a scenario's `pods` would.
pub fn pod_rules(path: &Path) -> Result<Vec<PodRule>> {
    let (place, mut all) = (Place::file(path), Vec::new());
    for document in manifests::read_documents(path, &place)? {
        let reader = Reader { place: place.clone(), folder: path.to_owned(), document };
        let written: Vec<_> = reader.typed("", &reader.document.value)?;
        for setup in each("", &written, |path, rule| reader.pod_rule(path, rule))? {
            if let Some(key) = setup.key_that_needs_a_network() {
                return Err(setup
                    .place
                    .mistake(format_args!("`{key}` works only in a scenario with `network: private`")));
            }
            all.push(setup.rule);
        }
    }
    Ok(all)
}

impl Reader {
    pub(super) fn pod_rule(&self, path: &str, written: &format::PodRule) -> Result<PodSetup> {
        let format::PodRule { labels, outcome, command, env, container, container_args, http, exec, logs } =
            written;
        let (place, key) = (self.at(path), |key: &str| format!("{path}.{key}"));
        if command.is_none() && (!env.is_empty() || container.is_some() || *container_args) {
            return Err(place
                .mistake("`env`, `container` and `containerArgs` are for a `command`, and there is none"));
        }
        let exec = match exec {
            Some(Value::List(all)) => each(&key("exec"), all, |path, exec| self.exec(path, exec))?,
            only => Vec::from_iter(only.as_ref().map(|exec| self.exec(&key("exec"), exec)).transpose()?),
        };
        let program = command.as_ref().map(|command| self.program_with(path, command, env)).transpose()?;
        let rule = PodRule {
            labels: labels.clone(),
            outcome: *outcome,
            exec,
            logs: logs.clone(),
            program: program.as_ref().map(|_| PodProgram {
                container: container.clone(),
                takes_container_args: *container_args,
                ..PodProgram::default()
            }),
            http: each(&key("http"), http, |path, answer| self.http_answer(path, answer))?,
        };
        Ok(PodSetup { rule, program, place })
    }

    fn exec(&self, path: &str, written: &Value) -> Result<Exec> {
        let format::Exec { command, stdout, stderr, status, run } = self.typed(path, written)?;
        let whole = |pattern: String| {
            let regex = Regex::new(&pattern).and_then(|_| Regex::new(&format!("^(?s:{pattern})$")));
            let cause =
                |error: regex::Error| error.to_string().lines().last().unwrap_or("").replace("error: ", "");
            let mistake = |error| format!("`{pattern}` is not a regular expression: {}", cause(error));
            regex.map_err(|error| self.at(&format!("{path}.command")).mistake(mistake(error)))
        };
        let (place, path) = (self.at(path), format!("{path}.run"));
        let run = match run {
            None => None,
            _ if !stdout.is_empty() || !stderr.is_empty() || status != 0 => {
                return Err(place.mistake("an `exec` has either `run`, or `stdout`, `stderr` and `status`"));
            }
            Some(Value::Bool(true)) => Some(Vec::new()),
            Some(Value::List(words)) => Some(self.program(&path, &words)?.command),
            Some(_) => {
                return Err(self.at(&path).mistake("`run` is `true`, or a command as a list of words"));
            }
        };
        Ok(Exec { command: command.map(whole).transpose()?, stdout, stderr, status, run })
    }

    fn http_answer(&self, key: &str, written: &format::HttpAnswer) -> Result<HttpAnswer> {
        let format::HttpAnswer { port, method, path, status, body } = written;
        let status = status.unwrap_or(200);
        if !(200..600).contains(&status) {
            return Err(self
                .at(key)
                .mistake(format_args!("`status` is from 200 to 599, and {status} is not")));
        }
        if let Some(path) = path.as_ref().filter(|path| !path.starts_with('/')) {
            return Err(self
                .at(key)
                .mistake(format_args!("a `path` starts with `/`, and `{path}` does not")));
        }
        let (content_type, body) = match body {
            Some(json @ (Value::Map(_) | Value::List(_))) => ("application/json", json.to_string()),
            Some(text) => ("text/plain; charset=utf-8", self.word(&format!("{key}.body"), text)?),
            None => ("text/plain; charset=utf-8", String::new()),
        };
        Ok(HttpAnswer {
            port: port.get(),
            method: method.clone(),
            path: path.clone(),
            status,
            content_type,
            body,
        })
    }
}
