use std::num::NonZero;
use std::path::PathBuf;
use std::pin::pin;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use shakedown_hunt::{Finding, HuntOptions, Selection, Shard, Summary, Until, hunt, parse_duration};
use shakedown_report::text;
use tokio::sync::watch;

use crate::output::{ProgressLine, Results};
use crate::scenarios::Loader;
use crate::signals;
use crate::venue::Venue;

/// Run scenarios many times with faults injected, and report the bugs that show
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shakedown hunt shakedown.yaml                             # up to a minute
  shakedown hunt scenarios/*.yaml --budget 10m              # ten minutes for each
  shakedown hunt shakedown.yaml --only crash --skip Secret  # crashes, but not at writes of Secrets
  shakedown hunt --around shakedown-out/stuck-1a2b3c.json   # tests a fix")]
pub struct Hunt {
    /// A scenario's file, such as `shakedown init` writes
    #[arg(required_unless_present = "around", value_name = "SCENARIO")]
    scenarios: Vec<PathBuf>,
    /// How long to keep starting runs of each scenario, not counting its build [default: 60s, or less once it
    /// has findings and no more turn up]
    #[arg(long, value_parser = parse_duration)]
    budget: Option<Duration>,
    /// The most runs to make of each scenario
    #[arg(long, value_name = "N")]
    runs: Option<NonZero<usize>>,
    /// The most runs at a time [default: several for each core]
    #[arg(long, value_name = "N", conflicts_with = "cluster")]
    jobs: Option<NonZero<usize>>,
    /// Sets the order in which faults are tried
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Stop at the first finding
    #[arg(long)]
    first: bool,
    /// The most faults to combine. With 1, every run has exactly one fault
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..=3))]
    depth: u8,
    /// Try only these faults, kinds or steps, such as `crash,rewind`, `StatefulSet` or `3`
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    only: Vec<String>,
    /// Leave out these faults, kinds or steps
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    skip: Vec<String>,
    /// Continue where the last hunt in the --out folder stopped, unless the scenario has changed since
    #[arg(long, conflicts_with = "around")]
    resume: bool,
    /// Search near an old finding, to test a fix. Its scenario is the default
    #[arg(long, value_name = "FINDING")]
    around: Option<PathBuf>,
    /// Try only the Ith of N parts of the plans, for `shakedown merge` to put together. I counts from 0 or from 1,
    /// and comes from JOB_COMPLETION_INDEX if it is left out
    #[arg(long, value_name = "I/N", value_parser = parse_shard)]
    shard: Option<Shard>,
    #[command(flatten)]
    results: Results,
    #[command(flatten)]
    loader: Loader,
    #[command(flatten)]
    venue: Venue,
}

fn parse_shard(text: &str) -> Result<Shard, String> {
    const VARIABLE: &str = "JOB_COMPLETION_INDEX";
    let number = |text: &str| text.parse().map_err(|_| format!("`{text}` is not a number, as in 2/8"));
    let (index, count) = text.split_once('/').unwrap_or(("", text));
    let index = match (index, std::env::var(VARIABLE)) {
        ("", Ok(index)) => number(&index).map_err(|error| format!("{VARIABLE}: {error}"))?,
        ("", Err(_)) => return Err(format!("there is no I, and no {VARIABLE} from an Indexed Job")),
        (index, _) => number(index)?,
    };
    Shard::new(index, number(count)?)
}

impl Hunt {
    fn options(&self, around: Option<&Finding>) -> HuntOptions {
        let mut options = HuntOptions::default();
        (options.runs, options.each_run, options.seed) =
            (self.runs, self.loader.options(self.jobs), self.seed);
        options.out = Some(self.results.out.clone());
        options.budget = self.budget.unwrap_or(options.budget);
        options.depth = NonZero::new(self.depth.into()).unwrap_or(options.depth);
        options.around = around.map(|finding| finding.plan.clone()).filter(|plan| !plan.0.is_empty());
        options.shard = self.shard.unwrap_or_default();
        (options.selection, options.resumes) =
            (Selection { only: self.only.clone(), skip: self.skip.clone() }, self.resume);
        if self.first {
            options.until = Until::FirstFinding;
        } else if self.budget.is_some() || self.runs.is_some() {
            options.until = Until::Exhausted;
        }
        options
    }

    pub async fn execute(mut self) -> Result<ExitCode> {
        self.results.clear(self.shard)?;
        let around = self.around.as_deref().map(Finding::load).transpose()?;
        let mut options = self.options(around.as_ref());
        self.loader.kubernetes = self.loader.kubernetes.or(around.as_ref().map(|finding| finding.kubernetes));
        self.scenarios
            .extend(around.filter(|_| self.scenarios.is_empty()).map(|finding| finding.scenario.file));
        // A mistake in the last scenario should not wait for the hunts before it.
        let scenarios =
            self.scenarios.iter().map(|path| self.loader.load(path)).collect::<Result<Vec<_>, _>>()?;
        let (mut stop, (interrupt, interruption)) = (pin!(signals::stop_requested()?), watch::channel(None));
        options.interruption = Some(interruption);
        let stay = tokio::select! {
            stay = self.venue.enter() => stay?,
            signal = &mut stop => return Ok(signals::status_after(signal)),
        };
        let scenarios =
            scenarios.into_iter().map(|scenario| stay.admit(scenario)).collect::<Result<Vec<_>>>()?;
        let part = self.shard.map(|shard| format!(" (shard {shard})")).unwrap_or_default();
        for scenario in &scenarios {
            let doing = if scenario.has_build() { "building and hunting" } else { "hunting" };
            anstream::eprintln!("{doing}: {}{part}", text::plain(&scenario.name));
            let mut line = ProgressLine::start(self.loader.verbose);
            let mut hunting = pin!(hunt(scenario, &options, move |progress| line.show(progress)));
            let (summary, signal) = tokio::select! {
                summary = &mut hunting => (summary, None),
                signal = &mut stop => {
                    interrupt.send_replace(Some(format!("signal {signal}")));
                    (hunting.await, Some(signal))
                }
            };
            let summary = match summary {
                // The findings of an earlier scenario are still to be reported.
                Err(error) if self.results.has_findings() => Summary::of_nothing(error.to_string()),
                summary => summary?,
            };
            self.results.add(scenario.name.clone(), scenario.file_in_repository(), summary)?;
            if let Some(signal) = signal {
                return self.results.conclude().map(|_| signals::status_after(signal));
            }
            if self.first && self.results.has_findings() {
                break;
            }
        }
        if let Some(shard) = self.shard {
            self.results.save_as(shard, options.fingerprint(&scenarios))?;
        }
        self.results.conclude()
    }
}
