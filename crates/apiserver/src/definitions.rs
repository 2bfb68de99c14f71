//! The life of a CustomResourceDefinition: establishing it, serving it, and clearing it away.
//!
//! The real server does this in controllers. Here it happens before the write that calls for it is answered,
//! in writes of its own, so clients see the same events and never have to wait for them.

use std::sync::Arc;

use futures::future::BoxFuture;
use shakedown_kinds::custom::{self, CustomKind};
use shakedown_objects::{Value, object};

use crate::error::{ApiError, Result};
use crate::registry;
use crate::resource::Resource;
use crate::server::Server;
use crate::writes::{DeleteOptions, Operation, now};

const COLLECTION: &str = "customresourcedefinitions.apiextensions.k8s.io";
const CLEANUP: &str = "customresourcecleanup.apiextensions.k8s.io";

/// The first step of deleting a definition. False for any other kind.
pub(crate) fn terminate(resource: &Resource, object: &mut Value) -> bool {
    let is_definition = resource.collection == COLLECTION;
    if is_definition {
        object["metadata"]["finalizers"].push(CLEANUP);
        object["status"]["conditions"].push(object! {
            "type" => "Terminating",
            "status" => "True",
            "lastTransitionTime" => now(),
            "reason" => "InstanceDeletionPending",
            "message" => "CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon",
        });
    }
    is_definition
}

pub(crate) fn admit_create(operation: &Operation) -> Result<()> {
    if is_terminating(operation) {
        let cause = "create not allowed while custom resource definition is terminating";
        return Err(ApiError::forbidden(operation.subject(), cause));
    }
    Ok(())
}

fn is_terminating(operation: &Operation) -> bool {
    let definition = || operation.server.object(COLLECTION, "", &operation.resource.collection);
    operation.resource.custom_kind().is_some()
        && definition().is_some_and(|definition| definition.is_being_deleted())
}

/// Does what a stored change calls for.
pub(crate) async fn follow(operation: &Operation<'_>, before: Option<&Value>, after: Option<&Value>) {
    let server = operation.server;
    if operation.resource.collection == COLLECTION {
        let served =
            |definition: &Value| (definition["spec"].clone(), definition.at("status.acceptedNames").clone());
        if before.map(served) != after.map(served) {
            serve(server, operation.name);
            establish(server).await;
        }
        if after.is_some_and(Value::is_being_deleted) && !before.is_some_and(Value::is_being_deleted) {
            delete_objects(server, operation.name).await;
            release(server, operation.name).await;
        }
    } else if after.is_none() && is_terminating(operation) {
        release(server, &operation.resource.collection).await;
    }
}

fn serve(server: &Server, name: &str) {
    let definition = server.object(COLLECTION, "", name);
    let established = definition.filter(|definition| definition.condition("Established")["status"] == "True");
    let kinds = established.iter().flat_map(CustomKind::served_by);
    server.registry.define(name, kinds.map(|kind| Arc::new(Resource::custom(kind))).collect());
}

fn status_writer<'a>(server: &'a Server, name: &'a str) -> Operation<'a> {
    let resource = registry::builtin("apiextensions.k8s.io", "v1", "customresourcedefinitions");
    Operation { subresource: "status", ..Operation::internal(server, resource, "", name) }
}

/// Gives each definition the names that are free. A change to one may free a name for another.
fn establish(server: &Server) -> BoxFuture<'_, ()> {
    Box::pin(async move {
        let accepted = |definition: &Value| {
            let mut others = server.objects(COLLECTION, "");
            others.retain(|other| other.name() != definition.name());
            custom::accept_names(definition, &others)
        };
        for definition in server.objects(COLLECTION, "") {
            if accepted(&definition) != definition {
                let writer = status_writer(server, definition.name());
                // It fails only if the definition has gone in the meantime.
                let _ = writer
                    .update(|old| old.map(accepted).ok_or_else(|| ApiError::not_found(writer.subject())))
                    .await;
            }
        }
    })
}

fn delete_objects<'a>(server: &'a Server, name: &'a str) -> BoxFuture<'a, ()> {
    Box::pin(async move {
        let Some(resource) = server.registry.defined_by(name).into_iter().next() else { return };
        for object in server.objects(name, "") {
            let operation = Operation::internal(server, &resource, object.namespace(), object.name());
            // An object that cannot be deleted keeps its definition, as a finalizer would.
            let _ = operation.delete(&DeleteOptions::default()).await;
        }
    })
}

/// Lets a deleted definition go once its last object has.
fn release<'a>(server: &'a Server, name: &'a str) -> BoxFuture<'a, ()> {
    Box::pin(async move {
        if !server.store.list(name, "").objects.is_empty() {
            return;
        }
        let writer = status_writer(server, name);
        let released = |old: Option<&Value>| {
            let mut definition = old.ok_or_else(|| ApiError::not_found(writer.subject()))?.clone();
            let rest: Value = definition.finalizers().filter(|finalizer| *finalizer != CLEANUP).collect();
            definition["metadata"].set("finalizers", rest);
            Ok(definition)
        };
        // It fails only if another deletion has released the definition already.
        let _ = writer.update(released).await;
    })
}
