use std::ffi::OsString;
use std::io::{IsTerminal, stdin};
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitCode, ExitStatus};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process};
use shakedown_process::Leash;
use tokio::process::{Child, Command};

use super::serve::ClusterFlags;
use crate::{envtest, signals};

/// Run a command against a fresh cluster, and exit with its status
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shakedown exec -- kubectl get nodes
  shakedown exec -- go test ./...       # an envtest suite, unchanged")]
pub struct Exec {
    #[command(flatten)]
    cluster: ClusterFlags,
    /// It gets KUBECONFIG for the cluster, and KUBEBUILDER_ASSETS for envtest to start its own
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<OsString>,
}

impl Exec {
    pub async fn execute(self) -> Result<ExitCode> {
        let stop = signals::stop_requested()?;
        let cluster = self.cluster.start().await?;
        let mut command = Command::new(&self.command[0]);
        let _folder = envtest::connect(command.args(&self.command[1..]).as_std_mut(), &cluster)?;
        let _leash = Leash::put_on(command.as_std_mut())?;
        let mut child =
            command.spawn().with_context(|| format!("cannot start {}", self.command[0].display()))?;
        let status = outlast(&mut child, stop).await.context("cannot wait for the command")?;
        let code = status.code().or(status.signal().map(|signal| 128 + signal));
        Ok(code.map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8)))
    }
}

/// A signal is passed on, and the command keeps its cluster while it tidies up. A second one kills it.
async fn outlast(child: &mut Child, stop: impl Future<Output = u8>) -> std::io::Result<ExitStatus> {
    let signal = tokio::select! {
        status = child.wait() => return status,
        signal = stop => Signal::from_named_raw(signal.into()),
    };
    let stop_again = signals::stop_requested()?;
    // A terminal has interrupted the command too, and many programs take a second interrupt as an order to quit.
    let signal = signal.filter(|signal| *signal != Signal::INT || !stdin().is_terminal());
    if let Some((process, signal)) = child.id().and_then(|id| Pid::from_raw(id as i32)).zip(signal) {
        kill_process(process, signal)?;
    }
    tokio::select! {
        status = child.wait() => return status,
        _ = stop_again => child.start_kill()?,
    }
    child.wait().await
}
