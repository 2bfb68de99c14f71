//! Results as CI knows them: named cases that pass or fail.

use std::path::{Path, PathBuf};
use std::time::Duration;

use shakedown_hunt::{Finding, Hunted};

pub struct Case {
    /// The scenario's name.
    pub suite: String,
    /// The scenario's file, which tells apart scenarios of one name.
    pub file: PathBuf,
    pub name: String,
    pub time: Duration,
    pub verdict: Verdict,
}

pub enum Verdict {
    Passed,
    Failed {
        finding: Box<Finding>,
        /// Where it is saved.
        file: Option<PathBuf>,
    },
    /// It could not be tested, for this reason.
    Undecided(String),
    /// The same, where the user has allowed for that.
    Skipped(String),
}

impl Case {
    /// Each finding is a case that fails, and a hunt with none is one case.
    pub fn of_hunt(Hunted { scenario, file, summary, files }: &Hunted) -> Vec<Case> {
        let time = summary.elapsed / summary.findings.len().max(1) as u32;
        let case = |name: &str, verdict| Case {
            suite: scenario.clone(),
            file: file.clone(),
            name: name.to_owned(),
            time,
            verdict,
        };
        let failed = |(position, finding): (usize, &Finding)| {
            case(&finding.violation.id, Verdict::of(Some(finding), files.get(position).map(AsRef::as_ref)))
        };
        match summary.findings.as_slice() {
            [] => vec![case(
                "no findings",
                summary.undecided().map_or(Verdict::Passed, |why| {
                    Verdict::Undecided(format!("The hunt shows nothing: {why}."))
                }),
            )],
            findings => findings.iter().enumerate().map(failed).collect(),
        }
    }

    pub fn is_undecided(&self) -> bool {
        matches!(self.verdict, Verdict::Undecided(_))
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.verdict, Verdict::Failed { .. })
    }
}

impl Verdict {
    pub fn of(found: Option<&Finding>, file: Option<&Path>) -> Verdict {
        found.map_or(Verdict::Passed, |found| Verdict::Failed {
            finding: found.clone().into(),
            file: file.map(Into::into),
        })
    }

    pub fn word(&self) -> &'static str {
        match self {
            Verdict::Passed => "passed",
            Verdict::Failed { .. } => "failed",
            Verdict::Undecided(_) => "undecided",
            Verdict::Skipped(_) => "skipped",
        }
    }
}
