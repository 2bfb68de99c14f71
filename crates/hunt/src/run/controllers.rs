//! The processes of the controllers under test. A replica is known by its credential.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Instant;

use shakedown_cluster::Cluster;
use shakedown_gateway::{Credential, Traffic};
use shakedown_process::Process;

use super::sandbox::{SHOWN_LINES, Sandbox};
use crate::checks::{Violation, panic};
use crate::error::{Error, Place, Result};
use crate::history::{Entry, History};
use crate::scenario::{Controller, Scenario};

/// A controller that exits this often is not going to recover.
const EXITS_THAT_ARE_A_LOOP: usize = 3;
const LINES_OF_A_PANIC: usize = 8;

struct Replica<'a> {
    controller: &'a Controller,
    number: usize,
    credential: Option<Credential>,
    kubeconfig: PathBuf,
    /// `None` while it is down.
    process: Option<Process>,
    /// When it was started and how long the history was then, until it makes its first request.
    silent_since: Option<(Instant, usize)>,
    /// It has been asked to end.
    is_stopping: bool,
    exits: usize,
    /// What it has printed from the line that announced a panic.
    panic: Vec<String>,
}

pub(super) struct Controllers<'a> {
    scenario: &'a Scenario,
    sandbox: &'a Sandbox<'a>,
    replicas: Vec<Replica<'a>>,
}

/// A controller has ended by itself.
pub(super) struct Exit<'a> {
    pub name: &'a str,
    pub credential: Option<Credential>,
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

    pub fn panic(&self) -> Option<Violation> {
        panic::ended(self.status, &self.output).then(|| Violation::exit(self.name, "panics", &self.output))
    }

    pub fn crash_loop(&self) -> Option<Violation> {
        (self.count >= EXITS_THAT_ARE_A_LOOP)
            .then(|| Violation::exit(self.name, "keeps exiting by itself", &self.output))
    }
}

impl Replica<'_> {
    fn read_output(&mut self) {
        let output = self.process.as_ref().map(Process::new_lines).unwrap_or_default();
        let of_the_panic =
            if self.panic.is_empty() { panic::announced(&output).unwrap_or("") } else { &output };
        let room = LINES_OF_A_PANIC - self.panic.len();
        self.panic.extend(of_the_panic.lines().take(room).map(str::to_owned));
    }

    fn last_lines(&self) -> String {
        self.process.as_ref().map(|process| process.last_lines(SHOWN_LINES)).unwrap_or_default()
    }

    fn is_idle(&self) -> bool {
        self.process.as_ref().is_none_or(Process::is_idle)
    }
}

impl<'a> Controllers<'a> {
    pub fn start(scenario: &'a Scenario, cluster: &Cluster, sandbox: &'a Sandbox<'a>) -> Result<Self> {
        let mut controllers = Controllers { scenario, sandbox, replicas: Vec::new() };
        for controller in &scenario.controllers {
            for number in 0..controller.replicas {
                let client = cluster.actor(&controller.name);
                let credential = Some(client.credential());
                controllers.replicas.push(Replica {
                    controller,
                    number,
                    credential,
                    kubeconfig: sandbox.kubeconfig(&client)?,
                    process: None,
                    silent_since: None,
                    is_stopping: false,
                    exits: 0,
                    panic: Vec::new(),
                });
                controllers.restart(credential, 0)?;
            }
        }
        Ok(controllers)
    }

