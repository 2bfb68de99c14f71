//! Judges a control plane's spec. Nothing is rolled out for a spec that has not passed.

use std::sync::Arc;

use kube::runtime::controller::Action;
use shakedown_guard::Observation;

use crate::api::{AS_EXPECTED, HostedControlPlane, VALID_CONFIGURATION};
use crate::context::RESYNC;
use crate::{Context, Result};

pub async fn reconcile(plane: Arc<HostedControlPlane>, context: Arc<Context>) -> Result<Action> {
    let valid = if plane.spec.release_image.is_empty() {
        Observation::new(VALID_CONFIGURATION, false, "InvalidConfiguration").message("releaseImage is empty")
    } else {
        Observation::new(VALID_CONFIGURATION, true, AS_EXPECTED)
    };
    context.report(&plane, |_| [valid.clone()]).await?;
    Ok(Action::requeue(RESYNC))
}
