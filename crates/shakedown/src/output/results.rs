//! Saves and shows the results of hunts, each as it comes.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use shakedown_hunt::{Hunted, Shard, Summary};
use shakedown_report::{Case, json, terminal, text};

use super::{Format, Reports, github};

#[derive(clap::Args)]
pub struct Results {
    /// Where findings, report.html and junit.xml are saved
    #[arg(long, value_name = "DIR", default_value = "shakedown-out")]
    pub out: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[arg(skip)]
    hunts: Vec<Hunted>,
}

impl Results {
    pub fn add(&mut self, scenario: String, file: PathBuf, summary: Summary) -> Result<()> {
        let files =
            summary.findings.iter().map(|finding| finding.save(&self.out)).collect::<Result<Vec<_>, _>>();
        let (files, saved) = files.map_or_else(|error| (Vec::new(), Err(error)), |files| (files, Ok(())));
        let hunted = Hunted { scenario, file, summary, files };
        let told = terminal::hunt(&hunted);
        self.hunts.push(hunted);
        // Now, since a later scenario may fail or be interrupted.
        let written = self.reports().write(&self.cases(), &self.hunts);
        // Findings that could not be saved are still shown.
        self.format.say(&told)?;
        saved?;
        written
    }

    fn reports(&self) -> Reports {
        Reports::in_folder(&self.out)
    }

    fn cases(&self) -> Vec<Case> {
        self.hunts.iter().flat_map(Case::of_hunt).collect()
    }

    pub fn has_findings(&self) -> bool {
        self.hunts.iter().any(|hunted| !hunted.summary.findings.is_empty())
    }

    /// Removes what an earlier hunt left, but for its findings.
    pub fn clear(&self, shard: Option<Shard>) -> Result<()> {
        shard.map(|shard| shard.clear(&self.out)).transpose()?;
        self.reports().clear()
    }

    pub fn save_as(&self, shard: Shard, fingerprint: String) -> Result<()> {
        Ok(shard.save(&self.out, fingerprint, &self.hunts)?)
    }

    pub fn conclude(self) -> Result<ExitCode> {
        self.format.say(&format!("report: {}\n", text::shell_word(&self.reports().page)))?;
        github::tell(&self.cases(), self.format)?;
        self.format.conclude_cases(&json::hunt(&self.hunts), &self.cases())
    }
}
