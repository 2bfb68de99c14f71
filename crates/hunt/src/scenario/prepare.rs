//! What is done once for all the runs of a scenario, in the user's own environment.

use shakedown_process::Process;

use super::{Action, Program, SHOWN_LINES, Scenario};
use crate::error::{Error, Result};

impl Scenario {
    /// Runs the build, gathers the manifests, and makes them trust the webhooks.
    pub(crate) async fn prepared(&self) -> Result<Scenario> {
        self.check_network()?;
        self.build_and_gather().await.map_err(|error| self.secrets().beside(None).hidden_in_error(error))
    }

    async fn build_and_gather(&self) -> Result<Scenario> {
        if let Some(build) = &self.build {
            let process = Process::start(build.command(&self.folder, &[], |_| None)?);
            succeed(process.map_err(|error| build.cannot_start(&error))?, build, "the build").await?;
        }
        let mut scenario = self.clone();
        for (step, source) in self.sources.iter().cloned() {
            let manifests = source.manifests(&self.folder).await?;
            match step {
                Some(position) => scenario.steps[position].action = Action::Apply(manifests),
                None => scenario.setup.extend(manifests),
            }
        }
        scenario.issue_certificate()?;
        Ok(scenario)
    }
}

pub(super) async fn succeed(mut process: Process, program: &Program, name: &str) -> Result<()> {
    let status = process.finished().await.map_err(Error::machine(format!("wait for {name}")))?;
    if !status.success() {
        return Err(program
            .place
            .failed(format_args!("{name} failed ({status})"), process.last_lines(SHOWN_LINES)));
    }
    Ok(())
}
