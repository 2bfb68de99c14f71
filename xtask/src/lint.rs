//! Lints the repository's Go, Python, Java, TypeScript, workflows and dependencies.

use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::tools::{self, files, repository};

const JAVA_FORMATTER: &str = "com.google.googlejavaformat:google-java-format:1.28.0:jar:all-deps";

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

    java()?;
    for manifest in files("*package.json")? {
        let folder = manifest.trim_end_matches("package.json");
        tools::install_node_packages(folder)?;
        tools::npm(folder, &["run", "lint"])?;
    }

    let workflows = files("*workflow*.yml")?;
    tools::run(Command::new(tools::conda("actionlint")?).args(workflows).current_dir(repository()))?;
    // Advisories change with no commit, and need the network. The release workflow checks them.
    let checks = ["--locked", "check", "--hide-inclusion-graph", "bans", "licenses", "sources"];
    tools::run(Command::new(tools::conda("cargo-deny")?).args(checks).current_dir(repository()))
}

/// Each project compiles with `-Xlint:all -Werror`.
fn java() -> Result<()> {
    for project in files("*pom.xml")? {
        tools::java_project(project.trim_end_matches("pom.xml"))?;
    }
    let artifact = format!("-Dartifact={JAVA_FORMATTER}");
    let destination = format!("-DoutputDirectory={}", tools::cache()?.display());
    let copy = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy";
    tools::maven(".", &[copy, &artifact, &destination, "-Dmdep.stripVersion", "-Dmdep.overWriteReleases"])?;
    let mut formatter = Command::new("java");
    formatter.arg("-jar").arg(tools::cache()?.join("google-java-format-all-deps.jar"));
    formatter.args(["--dry-run", "--set-exit-if-changed"]).args(files("*.java")?);
    tools::run(formatter.current_dir(repository())).context("run it with --replace on the files above")
}
