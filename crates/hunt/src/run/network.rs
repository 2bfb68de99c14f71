//! Which namespaces a scenario's runs need.

use std::io;

use shakedown_process::isolation;

use crate::model::error::Result;
use crate::scenario::{Controller, Scenario};

const HOW_TO_ALLOW_NAMESPACES: &str = "
  On Ubuntu, allow them with `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`.
  In Docker, run as a user other than root with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined`.
  Or write `network: shared`, and the controllers can reach all that this machine can.";

impl Scenario {
    /// Why it cannot have the private networks that it asks for, or a host name for each replica.
    pub fn obstacle_to_namespaces(&self) -> Option<&'static io::Error> {
        self.controllers
            .iter()
            .any(|controller| self.wants_a_host_for(controller))
            .then(isolation::obstacle)?
    }

    /// Refuses to run on the machine's network what was promised a private one.
    pub fn check_network(&self) -> Result<()> {
        let Some(obstacle) = self.is_isolated().then(isolation::obstacle).flatten() else { return Ok(()) };
        Err(self.place.mistake(format_args!(
            "`network: private` needs namespaces, and this machine allows none: {obstacle}{HOW_TO_ALLOW_NAMESPACES}"
        )))
    }

    fn wants_a_host_for(&self, controller: &Controller) -> bool {
        self.is_isolated() || controller.replicas > 1
    }

    pub(crate) fn gives_a_host_to(&self, controller: &Controller) -> bool {
        self.wants_a_host_for(controller) && isolation::obstacle().is_none()
    }

    /// For the thread of a run, before it opens any socket or starts any program.
    pub(crate) fn enter_network(&self) -> io::Result<()> {
        if self.is_isolated() { isolation::Network::create()?.enter() } else { Ok(()) }
    }
}
