use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use shakedown_hunt::{HuntOptions, Scenario, hunt, parse_duration};
use shakedown_report::{Hunted, json, terminal};

use super::Format;

/// Explore scenarios and report races
#[derive(clap::Args)]
pub struct Hunt {
    #[arg(required = true, value_name = "SCENARIO")]
    scenarios: Vec<PathBuf>,
    /// The most time to spend on each scenario, not counting its build
    #[arg(long, default_value = "60s", value_parser = parse_duration)]
    budget: Duration,
    /// The most plans to try on each scenario
    #[arg(long, value_name = "N")]
    runs: Option<NonZero<usize>>,
    /// The most runs at a time [default: several for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Decides the order in which plans are tried
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Stop at the first finding
    #[arg(long)]
    first: bool,
    /// Where findings are saved
    #[arg(long, value_name = "DIR", default_value = "shakedown-out")]
    out: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Hunt {
    pub async fn execute(self) -> Result<ExitCode> {
        let Hunt { budget, runs, jobs, seed, first, .. } = self;
        let options = HuntOptions { budget, runs, jobs, seed, first };
        // A mistake in the last scenario should not wait for the hunts before it.
        let scenarios =
            self.scenarios.iter().map(|path| Scenario::load(path)).collect::<Result<Vec<_>, _>>()?;
        let (mut hunts, mut found) = (Vec::new(), false);
        for scenario in scenarios {
            let doing = if scenario.has_build() { "building and hunting" } else { "hunting" };
            anstream::eprintln!("{doing}: {}", terminal::plain(&scenario.name));
            let summary = hunt(&scenario, &options).await?;
            let files =
                summary.findings.iter().map(|finding| finding.save(&self.out)).collect::<Result<Vec<_>, _>>();
            let (files, saved) = files.map_or_else(|error| (Vec::new(), Err(error)), |files| (files, Ok(())));
            found |= !summary.findings.is_empty();
            let hunted = Hunted { scenario: scenario.name, summary, files };
            // Findings that could not be saved are still shown.
            self.format.say(&terminal::hunt(&hunted))?;
            saved?;
            hunts.push(hunted);
            if first && found {
                break;
            }
        }
        self.format.conclude(&json::hunt(&hunts), found)
    }
}
