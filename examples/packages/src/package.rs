//! A revision and its files, and every write that the operator makes to them.
//!
//! Both are read live, and every write carries the `resourceVersion` that was read. So a decision takes
//! effect only if the object that it was based on has not moved, however late the request arrives.

use kube::api::{Api, ListParams, Patch, PatchParams, PostParams};
use kube::{Client, ResourceExt};
use serde_json::json;
use shakedown_guard::Gate;

use crate::api::Apis;
use crate::api::digest;
use crate::api::{
    Files, LATEST_REVISION, Lifecycle, PackageRevision, PackageRevisionResources, READY, RENDERED,
    RENDERED_DIGEST, SEALED_FOR, Status, Verdict,
};
use crate::{Result, source};

pub struct Package {
    apis: Apis,
    pub revision: PackageRevision,
    pub resources: PackageRevisionResources,
    /// The status that the next [`Package::report`] will store.
    pub status: Status,
}

impl Package {
    /// Reads both objects, and makes the files from the source if this is the first time.
    /// `None` if the revision is gone or going. A source that cannot be read is reported, and an error.
    pub async fn open(client: &Client, cached: &PackageRevision) -> Result<Option<Self>> {
        let namespace = cached.namespace().unwrap_or_default();
        let apis = Apis {
            revisions: Api::namespaced(client.clone(), &namespace),
            resources: Api::namespaced(client.clone(), &namespace),
        };
        let revision = apis.revisions.get_opt(&cached.name_any()).await?;
        let Some(mut revision) = revision.filter(|live| live.metadata.deletion_timestamp.is_none()) else {
            return Ok(None);
        };
        let mut status = next_status(&revision);
        match source::resources(&apis, &revision).await {
            Ok(resources) => {
                status.creation_source = Some(revision.spec.source.name().into());
                Ok(Some(Self { apis, revision, resources, status }))
            }
            Err(error @ crate::Error::Source(_)) => {
                for type_ in [RENDERED, READY] {
                    status.set_condition(type_, Verdict::fails("Failed", &error));
                }
                save_status(&apis, &mut revision, &status).await?;
                Err(error)
            }
            Err(error) => Err(error),
        }
    }

    /// Reads both objects again, and goes on with them unless the files or the request have changed.
    /// `status` must have been stored.
    pub async fn refresh_if_same_input(&mut self) -> Result<bool> {
        let name = self.revision.name_any();
        let (revision, resources) =
            (self.apis.revisions.get(&name).await?, self.apis.resources.get(&name).await?);
        let is_same = revision.uid() == self.revision.uid()
            && revision.render_request() == self.revision.render_request()
            && resources.uid() == self.resources.uid()
            && resources.spec == self.resources.spec;
        if is_same {
            self.status = next_status(&revision);
            (self.revision, self.resources) = (revision, resources);
        }
        Ok(is_same)
    }

    pub fn is_render_due(&self) -> bool {
        self.revision.is_render_due(&self.resources)
    }

    /// Brings `Rendered` up to date with the files that were read.
    pub fn judge_render(&mut self) {
        let is_due = self.is_render_due();
        let verdict = if !is_due && self.revision.has_failed_on(&self.resources) {
            self.status.rendered()
        } else {
            self.status.failed_digest = None;
            if !is_due && self.resources.are_rendered() { Verdict::Holds } else { Verdict::unrendered() }
        };
        self.status.set_condition(RENDERED, verdict);
    }

    /// Whether `Rendered` is true for this generation and these very files. [`Package::seal`] keeps it so.
    pub fn may_leave_draft(&self) -> bool {
        Gate::new(RENDERED, &self.revision)
            .content(self.resources.rendered_digest(), &self.resources.digest())
            .check(&self.status.conditions)
            .is_ok()
    }

