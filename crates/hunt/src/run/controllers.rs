//! The processes of the controllers under test. A replica is known by its credential.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use shakedown_gateway::Credential;
use shakedown_process::{Process, Transcript};

use super::annex::{Annex, Loopback};
use super::cluster::Cluster;
use super::exit::Exit;
use super::own_pod::Deployed;
use super::readiness::{Endpoint, Probe};
use super::sandbox::{Identity, SHOWN_LINES, Sandbox};
use super::vigil::{TIMEOUTS_OF_THE_STARVED, Vigil};
use super::{panic, transcripts};
use crate::history::{Halt, History, Printed};
use crate::model::error::{Error, Place, Result};
use crate::model::text::duration_in_words;
use crate::scenario::{Controller, Scenario};

const LINES_OF_A_PANIC: usize = 8;

struct Replica<'a> {
    controller: &'a Controller,
    number: usize,
    credential: Option<Credential>,
    identity: Identity,
    /// A further replica would clash with the first on fixed ports.
    annex: Option<Annex>,
    /// `None` while it is down.
    process: Option<Process>,
    starting: Option<Start>,
    /// Kept while the cluster is neither at rest nor getting anywhere.
    vigil: Option<Vigil>,
    /// It has been asked to end.
    is_stopping: bool,
    is_frozen: bool,
    /// One for each Service that it serves.
    ports: Vec<u16>,
    exits: usize,
    /// What it has printed from the line that announced a panic.
    panic: Vec<String>,
    /// Of its processes that have ended, and of the first part of a long run.
    transcripts: Vec<Transcript>,
}

/// Lasts until the process has made a request and is ready.
struct Start {
    at: Instant,
    /// How much time had been skipped by then.
    skipped: Duration,
    /// How much of the history has been searched for its first request.
    history_length: usize,
    has_called: bool,
    probe: Probe,
    vigil: Option<Vigil>,
}

pub(super) struct Controllers<'a> {
    scenario: &'a Scenario,
    cluster: &'a Cluster,
    sandbox: &'a Sandbox<'a>,
    replicas: Vec<Replica<'a>>,
    /// One has made requests, and has not answered at its `ready` or its `serves` in time.
    pub has_a_closed_port: bool,
}

impl Replica<'_> {
    fn read_output(&mut self) {
        let output = self.process.as_ref().map(Process::new_lines).unwrap_or_default();
        let of_the_panic =
            if self.panic.is_empty() { panic::announced(&output).unwrap_or("") } else { &output };
        let room = LINES_OF_A_PANIC - self.panic.len();
        self.panic.extend(of_the_panic.lines().take(room).map(str::to_owned));
    }

    fn end_process(&mut self) {
        self.read_output();
        self.transcripts.extend(self.process.take().map(|process| process.take_transcript()));
    }

    fn loopback(&self) -> Loopback {
        self.annex.as_ref().map(Annex::loopback).unwrap_or_default()
    }

    fn last_lines(&self) -> String {
        self.process.as_ref().map(|process| process.last_lines(SHOWN_LINES)).unwrap_or_default()
    }

    fn is_idle(&self) -> bool {
        self.process.as_ref().is_none_or(Process::is_idle)
    }
}

impl<'a> Controllers<'a> {
    pub fn start(scenario: &'a Scenario, cluster: &'a Cluster, sandbox: &'a Sandbox<'a>) -> Result<Self> {
        let mut controllers =
            Controllers { scenario, cluster, sandbox, replicas: Vec::new(), has_a_closed_port: false };
        for controller in &scenario.controllers {
            for number in 0..controller.replicas {
                let client = match &controller.service_account {
                    Some((namespace, name)) => cluster.service_account(&controller.name, namespace, name),
                    None => cluster.actor(&controller.name),
                };
                let port = |text: &str| {
                    let port = sandbox.expand(text, &controller.program, number)?;
                    port.parse()
                        .map_err(|_| controller.program.place.mistake(format_args!("`{port}` is not a port")))
                };
                let ports: Vec<u16> =
                    controller.serves.iter().map(|served| port(&served.port)).collect::<Result<_>>()?;
                let deployed = Deployed::of(controller, number, cluster);
                let identity = sandbox.identity(&client, controller.namespace(), deployed)?;
                let annex = (number > 0 && scenario.is_isolated())
                    .then(|| Annex::open(identity.server.port(), &ports, sandbox.pods.as_deref()));
                let credential = Some(client.credential());
                controllers.replicas.push(Replica {
                    controller,
                    number,
                    credential,
                    identity,
                    annex: annex.transpose().map_err(Error::machine("give a replica a network"))?,
                    process: None,
                    starting: None,
                    vigil: None,
                    is_stopping: false,
                    is_frozen: false,
                    ports,
                    exits: 0,
                    panic: Vec::new(),
                    transcripts: Vec::new(),
                });
                controllers.restart(credential, 0)?;
            }
        }
        Ok(controllers)
    }

