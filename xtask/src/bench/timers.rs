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
    row("sleeps 3 s, polls every 5 s", &sleeper, earlier, [20, 300], LEAST_GAIN)?;
    for (scenario, seconds) in EXAMPLES {
        let file = repository().join("examples").join(scenario);
        // One job at a time makes about half the runs in that budget.
        row(hunts::name_of(scenario), &file, earlier, [2 * seconds; 2], 1.0)?;
    }
    Ok(())
}

/// A run with one fault is the same work for both. Each budget must leave time for much more than the baseline.
fn row(
    name: &str,
    scenario: &Path,
    earlier: Option<&Path>,
    [our_seconds, their_seconds]: [u32; 2],
    least_ratio: f64,
) -> Result<()> {
    let hunt = |program: &Path, seconds| {
        hunts::hunt(program, scenario, &["--jobs", "1", "--depth", "1", "--budget", &format!("{seconds}s")])
    };
    let rate = |hunt: &Hunt| hunt.runs * 60.0 / hunt.seconds;
    let (ours, theirs) =
        (hunt(&released("shakedown"), our_seconds)?, earlier.map(|it| hunt(it, their_seconds)).transpose()?);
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
