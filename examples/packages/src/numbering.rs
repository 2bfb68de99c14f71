//! Revision numbers, which must differ although each is stored in another object.
//!
//! A lock in this process would not do: a write that was sent before a restart can land after it. So the
//! lock is in the API. A revision raises `status.numbering`, and takes a number only if it then sees no
//! sibling's flag. The write that takes the number is checked, so the flag was up all along, and any
//! sibling that looks later sees either the flag or the number. Among raised flags the first name wins.

use crate::Result;
use crate::api::PackageRevision;
use crate::package::Package;

/// The number that the next status write may publish, or `None` while it is a sibling's turn.
/// That sibling's next write brings another reconcile.
pub async fn take_number(package: &mut Package) -> Result<Option<u32>> {
    loop {
        let siblings = package.siblings().await?;
        let first_rival = siblings
            .iter()
            .filter(|sibling| sibling.status.as_ref().is_some_and(|status| status.numbering))
            .filter(|sibling| sibling.metadata.deletion_timestamp.is_none())
            .map(|sibling| &sibling.metadata.name)
            .min();
        match first_rival {
            Some(rival) => {
                package.status.numbering &= package.revision.metadata.name < *rival;
                return Ok(None);
            }
            None if package.status.numbering => return Ok(Some(highest(&siblings) + 1)),
            None => {
                package.status.numbering = true;
                package.report().await?;
            }
        }
    }
}

pub async fn label_latest(package: &mut Package) -> Result<()> {
    let number = package.status.revision;
    let latest = number > 0 && number > highest(&package.siblings().await?);
    package.label_latest(latest).await
}

pub fn highest(revisions: &[PackageRevision]) -> u32 {
    revisions.iter().map(PackageRevision::number).max().unwrap_or(0)
}
