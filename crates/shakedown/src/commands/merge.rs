use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use shakedown_hunt::{Hunted, merge};

use crate::output::Results;

/// Put the results of a sharded hunt together, as if it had been one hunt
#[derive(clap::Args)]
#[command(after_help = "Example:
  shakedown merge first second --out shakedown-out")]
pub struct Merge {
    /// The `--out` folders of the shards, or the one that they shared
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    #[command(flatten)]
    results: Results,
}

impl Merge {
    pub fn execute(mut self) -> Result<ExitCode> {
        self.results.clear(None)?;
        for Hunted { scenario, file, summary, .. } in merge(&self.folders)? {
            self.results.add(scenario, file, summary)?;
        }
        self.results.conclude()
    }
}
