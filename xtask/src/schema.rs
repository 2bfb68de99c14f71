//! Keeps the committed JSON Schema of scenarios fresh, and holds it to what shakedown itself accepts.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use shakedown_hunt::Scenario;
use tempfile::TempDir;

use crate::tools::{self, repository};

const FILE: &str = "docs/scenario.schema.json";
const START: &str = "version: 1\ncontrollers: [{name: c, command: [c, 1, true]}]\n";
const GOOD: &str = "
steps: [{inject: {actor: c, verb: create, kind: Pod, error: 500}}, {apply: {from: [helm], skip: [Job]}},
  fault: {outage: all}, fault: {pod: {name: a, trouble: crash}}, fault: over]
disturbances: {late-write: false}
checks: {end-state: false}
pods: [{match: {a: b}, outcome: fail, exec: {status: 1}}]
network: private
settle: 1m1.5s";
const BAD: [&str; 7] = [
    "step: []",
    "steps: [aply: a.yaml]",
    "steps: [inject: {actor: c, verb: make, kind: Pod, error: 500}]",
    "steps: []\ndisturbances: {late: false}",
    "steps: []\npods: [outcome: crash]",
    "steps: []\nnetwork: own",
    "steps: []\ntimeout: 10",
];

pub fn generate(check: bool) -> Result<()> {
    tools::write_or_check(FILE, &format!("{:#}\n", shakedown_hunt::schema()), check, "schema")?;
    let validator = || -> Result<Command> {
        let mut command = Command::new(tools::python("check-jsonschema")?);
        command.args(["--schemafile", FILE]).current_dir(repository());
        Ok(command)
    };
    let folder = TempDir::with_prefix("schema-")?;
    let file = folder.path().join("scenario.yaml");
    for rest in BAD {
        fs::write(&file, format!("{START}{rest}"))?;
        let is_refused = validator()?.arg(&file).output()?.status.code() == Some(1);
        ensure!(is_refused && Scenario::load(&file).is_err(), "both should refuse:\n{rest}");
    }
    fs::write(&file, format!("{START}{GOOD}"))?;
    Scenario::load(&file)?;
    tools::run(validator()?.arg(file).args(tools::files("examples/*scenario*.yaml")?))
}
