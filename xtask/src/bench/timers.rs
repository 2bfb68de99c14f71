//! What virtual time saves, and what it costs where there is nothing to skip.

use std::fs;
use std::path::Path;

use anyhow::Result;
use tempfile::TempDir;

use super::hunts::{self, EXAMPLES, Hunt};
use super::table::{self, judged, rounded};
use super::{released, sleeper};
use crate::tools::repository;

const LEAST_GAIN: f64 = 15.0;
const MOST_WALL_TIME_FOR_CPU: f64 = 1.5;

pub fn compare(earlier: Option<&Path>) -> Result<()> {
    hunts::build_the_go_example()?;
    let folder = TempDir::with_prefix("bench-")?;
    let sleeper = folder.path().join("sleeper.yaml");
    fs::write(&sleeper, sleeper::SCENARIO)?;
    table::heading(&["Controller", "Runs a minute", "Earlier", "Ratio", "Wall time ÷ CPU"]);
    row("sleeps 3 s, polls every 5 s", &sleeper, earlier, "300s", LEAST_GAIN)?;
    for (scenario, _) in EXAMPLES {
        row(hunts::name_of(scenario), &repository().join("examples").join(scenario), earlier, "20s", 1.0)?;
    }
    Ok(())
}

/// A run with one fault is the same work for both. The earlier one gets `its_budget`, which must leave it time for more than its baseline.
fn row(
    name: &str,
    scenario: &Path,
    earlier: Option<&Path>,
    its_budget: &str,
    least_ratio: f64,
) -> Result<()> {
    let hunt = |program: &Path, budget| {
        hunts::hunt(program, scenario, &["--jobs", "1", "--depth", "1", "--budget", budget])
    };
    let rate = |hunt: &Hunt| hunt.runs * 60.0 / hunt.seconds;
    let (ours, theirs) =
        (hunt(&released("shakedown"), "20s")?, earlier.map(|it| hunt(it, its_budget)).transpose()?);
    let (theirs, stretch) = (theirs.as_ref().map(rate), ours.seconds / (ours.cpu.own + ours.cpu.children));
    let judged_ratio = |ratio: f64| {
        format!("{} ({})", rounded(ratio), judged(&least_ratio.to_string(), ratio >= least_ratio))
    };
    table::row(&[
        name,
        &rounded(rate(&ours)),
        &theirs.map(rounded).unwrap_or_default(),
        &theirs.map(|theirs| judged_ratio(rate(&ours) / theirs)).unwrap_or_default(),
        &format!(
            "{} ({})",
            rounded(stretch),
            judged(&MOST_WALL_TIME_FOR_CPU.to_string(), stretch <= MOST_WALL_TIME_FOR_CPU)
        ),
    ]);
    Ok(())
}
