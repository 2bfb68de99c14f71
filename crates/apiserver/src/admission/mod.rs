//! The checks and changes that depend on other objects, in the order of the real server's plugins.

use shakedown_objects::Value;

use crate::error::Result;
use crate::writes::Operation;
use crate::{definitions, namespaces};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Create,
    Update,
    Delete,
}

/// Runs before the object is prepared and validated.
pub(crate) async fn mutate(
    operation: &Operation<'_>,
    action: Action,
    object: &mut Value,
    _old: Option<&Value>,
) -> Result<()> {
    if action == Action::Create {
        namespaces::admit_create(operation, object)?;
        definitions::admit_create(operation)?;
    }
    Ok(())
}

/// Runs last, on what is about to be stored. A delete has only the old object.
pub(crate) async fn validate(
    operation: &Operation<'_>,
    action: Action,
    _object: Option<&Value>,
    _old: Option<&Value>,
) -> Result<()> {
    if action == Action::Delete {
        namespaces::admit_delete(operation)?;
    }
    Ok(())
}
