//! A copy of one resource, kept by a list and a watch.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, RwLock};
use shakedown_clock::{Clock, Timing};
use shakedown_gateway::Client;
use shakedown_objects::{Str, Value};
use tokio::sync::watch;
use tokio::task::AbortHandle;

use super::task::in_this_cluster;
use super::{Resource, Result, Tolerate};

const FIRST_RETRY: Duration = Duration::from_millis(20);
const SLOWEST_RETRY: Duration = Duration::from_secs(30);
/// The server would otherwise end a watch within the hour, and an idle cluster is to make no request.
const WATCH_SECONDS: u32 = 365 * 24 * 3600;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Key {
    pub namespace: Str,
    pub name: Str,
}

impl Key {
    pub fn new(namespace: &str, name: &str) -> Self {
        Key { namespace: namespace.into(), name: name.into() }
    }

    pub fn of(object: &Value) -> Self {
        Key::new(object.namespace(), object.name())
    }
}

/// Is given an object before and after a change. One of them is missing if it came or went.
type Handler = Box<dyn Fn(Option<&Value>, Option<&Value>) + Send + Sync>;

/// Which objects a cache holds.
type Filter = Arc<dyn Fn(&Value) -> bool + Send + Sync>;

/// One cache for each resource, started when it is first asked for.
pub(crate) struct Caches {
    client: Client,
    shows: Filter,
    running: Mutex<HashMap<Resource, PrivateCache>>,
}

impl Caches {
    pub fn new(client: Client, shows: impl Fn(&Value) -> bool + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Caches { client, shows: Arc::new(shows), running: Mutex::default() })
    }

    pub fn of(&self, resource: &Resource) -> Arc<Cache> {
        self.running
            .lock()
            .entry(resource.clone())
            .or_insert_with(|| self.private(resource, ""))
            .cache
            .clone()
    }

    pub fn private(&self, resource: &Resource, namespace: &str) -> PrivateCache {
        let cache = Arc::new(Cache { shows: Some(self.shows.clone()), ..Cache::default() });
        let following = cache.clone().follow(self.client.clone(), resource.clone(), namespace.into());
        let task = tokio::spawn(in_this_cluster(following));
        PrivateCache { cache, task: task.abort_handle() }
    }
}

/// A cache that is kept up until this is dropped.
pub(crate) struct PrivateCache {
    cache: Arc<Cache>,
    task: AbortHandle,
}

impl PrivateCache {
    /// Tells the handlers that every object has gone, and nothing after that.
    pub fn close(self) {
        for handler in self.handlers.lock().drain(..) {
            self.list("").iter().for_each(|object| handler(Some(object), None));
        }
    }

    /// Returns after the first list.
    pub async fn filled(&self) {
        self.until(|version| version > 0).await;
    }
}

impl Deref for PrivateCache {
    type Target = Cache;

    fn deref(&self) -> &Cache {
        &self.cache
    }
}

impl Drop for PrivateCache {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Its objects name their `apiVersion` and `kind`.
#[derive(Default)]
pub(crate) struct Cache {
    contents: RwLock<Contents>,
    /// Held while a change is made and told, so that a new handler misses nothing and hears nothing twice.
    handlers: Mutex<Vec<Handler>>,
    /// 0 until the first list.
    version: watch::Sender<u64>,
    shows: Option<Filter>,
}

#[derive(Default)]
struct Contents {
    objects: BTreeMap<Key, Value>,
    /// By the UID of the controller, which is `""` for an orphan.
    by_controller: BTreeMap<(Str, Key), Value>,
}

/// The reference to an object's controller, or null.
pub(crate) fn controller_of(object: &Value) -> &Value {
    let owners = object.owner_references();
    owners.iter().find(|owner| owner["controller"].is_true()).unwrap_or(&Value::Null)
}

fn control(object: &Value) -> (Str, Key) {
    (controller_of(object)["uid"].text().into(), Key::of(object))
}

impl Cache {
    pub fn get(&self, key: &Key) -> Option<Value> {
        self.contents.read().objects.get(key).cloned()
    }

