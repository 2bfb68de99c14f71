use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use shakedown_hunt::{Finding, HuntOptions, Scenario, Until, hunt, parse_duration};
use shakedown_report::{Hunted, json, terminal};

use super::Format;

/// Explore scenarios and report races
#[derive(clap::Args)]
pub struct Hunt {
    #[arg(required_unless_present = "around", value_name = "SCENARIO")]
    scenarios: Vec<PathBuf>,
    /// The most time to spend on each scenario, not counting its build [default: 60s, or less once it has
    /// findings and no more turn up]
    #[arg(long, value_parser = parse_duration)]
    budget: Option<Duration>,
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
    /// The most disturbances in one plan
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..=3))]
    depth: u8,
    /// Search near an old finding, to test a fix. Its scenario is the default
    #[arg(long, value_name = "FINDING")]
    around: Option<PathBuf>,
    /// Where findings are saved
    #[arg(long, value_name = "DIR", default_value = "shakedown-out")]
    out: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Hunt {
    fn options(&self, around: Option<&Finding>) -> HuntOptions {
        let mut options = HuntOptions::default();
        (options.runs, options.jobs, options.seed) = (self.runs, self.jobs, self.seed);
        options.budget = self.budget.unwrap_or(options.budget);
        options.depth = NonZero::new(self.depth.into()).unwrap_or(options.depth);
        options.around = around.map(|finding| finding.plan.clone()).filter(|plan| !plan.0.is_empty());
        if self.first {
            options.until = Until::FirstFinding;
        } else if self.budget.is_some() || self.runs.is_some() {
            options.until = Until::Exhausted;
        }
        options
    }

    pub async fn execute(mut self) -> Result<ExitCode> {
        let around = self.around.as_deref().map(Finding::load).transpose()?;
        let options = self.options(around.as_ref());
        self.scenarios
            .extend(around.filter(|_| self.scenarios.is_empty()).map(|finding| finding.scenario.file));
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
            if self.first && found {
                break;
            }
        }
        self.format.conclude(&json::hunt(&hunts), found)
    }
}
