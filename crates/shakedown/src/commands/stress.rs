use std::ffi::OsString;
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result};
use regex::bytes::Regex;
use shakedown_cluster::Kubernetes;
use shakedown_hunt::parse_duration;
use tokio::task::JoinSet;
use tokio::time::{Instant, interval_at};

use crate::output::Format;
use crate::signals;
use crate::stress::{Job, Tally};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);

/// Repeat a command, each time on a fresh cluster with seeded delays, and report the failure rate
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shakedown stress --count 50 -- go test ./...
  shakedown stress --seed 4711 --count 1 -- cargo test   # the delays of one run again")]
pub struct Stress {
    /// Runs at a time [default: the number of cores]
    #[arg(long, short = 'p', value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Answer as this version of Kubernetes does, such as 1.36 [default: SHAKEDOWN_KUBERNETES, or the newest]
    #[arg(long, value_name = "VERSION")]
    kubernetes: Option<Kubernetes>,
    /// Runs in all [default: until interrupted]
    #[arg(long, value_name = "N")]
    count: Option<NonZero<u64>>,
    /// The seed of the first run. Each later one takes the next number [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Delay nothing
    #[arg(long, conflicts_with = "seed")]
    calm: bool,
    /// A run that takes longer is aborted, and has failed
    #[arg(long, default_value = "10m", value_parser = parse_positive_duration, allow_hyphen_values = true)]
    timeout: Duration,
    /// Count a failure only if its output matches this regular expression
    #[arg(long, value_name = "RE", allow_hyphen_values = true)]
    failure: Option<Regex>,
    /// Do not count a failure whose output matches this regular expression
    #[arg(long, value_name = "RE", allow_hyphen_values = true)]
    ignore: Option<Regex>,
    /// Where the output of failed runs is saved [default: the temporary folder]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// The program and its arguments. No shell reads them
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

fn parse_positive_duration(text: &str) -> Result<Duration, String> {
    Some(parse_duration(text)?).filter(|time| !time.is_zero()).ok_or("it must be longer than 0".into())
}

impl Stress {
    pub async fn execute(self) -> Result<ExitCode> {
        let Stress { command, timeout, failure, ignore, format, .. } = self;
        let mut stop = Box::pin(signals::stop_requested()?);
        let out = self.out.unwrap_or_else(env::temp_dir);
        fs::create_dir_all(&out).with_context(|| format!("cannot make {}", out.display()))?;
        let job = Arc::new(Job { kubernetes: self.kubernetes, command, timeout, failure, ignore, out });
        let jobs = self.jobs.or(thread::available_parallelism().ok()).map_or(1, NonZero::get);
        // A small number is easier to type again.
        let first_seed = (!self.calm).then(|| self.seed.unwrap_or_else(|| rand::random_range(0..1_000_000)));
        let mut seeds = (0..self.count.map_or(u64::MAX, NonZero::get))
            .map(|run| first_seed.map(|first| first.wrapping_add(run)));

        let (mut running, mut tally) = (JoinSet::new(), Tally::start());
        let mut progress = interval_at(Instant::now() + PROGRESS_INTERVAL, PROGRESS_INTERVAL);
        let signal = loop {
            for seed in seeds.by_ref().take(jobs - running.len()) {
                running.spawn(job.clone().run(seed));
            }
            tokio::select! {
                biased;
                signal = &mut stop => break Some(signal),
                _ = progress.tick() => format.say(&format!("{tally}\n"))?,
                ended = running.join_next() => {
                    let Some(ended) = ended else { break None };
                    let failure = ended??;
                    failure.iter().try_for_each(|failure| format.say(&failure.to_string()))?;
                    tally.add(failure);
                }
            }
        };
        running.shutdown().await;
        format.say(&format!("{tally}\n"))?;
        let status = format.conclude(&tally.json(), tally.has_failures())?;
        // An interrupt is how a stress with no count ends. Any other that it cuts short has not passed.
        let cut_short = !tally.has_failures() && (self.count.is_some() || tally.runs == 0);
        Ok(signal.filter(|_| cut_short).map_or(status, |signal| (128 + signal).into()))
    }
}
