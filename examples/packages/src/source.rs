//! A revision's first files.

use kube::api::PostParams;
use kube::{Resource, ResourceExt};

use crate::api::Apis;
use crate::api::{Files, PackageRevision, PackageRevisionResources, ResourcesSpec, Source};
use crate::{Error, Result, for_users, render};

/// The revision's resources, which are made from its source once.
pub async fn resources(apis: &Apis, revision: &PackageRevision) -> Result<PackageRevisionResources> {
    let name = revision.name_any();
    let was_applied = revision.status.as_ref().is_some_and(|status| status.creation_source.is_some());
    match apis.resources.get_opt(&name).await? {
        Some(resources) if is_owned(&resources, revision) => Ok(resources),
        // Those of a deleted revision of the same name, which the garbage collector has yet to remove.
        Some(_) => Err(Error::Source(format!("the resources {name} belong to another revision"))),
        None if was_applied => Err(Error::Source(format!("the resources {name} were deleted"))),
        None => {
            let spec = ResourcesSpec { resources: first_files(apis, revision).await?, sealed: false };
            let mut resources = PackageRevisionResources::new(&name, spec);
            resources.owner_references_mut().extend(revision.controller_owner_ref(&()));
            Ok(apis.resources.create(&PostParams::default(), &resources).await?)
        }
    }
}

fn is_owned(resources: &PackageRevisionResources, revision: &PackageRevision) -> bool {
    resources.owner_references().iter().any(|owner| Some(&owner.uid) == revision.metadata.uid.as_ref())
}

async fn first_files(apis: &Apis, revision: &PackageRevision) -> Result<Files> {
    let mut files = match revision.spec.source.upstream() {
        Some(name) => published_files(apis, revision, name).await?,
        None => Files::from([(render::KPTFILE.into(), "apiVersion: kpt.dev/v1\nkind: Kptfile\n".into())]),
    };
    render::name_package(&mut files, &revision.spec.package_name)
        .map_err(|cause| Error::Source(format!("{cause:#}")))?;
    Ok(files)
}

async fn published_files(apis: &Apis, revision: &PackageRevision, name: &str) -> Result<Files> {
    let refused = |cause: &str| Error::Source(format!("the source {name} {cause}"));
    let unreadable = |error| refused(&format!("could not be read: {:#}", for_users(error)));
    let upstream =
        apis.revisions.get_opt(name).await.map_err(unreadable)?.ok_or_else(|| refused("was not found"))?;
    match (&revision.spec.source, upstream.is_same_package(revision)) {
        (Source::CloneFrom { .. }, true) => return Err(refused("is the same package; use copyFrom")),
        (Source::CopyFrom(_), false) => return Err(refused("is another package; use cloneFrom")),
        _ if upstream.number() == 0 => return Err(refused("is not published")),
        _ => {}
    }
    let resources = apis.resources.get_opt(name).await.map_err(unreadable)?;
    let resources = resources.filter(|found| is_owned(found, &upstream));
    Ok(resources.ok_or_else(|| refused("has files that were not found"))?.spec.resources)
}