    fn replica(&mut self, credential: Option<Credential>) -> Option<&mut Replica<'a>> {
        self.replicas.iter_mut().find(|replica| replica.credential == credential)
    }

    pub fn restart(&mut self, credential: Option<Credential>, history_length: usize) -> Result<()> {
        let (sandbox, server) = (self.sandbox, self.cluster.embedded().map(|it| it.server().clone()));
        let Some(replica) = self.replica(credential) else { return Ok(()) };
        let Controller { program, ready, .. } = replica.controller;
        let endpoint =
            |url: &String| Endpoint::of(&sandbox.expand(url, program, replica.number)?, &program.place);
        let endpoint = ready.as_ref().map(endpoint).transpose()?;
        let server = server.filter(|_| !replica.ports.is_empty());
        let probe = Probe::start(replica.loopback(), endpoint, replica.ports.clone(), server);
        let start = || sandbox.start_controller(replica.controller, &replica.identity, replica.number);
        let process =
            replica.loopback().within(start).map_err(Error::machine("enter a replica's network"))?;
        replica.process = Some(process?);
        let (at, skipped) = (Instant::now(), sandbox.timekeeper.clock.skipped());
        replica.starting = Some(Start { at, skipped, history_length, has_called: false, probe, vigil: None });
        (replica.is_stopping, replica.is_frozen) = (false, false);
        self.route_services();
        Ok(())
    }

    /// Changes a replica, and sends webhook calls to whichever can take them then.
    fn change(&mut self, credential: Option<Credential>, change: impl FnOnce(&mut Replica)) {
        if let Some(replica) = self.replica(credential) {
            change(replica);
            self.route_services();
        }
    }

    fn route_services(&self) {
        let mut replicas: Vec<&Replica> = self.replicas.iter().collect();
        // The last route wins.
        replicas.sort_by_key(|replica| {
            (
                replica.process.is_some() && !replica.is_frozen && !replica.is_stopping,
                replica.starting.is_none(),
            )
        });
        for Replica { controller, ports, annex, .. } in replicas {
            let ports = annex.as_ref().map_or(ports, |annex| &annex.doors);
            for (served, port) in controller.serves.iter().zip(ports) {
                self.cluster.route_service(&served.service.0, &served.service.1, *port);
            }
        }
    }

    pub fn kill(&mut self, credential: Option<Credential>) {
        self.change(credential, |replica| {
            replica.end_process();
            replica.starting = None;
        });
    }

    pub fn terminate(&mut self, credential: Option<Credential>) {
        self.change(credential, |replica| {
            (replica.is_stopping, replica.starting) = (true, None);
            replica.process.iter().for_each(Process::terminate);
        });
    }

    pub fn set_frozen(&mut self, credential: Option<Credential>, is_frozen: bool) {
        self.change(credential, |replica| {
            (replica.is_frozen, replica.starting) = (is_frozen, None);
            replica.process.iter().for_each(if is_frozen { Process::freeze } else { Process::thaw });
        });
    }

    /// Exits that a new fault causes are not in a row with those before it.
    pub fn forgive_exits(&mut self) {
        self.replicas.iter_mut().for_each(|replica| replica.exits = 0);
    }

    /// Forgets how a process has ended.
    pub fn forgive(&mut self, credential: Option<Credential>) {
        self.change(credential, |replica| {
            (replica.exits, replica.panic, replica.starting) = (0, Vec::new(), None)
        });
    }

    pub fn replicas_of(&self, name: &str) -> Vec<Option<Credential>> {
        self.replicas
            .iter()
            .filter(|it| it.controller.name == name)
            .map(|replica| replica.credential)
            .collect()
    }

    pub fn are_idle(&self) -> bool {
        self.replicas.iter().all(Replica::is_idle)
    }

    /// The names of those for which SIGTERM is not just another SIGKILL.
    pub fn catching_termination(&self) -> BTreeSet<String> {
        let catches = |replica: &&Replica| replica.process.as_ref().is_some_and(Process::catches_termination);
        self.replicas.iter().filter(catches).map(|replica| replica.controller.name.clone()).collect()
    }

    /// A process is up once it has reached the API server and is ready. The time for which a fault stands does not count.
    ///
    /// Says whether one has come up since it was last called.
    pub fn note_starts(&mut self, history: &History, is_obstructed: bool) -> bool {
        let mut has_come_up = false;
        for replica in &mut self.replicas {
            let Some(start) = &mut replica.starting else { continue };
            if is_obstructed {
                (start.at, start.skipped, start.vigil) =
                    (Instant::now(), self.sandbox.timekeeper.clock.skipped(), None);
            }
            let mut calls = history.calls_from(std::mem::replace(&mut start.history_length, history.len()));
            start.has_called |= calls.any(|call| call.process == replica.credential);
            has_come_up |=
                replica.starting.take_if(|start| start.has_called && start.probe.has_passed()).is_some();
        }
        has_come_up
    }

    pub fn are_starting(&self) -> bool {
        self.replicas.iter().any(|replica| replica.starting.is_some())
    }

    /// A process whose own request is `held` is as far up as it can get. One that takes too long ends the run.
    pub fn are_up(&mut self, held: &[Credential], has_had_a_fault: bool) -> Result<bool, Box<Halt>> {
        let (timeout, patience) = (self.scenario.timeout, self.scenario.times.patience());
        for replica in &mut self.replicas {
            let (Some(Start { at, skipped, has_called, vigil, .. }), Some(process)) =
                (&mut replica.starting, &replica.process)
            else {
                continue;
            };
            let has_overslept = self.scenario.times.is_virtual
                && self.sandbox.timekeeper.clock.skipped() - *skipped >= patience;
            if at.elapsed() < timeout / 2 && !has_overslept {
                continue;
            }
            let vigil = vigil.get_or_insert_with(|| Vigil::over(process));
            vigil.look(process);
            let hangs = has_had_a_fault
                && (has_overslept || vigil.is_asleep() || vigil.has_computed_for(process, timeout));
            if !has_overslept
                && at.elapsed()
                    < timeout * if has_had_a_fault && !hangs { TIMEOUTS_OF_THE_STARVED } else { 1 }
            {
                continue;
            }
            let timeout = duration_in_words(if has_overslept { patience } else { timeout });
            let (Controller { name, program, .. }, output) =
                (replica.controller, process.last_lines(SHOWN_LINES));
            self.has_a_closed_port = *has_called;
            let (symptom, cause) = match has_called {
                true => (
                    "does not become ready",
                    format!("did not become ready within {timeout} (see its `ready` and `serves`)"),
                ),
                false => (
                    "makes no request",
                    format!("made no request within {timeout} (it must use $KUBECONFIG)"),
                ),
            };
            return Err(Box::new(match hangs {
                true => Halt::Hung {
                    controller: name.clone(),
                    symptom: format!("{symptom} within {timeout} of its start"),
                    output,
                },
                false => Halt::Spoilt(
                    program.place.failed(format_args!("the controller `{name}` {cause}"), output),
                ),
            }));
        }
        let is_held = |replica: &Replica| replica.credential.is_some_and(|own| held.contains(&own));
        Ok(self.replicas.iter().all(|replica| replica.starting.is_none() || is_held(replica)))
    }

    /// One that has used much of a core since the cluster's unrest became `in_vain`.
    pub fn spinning(&mut self, in_vain: bool) -> Option<Halt> {
        let enough = self.scenario.timeout / 4;
        let mut spinning = None;
        for replica in &mut self.replicas {
            let Some(process) = replica.process.as_ref().filter(|_| in_vain && replica.starting.is_none())
            else {
                replica.vigil = None;
                continue;
            };
            if replica.vigil.get_or_insert_with(|| Vigil::over(process)).has_computed_for(process, enough) {
                let symptom = "spins: it never sleeps, and changes nothing".to_owned();
                spinning = Some(Halt::Hung {
                    controller: replica.controller.name.clone(),
                    symptom,
                    output: replica.last_lines(),
                });
            }
        }
        spinning
    }

    /// A panic that a controller has announced and finished printing, whether or not it lives on.
    pub fn panic(&mut self) -> Option<Halt> {
        self.replicas.iter_mut().find_map(|replica| {
            let has_finished = !replica.panic.is_empty() && replica.is_idle();
            replica.read_output();
            (has_finished
                || replica.panic.len() == LINES_OF_A_PANIC
                || replica.process.is_none() && !replica.panic.is_empty())
            .then(|| Halt::Exited {
                deed: panic::DEED.to_owned(),
                controller: replica.controller.name.clone(),
                output: replica.panic.join("\n"),
            })
        })
    }

    pub fn next_exit(&mut self) -> Option<Exit<'a>> {
        self.replicas.iter_mut().filter(|replica| !replica.is_stopping).find_map(|replica| {
            let status = replica.process.as_mut()?.exit_status()?;
            let (controller, output) = (replica.controller, replica.last_lines());
            replica.end_process();
            replica.exits += 1;
            Some(Exit {
                name: &controller.name,
                process: replica.credential,
                status,
                place: &controller.program.place,
                output,
                count: replica.exits,
            })
        })
    }

    /// Puts aside what they have printed, so that what they print in a long wait cannot push it out.
    pub fn keep_output(&mut self) {
        for Replica { process, transcripts, .. } in &mut self.replicas {
            transcripts.extend(process.as_ref().map(Process::take_transcript));
        }
    }

    /// Kills them all. Times are counted from when the run `began`.
    pub fn into_printed(self, began: Duration) -> Vec<Printed> {
        let printed = |mut replica: Replica| {
            replica.end_process();
            let Controller { name, replicas, .. } = replica.controller;
            Printed {
                controller: name.clone(),
                name: if *replicas > 1 { format!("{name} {}", replica.number + 1) } else { name.clone() },
                process: replica.credential,
                lines: transcripts::printed(&replica.transcripts, began),
            }
        };
        self.replicas.into_iter().map(printed).collect()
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
