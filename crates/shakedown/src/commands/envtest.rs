use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::envtest;

/// Fill a folder so that KUBEBUILDER_ASSETS=DIR runs an envtest suite on shakedown, and print it
#[derive(clap::Args)]
#[command(after_help = "Example:
  KUBEBUILDER_ASSETS=$(shakedown envtest bin/shakedown) go test ./...

SHAKEDOWN_KUBERNETES=1.36 chooses the version when the suite runs. By default it is the newest.
No built-in controller runs unless SHAKEDOWN_CONTROLLERS names it, or is `all`.")]
pub struct Envtest {
    /// Where `etcd` and `kube-apiserver` become links to this program
    dir: PathBuf,
}

impl Envtest {
    pub fn execute(self) -> Result<ExitCode> {
        let folder = envtest::install(&self.dir)?;
        let line = [folder.as_os_str().as_bytes(), b"\n"].concat();
        std::io::stdout().write_all(&line).context("cannot print the folder")?;
        Ok(ExitCode::SUCCESS)
    }
}
