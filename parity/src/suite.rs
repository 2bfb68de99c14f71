//! A file of cases, and the file of the real server's answers beside it.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serializer;
use serde_json::ser::PrettyFormatter;
use shakedown_objects::{Value, json};

use crate::Case;

pub struct Suite {
    pub cases: Vec<Case>,
    /// Whether the cases are for a cluster with its controllers. The others need a bare API server.
    pub with_controllers: bool,
    answers: PathBuf,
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

    pub fn load(file: &Path) -> Result<Self> {
        let cases = read_cases(file).with_context(|| file.display().to_string())?;
        let with_controllers =
            file.file_name().is_some_and(|name| name.to_string_lossy().starts_with("controllers-"));
        Ok(Self { cases, with_controllers, answers: file.with_extension("answers.json") })
    }

    /// The real server's answers: for each case in order, one per step. None for a case that is new.
    pub fn recorded(&self) -> Result<Vec<Vec<Value>>> {
        let read = || anyhow::Ok(json::parse(&fs::read(&self.answers)?)?);
        let all = read().with_context(|| self.answers.display().to_string())?;
        Ok(self.cases.iter().map(|case| all[case.name.as_str()].items().to_vec()).collect())
    }

    /// Replaces the recorded answers. They come in the order of the cases.
    pub fn record(&self, answers: &[Vec<Value>]) -> Result<()> {
        let mut text = Vec::new();
        serde_json::Serializer::with_formatter(&mut text, PrettyFormatter::with_indent(b" "))
            .collect_map(self.cases.iter().map(|case| &case.name).zip(answers))?;
        text.push(b'\n');
        Ok(fs::write(&self.answers, text)?)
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
