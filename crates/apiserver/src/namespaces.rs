//! What a namespace's life means for it and for the objects in it.

use shakedown_objects::{Value, list, object};

use crate::error::{ApiError, Result, Subject};
use crate::operation::Operation;
use crate::resource::Resource;

const COLLECTION: &str = "namespaces";

/// New objects need a namespace that exists and is not being deleted.
pub(crate) fn admit_create(operation: &Operation, object: &Value) -> Result<()> {
    let name = operation.namespace;
    if name.is_empty() {
        return Ok(());
    }
    let namespace = operation.server.object(COLLECTION, "", name);
    let namespace =
        namespace.ok_or_else(|| ApiError::not_found(Subject { group: "", noun: COLLECTION, name }))?;
    if namespace.at("status.phase") != "Terminating" {
        return Ok(());
    }
    let called =
        if object.name().is_empty() { object.at("metadata.generateName").text() } else { object.name() };
    let mut error = ApiError::forbidden(
        Subject::resource(&operation.resource.facts, called),
        format_args!("unable to create new content in namespace {name} because it is being terminated"),
    );
    error.details["causes"] = list![object! {
        "reason" => "NamespaceTerminating",
        "message" => format!("namespace {name} is being terminated"),
        "field" => "metadata.namespace",
    }];
    Err(error)
}

pub(crate) fn admit_delete(operation: &Operation) -> Result<()> {
    if operation.resource.collection == COLLECTION
        && matches!(operation.name, "default" | "kube-system" | "kube-public")
    {
        return Err(ApiError::forbidden(operation.subject(), "this namespace may not be deleted"));
    }
    Ok(())
}

/// The first step of deleting a namespace. False for any other kind.
pub(crate) fn terminate(resource: &Resource, object: &mut Value) -> bool {
    let is_namespace = resource.collection == COLLECTION;
    if is_namespace {
        object["status"].set("phase", "Terminating");
    }
    is_namespace
}

/// A namespace has a second list of finalizers, in its spec.
pub(crate) fn is_held(resource: &Resource, object: &Value) -> bool {
    resource.collection == COLLECTION && !object.at("spec.finalizers").is_empty()
}
