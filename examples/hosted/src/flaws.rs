//! Mistakes for the hunter to find, switched on by `FLAW`. Do not copy this file.

use std::collections::HashMap;
use std::str::FromStr;
use std::sync::Mutex;

use kube::ResourceExt;
use kube::api::{Api, Patch, PatchParams};
use serde_json::json;
use shakedown_guard::StatusError;

use crate::api::HostedControlPlane;

/// `unlocked-status`: a merge patch is computed from a cached copy, and sent with no version.
#[derive(Default)]
pub struct Flaw {
    /// The newest copy of each control plane, by UID, answers to patches included. Never lagging behind its own
    /// writes looks like a cure, and makes every baseline run pass.
    copies: Mutex<HashMap<Option<String>, HostedControlPlane>>,
}

impl FromStr for Flaw {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> anyhow::Result<Self> {
        anyhow::ensure!(name == "unlocked-status", "unknown FLAW {name:?}; the known one is unlocked-status");
        Ok(Self::default())
    }
}

impl Flaw {
    /// Stands in for [`shakedown_guard::patch_status`].
    pub async fn write_status(
        &self,
        planes: &Api<HostedControlPlane>,
        seen: &HostedControlPlane,
        mutate: impl Fn(&mut HostedControlPlane),
    ) -> Result<(), StatusError> {
        let mut copy = self.remember(seen.clone());
        let before = copy.status.clone().unwrap_or_default();
        mutate(&mut copy);
        let after = copy.status.unwrap_or_default();
        if after == before {
            return Ok(());
        }
        let patch = Patch::Merge(if after.conditions == before.conditions {
            json!({"status": {"autoNode": after.auto_node}})
        } else {
            json!({"status": {"conditions": after.conditions}})
        });
        let stored = planes.patch_status(&seen.name_any(), &PatchParams::default(), &patch).await;
        self.remember(stored.map_err(StatusError::Patch)?);
        Ok(())
    }

    /// Gives the newest copy so far.
    fn remember(&self, plane: HostedControlPlane) -> HostedControlPlane {
        let version = |plane: &HostedControlPlane| plane.resource_version()?.parse::<u64>().ok();
        let mut copies = self.copies.lock().expect("no holder panics");
        let newest = copies.entry(plane.uid()).or_insert_with(|| plane.clone());
        if version(&plane) > version(newest) {
            *newest = plane;
        }
        newest.clone()
    }
}
