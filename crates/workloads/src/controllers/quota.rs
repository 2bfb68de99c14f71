//! Works out what each ResourceQuota has used. The server adds to that as it admits writes, and only this takes away.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use shakedown_kinds::usage::{self, Amounts};
use shakedown_objects::route::qualified;
use shakedown_objects::{Map, Value};

use crate::runtime::{
    Api, DEFINITIONS, Key, PrivateCache, QUOTAS, Queue, Resource, Result, Served, Tolerate,
};

/// How long a charge stands whose write has failed. It is the real controller's period.
const RESYNC: Duration = Duration::from_secs(300);

struct Controller {
    api: Api,
    queue: Queue,
    /// For each quota, the watches that tell when something that it counts has changed or gone.
    watches: Mutex<HashMap<Key, HashMap<Resource, Arc<PrivateCache>>>>,
}

pub(super) async fn run(api: Api) {
    let (quotas, queue) = (api.cache(&QUOTAS), Queue::new());
    let pending = queue.clone();
    quotas.on_change(move |before, after| match before.zip(after) {
        Some((before, after)) if before["spec"] == after["spec"] => pending.add_after(Key::of(after), RESYNC),
        _ => before.or(after).into_iter().for_each(|quota| pending.add(Key::of(quota))),
    });
    let (pending, all) = (queue.clone(), quotas.clone());
    api.cache(&DEFINITIONS)
        .on_each(move |_| all.list("").iter().for_each(|quota| pending.add(Key::of(quota))));
    let controller = Controller { api, queue, watches: Mutex::default() };
    let sync = async |key: Key| match quotas.get(&key) {
        Some(quota) => controller.sync(&quota).await,
        None => {
            controller.watches.lock().remove(&key);
            Ok(())
        }
    };
    controller.queue.work(&controller.api, &sync).await;
}

impl Controller {
    async fn sync(&self, quota: &Value) -> Result {
        let hard = quota.at("spec.hard");
        let (mut used, names) = (Amounts::new(), hard.entries().map(|(name, _)| name));
        for collection in BTreeSet::from_iter(names.filter_map(|name| usage::collection_of(name))) {
            let Some(resource) = self.resource_of(collection) else { continue };
            self.watch(quota, &resource, collection).filled().await;
            // A cache could lack an object that the server has already charged for.
            let list = self.api.client.get(&resource.path(quota.namespace(), "")).await?;
            let limited = hard.entries().filter(|(name, _)| usage::collection_of(name) == Some(collection));
            used.extend(limited.map(|(name, _)| (name.clone(), 0.into())));
            for mut object in list["items"].items().iter().cloned() {
                object.set("kind", &resource.kind);
                if object.is_being_deleted() && usage::of(collection, &object).contains_key(usage::PODS) {
                    self.queue.add_after(Key::of(quota), RESYNC);
                }
                for (name, amount) in
                    usage::of(collection, &object).into_iter().filter(|_| usage::is_in_scope(quota, &object))
                {
                    used.entry(name).and_modify(|total| *total = *total + amount);
                }
            }
        }
        let used: Map = used.into_iter().map(|(name, total)| (name, total.to_string())).collect();
        let mut updated = quota.clone();
        updated["status"].set("hard", hard);
        updated["status"].set("used", (!used.is_empty()).then_some(used));
        if updated != *quota {
            self.api.update_part(&QUOTAS, "status", &updated).await.tolerate(&[404])?;
        }
        Ok(())
    }

    fn resource_of(&self, collection: &str) -> Option<Resource> {
        let mut builtin = Served::builtin().iter();
        let custom = || Served::by(&self.api.cache(&DEFINITIONS).get(&Key::new("", collection))?);
        let served = builtin.find(|it| qualified(&it.resource.plural, it.group()) == collection).cloned();
        served.or_else(custom).filter(|served| served.namespaced).map(|served| served.resource)
    }

    fn watch(&self, quota: &Value, resource: &Resource, collection: &str) -> Arc<PrivateCache> {
        let start = || {
            let cache = self.api.private_cache(resource, quota.namespace());
            let (queue, key, collection) = (self.queue.clone(), Key::of(quota), collection.to_owned());
            cache.on_change(move |before, after| {
                let usage = |it: &Value| (usage::of(&collection, it), it.is_being_deleted());
                if before.is_some() && before.map(usage) != after.map(usage) {
                    queue.add(key.clone());
                }
            });
            Arc::new(cache)
        };
        self.watches
            .lock()
            .entry(Key::of(quota))
            .or_default()
            .entry(resource.clone())
            .or_insert_with(start)
            .clone()
    }
}
