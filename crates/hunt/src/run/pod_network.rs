//! Sets up the pods of one run.

use std::io;
use std::sync::Arc;

use shakedown_cluster::{PodProgram, PodRule};
use shakedown_pods::{Pods, Settings};
use shakedown_process::on_path;

use super::cluster::Cluster;
use super::sandbox::Sandbox;
use super::witness::Witness;
use crate::model::error::{Error, Result};
use crate::scenario::{PodSetup, Program};

/// Gives the cluster the scenario's rules for pods and, with a private network, its DNS and its Services.
pub(super) fn open(sandbox: &Sandbox, cluster: &Cluster, witness: Arc<Witness>) -> Result<Option<Arc<Pods>>> {
    let scenario = sandbox.scenario;
    for PodSetup { rule, program, .. } in &scenario.pods {
        let program =
            rule.program.clone().zip(program.as_ref()).map(|(it, written)| pod_program(sandbox, it, written));
        cluster.pods().add(PodRule { program: program.transpose()?, ..rule.clone() });
    }
    let Some(cluster) = cluster.embedded().filter(|_| scenario.is_isolated()) else { return Ok(None) };
    let settings = Settings {
        store: sandbox.path().join("pods"),
        working_folder: scenario
            .folder
            .canonicalize()
            .map_err(Error::machine("find the scenario's folder"))?,
        shared_folder: sandbox.path().join("run"),
        env: sandbox.surroundings(),
        hosts: scenario.helpers.iter().flat_map(|helper| helper.hosts.clone()).collect(),
    };
    let started =
        Pods::start(cluster, settings, witness.clone()).and_then(|pods| witness.tend(&pods).map(|()| pods));
    let pods = started.map_err(Error::machine("make the cluster's network"))?;
    if scenario.pods.iter().any(PodSetup::answers) {
        pods.run(cluster).map_err(Error::machine("make a folder for volumes"))?;
    }
    Ok(Some(pods))
}

fn pod_program(sandbox: &Sandbox, unfinished: PodProgram, written: &Program) -> Result<PodProgram> {
    let expand = |text: &String| written.expand(text, &sandbox.surroundings(), |name| sandbox.port(name, 0));
    let mut arguments = written.command.iter().map(expand).collect::<Result<Vec<_>>>()?;
    let name = arguments.remove(0);
    let found = if name.contains('/') { Some(sandbox.scenario.folder.join(name)) } else { on_path(&name) };
    let missing =
        || written.cannot_start(&io::Error::new(io::ErrorKind::NotFound, "there is no such program"));
    let env =
        written.env.iter().map(|(name, value)| Ok((name.clone(), expand(value)?))).collect::<Result<_>>()?;
    Ok(PodProgram {
        executable: found.filter(|it| it.is_file()).ok_or_else(missing)?,
        arguments,
        env,
        ..unfinished
    })
}
