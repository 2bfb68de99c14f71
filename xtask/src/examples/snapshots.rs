//! Hunts the Java example. Its planted race must be found and replay, and the fixed operator must pass.

use std::os::unix::fs::symlink;
use std::path::Path;

use anyhow::{Result, ensure};

use super::sample::Sample;
use crate::tools;

const EXAMPLE: &str = "examples/snapshots";
/// Each run starts a JVM, so only the faults that the race needs are tried.
const NEEDED: [&str; 2] = ["lag", "early-step"];

pub fn check(program: &Path) -> Result<()> {
    let sample = Sample::of(EXAMPLE, program, &NEEDED, |_| {})?;
    symlink(tools::java_project(EXAMPLE)?, sample.folder.path().join("target"))?;
    let fixed = sample.find_and_cure("generated-name", "docs/races/stale-cache.md", 10)?;
    ensure!(fixed["scenarios"][0].at("coverage.lag.tried").int() > 0, "no lag was tried: {fixed}");
    Ok(())
}
