//! Changing a status under an optimistic lock.

use std::fmt::Debug;
use std::time::Duration;

use kube::api::{Api, Patch, PatchParams};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::merge_patch;

/// Between attempts, of which there is one more than there are pauses.
const PAUSES: [Duration; 3] =
    [Duration::from_millis(10), Duration::from_millis(50), Duration::from_millis(250)];
/// The most that a pause is stretched, so that writers who met once do not meet again.
const JITTER: f64 = 0.1;

/// Any error of the caller's. `downcast` gives it back.
pub type MutateError = Box<dyn std::error::Error + Send + Sync>;

/// Why [`patch_status`] failed. Only after [`StatusError::Patch`] may something have been stored.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StatusError {
    #[error("failed to read the object")]
    Read(#[source] kube::Error),
    #[error("failed to work out the new status")]
    Mutate(#[source] MutateError),
    #[error("only the status may be changed, but {0} was")]
    OutsideStatus(String),
    #[error("the object as read has no metadata.resourceVersion to lock on")]
    NoVersion,
    #[error("failed to turn the object into JSON")]
    Serialize(#[from] serde_json::Error),
    #[error("failed to patch the status")]
    Patch(#[source] kube::Error),
}

impl StatusError {
    /// Other writers came first in every attempt. Requeue.
    pub fn is_conflict(&self) -> bool {
        matches!(self, Self::Patch(kube::Error::Api(status)) if status.is_conflict())
    }

    /// The object is gone.
    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::Read(kube::Error::Api(status)) if status.is_not_found())
    }
}

/// Reads the object live, lets `mutate` change its status, and stores the difference if the object has
/// not moved since. Returns the stored object.
///
/// - Nothing is written if the status means the same as before. Absent and empty lists or maps are equal.
/// - A conflict starts it again from the read, for four attempts in all. No other error is retried.
/// - So `mutate` must be repeatable. What it decides from its argument is covered by the lock, and what was
///   worked out beforehand is not: compare `uid` and `generation` there if the result depends on them.
/// - A changed list is sent whole, so its items lose any fields that `K` does not know.
///
/// ```
/// use k8s_openapi::api::core::v1::Service;
/// use kube::Api;
/// use shakedown_guard::{StatusError, patch_status};
///
/// async fn withdraw_address(services: &Api<Service>, name: &str) -> Result<Service, StatusError> {
///     patch_status(services, name, |service| {
///         let spec = service.spec.as_ref().ok_or("the Service has no spec")?;
///         if spec.type_.as_deref() != Some("LoadBalancer") {
///             service.status.get_or_insert_default().load_balancer = None;
///         }
///         Ok(())
///     })
///     .await
/// }
/// ```
pub async fn patch_status<K>(
    api: &Api<K>,
    name: &str,
    mut mutate: impl FnMut(&mut K) -> Result<(), MutateError>,
) -> Result<K, StatusError>
where
    K: Clone + Debug + DeserializeOwned + Serialize,
{
    for pause in PAUSES {
        match attempt(api, name, &mut mutate).await {
            Err(error) if error.is_conflict() => {}
            outcome => return outcome,
        }
        tokio::time::sleep(pause.mul_f64(1.0 + rand::random_range(0.0..JITTER))).await;
    }
    attempt(api, name, &mut mutate).await
}

async fn attempt<K>(
    api: &Api<K>,
    name: &str,
    mutate: &mut impl FnMut(&mut K) -> Result<(), MutateError>,
) -> Result<K, StatusError>
where
    K: Clone + Debug + DeserializeOwned + Serialize,
{
    let stored = api.get(name).await.map_err(StatusError::Read)?;
    let mut changed = stored.clone();
    mutate(&mut changed).map_err(StatusError::Mutate)?;
    match locked_patch(&serde_json::to_value(&stored)?, &serde_json::to_value(changed)?)? {
        None => Ok(stored),
        Some(patch) => api
            .patch_status(name, &PatchParams::default(), &Patch::Merge(patch))
            .await
            .map_err(StatusError::Patch),
    }
}

fn locked_patch(stored: &Value, changed: &Value) -> Result<Option<Value>, StatusError> {
    let Some(Value::Object(mut patch)) = merge_patch::between(stored, changed) else { return Ok(None) };
    // The server would drop such a change without a word.
    if let Some(field) = patch.keys().find(|field| *field != "status") {
        return Err(StatusError::OutsideStatus(field.clone()));
    }
    let version = stored["metadata"]["resourceVersion"].as_str().ok_or(StatusError::NoVersion)?;
    patch.insert("metadata".into(), json!({"resourceVersion": version}));
    Ok(Some(patch.into()))
}
