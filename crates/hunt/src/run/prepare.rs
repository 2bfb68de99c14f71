//! What is done once for all the runs of a scenario, in the user's own environment.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek};
use std::path::Path;

use shakedown_process::{Process, on_path};

use crate::model::error::{Error, Place, Result};
use crate::scenario::sources::{Origin, Source};
use crate::scenario::{Manifest, Program, SHOWN_LINES, Scenario, manifests};

const KUSTOMIZERS: [[&str; 2]; 2] = [["kustomize", "build"], ["kubectl", "kustomize"]];

/// Runs the build, gathers the manifests, and makes them trust the webhooks.
pub(crate) async fn prepare(scenario: &Scenario) -> Result<Scenario> {
    scenario.check_network()?;
    build_and_gather(scenario.clone())
        .await
        .map_err(|error| scenario.secrets().beside(None).hidden_in_error(error))
}

async fn build_and_gather(mut scenario: Scenario) -> Result<Scenario> {
    if let Some(program) = &scenario.build {
        build(program, &scenario.folder).await?;
    }
    for (step, source) in scenario.sources.clone() {
        let manifests = gather(&source, &scenario.folder).await?;
        scenario.take_manifests(step, manifests);
    }
    scenario.issue_certificate()?;
    if scenario.cluster.is_none() {
        scenario.find_deployments()?;
    }
    Ok(scenario)
}

pub(crate) async fn build(program: &Program, folder: &Path) -> Result<()> {
    let process = Process::start(program.command(folder, &[], |_| None)?);
    succeed(process.map_err(|error| program.cannot_start(&error))?, program, "the build").await
}

/// Commands run in `folder`.
pub(crate) async fn gather(source: &Source, folder: &Path) -> Result<Vec<Manifest>> {
    source.selected(match &source.origin {
        Origin::Written(manifests) => manifests.clone(),
        Origin::Kustomization(path) => printed_by(&kustomizer(&source.place)?, path).await?,
        Origin::Command(program) => printed_by(program, folder).await?,
    })
}

/// A command that builds the folder in which it runs.
fn kustomizer(place: &Place) -> Result<Program> {
    let [tool, verb] =
        KUSTOMIZERS.into_iter().find(|[tool, _]| on_path(tool).is_some()).ok_or_else(|| {
            place.mistake(
                "this folder has a kustomization, and neither `kustomize` nor `kubectl` is on the PATH",
            )
        })?;
    // Some builds of kubectl ask the user's cluster for its version, whatever the command.
    let env = BTreeMap::from([("KUBECONFIG".to_owned(), "/dev/null".to_owned())]);
    Ok(Program { command: [tool, verb, "."].map(String::from).into(), env, place: place.clone() })
}

async fn printed_by(program: &Program, folder: &Path) -> Result<Vec<Manifest>> {
    let mut file = tempfile::tempfile().map_err(Error::machine("make a temporary file"))?;
    let process = Process::start_printing_to(program.command(folder, &[], |_| None)?, &file);
    let name = format!("`{}`", program.command[0]);
    succeed(process.map_err(|error| program.cannot_start(&error))?, program, &name).await?;
    let mut bytes = Vec::new();
    let read: io::Result<_> = file.rewind().and_then(|()| file.read_to_end(&mut bytes));
    read.map_err(Error::machine(format!("read what {name} printed")))?;
    manifests::read_printed(bytes, &program.place)
}

async fn succeed(mut process: Process, program: &Program, name: &str) -> Result<()> {
    let status = process.finished().await.map_err(Error::machine(format!("wait for {name}")))?;
    if !status.success() {
        return Err(program
            .place
            .failed(format_args!("{name} failed ({status})"), process.last_lines(SHOWN_LINES)));
    }
    Ok(())
}
