//! One pass over a revision: render what is due, then apply the lifecycle that was asked for.

use kube::ResourceExt;

use crate::api::{Lifecycle, RENDER_REQUEST, Verdict};
use crate::package::Package;
use crate::{Result, numbering, render};

pub async fn reconcile(package: &mut Package) -> Result<()> {
    // The `wait` remedy: a due render runs whatever lifecycle is asked for, so an early approval is
    // held until the render is done, and then goes ahead by itself.
    render_if_due(package).await?;
    apply_lifecycle(package).await?;
    numbering::label_latest(package).await
}

/// Leaves the outcome in `package.status`, for the lifecycle step to store.
async fn render_if_due(package: &mut Package) -> Result<()> {
    let request = package.revision.annotations().get(RENDER_REQUEST).cloned();
    let digest = render::digest(&package.resources.spec.resources);
    let has_failed = package.status.failed_digest.as_ref() == Some(&digest);
    let is_requested = request.is_some() && request != package.status.observed_render_request;
    let is_due = is_requested || !(has_failed || package.files_are_rendered());

    if !is_due || package.resources.spec.sealed {
        let verdict = if has_failed {
            package.status.rendered()
        } else if package.files_are_rendered() {
            package.status.failed_digest = None;
            Verdict::Holds
        } else {
            Verdict::unrendered()
        };
        package.status.set_condition("Rendered", verdict);
        return Ok(());
    }

    package.status.failed_digest = None;
    package.status.set_condition("Rendered", Verdict::unrendered());
    package.report().await?;
    let verdict = match render::render(&package.resources.spec.resources) {
        Ok(files) => {
            package.save_rendered(files).await?;
            Verdict::Holds
        }
        Err(cause) => {
            package.status.failed_digest = Some(digest);
            Verdict::fails("RenderFailed", format!("{cause:#}"))
        }
    };
    package.status.set_condition("Rendered", verdict);
    if is_requested {
        // Stored at once: the seal may come next, and requests are ignored from then on.
        package.status.observed_render_request = request;
        package.report().await?;
    }
    Ok(())
}

/// The `guard` remedy: the status leaves Draft only after the very version of the files that was found
/// rendered has been sealed, and is back in Draft before they are unsealed.
async fn apply_lifecycle(package: &mut Package) -> Result<()> {
    let wanted = package.revision.spec.lifecycle;
    let is_published = package.status.revision > 0;

    if !is_published && (wanted == Lifecycle::Draft || !package.may_leave_draft()) {
        package.status.lifecycle = Lifecycle::Draft;
        package.status.numbering = false;
        package.report().await?;
        package.unseal().await?;
        return package.report().await;
    }

    package.seal().await?;
    if is_published || wanted == Lifecycle::Proposed {
        package.status.lifecycle = wanted;
        package.status.numbering = false;
    } else {
        package.status.lifecycle = Lifecycle::Proposed;
        if let Some(number) = numbering::take_number(package).await? {
            package.status.publish(number);
        }
    }
    package.report().await
}
