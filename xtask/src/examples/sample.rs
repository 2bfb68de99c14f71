//! An example that has been built, in a folder of its own.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use shakedown_objects::{Map, Value, json, yaml};
use tempfile::TempDir;

use crate::tools::{path_with, repository};

pub struct Sample<'a> {
    pub folder: TempDir,
    program: &'a Path,
    /// Folders that go first on the `PATH`.
    pub tools: Vec<PathBuf>,
}

impl<'a> Sample<'a> {
    /// Its scenario allows only these faults, and is changed by `adapt`.
    pub fn of(
        example: &str,
        program: &'a Path,
        faults: &[&str],
        adapt: impl FnOnce(&mut Value),
    ) -> Result<Self> {
        let (example, folder) = (repository().join(example), TempDir::with_prefix("examples-")?);
        symlink(example.join("crd.yaml"), folder.path().join("crd.yaml"))?;
        let mut scenario = yaml::parse(&fs::read_to_string(example.join("scenario.yaml"))?)?;
        scenario.remove("build");
        let others = shakedown_hunt::fault_keys().filter(|name| !faults.contains(&name.as_str()));
        scenario.set("disturbances", others.map(|name| (name, Value::from(false))).collect::<Map>());
        adapt(&mut scenario);
        fs::write(folder.path().join("scenario.yaml"), scenario.to_string())?;
        Ok(Sample { folder, program, tools: Vec::new() })
    }

    /// Its flaw must be found, name that page and replay. Gives a hunt of the fixed operator, which must pass.
    pub fn find_and_cure(&self, flaw: &str, page: &str, runs_when_fixed: usize) -> Result<Value> {
        const HUNT: &str = "hunt scenario.yaml --depth 1 --budget 10m --jobs 2";
        let flawed = self.shakedown(flaw, &format!("{HUNT} --first"), 1)?;
        let finding = &flawed["findings"][0];
        ensure!(finding["page"] == page, "the hunt found something else: {flawed}");
        let replayed =
            self.shakedown(flaw, &format!("replay {} --times 2 --jobs 2", finding["file"].text()), 1)?;
        ensure!(replayed["reproduced"].int() == 2, "the finding does not always replay: {replayed}");
        self.shakedown("", &format!("{HUNT} --runs {runs_when_fixed}"), 0)
    }

    pub fn shakedown(&self, flaw: &str, words: &str, status: i32) -> Result<Value> {
        println!("FLAW={flaw} shakedown {words}");
        let mut command = Command::new(self.program);
        command.args(words.split(' ')).args(["--format", "json"]).current_dir(&self.folder).env("FLAW", flaw);
        let output =
            command.env("PATH", path_with(self.tools.clone())?).env_remove("GITHUB_ACTIONS").output()?;
        let printed = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.code() == Some(status), "it ended with {}:\n{printed}", output.status);
        Ok(json::parse(&output.stdout)?)
    }
}
