//! Hunts the Java example. Its planted race must be found and replay, and the fixed operator must pass.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use shakedown_objects::{Map, Value, json, yaml};
use tempfile::TempDir;

use crate::tools::{self, repository};

const EXAMPLE: &str = "examples/snapshots";
const FLAW: &str = "generated-name";
const HUNT: &str = "hunt scenario.yaml --depth 1 --budget 10m --jobs 2";
/// Each run starts a JVM, so only the faults that the race needs are tried.
const NEEDED: [&str; 2] = ["lag", "early-step"];

pub fn check(program: &Path) -> Result<()> {
    let folder = narrowed_copy()?;
    let shakedown = |flaw: &str, words: &str, status: i32| -> Result<Value> {
        println!("FLAW={flaw} shakedown {words}");
        let mut command = Command::new(program);
        command.args(words.split(' ')).args(["--format", "json"]).current_dir(&folder).env("FLAW", flaw);
        let output = command.env_remove("GITHUB_ACTIONS").output()?;
        let printed = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.code() == Some(status), "it ended with {}:\n{printed}", output.status);
        Ok(json::parse(&output.stdout)?)
    };

    let flawed = shakedown(FLAW, &format!("{HUNT} --first"), 1)?;
    let finding = &flawed["findings"][0];
    ensure!(finding["page"] == "docs/races/stale-cache.md", "the hunt found something else: {flawed}");
    let replayed = shakedown(FLAW, &format!("replay {} --times 2 --jobs 2", finding["file"].text()), 1)?;
    ensure!(replayed["reproduced"].int() == 2, "the finding does not always replay: {replayed}");

    let fixed = shakedown("", &format!("{HUNT} --runs 10"), 0)?;
    ensure!(fixed["scenarios"][0].at("coverage.lag.tried").int() > 0, "no lag was tried: {fixed}");
    Ok(())
}

/// The example, built, with a scenario that allows only what is needed.
fn narrowed_copy() -> Result<TempDir> {
    let (example, folder) = (repository().join(EXAMPLE), TempDir::with_prefix("examples-")?);
    symlink(tools::java_project(EXAMPLE)?, folder.path().join("target"))?;
    symlink(example.join("crd.yaml"), folder.path().join("crd.yaml"))?;
    let mut scenario = yaml::parse(&fs::read_to_string(example.join("scenario.yaml"))?)?;
    scenario.remove("build");
    let others = shakedown_hunt::fault_keys().filter(|name| !NEEDED.contains(&name.as_str()));
    scenario.set("disturbances", others.map(|name| (name, Value::from(false))).collect::<Map>());
    fs::write(folder.path().join("scenario.yaml"), scenario.to_string())?;
    Ok(folder)
}