    /// In the order of their names. `""` stands for all namespaces.
    pub fn list(&self, namespace: &str) -> Vec<Value> {
        let contents = self.contents.read();
        let onwards = contents.objects.range(Key::new(namespace, "")..);
        onwards
            .take_while(|(key, _)| namespace.is_empty() || key.namespace == namespace)
            .map(|(_, object)| object.clone())
            .collect()
    }

    /// What `owner` controls in its namespace, in the order of their names.
    pub fn controlled_by(&self, owner: &Value) -> Vec<Value> {
        self.with_controller(owner.uid(), owner.namespace())
    }

    /// What has no controller, in the order of their names.
    pub fn orphans(&self, namespace: &str) -> Vec<Value> {
        self.with_controller("", namespace)
    }

    fn with_controller(&self, uid: &str, namespace: &str) -> Vec<Value> {
        // No text comes between another and itself with a NUL added.
        let [first, next] =
            [namespace, &format!("{namespace}\0")].map(|place| (uid.into(), Key::new(place, "")));
        self.contents.read().by_controller.range(first..next).map(|(_, object)| object.clone()).collect()
    }

    /// Tells `handler` of what is cached now, and then of every change once the cache shows it.
    pub fn on_change(&self, handler: impl Fn(Option<&Value>, Option<&Value>) + Send + Sync + 'static) {
        let mut handlers = self.handlers.lock();
        self.list("").iter().for_each(|object| handler(None, Some(object)));
        handlers.push(Box::new(handler));
    }

    /// Like [`Cache::on_change`], for a handler that takes the old and the new object alike.
    pub fn on_each(&self, handler: impl Fn(&Value) + Send + Sync + 'static) {
        self.on_change(move |before, after| before.into_iter().chain(after).for_each(&handler));
    }

    /// Returns once `condition`, which is given the cache's version, holds.
    pub(super) async fn until(&self, condition: impl Fn(u64) -> bool) {
        // The sender is this cache's own, so it is never gone.
        let _ = self.version.subscribe().wait_for(|version| condition(*version)).await;
    }

    fn put(&self, key: Key, after: Option<Value>) {
        let after = after.filter(|object| self.shows.as_ref().is_none_or(|shows| shows(object)));
        let handlers = self.handlers.lock();
        let before = {
            let Contents { objects, by_controller } = &mut *self.contents.write();
            let before = objects.remove(&key);
            before.iter().for_each(|object| _ = by_controller.remove(&control(object)));
            by_controller.extend(after.iter().map(|object| (control(object), object.clone())));
            objects.extend(after.clone().map(|object| (key, object)));
            before
        };
        if before != after {
            handlers.iter().for_each(|handler| handler(before.as_ref(), after.as_ref()));
        }
    }

    async fn follow(self: Arc<Self>, client: Client, resource: Resource, namespace: Str) {
        let mut pause = FIRST_RETRY;
        loop {
            if self.list_and_watch(&client, &resource, &namespace).await.is_ok() {
                pause = FIRST_RETRY;
            } else {
                Clock::current().sleep(pause, Timing::Loose).await;
                pause = SLOWEST_RETRY.min(pause * 2);
            }
        }
    }

    async fn list_and_watch(&self, client: &Client, resource: &Resource, namespace: &str) -> Result {
        let path = resource.path(namespace, "");
        // A resource that is not served has no objects. Its watch fails, which brings another try.
        let list = client.get(&path).await.tolerate(&[404])?.unwrap_or_default();
        let listed: BTreeSet<Key> = list["items"].items().iter().map(Key::of).collect();
        self.list("")
            .iter()
            .map(Key::of)
            .filter(|key| !listed.contains(key))
            .for_each(|gone| self.put(gone, None));
        for mut object in list["items"].items().iter().cloned() {
            object.set("apiVersion", &resource.api_version);
            object.set("kind", &resource.kind);
            self.put(Key::of(&object), Some(object));
        }
        self.version.send_replace(list.revision().max(1));

        let query =
            format!("watch=true&timeoutSeconds={WATCH_SECONDS}&resourceVersion={}", list.resource_version());
        let mut events = client.watch(&format!("{path}?{query}")).await?;
        while let Some(event) = events.next().await.filter(|event| event["type"] != "ERROR") {
            let object = &event["object"];
            self.put(Key::of(object), (event["type"] != "DELETED").then(|| object.clone()));
            self.version.send_replace(object.revision());
        }
        Ok(())
    }
}
