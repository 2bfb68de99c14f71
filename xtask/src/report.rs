//! Makes reports of two real races and of a long run full of markup, and has Chromium use them.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::checkout::Checkout;
use crate::tools::{self, repository};

const HUNTS: [(&str, &str, &str); 3] = [
    ("race", "examples/packages/scenarios/publish-before-render.yaml", "publish-before-render"),
    ("pods", "examples/games/scenarios/unrecorded-success.yaml", "unrecorded-success"),
    ("flood", "xtask/report/flood.yaml", ""),
];

pub fn run(program: Option<PathBuf>) -> Result<()> {
    let checkout = Checkout::new(Some(&program.map_or_else(tools::build_programs, Ok)?))?;
    for (name, scenario, flaw) in HUNTS {
        let mut hunt = Command::new("shakedown");
        hunt.args(["hunt", scenario, "--first", "--budget", "5m"]).current_dir(checkout.path(""));
        hunt.env("PATH", checkout.search_path()?).env("FLAW", flaw).env_remove("GITHUB_ACTIONS");
        let output = hunt.output()?;
        ensure!(output.status.code() == Some(1), "{scenario}: {}", String::from_utf8_lossy(&output.stderr));
        fs::rename(checkout.path("shakedown-out"), checkout.path(name))?;
    }
    let mut browse = Command::new(tools::python("python")?);
    browse.arg(repository().join("xtask/report/browse.py")).args(HUNTS.map(|(name, ..)| checkout.path(name)));
    tools::run(browse.arg(repository().join("target/screenshots")))
}
