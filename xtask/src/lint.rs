//! Lints the repository's Go and Python.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::tools::{self, repository};

pub fn run() -> Result<()> {
    let unformatted =
        tools::output(Command::new("gofmt").arg("-l").args(files("*.go")?).current_dir(repository()))?;
    ensure!(unformatted.is_empty(), "run gofmt -w on:\n{}", String::from_utf8_lossy(&unformatted));
    for module in files("*go.mod")? {
        let folder = repository().join(module.trim_end_matches("go.mod"));
        tools::run(Command::new("go").args(["vet", "./..."]).current_dir(folder))?;
    }

    let python = files("*.py")?;
    for line in [&["ruff", "format", "--check"][..], &["ruff", "check"], &["mypy"]] {
        tools::run(
            Command::new(tools::python(line[0])?).args(&line[1..]).args(&python).current_dir(repository()),
        )?;
    }
    Ok(())
}

/// The files that git tracks, or would.
fn files(pattern: &str) -> Result<Vec<String>> {
    let mut git = Command::new("git");
    git.args(["ls-files", "--cached", "--others", "--exclude-standard", pattern]).current_dir(repository());
    Ok(String::from_utf8(tools::output(&mut git)?)?.lines().map(String::from).collect())
}
