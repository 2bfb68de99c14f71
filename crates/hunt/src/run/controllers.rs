//! The processes of the controllers under test.

use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Instant;

use shakedown_cluster::Cluster;
use shakedown_gateway::Traffic;
use shakedown_process::Process;

use super::sandbox::{SHOWN_LINES, Sandbox};
use crate::checks::Violation;
use crate::error::{Error, Place, Result};
use crate::history::{Entry, History};
use crate::scenario::{Controller, Scenario};

/// A controller that exits this often is not going to recover.
const EXITS_THAT_ARE_A_LOOP: usize = 3;

struct Instance<'a> {
    controller: &'a Controller,
    kubeconfig: PathBuf,
    /// `None` while it is down.
    process: Option<Process>,
    /// When it was started and how long the history was then, until it makes its first request.
    silent_since: Option<(Instant, usize)>,
    exits: usize,
}

pub(super) struct Controllers<'a> {
    scenario: &'a Scenario,
    sandbox: &'a Sandbox<'a>,
    instances: Vec<Instance<'a>>,
}

/// A controller has ended by itself.
pub(super) struct Exit<'a> {
    pub name: &'a str,
    pub status: ExitStatus,
    place: &'a Place,
    output: String,
    count: usize,
}

impl Exit<'_> {
    pub fn error(self) -> Error {
        self.place.failed(
            format_args!("the controller `{}` ended by itself ({})", self.name, self.status),
            self.output,
        )
    }

    pub fn violation(&self) -> Option<Violation> {
        (self.count >= EXITS_THAT_ARE_A_LOOP).then(|| Violation::exit(self.name, &self.output))
    }
}

impl<'a> Controllers<'a> {
    pub fn start(scenario: &'a Scenario, cluster: &Cluster, sandbox: &'a Sandbox<'a>) -> Result<Self> {
        let mut controllers = Controllers { scenario, sandbox, instances: Vec::new() };
        for controller in &scenario.controllers {
            let kubeconfig = sandbox.kubeconfig(&cluster.actor(&controller.name))?;
            controllers.instances.push(Instance {
                controller,
                kubeconfig,
                process: None,
                silent_since: None,
                exits: 0,
            });
            controllers.restart(&controller.name, 0)?;
        }
        Ok(controllers)
    }

    pub fn restart(&mut self, name: &str, history_length: usize) -> Result<()> {
        for instance in self.instances.iter_mut().filter(|instance| instance.controller.name == name) {
            instance.process = Some(self.sandbox.start(&instance.controller.program, &instance.kubeconfig)?);
            instance.silent_since = Some((Instant::now(), history_length));
        }
        Ok(())
    }

    pub fn kill(&mut self, name: &str) {
        for instance in self.instances.iter_mut().filter(|instance| instance.controller.name == name) {
            (instance.process, instance.silent_since) = (None, None);
        }
    }

    pub fn are_idle(&self) -> bool {
        self.instances.iter().filter_map(|instance| instance.process.as_ref()).all(Process::is_idle)
    }

    /// Whether each controller that is up has reached the API server. One that takes too long is an error.
    pub fn have_called(&mut self, history: &History) -> Result<bool> {
        for Instance { controller, process, silent_since, .. } in &mut self.instances {
            let is_its_call = |entry: &Entry| matches!(entry, Entry::Traffic(Traffic::Request(call)) if call.actor.as_deref() == Some(&controller.name));
            *silent_since =
                silent_since.filter(|(_, start)| !history.entries[*start..].iter().any(is_its_call));
            if silent_since.is_some_and(|(started, _)| started.elapsed() >= self.scenario.timeout) {
                let (name, timeout) = (&controller.name, self.scenario.timeout);
                let cause = format!(
                    "the controller `{name}` made no request within {timeout:?} (it must use $KUBECONFIG)"
                );
                return Err(controller.program.place.failed(cause, output_of(process)));
            }
        }
        Ok(self.instances.iter().all(|instance| instance.silent_since.is_none()))
    }

    pub fn next_exit(&mut self) -> Option<Exit<'a>> {
        self.instances.iter_mut().find_map(|instance| {
            let status = instance.process.as_mut()?.exit_status()?;
            let Controller { name, program } = instance.controller;
            instance.exits += 1;
            Some(Exit {
                name,
                status,
                place: &program.place,
                output: output_of(&instance.process.take()),
                count: instance.exits,
            })
        })
    }

    /// An error that what the controllers have printed may explain.
    pub fn blame(&self, place: &Place, cause: &str) -> Error {
        let outputs =
            self.instances.iter().map(|instance| (&instance.controller.name, output_of(&instance.process)));
        let output: String = outputs
            .flat_map(|(name, output)| {
                output.lines().map(|line| format!("{name}: {line}\n")).collect::<Vec<_>>()
            })
            .collect();
        if output.is_empty() { place.mistake(cause) } else { place.failed(cause, output) }
    }
}

fn output_of(process: &Option<Process>) -> String {
    process.as_ref().map(|process| process.last_lines(SHOWN_LINES)).unwrap_or_default()
}
