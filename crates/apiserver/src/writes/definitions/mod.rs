//! The life of a CustomResourceDefinition: establishing it, serving it, and clearing it away.
//!
//! The real server does this in controllers. Here it happens before the write that calls for it is answered,
//! in writes of its own, so clients see the same events and never have to wait for them.

#[cfg(test)]
mod tests;

use std::sync::Arc;

use futures::future::BoxFuture;
use shakedown_kinds::custom::{self, CustomKind, Termination};
use shakedown_objects::Value;

use crate::definitions::{COLLECTION, is_terminating};
use crate::error::ApiError;
use crate::operation::Operation;
use crate::registry;
use crate::resource::Resource;
use crate::server::Server;
use crate::writes::DeleteOptions;

/// Does what a stored change calls for.
pub(crate) async fn follow(operation: &Operation<'_>, before: Option<&Value>, after: Option<&Value>) {
    let Operation { server, resource, name, .. } = *operation;
    if resource.collection == COLLECTION {
        if before.map(served_part) != after.map(served_part) {
            serve(server, name);
        }
        if let Some(definition) = after.or(before) {
            establish(server, definition["spec"]["group"].text()).await;
        }
        if after.is_some_and(Value::is_being_deleted) && !before.is_some_and(Value::is_being_deleted) {
            update_status(server, name, |definition| Termination::InProgress.record(definition)).await;
            clear_away(server, name).await;
        }
    } else if after.is_none() && is_terminating(server, resource) {
        release(server, &resource.collection).await;
    } else if before.is_none() && is_terminating(server, resource) {
        // This create was admitted just before the deletion began.
        clear_away(server, &resource.collection).await;
    }
}

/// Serves the stored definitions, and takes up whatever was under way when the server stopped.
pub(crate) async fn resume(server: &Server) {
    for definition in server.objects(COLLECTION, "") {
        serve(server, definition.name());
        establish(server, definition["spec"]["group"].text()).await;
        if definition.is_being_deleted() {
            clear_away(server, definition.name()).await;
        }
    }
}

/// Stores and serves one as it is. Gives it as it was stored, or `None` if there is one of that name.
pub(crate) async fn adopt(server: &Server, definition: &Value) -> Option<Value> {
    let stored = server.store.swap(COLLECTION, None, Some(definition.clone()), None).ok()?;
    serve(server, definition.name());
    establish(server, definition["spec"]["group"].text()).await;
    Some(stored.value.clone())
}

/// What decides how a definition is served. A change to it ends the open watches, as on the real server.
fn served_part(definition: &Value) -> [&Value; 3] {
    [
        &definition["spec"],
        definition.at("status.acceptedNames"),
        &definition.condition("Established")["status"],
    ]
}

fn serve(server: &Server, name: &str) {
    server.registry.define(name, || {
        let kinds = server.object(COLLECTION, "", name).map(|definition| CustomKind::served_by(&definition));
        kinds.into_iter().flatten().map(|kind| Arc::new(Resource::custom(kind))).collect()
    });
}

/// Gives each definition of a group the names that are free. A change to one may free a name for another.
async fn establish(server: &Server, group: &str) {
    let members = || {
        let mut definitions = server.objects(COLLECTION, "");
        definitions.retain(|definition| definition["spec"]["group"] == group);
        definitions
    };
    let listed = members();
    for definition in
        listed.iter().filter(|definition| custom::accept_names(definition, &listed) != **definition)
    {
        // The write is followed in its turn, which takes the next step.
        update_status(server, definition.name(), |current| {
            *current = custom::accept_names(current, &members())
        })
        .await;
    }
}

fn clear_away<'a>(server: &'a Server, name: &'a str) -> BoxFuture<'a, ()> {
    Box::pin(async move {
        let definition =
            server.object(COLLECTION, "", name).filter(|_| !registry::is_builtin_collection(name));
        if let Some(resource) = definition.as_ref().and_then(CustomKind::stored_by).map(Resource::custom) {
            for object in server.objects(name, "") {
                let operation = Operation::internal(server, &resource, object.namespace(), object.name());
                // An object that cannot be deleted keeps its definition, as a finalizer would.
                let _ = operation.delete(&DeleteOptions::default()).await;
            }
        }
        release(server, name).await;
    })
}

/// Lets a deleted definition go once its last object has.
async fn release(server: &Server, name: &str) {
    if server.store.is_empty(name) || registry::is_builtin_collection(name) {
        update_status(server, name, |definition| Termination::Completed.record(definition)).await;
    }
}

fn update_status<'a>(
    server: &'a Server,
    name: &'a str,
    change: impl Fn(&mut Value) + Send + Sync + 'a,
) -> BoxFuture<'a, ()> {
    Box::pin(async move {
        let resource = registry::builtin("apiextensions.k8s.io", "v1", "customresourcedefinitions");
        let writer = Operation { subresource: "status", ..Operation::internal(server, resource, "", name) };
        let changed = |old: Option<&Value>| {
            let mut definition = old.ok_or_else(|| ApiError::not_found(writer.subject()))?.clone();
            change(&mut definition);
            Ok(definition)
        };
        // It fails only if the definition has gone in the meantime.
        let _ = writer.update(changed).await;
    })
}
