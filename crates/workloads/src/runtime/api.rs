//! One controller's reads and writes.
//!
//! Each write is remembered until the cache of its resource shows it, and no sync starts before then. So a
//! controller never acts on a view that lacks its own work, which is what the real ones keep "expectations" for.

use std::collections::HashMap;
use std::sync::Arc;

use http::Method;
use parking_lot::Mutex;
use shakedown_gateway::Client;
use shakedown_objects::{Str, Value, object};

use super::Tolerate;
use super::{Cache, Caches, Key, PrivateCache, Resource, Result};

const JSON: &str = "application/json";

#[derive(Clone)]
pub(crate) struct Api {
    pub client: Client,
    caches: Arc<Caches>,
    watched: Arc<Mutex<HashMap<Resource, Watched>>>,
}

/// A cache that the controller reads, and what it has yet to show.
#[derive(Clone)]
struct Watched {
    cache: Arc<Cache>,
    version: u64,
    /// By UID. The answer to a removal has no version to wait for.
    removed: HashMap<Str, Key>,
}

impl Api {
    pub fn new(client: Client, caches: Arc<Caches>) -> Self {
        Api { client, caches, watched: Arc::default() }
    }

    pub fn cache(&self, resource: &Resource) -> Arc<Cache> {
        let watch = || Watched { cache: self.caches.of(resource), version: 1, removed: HashMap::new() };
        self.watched.lock().entry(resource.clone()).or_insert_with(watch).cache.clone()
    }

    /// For a resource that may cease to be served, or for one namespace. No sync waits for it.
    pub fn private_cache(&self, resource: &Resource, namespace: &str) -> PrivateCache {
        self.caches.private(resource, namespace)
    }

    /// Returns once the controller's caches are filled, and show all that it has written so far.
    pub async fn caught_up(&self) {
        let watched = self.watched.lock().clone();
        for (resource, Watched { cache, version, removed }) in watched {
            cache.until(|reached| reached >= version).await;
            for (uid, key) in removed {
                cache.until(|_| cache.get(&key).is_none_or(|object| object.uid() != uid)).await;
                self.note(&resource, |watched| _ = watched.removed.remove(&uid));
            }
        }
    }

    /// The object names its namespace, and may leave out its type.
    pub async fn create(&self, resource: &Resource, object: &Value) -> Result<Value> {
        self.write(resource, Method::POST, &resource.path(object.namespace(), ""), JSON, object).await
    }

    /// Fails with a conflict unless the object is the latest version.
    pub async fn update(&self, resource: &Resource, object: &Value) -> Result<Value> {
        self.write(resource, Method::PUT, &resource.path(object.namespace(), object.name()), JSON, object)
            .await
    }

    /// Like [`Api::update`], for a subresource such as `status`.
    pub async fn update_part(&self, resource: &Resource, subresource: &str, object: &Value) -> Result<Value> {
        let path = format!("{}/{subresource}", resource.path(object.namespace(), object.name()));
        self.write(resource, Method::PUT, &path, JSON, object).await
    }

    /// A merge patch, which fails with a conflict unless the object is the latest version.
    pub async fn patch(&self, resource: &Resource, object: &Value, mut patch: Value) -> Result<Value> {
        patch["metadata"].set("resourceVersion", object.resource_version());
        let path = resource.path(object.namespace(), object.name());
        self.write(resource, Method::PATCH, &path, "application/merge-patch+json", &patch).await
    }

    /// Fails with a conflict unless the object is the latest version, or gone.
    pub async fn remove_finalizer(&self, resource: &Resource, object: &Value, finalizer: &str) -> Result {
        let others: Value = object.finalizers().filter(|other| *other != finalizer).collect();
        // A namespace has more finalizers in its spec.
        let is_last_hold = others.is_empty()
            && object.is_being_deleted()
            && object.at("metadata.deletionGracePeriodSeconds").int() == 0
            && object.at("spec.finalizers").is_empty();
        let mut patch = Value::Null;
        patch["metadata"]["finalizers"] = (!others.is_empty()).then_some(others).into();
        if self.patch(resource, object, patch).await.tolerate(&[404])?.is_none() || is_last_hold {
            self.note_removal(resource, object);
        }
        Ok(())
    }

    /// Deletes that very object, and never a later namesake. `options` are further `DeleteOptions`, or null.
    pub async fn delete(&self, resource: &Resource, object: &Value, mut options: Value) -> Result {
        options.set_default("preconditions", object! { "uid" => object.uid() });
        let path = resource.path(object.namespace(), object.name());
        let answer = self.write(resource, Method::DELETE, &path, JSON, &options).await?;
        if !answer.is_being_deleted() {
            self.note_removal(resource, object);
        }
        Ok(())
    }

    /// Any write whose answer is an object of the resource, or a `Status`.
    pub async fn write(
        &self,
        resource: &Resource,
        method: Method,
        path: &str,
        content_type: &str,
        body: &Value,
    ) -> Result<Value> {
        let answer = self.client.send(method, path, content_type, body).await?;
        self.note(resource, |watched| watched.version = watched.version.max(answer.revision()));
        Ok(answer)
    }

    fn note_removal(&self, resource: &Resource, object: &Value) {
        self.note(resource, |watched| _ = watched.removed.insert(object.uid().into(), Key::of(object)));
    }

    fn note(&self, resource: &Resource, change: impl FnOnce(&mut Watched)) {
        self.watched.lock().get_mut(resource).map(change);
    }
}
