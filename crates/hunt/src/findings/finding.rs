//! A finding, and the file that keeps it. The file names its scenario, and holds no commands.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use shakedown_objects::Kubernetes;

use super::stored;
use crate::explain::trace::Trace;
use crate::explain::{race, story};
use crate::faults::Voice;
use crate::history::Record;
use crate::model::error::{Error, Place, Result};
use crate::model::text::{Line, digest, duration_in_words};
use crate::model::violation::Violation;
use crate::plan::{Fault, Plan};
use crate::scenario::Scenario;

/// The `check` of a file that only keeps the plan of an inconclusive run, and the folder of such files.
pub const INCONCLUSIVE: &str = "inconclusive";

const VERSION: u64 = 1;
const NOUN: &str = "a finding";
const LONGEST_SLUG: usize = 40;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    version: u64,
    pub scenario: Origin,
    #[serde(default = "first_version")]
    pub kubernetes: Kubernetes,
    #[serde(flatten)]
    pub violation: Violation,
    pub plan: Plan,
    /// Whether pods took time to start and to stop. Its plan may need that, or the opposite.
    #[serde(default)]
    pub(crate) slow_pods: bool,
    /// How often the plan was run, and how often that showed the violation.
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
    /// As one run has shown it. Its trace is compared with the `baseline` runs.
    pub(crate) fn of(
        scenario: &Scenario,
        record: &Record,
        violation: &Violation,
        baseline: &[Arc<Record>],
    ) -> Finding {
        let (plan, file) = (record.struck_plan(), scenario.file().to_owned());
        Finding {
            version: VERSION,
            scenario: Origin {
                name: scenario.name.clone(),
                file: file.clone(),
                given_as: file,
                line: violation.evidence.rule_line,
            },
            kubernetes: scenario.kubernetes,
            violation: violation.clone(),
            slow_pods: scenario.times.has_slow_pods,
            runs: 1,
            reproduced: 1,
            story: story::tell(scenario, record, plan.first_step(), &violation.evidence),
            page: race::page(scenario, &plan, &record.history, violation),
            trace: Trace::of(scenario, record, violation, baseline).into(),
            plan,
        }
    }

    pub(crate) fn seen(self, reproduced: usize, runs: usize) -> Finding {
        Finding { reproduced, runs, ..self }
    }

    /// What goes wrong, and when.
    pub fn sentence(&self) -> String {
        let Violation { check, summary, .. } = &self.violation;
        let wrong = summary
            .strip_prefix("the rule ")
            .map_or(summary.clone(), |fate| format!("the rule “{check}” {fate}"));
        let circumstance = |fault: &Fault| {
            let blow = fault.behaviour().blow(&fault.at.without_edit(), Voice::Summary);
            let steps = fault.through_step.map(|step| format!(" while the user goes on to step {step}"));
            let length = fault.length().map(|length| format!(" ({})", duration_in_words(length)));
            format!("{} {blow}{}{}", fault.agent(), length.unwrap_or_default(), steps.unwrap_or_default())
        };
        match Vec::from_iter(self.plan.0.iter().map(circumstance)).as_slice() {
            [] => format!("Even with no fault, {wrong}."),
            circumstances => format!("When {}, {wrong}.", circumstances.join(", and then ")),
        }
    }

    /// Whether its plan has been run again, and has shown it every time.
    pub fn is_proven(&self) -> bool {
        self.runs > 1 && self.reproduced == self.runs
    }

    /// Only the same finding has that name.
    pub(super) fn path_in(&self, folder: &Path) -> PathBuf {
        let identity =
            serde_json::json!([self.scenario.given_as.to_string_lossy(), self.violation.id, self.plan]);
        folder.join(format!("{}-{}.json", slug(&self.violation.check), &digest(&identity.to_string())[..6]))
    }

    pub fn save(&self, folder: &Path) -> Result<PathBuf> {
        let path = self.path_in(folder);
        fs::create_dir_all(folder).map_err(Error::machine(format_args!("write {}", path.display())))?;
        let mut kept = self.clone();
        // Shards may be merged where the scenario is not, and then the finding goes by `given_as`.
        if let (Ok(scenario), Ok(folder)) = (self.scenario.file.canonicalize(), folder.canonicalize()) {
            kept.scenario.file = pathdiff::diff_paths(&scenario, folder).unwrap_or(scenario);
        }
        stored::write(&path, &kept)?;
        Ok(path)
    }

    /// Reads one, with `scenario.file` made usable from the current folder.
    pub fn load(path: &Path) -> Result<Finding> {
        let mut finding: Finding = stored::parse(path, NOUN, &stored::read(path, NOUN, VERSION)?)?;
        for (position, fault) in finding.plan.0.iter().enumerate() {
            fault.check().map_err(|cause| {
                Place::file(path).mistake(format_args!("this is not {NOUN}: plan[{position}].fault: {cause}"))
            })?;
        }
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

/// A finding that names no version is from when there was only this one.
fn first_version() -> Kubernetes {
    Kubernetes::V1_34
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
