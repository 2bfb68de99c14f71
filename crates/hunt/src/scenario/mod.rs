//! A scenario: what a user does, to which controllers, and what must hold.

mod format;
mod load;
mod manifests;
mod network;
pub mod objects;
mod prepare;
mod program;
mod schema;
mod secrets;
mod serving;
mod sources;
pub mod template;
mod typed;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use shakedown_cluster::{PodRule, RealCluster, ServingCertificate};
use shakedown_objects::Value;

use crate::error::Place;
use crate::narration::Line;
use crate::plan::Family;
use crate::rules::Rule;
use format::Network;
pub(crate) use format::{Checks, Injection};
pub(crate) use program::{Program, SHOWN_LINES};
pub use schema::schema;
pub(crate) use serving::client_configs;
use serving::{Name, Served};
use sources::Source;
pub use typed::pod_rules;

pub(crate) const DEFAULT_NAMESPACE: &str = "default";
/// The actor that applies the setup and takes the steps.
pub(crate) const USER: &str = "user";
/// The actor behind the writes that disturbances need: evictions, touches, and Leases that run out.
pub(crate) const MEDDLER: &str = "shakedown";

/// Is told each line of a run, with the time since its start. A line with no actor is the title of a new run.
pub(crate) type Follower = fn(Duration, &Line);

/// A scenario that has been read and checked, with its files loaded and its rules compiled.
#[derive(Clone)]
pub struct Scenario {
    pub name: String,
    pub(crate) place: Place,
    /// Where commands run, and what paths are relative to.
    pub(crate) folder: PathBuf,
    pub(crate) build: Option<Program>,
    pub(crate) network: Network,
    /// Empty until the scenario is [prepared](Scenario::prepared), as are the objects of `apply` steps.
    pub(crate) setup: Vec<Manifest>,
    /// Where those objects come from. One with the position of a step is for that step, and any other for `setup`.
    pub(crate) sources: Vec<(Option<usize>, Source)>,
    pub(crate) controllers: Vec<Controller>,
    /// For the webhooks that they serve, if any.
    pub(crate) certificate: Option<ServingCertificate>,
    pub(crate) pods: Vec<PodRule>,
    pub(crate) steps: Vec<Step>,
    pub(crate) always: Vec<Arc<Rule>>,
    pub(crate) eventually: Vec<Arc<Rule>>,
    pub(crate) ignore: Vec<(String, Place)>,
    pub(crate) checks: Checks,
    pub(crate) disturbances: BTreeMap<Family, bool>,
    pub(crate) settle: Duration,
    pub(crate) timeout: Duration,
    pub(crate) patience: Duration,
    /// `None` for the embedded one. See [`Scenario::on`].
    pub(crate) cluster: Option<RealCluster>,
    /// How long the controllers pause before they retry a failed reconcile.
    pub(crate) backoff: Duration,
    pub(crate) follower: Option<Follower>,
}

#[derive(Clone)]
pub(crate) struct Controller {
    pub name: String,
    pub program: Program,
    pub replicas: usize,
    pub service_account: Option<Name>,
    /// A URL whose `${NAME}`s have yet to be filled in.
    pub ready: Option<String>,
    pub serves: Vec<Served>,
}

#[derive(Clone)]
pub(crate) struct Manifest {
    pub object: Value,
    pub place: Place,
}

#[derive(Clone)]
pub(crate) struct Step {
    /// Its position in the scenario, from 1.
    pub number: usize,
    pub action: Action,
    /// A calm run expects it to be refused.
    pub refused: bool,
    pub place: Place,
}

#[derive(Clone)]
pub(crate) enum Action {
    Apply(Vec<Manifest>),
    Patch { target: Target, merge: Value },
    Delete(Target),
    Run(Program),
    Inject(Injection),
    Wait(Arc<Rule>),
}

/// One object, with its kind as the scenario wrote it.
#[derive(Clone)]
pub(crate) struct Target {
    pub kind: String,
    /// Empty for the default namespace, or for none.
    pub namespace: String,
    pub name: String,
}

impl Target {
    /// `name` is `name` or `namespace/name`.
    pub fn new(kind: &str, name: &str) -> Self {
        let (namespace, name) = name.split_once('/').unwrap_or(("", name));
        Target { kind: kind.to_owned(), namespace: namespace.to_owned(), name: name.to_owned() }
    }

    pub fn of(object: &Value) -> Self {
        let (group, version) = shakedown_objects::split_api_version(object.api_version());
        let kind = format!("{}.{version}.{group}", object.kind());
        Target { kind, namespace: object.namespace().to_owned(), name: object.name().to_owned() }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = self.kind.split('.').next().unwrap_or(&self.kind);
        formatter.write_str(&crate::world::label(kind, &self.namespace, &self.name))
    }
}

impl Step {
    pub fn awaited(&self) -> Option<&Arc<Rule>> {
        if let Action::Wait(rule) = &self.action { Some(rule) } else { None }
    }

    /// The objects that it writes, or `None` for a command, which may write any.
    pub fn targets(&self) -> Option<Vec<Target>> {
        match &self.action {
            Action::Apply(manifests) => {
                Some(manifests.iter().map(|manifest| Target::of(&manifest.object)).collect())
            }
            Action::Patch { target, .. } | Action::Delete(target) => Some(vec![target.clone()]),
            Action::Inject(_) | Action::Wait(_) => Some(Vec::new()),
            Action::Run(_) => None,
        }
    }
}

impl Scenario {
    pub fn file(&self) -> &std::path::Path {
        &self.place.file
    }

    /// Its path from the top of its repository, which tells it from a namesake that another CI job runs.
    pub fn file_in_repository(&self) -> PathBuf {
        let within = |file: PathBuf| {
            let top = file.ancestors().find(|folder| folder.join(".git").exists())?;
            Some(file.strip_prefix(top).ok()?.to_owned())
        };
        self.file().canonicalize().ok().and_then(within).unwrap_or_else(|| self.file().to_owned())
    }

    pub fn has_build(&self) -> bool {
        self.build.is_some()
    }

    /// Has its runs go one at a time, and tell their requests as they end.
    pub fn followed_by(self, follower: Follower) -> Scenario {
        Scenario { follower: Some(follower), ..self }
    }

    /// The line of its file that states a rule.
    pub(crate) fn line_of(&self, rule: &str) -> Option<usize> {
        self.always.iter().chain(&self.eventually).find(|known| known.name == rule)?.place.line
    }

    pub(crate) fn tests(&self, actor: &str) -> bool {
        self.controllers.iter().any(|controller| controller.name == actor)
    }

    pub(crate) fn allows(&self, family: Family) -> bool {
        self.disturbances.get(&family) != Some(&false)
    }

    pub(crate) fn rules(&self) -> impl Iterator<Item = &Arc<Rule>> {
        self.steps.iter().filter_map(Step::awaited).chain(&self.always).chain(&self.eventually)
    }
}
