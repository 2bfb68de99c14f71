//! How soon a hunt finds each planted bug, beside repeating the baseline run.
//!
//!     cargo bench -p shakedown --bench first_finding [-- [--budget 10s] [SCENARIO...]]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/cli/planted/mod.rs"]
mod planted;
#[allow(dead_code, unused_imports, unused_macros, reason = "the tests use the rest")]
#[path = "../tests/cli/support.rs"]
mod support;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Parser;
use futures::{StreamExt, TryStreamExt, stream};
use shakedown_hunt::{HuntOptions, RunOptions, Scenario, Until, hunt, parse_duration, run_baseline};

use planted::bugs;
use support::Project;

#[derive(Parser)]
struct Arguments {
    /// In place of the planted bugs
    scenarios: Vec<PathBuf>,
    /// For each way to search
    #[arg(long, default_value = "10s", value_parser = parse_duration)]
    budget: Duration,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    if let Ok(name) = std::env::var(planted::VARIABLE) {
        planted::run(&name);
    }
    let arguments = Arguments::parse();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    println!("| Bug | Hunt | Repetition |\n| --- | --- | --- |");
    for path in &arguments.scenarios {
        runtime.block_on(compare(&path.to_string_lossy(), path, &arguments))?;
    }
    for bug in bugs::ALL.iter().chain([&bugs::PAIR]).filter(|_| arguments.scenarios.is_empty()) {
        let project = Project::with(bug.controllers, &format!("patience: 400ms\n{}", bug.scenario));
        let (path, program) = (project.path("scenario.yaml"), std::env::current_exe()?);
        project.write(
            "scenario.yaml",
            std::fs::read_to_string(&path)?.replace("${SELF}", &program.to_string_lossy()),
        );
        runtime.block_on(compare(&bug.name.replace('_', " "), &path, &arguments))?;
    }
    Ok(())
}

async fn compare(name: &str, path: &Path, &Arguments { budget, seed, .. }: &Arguments) -> Result<()> {
    let scenario = Scenario::load(path)?;
    let mut options = HuntOptions::default();
    (options.budget, options.seed, options.until) = (budget, seed, Until::FirstFinding);
    let summary = hunt(&scenario, &options, drop).await?;
    let hunted = (summary.runs, summary.elapsed, !summary.findings.is_empty());
    let cells =
        [hunted, repeat(&scenario, budget).await?].map(|(runs, elapsed, has_found)| match has_found {
            true => format!("{runs} runs, {:.1} s", elapsed.as_secs_f64()),
            false => format!("none in {runs}"),
        });
    println!("| {name} | {} |", cells.join(" | "));
    Ok(())
}

/// The baseline run again and again, as many at once as a hunt starts with.
async fn repeat(scenario: &Scenario, budget: Duration) -> Result<(usize, Duration, bool)> {
    let (began, width) = (Instant::now(), 3 * std::thread::available_parallelism()?.get());
    let mut summaries =
        stream::repeat_with(|| run_baseline(scenario, RunOptions::default())).buffer_unordered(width);
    let (mut runs, mut has_found) = (0, false);
    while !has_found
        && began.elapsed() < budget
        && let Some(summary) = summaries.try_next().await?
    {
        (runs, has_found) = (runs + 1, !summary.findings.is_empty());
    }
    Ok((runs, began.elapsed(), has_found))
}
