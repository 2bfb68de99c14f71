use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use shakedown_hunt::{Finding, INCONCLUSIVE, Replayed, Scenario, is_shard_file, replay};
use shakedown_report::{Case, Verdict, json, terminal, text};

use crate::output::{Format, Reports, github};
use crate::pause;
use crate::scenarios::Loader;
use crate::venue::{Stay, Venue};

/// Run the plans of findings again
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shakedown replay finding.json --times 20
  shakedown replay finding.json --pause               # then look around with kubectl
  shakedown replay finding.json --cluster kind.yaml   # on Kubernetes itself
  shakedown replay findings/ --out results            # as regression tests")]
pub struct Replay {
    /// A finding's file, or a folder of them
    #[arg(required = true, value_name = "FINDING")]
    findings: Vec<PathBuf>,
    /// Runs of each plan
    #[arg(long, value_name = "N", default_value = "1")]
    times: NonZero<usize>,
    /// Use this scenario in place of the one that the finding names
    #[arg(long, value_name = "FILE")]
    scenario: Option<PathBuf>,
    /// The most runs at a time [default: several for each core]
    #[arg(long, value_name = "N", conflicts_with = "cluster")]
    jobs: Option<NonZero<usize>>,
    /// Serve the cluster as it was at the violation, and print its kubeconfig
    #[arg(long)]
    pause: bool,
    /// Skip a finding whose plan never fires, in place of exiting with 2
    #[arg(long)]
    allow_unfired: bool,
    /// Write report.html and junit.xml there
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    loader: Loader,
    #[command(flatten)]
    venue: Venue,
}

/// The findings in a folder and in those below it, or else the path itself.
fn files_at(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let entries = fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.with_context(|| format!("cannot read {}", path.display()))?;
    paths.retain(|path| match path.is_dir() {
        true => !path.is_symlink() && !path.ends_with(INCONCLUSIVE),
        false => path.extension().is_some_and(|extension| extension == "json") && !is_shard_file(path),
    });
    paths.sort();
    Ok(paths.iter().map(|path| files_at(path)).collect::<Result<Vec<_>>>()?.concat())
}

impl Replay {
    pub async fn execute(self) -> Result<ExitCode> {
        let reports = self.out.as_deref().map(Reports::in_folder);
        reports.iter().try_for_each(Reports::clear)?;
        let mut saved = Vec::new();
        for path in &self.findings {
            let files = files_at(path)?;
            ensure!(!files.is_empty(), "{} holds no findings", path.display());
            saved.extend(files.into_iter().map(|file| (self.load(&file), file)));
        }
        let stay = self.venue.enter().await?;

        let is_single = matches!(self.findings.as_slice(), [only] if !only.is_dir());
        let (mut cases, mut counts) = (Vec::new(), Vec::new());
        for (loaded, file) in saved {
            let (name, began) = (file.display().to_string(), Instant::now());
            let suite = loaded.as_ref().map_or(&name, |(_, scenario)| &scenario.name).clone();
            let of = loaded.as_ref().map_or(file.clone(), |(_, scenario)| scenario.file_in_repository());
            if !is_single {
                self.format.say(&format!("replaying: {}\n", text::plain(&name)))?;
            }
            let (verdict, counted) = match self.replay(loaded, &stay).await {
                Ok(replayed) => (self.verdict(&replayed, &file), json::replay(&replayed)),
                Err(error) if is_single => return Err(error),
                // One finding that has gone stale must not hide what the others show.
                Err(error) => {
                    let cause = format!("{error:#}");
                    anstream::eprintln!("error: {}", text::plain(&cause));
                    (Verdict::Undecided(cause.clone()), json!({ "error": cause }))
                }
            };
            cases.push(Case { suite, file: of, name, time: began.elapsed(), verdict });
            counts.push(counted);
        }

        reports.iter().try_for_each(|reports| reports.write(&cases, &[]))?;
        if !is_single {
            self.format.say(&format!("\n{}", terminal::tally(&cases)))?;
        }
        github::tell(&cases, self.format)?;
        let json = if is_single { counts.remove(0) } else { json::replays(counts, &cases) };
        self.format.conclude_cases(&json, &cases)
    }

    fn load(&self, file: &Path) -> Result<(Finding, Scenario)> {
        let finding = Finding::load(file)?;
        let mut scenario = self.loader.load(self.scenario.as_ref().unwrap_or(&finding.scenario.file))?;
        scenario.kubernetes = self.loader.kubernetes.unwrap_or(finding.kubernetes);
        Ok((finding, scenario))
    }

    async fn replay(&self, loaded: Result<(Finding, Scenario)>, stay: &Stay) -> Result<Replayed> {
        let (finding, scenario) = loaded?;
        let scenario = stay.admit(scenario)?;
        let mut replayed =
            replay(&finding, &scenario, self.times.get(), self.loader.options(self.jobs)).await?;
        self.format.say(&terminal::replay(&replayed))?;
        if let Some(scene) = replayed.scene.take().filter(|_| self.pause) {
            pause::show(scene, scenario.kubernetes, self.format).await?;
        }
        Ok(replayed)
    }

    fn verdict(&self, replayed: &Replayed, file: &Path) -> Verdict {
        if !replayed.shows_nothing() {
            return Verdict::of(replayed.finding.as_ref(), Some(file));
        }
        let around = format!("shakedown hunt --around {}", text::shell_word(file));
        let reason = format!("Its plan never fired, so it shows nothing. `{around}` tests the fix.");
        if self.allow_unfired { Verdict::Skipped(reason) } else { Verdict::Undecided(reason) }
    }
}
