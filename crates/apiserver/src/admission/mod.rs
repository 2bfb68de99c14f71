//! The checks and changes that depend on other objects, in the order of the real server's plugins.

mod escalation;
mod limit_ranges;
mod matching;
mod mutating_policies;
mod params;
mod patching;
mod platform;
mod pod_security;
mod pods;
mod policies;
mod webhooks;

use mutating_policies::Policies;
pub(crate) use pods::copy_topology;
use shakedown_objects::Value;
use webhooks::Mutation;

use crate::error::{ApiError, Result, Subject};
use crate::operation::Action;
use crate::operation::Operation;
use crate::{definitions, namespaces};

/// Runs before the object is prepared and validated.
pub(crate) async fn mutate(
    operation: &Operation<'_>,
    action: Action,
    object: &mut Value,
    old: Option<&Value>,
) -> Result<()> {
    mutate_by_plugins(operation, action, object, old)?;
    let mut policies = Policies { operation, action, old, reinvocable: None };
    let mut mutation = Mutation::new(operation, action, old);
    if policies.round(object).await? | mutation.round(Some(object)).await? {
        let before = object.clone();
        mutate_by_plugins(operation, action, object, old)?;
        policies.round(object).await?;
        if *object != before {
            mutation.note_change();
        }
        mutation.round(Some(object)).await?;
    }
    escalation::admit(operation, object, old)
}

/// For what no built-in plugin changes: a deletion, which has no object, and questions about tokens and rights.
pub(crate) async fn mutate_by_webhooks(
    operation: &Operation<'_>,
    action: Action,
    mut object: Option<&mut Value>,
    old: Option<&Value>,
) -> Result<()> {
    let mut mutation = Mutation::new(operation, action, old);
    if mutation.round(object.as_deref_mut()).await? {
        mutation.round(object).await?;
    }
    Ok(())
}

fn mutate_by_plugins(
    operation: &Operation,
    action: Action,
    object: &mut Value,
    old: Option<&Value>,
) -> Result<()> {
    if action == Action::Create {
        namespaces::admit_create(operation, object)?;
        definitions::admit_create(operation, object)?;
        platform::mutate_created(operation, object);
    }
    pods::mutate(operation, object, old)
}

/// Runs last, on what is about to be stored. A delete has only the old object.
pub(crate) async fn validate(
    operation: &Operation<'_>,
    action: Action,
    object: Option<&Value>,
    old: Option<&Value>,
) -> Result<()> {
    if action == Action::Delete {
        namespaces::admit_delete(operation)?;
    }
    if let Some(object) = object {
        limit_ranges::validate(operation, object, old).map_err(|cause| refusal(operation, object, cause))?;
        pod_security::validate(operation, object, old)?;
        pods::validate(operation, object, old)?;
    }
    platform::validate(operation, object, old)?;
    let attempt = matching::Attempt { operation, action, object, old };
    params::admit_reference(&attempt)?;
    policies::admit(&attempt).await?;
    webhooks::validate(&attempt).await
}

pub(crate) fn refusal(operation: &Operation, object: &Value, cause: String) -> ApiError {
    let name = object["metadata"].get("name").unwrap_or(&object["metadata"]["generateName"]);
    ApiError::forbidden(
        Subject::resource(&operation.resource.facts, name.as_str().unwrap_or("Unknown")),
        cause,
    )
}