    fn replica(&mut self, credential: Option<Credential>) -> Option<&mut Replica<'a>> {
        self.replicas.iter_mut().find(|replica| replica.credential == credential)
    }

    fn process(&mut self, credential: Option<Credential>) -> Option<&Process> {
        self.replica(credential)?.process.as_ref()
    }

    pub fn restart(&mut self, credential: Option<Credential>, history_length: usize) -> Result<()> {
        let sandbox = self.sandbox;
        let Some(replica) = self.replica(credential) else { return Ok(()) };
        replica.process =
            Some(sandbox.start(&replica.controller.program, &replica.kubeconfig, replica.number)?);
        (replica.silent_since, replica.is_stopping) = (Some((Instant::now(), history_length)), false);
        Ok(())
    }

    pub fn kill(&mut self, credential: Option<Credential>) {
        if let Some(replica) = self.replica(credential) {
            replica.read_output();
            (replica.process, replica.silent_since) = (None, None);
        }
    }

    pub fn terminate(&mut self, credential: Option<Credential>) {
        if let Some(replica) = self.replica(credential) {
            replica.is_stopping = true;
            replica.process.iter().for_each(Process::terminate);
        }
    }

    pub fn freeze(&mut self, credential: Option<Credential>) {
        self.process(credential).into_iter().for_each(Process::freeze);
    }

    pub fn thaw(&mut self, credential: Option<Credential>) {
        self.process(credential).into_iter().for_each(Process::thaw);
    }

    /// Exits that a new disturbance causes are not in a row with those before it.
    pub fn forgive_exits(&mut self) {
        self.replicas.iter_mut().for_each(|replica| replica.exits = 0);
    }

    pub fn are_idle(&self) -> bool {
        self.replicas.iter().all(Replica::is_idle)
    }

    /// The names of those for which SIGTERM is not just another SIGKILL.
    pub fn catching_termination(&self) -> BTreeSet<String> {
        let catches = |replica: &&Replica| replica.process.as_ref().is_some_and(Process::catches_termination);
        self.replicas.iter().filter(catches).map(|replica| replica.controller.name.clone()).collect()
    }

    /// Whether each controller that is up has reached the API server. One that takes too long is an error.
    pub fn have_called(&mut self, history: &History) -> Result<bool> {
        for replica in &mut self.replicas {
            let is_its_call = |entry: &Entry| matches!(entry, Entry::Traffic(Traffic::Request(call)) if call.credential == replica.credential);
            replica.silent_since =
                replica.silent_since.filter(|(_, start)| !history.entries[*start..].iter().any(is_its_call));
            if replica.silent_since.is_some_and(|(started, _)| started.elapsed() >= self.scenario.timeout) {
                let (name, timeout) = (&replica.controller.name, self.scenario.timeout);
                let cause = format!(
                    "the controller `{name}` made no request within {timeout:?} (it must use $KUBECONFIG)"
                );
                return Err(replica.controller.program.place.failed(cause, replica.last_lines()));
            }
        }
        Ok(self.replicas.iter().all(|replica| replica.silent_since.is_none()))
    }

    /// A panic that a controller has announced and finished printing, whether or not it lives on.
    pub fn panic(&mut self) -> Option<Violation> {
        self.replicas.iter_mut().find_map(|replica| {
            let has_finished = !replica.panic.is_empty() && replica.is_idle();
            replica.read_output();
            (has_finished
                || replica.panic.len() == LINES_OF_A_PANIC
                || replica.process.is_none() && !replica.panic.is_empty())
            .then(|| Violation::exit(&replica.controller.name, "panics", &replica.panic.join("\n")))
        })
    }

    pub fn next_exit(&mut self) -> Option<Exit<'a>> {
        self.replicas.iter_mut().filter(|replica| !replica.is_stopping).find_map(|replica| {
            let status = replica.process.as_mut()?.exit_status()?;
            replica.read_output();
            let (controller, output) = (replica.controller, replica.last_lines());
            replica.process = None;
            replica.exits += 1;
            Some(Exit {
                name: &controller.name,
                credential: replica.credential,
                status,
                place: &controller.program.place,
                output,
                count: replica.exits,
            })
        })
    }

    /// An error that what the controllers have printed may explain.
    pub fn blame(&self, place: &Place, cause: &str) -> Error {
        let labelled = |replica: &Replica| {
            let name = &replica.controller.name;
            replica.last_lines().lines().map(|line| format!("{name}: {line}\n")).collect::<String>()
        };
        let output: String = self.replicas.iter().map(labelled).collect();
        if output.is_empty() { place.mistake(cause) } else { place.failed(cause, output) }
    }
}
