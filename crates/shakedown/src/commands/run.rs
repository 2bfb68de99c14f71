use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use shakedown_hunt::run_baseline;
use shakedown_report::{Case, Verdict, json, terminal};

use crate::output::{Format, github};
use crate::scenarios::Loader;
use crate::venue::Venue;

/// Make one baseline run, without faults and with its checks: an ordinary end-to-end test
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shakedown run shakedown.yaml
  shakedown run shakedown.yaml -v       # with each request
  shakedown run shakedown.yaml --logs   # with what the controllers print")]
pub struct Run {
    /// A scenario's file, such as `shakedown init` writes
    scenario: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    loader: Loader,
    #[command(flatten)]
    venue: Venue,
}

impl Run {
    pub async fn execute(self) -> Result<ExitCode> {
        let scenario = self.loader.load(&self.scenario)?;
        let stay = self.venue.enter().await?;
        let scenario = stay.admit(scenario)?;
        let summary = run_baseline(&scenario, self.loader.options(None)).await?;
        self.format.say(&terminal::run(&scenario.name, &summary))?;
        let (name, verdict) = ("the baseline run".to_owned(), Verdict::of(summary.findings.first(), None));
        let case = Case {
            file: scenario.file_in_repository(),
            suite: scenario.name,
            name,
            time: summary.elapsed,
            verdict,
        };
        github::tell(std::slice::from_ref(&case), self.format)?;
        self.format.conclude_cases(&json::run(&summary), &[case])
    }
}
