//! One run of the command, on a cluster of its own.

use std::env;
use std::ffi::OsString;
use std::io::{Read, Seek};
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use regex::bytes::Regex;
use shakedown_cluster::{Cluster, Delays, Kubernetes, Options};
use shakedown_process::Process;
use tokio::time::timeout;

use super::failure::Failure;
use crate::cluster::server_config;
use crate::envtest;

/// How long an aborted run has to print its stacks.
const GRACE: Duration = Duration::from_secs(10);

pub struct Job {
    pub kubernetes: Option<Kubernetes>,
    pub command: Vec<OsString>,
    pub timeout: Duration,
    pub failure: Option<Regex>,
    pub ignore: Option<Regex>,
    pub out: PathBuf,
}

impl Job {
    /// Gives the failure, if there is one that counts. Dropping the future kills the run's processes.
    pub async fn run(self: Arc<Self>, seed: Option<u64>) -> Result<Option<Failure>> {
        let options = Options { kubernetes: self.kubernetes, server: server_config(), ..Options::default() };
        let cluster = Cluster::start_with(options).await.context("cannot start a cluster")?;
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).env_remove(Delays::VARIABLE);
        command.env("GODEBUG", unique_go_debug());
        let _folder = envtest::connect(&mut command, &cluster)?;
        if let Some(seed) = seed {
            cluster.gateway().set_rule(Arc::new(Delays::new(seed)));
            command.env(Delays::VARIABLE, seed.to_string());
        }

        let mut file = tempfile::tempfile().context("cannot make a temporary file")?;
        let process = Process::start_writing_to(command, &file)
            .with_context(|| format!("cannot start `{}`", self.command[0].display()))?;
        let Some(cause) = self.cause_of_failure(process).await? else { return Ok(None) };
        let mut output = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut output)).context("cannot read a run's output")?;
        if !self.counts(&output) {
            return Ok(None);
        }
        let saved = Failure::save(cause, seed, &output, &self.out);
        saved.map(Some).with_context(|| format!("cannot save a log in {}", self.out.display()))
    }

    async fn cause_of_failure(&self, mut process: Process) -> Result<Option<String>> {
        let Ok(status) = timeout(self.timeout, process.finished()).await else {
            process.abort(GRACE).await;
            return Ok(Some(format!("timeout after {:?}", self.timeout)));
        };
        Ok(Some(status?).filter(|status| !status.success()).map(|status| status.to_string()))
    }

    fn counts(&self, output: &[u8]) -> bool {
        self.failure.as_ref().is_none_or(|pattern| pattern.is_match(output))
            && self.ignore.as_ref().is_none_or(|pattern| !pattern.is_match(output))
    }
}

/// `go test` would otherwise repeat a cached pass and run nothing. This variable is part of that cache's key, and Go
/// ignores settings that it does not know.
fn unique_go_debug() -> String {
    let inherited = env::var("GODEBUG").map(|settings| settings + ",").unwrap_or_default();
    format!("{inherited}shakedownrun={}", rand::random::<u64>())
}
