//! Runs the Go example's envtest suite under `shakedown stress`, which must expose its flaky test and no other.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use crate::tools::{self, repository};

const FLAWED_TEST: &str = "AssumingFreshCaches";
/// With each of these, ConfigMaps lag far behind Websites.
const SEEDS: &str = "--seed 9 --count 3 --jobs 3";

pub fn check(program: &Path) -> Result<()> {
    let websites = repository().join("examples/websites");
    let logs = TempDir::with_prefix("examples-")?;
    let shakedown = |words: &str| {
        println!("shakedown {words}");
        let mut command = Command::new(program);
        command.args(words.split(' ')).current_dir(&websites).env("TMPDIR", logs.path());
        command
    };

    // `xtask lint` vets it.
    tools::run(
        Command::new("go").args(["test", "-c", "-vet=off", "-o", "bin/suite"]).current_dir(&websites),
    )?;
    tools::run(&mut shakedown(&format!("stress {SEEDS} bin/suite -test.skip {FLAWED_TEST}")))?;
    let flawed = format!("stress {SEEDS} --failure lacks..second bin/suite -test.run {FLAWED_TEST}");
    let output = shakedown(&flawed).output()?;
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    ensure!(output.status.code() == Some(1), "stress did not expose the flawed test:\n{printed}");
    println!("{}, as intended", printed.lines().last().unwrap_or_default());
    Ok(())
}
