//! What a run costs with programs in its pods, and what a scenario without them pays for its private network.

use std::fs;
use std::path::Path;

use anyhow::Result;
use tempfile::TempDir;

use super::table::{self, amount};
use super::{hunts, released, sleeper};
use crate::tools::repository;

pub fn compare(earlier: Option<&Path>) -> Result<()> {
    let folder = TempDir::with_prefix("bench-")?;
    table::heading(&["Scenario", "Time of a run", "CPU: shakedown", "CPU: its programs"]);
    for network in ["shared", "private"] {
        let scenario = folder.path().join("sleeper.yaml");
        fs::write(&scenario, format!("{}network: {network}", sleeper::SCENARIO))?;
        row(&format!("no pods, a {network} network"), &released("shakedown"), &scenario)?;
        earlier.map(|earlier| row("the same, with the earlier build", earlier, &scenario)).transpose()?;
    }
    row("three pods with Redis", &released("shakedown"), &repository().join("examples/caches/scenario.yaml"))
}

fn row(name: &str, program: &Path, scenario: &Path) -> Result<()> {
    let hunt = hunts::hunt(program, scenario, &["--jobs", "1", "--depth", "1", "--budget", "20s"])?;
    let [time, own, children] =
        [hunt.seconds, hunt.cpu.own, hunt.cpu.children].map(|it| amount(hunt.milliseconds_each(it), "ms"));
    table::row(&[name, &time, &own, &children]);
    Ok(())
}