    /// Stores the status. `Ready` is derived here, so that it can never contradict `Rendered`.
    pub async fn report(&mut self) -> Result<()> {
        let wanted = self.revision.spec.lifecycle;
        let in_effect =
            self.status.lifecycle == wanted && self.resources.spec.sealed == (wanted != Lifecycle::Draft);
        self.report_with_ready(match self.status.rendered() {
            Verdict::Holds if in_effect => Verdict::Holds,
            Verdict::Holds => Verdict::fails("Pending", format!("{wanted:?} is not in effect yet")),
            Verdict::Unknown { message } => Verdict::fails("Pending", message),
            failure @ Verdict::Fails { .. } => failure,
        })
        .await
    }

    pub async fn report_with_ready(&mut self, ready: Verdict) -> Result<()> {
        self.status.set_condition(READY, ready);
        save_status(&self.apis, &mut self.revision, &self.status).await?;
        self.status = self.revision.status.clone().unwrap_or_default();
        Ok(())
    }

    /// Saves the files and their digest in one write, which a push since the read turns into a conflict.
    pub async fn save_rendered(&mut self, files: Files) -> Result<()> {
        let mut resources = self.resources.clone();
        resources.annotations_mut().insert(RENDERED_DIGEST.into(), digest(&files));
        resources.spec.resources = files;
        self.save_resources(resources).await
    }

    /// Makes the API server refuse pushes. A push since the read turns this into a conflict.
    ///
    /// The seal is renewed for each generation of the revision, so that an unseal which was sent for an
    /// earlier one, and is still on its way, conflicts too.
    pub async fn seal(&mut self) -> Result<()> {
        let mut resources = self.resources.clone();
        let generation = self.revision.metadata.generation.unwrap_or_default();
        resources.annotations_mut().insert(SEALED_FOR.into(), generation.max(self.sealed_for()).to_string());
        resources.spec.sealed = true;
        self.save_resources(resources).await
    }

    /// Leaves alone a seal that was made for a later generation than the one that was read.
    pub async fn unseal(&mut self) -> Result<()> {
        if Some(self.sealed_for()) > self.revision.metadata.generation {
            return Ok(());
        }
        let mut resources = self.resources.clone();
        resources.annotations_mut().remove(SEALED_FOR);
        resources.spec.sealed = false;
        self.save_resources(resources).await
    }

    /// The package's other revisions, read live.
    pub async fn siblings(&self) -> Result<Vec<PackageRevision>> {
        let mut all = self.apis.revisions.list(&ListParams::default()).await?.items;
        all.retain(|other| other.is_same_package(&self.revision) && other.uid() != self.revision.uid());
        Ok(all)
    }

    pub async fn label_latest(&mut self, latest: bool) -> Result<()> {
        let latest = latest.to_string();
        if self.revision.labels().get(LATEST_REVISION) != Some(&latest) {
            let version = self.revision.resource_version();
            let patch =
                json!({"metadata": {"resourceVersion": version, "labels": {LATEST_REVISION: latest}}});
            let name = self.revision.name_any();
            self.revision =
                self.apis.revisions.patch(&name, &PatchParams::default(), &Patch::Merge(patch)).await?;
        }
        Ok(())
    }

    fn sealed_for(&self) -> i64 {
        self.resources.annotations().get(SEALED_FOR).and_then(|text| text.parse().ok()).unwrap_or(0)
    }

    async fn save_resources(&mut self, changed: PackageRevisionResources) -> Result<()> {
        if changed.spec != self.resources.spec || changed.annotations() != self.resources.annotations() {
            self.resources =
                self.apis.resources.replace(&changed.name_any(), &PostParams::default(), &changed).await?;
        }
        Ok(())
    }
}

fn next_status(revision: &PackageRevision) -> Status {
    Status {
        observed_generation: revision.metadata.generation,
        ..revision.status.clone().unwrap_or_default()
    }
}

async fn save_status(apis: &Apis, revision: &mut PackageRevision, status: &Status) -> Result<()> {
    if revision.status.as_ref() != Some(status) {
        let changed = PackageRevision { status: Some(status.clone()), ..revision.clone() };
        *revision =
            apis.revisions.replace_status(&changed.name_any(), &PostParams::default(), &changed).await?;
    }
    Ok(())
}
