//! Mistakes for the hunter to find, switched on by `FLAW`. Do not copy this file.

use std::str::FromStr;

use crate::api::{Lifecycle, Verdict};
use crate::package::Package;
use crate::{Result, numbering, reconcile};

#[derive(Clone, Copy, Debug)]
pub enum Flaw {
    /// Only drafts are rendered, and the lifecycle step does not ask whether the render has happened.
    PublishBeforeRender,
}

impl FromStr for Flaw {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> anyhow::Result<Self> {
        match name {
            "publish-before-render" => Ok(Self::PublishBeforeRender),
            _ => anyhow::bail!("unknown FLAW {name:?}; the known one is publish-before-render"),
        }
    }
}

impl Flaw {
    /// Stands in for [`reconcile::reconcile`].
    pub async fn reconcile(self, package: &mut Package) -> Result<()> {
        match self {
            Self::PublishBeforeRender => publish_before_render(package).await,
        }
    }
}

async fn publish_before_render(package: &mut Package) -> Result<()> {
    let wanted = package.revision.spec.lifecycle;
    if wanted == Lifecycle::Draft {
        return reconcile::reconcile(package).await;
    }
    let rendered = if package.files_are_rendered() { Verdict::Holds } else { Verdict::unrendered() };
    package.status.set_condition("Rendered", rendered);
    package.seal().await?;
    if wanted == Lifecycle::Published && package.status.revision == 0 {
        let number = numbering::highest(&package.siblings().await?) + 1;
        package.status.publish(number);
    }
    package.status.lifecycle = wanted;
    package.report_with_ready(Verdict::Holds).await?;
    numbering::label_latest(package).await
}
