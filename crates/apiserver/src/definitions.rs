//! What the deletion of a CustomResourceDefinition means for it and for the objects of its kind.

use std::sync::Arc;

use shakedown_kinds::custom::Termination;
use shakedown_objects::Value;

use crate::error::{ApiError, Result, Subject};
use crate::operation::Operation;
use crate::resource::Resource;
use crate::server::Server;

pub(crate) const COLLECTION: &str = "customresourcedefinitions.apiextensions.k8s.io";

/// The first step of deleting a definition. False for any other kind.
pub(crate) fn terminate(resource: &Resource, object: &mut Value) -> bool {
    let is_definition = resource.collection == COLLECTION;
    if is_definition {
        Termination::Pending.record(object);
    }
    is_definition
}

pub(crate) fn admit_create(operation: &Operation, object: &Value) -> Result<()> {
    if is_terminating(operation.server, operation.resource) {
        let cause = "create not allowed while custom resource definition is terminating";
        return Err(ApiError::forbidden(Subject::resource(&operation.resource.facts, object.name()), cause));
    }
    Ok(())
}

pub(crate) fn is_terminating(server: &Server, resource: &Resource) -> bool {
    let definition = || server.object(COLLECTION, "", &resource.collection);
    resource.custom_kind().is_some() && definition().is_some_and(|definition| definition.is_being_deleted())
}

/// Discovery lists no writes for a resource whose definition is being deleted, although updates still work.
pub(crate) fn as_discovered(server: &Server, resource: Arc<Resource>) -> Arc<Resource> {
    let Some(kind) = resource.custom_kind().filter(|_| is_terminating(server, &resource)) else {
        return resource;
    };
    let mut listed = Resource::custom(kind.clone());
    listed.facts.verbs.retain(|verb| !matches!(verb.as_str(), "create" | "update" | "patch"));
    Arc::new(listed)
}
