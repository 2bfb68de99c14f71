//! What the controllers share, and the one way in which they write a status.

use kube::{Api, Client, ResourceExt};
use shakedown_guard::{HasConditions, Observation, StatusError, patch_status, set_condition};
use std::time::Duration;

use crate::api::HostedControlPlane;
use crate::flaws::Flaw;

/// A safety net only: every change that matters arrives as an event.
pub const RESYNC: Duration = Duration::from_secs(600);

pub struct Context {
    pub client: Client,
    pub flaw: Option<Flaw>,
}

impl Context {
    /// Runs `mutate` on the stored control plane, under the lock. `seen` only says which one is meant: if it
    /// is gone, or another has taken its name, there is nothing to report.
    pub async fn write_status(
        &self,
        seen: &HostedControlPlane,
        mutate: impl Fn(&mut HostedControlPlane),
    ) -> Result<(), StatusError> {
        let planes = Api::namespaced(self.client.clone(), &seen.namespace().unwrap_or_default());
        if let Some(flaw) = &self.flaw {
            return flaw.write_status(&planes, seen, mutate).await;
        }
        let name = seen.name_any();
        let written = patch_status(&planes, &name, |fresh| {
            if fresh.uid() == seen.uid() {
                mutate(fresh);
            }
            Ok(())
        });
        match written.await {
            Err(error) if !error.is_not_found() => Err(error),
            _ => Ok(()),
        }
    }

    /// Sets the conditions that `observe` gives for the stored control plane. They are dropped if its spec is
    /// no longer the one that was `judged`, since the event of that change brings another reconcile.
    pub async fn report<const N: usize>(
        &self,
        judged: &HostedControlPlane,
        observe: impl Fn(&HostedControlPlane) -> [Observation; N],
    ) -> Result<(), StatusError> {
        let generation = judged.metadata.generation;
        self.write_status(judged, |fresh| {
            if fresh.metadata.generation == generation {
                for observation in observe(fresh) {
                    set_condition(fresh.conditions_mut(), observation.generation(generation));
                }
            }
        })
        .await
    }
}
