//! A file of cases, and the files of the real servers' answers beside it.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serializer;
use serde_json::ser::PrettyFormatter;
use shakedown_objects::{Kubernetes, Value, json};

use crate::Case;

/// The cluster that the cases of a file need, which the start of its name tells.
#[derive(Clone, Copy, PartialEq)]
pub enum Setting {
    Bare,
    WithControllers,
    DualStack,
}

impl Setting {
    pub const ALL: [Setting; 3] = [Setting::Bare, Setting::WithControllers, Setting::DualStack];

    fn of(file: &Path) -> Setting {
        match file.file_name().unwrap_or_default().to_string_lossy() {
            name if name.starts_with("controllers-") => Setting::WithControllers,
            name if name.starts_with("dual-stack-") => Setting::DualStack,
            _ => Setting::Bare,
        }
    }

    /// As `--service-cluster-ip-range` takes them.
    pub fn service_ranges(self) -> &'static str {
        if self == Setting::DualStack { "10.0.0.0/24,fd00:10::/108" } else { "10.0.0.0/24" }
    }
}

pub struct Suite {
    pub cases: Vec<Case>,
    pub setting: Setting,
    file: PathBuf,
    kubernetes: Kubernetes,
}

impl Suite {
    /// The project's own case files, in the order of their names.
    pub fn files() -> Result<Vec<PathBuf>> {
        let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("cases"))?;
        let mut files = folder.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        files.retain(|file| file.extension().is_some_and(|extension| extension == "yaml"));
        files.sort();
        Ok(files)
    }

    /// The cases that a version can play.
    pub fn load(file: &Path, kubernetes: Kubernetes) -> Result<Self> {
        let mut cases = read_cases(file).with_context(|| file.display().to_string())?;
        cases.retain(|case| case.is_for(kubernetes));

        Ok(Self { cases, setting: Setting::of(file), file: file.to_owned(), kubernetes })
    }

    /// The real server's answers: for each case in order, one per step. None for a case that is new.
    pub fn recorded(&self) -> Result<Vec<Vec<Value>>> {
        self.recorded_up_to(self.kubernetes.minor())
    }

    /// The same, of the version before.
    pub fn inherited(&self) -> Result<Vec<Vec<Value>>> {
        self.recorded_up_to(self.kubernetes.minor() - 1)
    }

    fn recorded_up_to(&self, minor: u8) -> Result<Vec<Vec<Value>>> {
        let mut answers = vec![Vec::new(); self.cases.len()];
        let versions = Kubernetes::ALL.iter().filter(|version| version.minor() <= minor);
        for file in versions.map(|version| self.answers_of(*version)).filter(|file| file.exists()) {
            let all = json::parse(&fs::read(&file)?).with_context(|| file.display().to_string())?;
            for (case, earlier) in self.cases.iter().zip(&mut answers) {
                if let Some(steps) = all.get(&case.name) {
                    let answer = |(step, own): (usize, &Value)| {
                        earlier.get(step).filter(|_| own.is_null()).unwrap_or(own).clone()
                    };
                    *earlier = steps.items().iter().enumerate().map(answer).collect();
                }
            }
        }
        Ok(answers)
    }

    /// Replaces this version's answers, which come in the order of the cases. What the version before answers too is
    /// left out: a whole case, or a step as `null`.
    pub fn record(&self, answers: &[Vec<Value>]) -> Result<()> {
        let mut own = Vec::new();
        for ((case, answers), inherited) in self.cases.iter().zip(answers).zip(self.inherited()?) {
            let unless_inherited =
                |(step, answer)| Some(answer).filter(|it| inherited.get(step) != Some(*it));
            if *answers != inherited {
                own.push((&case.name, answers.iter().enumerate().map(unless_inherited).collect::<Vec<_>>()));
            }
        }
        let file = self.answers_of(self.kubernetes);
        if own.is_empty() {
            return if file.exists() { Ok(fs::remove_file(file)?) } else { Ok(()) };
        }
        let mut text = Vec::new();
        serde_json::Serializer::with_formatter(&mut text, PrettyFormatter::with_indent(b" "))
            .collect_map(own)?;
        text.push(b'\n');
        Ok(fs::write(file, text)?)
    }

    fn answers_of(&self, version: Kubernetes) -> PathBuf {
        if version == Kubernetes::OLDEST {
            self.file.with_extension("answers.json")
        } else {
            self.file.with_extension(format!("answers-{version}.json"))
        }
    }
}

fn read_cases(file: &Path) -> Result<Vec<Case>> {
    let options = serde_saphyr::options! { strict_booleans: true, legacy_octal_numbers: true, budget: None };
    let cases: Vec<Case> = serde_saphyr::from_str_with_options(&fs::read_to_string(file)?, options)?;
    let mut names = HashSet::new();
    for case in &cases {
        ensure!(names.insert(&case.name), "two cases are named {:?}", case.name);
    }
    Ok(cases)
}
