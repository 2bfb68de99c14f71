//! A finding, and the file that keeps it. The file names its scenario, and holds no commands.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::checks::Violation;
use crate::error::{Error, Result};
use crate::narration::{self, Line};
use crate::plan::{Disturbance, Fault, Plan};
use crate::run::Outcome;
use crate::scenario::Scenario;
use crate::trace::Trace;
use crate::{race, stored, story};

const VERSION: u64 = 1;
const NOUN: &str = "a finding";
const LONGEST_SLUG: usize = 40;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    version: u64,
    pub scenario: Origin,
    #[serde(flatten)]
    pub violation: Violation,
    pub plan: Plan,
    /// How often the plan was run to confirm it, and how often that showed the violation.
    pub runs: usize,
    pub reproduced: usize,
    pub story: Vec<Line>,
    /// The page of the manual about the kind of race that this most likely is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<String>,
    /// The whole run, for a report. It is too large for the finding's file.
    #[serde(skip)]
    pub trace: Arc<Trace>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Origin {
    pub name: String,
    /// Relative to the finding's folder, so that both can be kept in one repository.
    pub file: PathBuf,
    /// As the command line gave it, for a finding that has been moved.
    pub given_as: PathBuf,
    /// That of the rule that broke.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
}

impl Finding {
    /// The first violation among some runs of one plan. Its trace is compared with the `calm` runs.
    pub(crate) fn of(
        scenario: &Scenario,
        plan: &Plan,
        outcomes: &[Outcome],
        calm: &[Outcome],
    ) -> Option<Finding> {
        let (outcome, violation) =
            outcomes.iter().find_map(|outcome| Some((outcome, outcome.violation()?)))?;
        Some(Finding {
            version: VERSION,
            scenario: Origin {
                name: scenario.name.clone(),
                file: scenario.file().into(),
                given_as: scenario.file().into(),
                line: scenario.line_of(&violation.check),
            },
            violation: violation.hiding(&outcome.secrets),
            plan: plan.clone(),
            runs: outcomes.len(),
            reproduced: outcomes.iter().filter(|outcome| outcome.breaks(&violation.check)).count(),
            story: story::tell(scenario, plan, outcome, plan.first_step(), Some(violation)),
            page: race::page(scenario, plan, &outcome.history, violation),
            trace: Trace::of(scenario, plan, outcome, violation, calm).into(),
        })
    }

    /// What goes wrong, and when.
    pub fn sentence(&self) -> String {
        let Violation { check, summary, .. } = &self.violation;
        let fault = summary
            .strip_prefix("the rule ")
            .map_or(summary.clone(), |fate| format!("the rule “{check}” {fate}"));
        let circumstance = |disturbance: &Disturbance| {
            let plain = Disturbance { at: disturbance.at.without_edit(), ..disturbance.clone() };
            let blow = narration::blow(&plain, &plain.at.deed(), "for a time");
            let steps = plain.through_step.map(|step| format!(" while the user goes on to step {step}"));
            let sequel = if plain.fault == Fault::LateWrite { " and that write lands later" } else { "" };
            format!("{} {blow}{}{sequel}", plain.victim(), steps.unwrap_or_default())
        };
        match Vec::from_iter(self.plan.0.iter().map(circumstance)).as_slice() {
            [] => format!("Even with no disturbance, {fault}."),
            circumstances => format!("When {}, {fault}.", circumstances.join(", and then ")),
        }
    }

    pub fn is_reliable(&self) -> bool {
        self.reproduced == self.runs
    }

    /// Writes it into a folder, under a name that only the same finding has.
    pub fn save(&self, folder: &Path) -> Result<PathBuf> {
        let mut hasher = DefaultHasher::new();
        (&self.scenario.given_as, &self.violation.cause, &self.plan).hash(&mut hasher);
        let path = folder.join(format!("{}-{:06x}.json", slug(&self.violation.check), hasher.finish() >> 40));
        fs::create_dir_all(folder).map_err(Error::machine(format_args!("write {}", path.display())))?;
        let mut kept = self.clone();
        // Shards may be merged where the scenario is not, and then the finding goes by `given_as`.
        if let (Ok(scenario), Ok(folder)) = (self.scenario.file.canonicalize(), folder.canonicalize()) {
            kept.scenario.file = relative(&scenario, &folder);
        }
        stored::write(&path, &kept)?;
        Ok(path)
    }

    /// Reads one, with `scenario.file` made usable from the current folder.
    pub fn load(path: &Path) -> Result<Finding> {
        let mut finding: Finding = stored::parse(path, NOUN, &stored::read(path, NOUN, VERSION)?)?;
        let Origin { file, given_as, .. } = &mut finding.scenario;
        let beside = path.parent().unwrap_or(path).join(&file);
        *file = if given_as.exists() && given_as.canonicalize().ok() == beside.canonicalize().ok()
            || !beside.exists()
        {
            given_as.clone()
        } else {
            beside
        };
        Ok(finding)
    }
}

fn slug(text: &str) -> String {
    let words: Vec<&str> = text
        .split(|character: char| !character.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let mut slug = if words.is_empty() { "rule".to_owned() } else { words.join("-").to_lowercase() };
    slug.truncate(LONGEST_SLUG);
    slug
}

/// The way from one absolute folder to an absolute path.
fn relative(path: &Path, folder: &Path) -> PathBuf {
    let shared = path.components().zip(folder.components()).take_while(|(left, right)| left == right).count();
    folder
        .components()
        .skip(shared)
        .map(|_| Component::ParentDir)
        .chain(path.components().skip(shared))
        .collect()
}
