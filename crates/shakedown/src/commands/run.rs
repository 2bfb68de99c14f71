use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use shakedown_hunt::run_calmly;
use shakedown_report::{Case, Verdict, json, terminal};

use crate::output::{Format, github};
use crate::scenarios::Loader;
use crate::venue::Venue;

/// Make one calm run with its checks: an ordinary end-to-end test
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shakedown run shakedown.yaml
  shakedown run shakedown.yaml -v   # with each request")]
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
        let began = Instant::now();
        let finding = run_calmly(&scenario).await?;
        self.format.say(&terminal::run(&scenario.name, finding.as_ref()))?;
        let (name, verdict) = ("the calm run".to_owned(), Verdict::of(finding.as_ref(), None));
        github::tell(
            &[Case {
                file: scenario.file_in_repository(),
                suite: scenario.name,
                name,
                time: began.elapsed(),
                verdict,
            }],
            self.format,
        )?;
        self.format.conclude(&json::run(finding.as_ref()), finding.is_some())
    }
}
