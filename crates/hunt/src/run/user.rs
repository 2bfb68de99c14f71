//! What the user does: the setup, and the steps that act.

use shakedown_cluster::{Client, RequestError};
use shakedown_gateway::Filter;
use shakedown_objects::Value;
use shakedown_objects::route::qualified;

use super::cluster::Cluster;
use super::definitions::Definitions;
use super::sandbox::{SHOWN_LINES, Sandbox};
use crate::model::USER;
use crate::model::catalog::Catalog;
use crate::model::error::{Error, Place, Result};
use crate::model::target::Target;
use crate::scenario::{Action, Injection, Manifest, Program, Step};

pub(super) struct User<'a> {
    cluster: &'a Cluster,
    client: Client,
    sandbox: &'a Sandbox<'a>,
}

/// How the cluster took a step.
pub(super) enum Reception {
    Accepted,
    /// It was applied to an object that is on its way out.
    BeingDeleted,
    /// The cluster does not serve its kind. A controller may have yet to define that.
    UnknownKind(Error),
    Refused {
        cause: String,
        output: String,
    },
}

fn refusal(target: &Target, error: &RequestError) -> Reception {
    Reception::Refused { cause: format!("{target} was refused: {error}"), output: String::new() }
}

impl<'a> User<'a> {
    pub fn new(cluster: &'a Cluster, client: Client, sandbox: &'a Sandbox<'a>) -> Self {
        User { cluster, client, sandbox }
    }

    /// Gives the objects as they were stored.
    pub async fn set_up(&self, manifests: &[Manifest], known: &Definitions) -> Result<Vec<Value>> {
        let mut stored = Vec::new();
        for (position, Manifest { object, place }) in manifests.iter().enumerate() {
            if let Some(copy) = known.copy(position, self.cluster).await {
                stored.push(copy);
                continue;
            }
            let target = Target::of(object);
            let applied = self.client.apply(&self.path(&target, place)?, &self.cluster.adapted(object)).await;
            let applied =
                applied.map_err(|error| place.mistake(format_args!("{target} was refused: {error}")))?;
            self.cluster.keep_if_slow_to_make(&applied);
            known.note(position, &applied, self.cluster);
            stored.push(applied);
        }
        Ok(stored)
    }

    pub async fn take(&self, step: &Step) -> Result<Reception> {
        let (target, merge) = match &step.action {
            Action::Apply(manifests) => return self.apply(manifests).await,
            Action::Run(program) => return self.run(program).await,
            Action::Inject(injection) => return self.inject(injection, &step.place),
            Action::Fault(_) | Action::Wait(_) | Action::Sleep(_) => return Ok(Reception::Accepted),
            Action::Patch { target, merge } => (target, Some(merge)),
            Action::Delete(target) => (target, None),
        };
        let answer = match (self.path(target, &step.place), merge) {
            (Ok(path), Some(merge)) => self.client.merge(&path, merge).await,
            (Ok(path), None) => self.client.delete(&path).await,
            (Err(error), _) => return Ok(Reception::UnknownKind(error)),
        };
        Ok(answer.map_or_else(|error| refusal(target, &error), |_| Reception::Accepted))
    }

    pub async fn merge(&self, path: &str, patch: &Value, is_a_dry_run: bool) -> Result<Value, RequestError> {
        self.client
            .merge(&if is_a_dry_run { format!("{path}?dryRun=All") } else { path.to_owned() }, patch)
            .await
    }

    async fn apply(&self, manifests: &[Manifest]) -> Result<Reception> {
        let mut reception = Reception::Accepted;
        for Manifest { object, place } in manifests {
            let target = Target::of(object);
            let path = match self.path(&target, place) {
                Ok(path) => path,
                Err(error) => return Ok(Reception::UnknownKind(error)),
            };
            match self.client.apply(&path, &self.cluster.adapted(object)).await {
                Ok(stored) if stored.is_being_deleted() => reception = Reception::BeingDeleted,
                Ok(_) => {}
                Err(error) => return Ok(refusal(&target, &error)),
            }
        }
        Ok(reception)
    }

    async fn run(&self, program: &Program) -> Result<Reception> {
        let mut process = self.sandbox.start(USER, program, &self.sandbox.kubeconfig(&self.client)?)?;
        let status = process.finished().await.map_err(Error::machine("wait for a command"))?;
        if status.success() {
            return Ok(Reception::Accepted);
        }
        let cause = format!("`{}` failed ({status})", program.command[0]);
        Ok(Reception::Refused { cause, output: process.last_lines(SHOWN_LINES) })
    }

    fn inject(
        &self,
        Injection { actor, verb, kind, nth, error }: &Injection,
        place: &Place,
    ) -> Result<Reception> {
        let catalog = Catalog(self.cluster.resources());
        let facts = catalog.resolve(kind).map_err(|error| place.mistake(error))?;
        let filter = Filter::new(actor, *verb, &qualified(&facts.plural, &facts.group));
        self.cluster.gateway().tracker().fail_nth(filter, *nth, *error);
        Ok(Reception::Accepted)
    }

    fn path(&self, target: &Target, place: &Place) -> Result<String> {
        Catalog(self.cluster.resources()).path(target).map_err(|error| place.mistake(error))
    }
}
