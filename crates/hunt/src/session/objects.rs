//! Objects as a scenario would get and apply them, for tools that write scenarios.

use std::collections::BTreeMap;
use std::path::Path;

use shakedown_cluster::Cluster;
use shakedown_objects::Value;

use crate::model::catalog::Catalog;
use crate::model::error::{Place, Result};
use crate::model::target::Target;
use crate::run::{self, gather};
use crate::scenario::sources::{Origin, Source};
use crate::scenario::{Manifest, Program, manifests};

pub use crate::scenario::sources::KUSTOMIZATIONS;

pub fn in_file(path: &Path) -> Result<Vec<Value>> {
    manifests::read(path, &Place::file(path)).map(bare)
}

/// Builds a folder with a kustomization.
pub async fn built_from(folder: &Path) -> Result<Vec<Value>> {
    gathered(Origin::at(folder.to_owned(), &Place::file(folder))?, folder).await
}

pub async fn printed_by(command: &[String], folder: &Path) -> Result<Vec<Value>> {
    gathered(Origin::Command(program(command, folder)), folder).await
}

/// Runs a scenario's `build`.
pub async fn build(command: &[String], folder: &Path) -> Result<()> {
    run::build(&program(command, folder), folder).await
}

fn program(command: &[String], folder: &Path) -> Program {
    Program { command: command.to_vec(), env: BTreeMap::new(), place: Place::file(folder) }
}

/// Where an object is applied, or why its kind is not served.
pub fn path_of(object: &Value, cluster: &Cluster) -> Result<String, String> {
    Catalog(cluster.server().resources()).path(&Target::of(object)).map_err(|error| error.to_string())
}

async fn gathered(origin: Origin, folder: &Path) -> Result<Vec<Value>> {
    gather(&Source { origin, skip: Vec::new(), place: Place::file(folder) }, folder).await.map(bare)
}

fn bare(manifests: Vec<Manifest>) -> Vec<Value> {
    manifests.into_iter().map(|manifest| manifest.object).collect()
}
