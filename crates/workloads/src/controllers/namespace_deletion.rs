//! Empties a namespace that is being deleted, reports what is left in it, and then lets it go.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use http::Method;
use parking_lot::Mutex;
use shakedown_clock::{Clock, Timing};
use shakedown_objects::{Value, object};

use crate::pods::has_ended;
use crate::runtime::{
    Api, Cache, DEFINITIONS, Key, NAMESPACES, PODS, PrivateCache, Queue, Result, Served, Tolerate,
};
use crate::time::{time_left, time_of};

const FINALIZER: &str = "kubernetes";
const REMAINING_PODS: &str = "pods.";

/// The resources that still have objects in a namespace, each as `plural.group`.
type Remains = Vec<(String, PrivateCache)>;

/// The real controller takes the resources in the order of a Go map, so any order may come.
#[derive(Clone, Default)]
pub struct SweepOrder(Arc<AtomicU64>);

impl SweepOrder {
    /// Picks the order in which the resources of a deleted namespace go, after its pods. 0 is that of discovery.
    pub fn set(&self, seed: u64) {
        self.0.store(seed, Ordering::Relaxed);
    }

    /// Which of two resources is first depends on the seed and their names alone, so a saved seed keeps its meaning.
    fn arrange(&self, resources: &mut [&Served]) {
        const SCATTER: u64 = 0x9e37_79b9_7f4a_7c15;
        let mix = |rank: u64, byte: u8| (rank ^ u64::from(byte)).wrapping_mul(SCATTER).rotate_left(29);
        let seed = self.0.load(Ordering::Relaxed);
        if seed != 0 {
            let start = seed.wrapping_mul(SCATTER);
            resources.sort_by_cached_key(|served| {
                served.resource.plural.bytes().chain(served.group().bytes()).fold(start, mix)
            });
        }
    }
}

struct Deleter {
    api: Api,
    order: SweepOrder,
    namespaces: Arc<Cache>,
    definitions: Arc<Cache>,
    queue: Queue,
    /// Watched between syncs, so that waiting for them takes no request.
    remains: Mutex<HashMap<Key, Remains>>,
}

pub(super) async fn run(api: Api, order: SweepOrder) {
    let (namespaces, definitions, queue) = (api.cache(&NAMESPACES), api.cache(&DEFINITIONS), Queue::new());
    let pending = queue.clone();
    namespaces.on_each(move |namespace| {
        if namespace.is_being_deleted() {
            pending.add(Key::of(namespace));
        }
    });
    let deleter = Deleter { api, order, namespaces, definitions, queue, remains: Mutex::default() };
    deleter.queue.work(&deleter.api, |key| deleter.sync(key)).await;
}

impl Deleter {
    async fn sync(&self, key: Key) -> Result {
        let mut remains = self.remains.lock().remove(&key).unwrap_or_default();
        let is_held = |namespace: &Value| {
            namespace.is_being_deleted()
                && namespace.at("spec.finalizers").texts().any(|name| name == FINALIZER)
        };
        let Some(namespace) = self.namespaces.get(&key).filter(is_held) else { return Ok(()) };

        remains.retain(|(_, cache)| !cache.list("").is_empty());
        // A create that was admitted just before the deletion began may be stored after a sweep.
        let has_latecomer =
            remains.iter().flat_map(|(_, cache)| cache.list("")).any(|object| !object.is_being_deleted());
        let mut failures = Vec::new();
        if remains.is_empty() || has_latecomer {
            (remains, failures) = self.sweep(&key).await;
        }
        let mut reported = namespace.clone();
        let complaints =
            failures.iter().map(ToString::to_string).chain(self.overdue_pods(&namespace, &remains));
        conditions(&remains, complaints.collect())
            .into_iter()
            .for_each(|condition| reported.set_condition(condition));
        let is_empty = remains.is_empty();
        if !is_empty && failures.is_empty() {
            self.remains.lock().insert(key, remains);
        }
        if reported != namespace {
            reported = self.api.update_part(&NAMESPACES, "status", &reported).await?;
        }
        if let Some(failure) = failures.pop() {
            return Err(failure);
        }
        if is_empty {
            let others: Value =
                namespace.at("spec.finalizers").texts().filter(|name| *name != FINALIZER).collect();
            reported["spec"].set("finalizers", others);
            self.api.update_part(&NAMESPACES, "finalize", &reported).await.tolerate(&[404])?;
        }
        Ok(())
    }

    /// A complaint if pods outlast the longest of their grace periods, as on a lost node, and no finalizer explains it.
    fn overdue_pods(&self, namespace: &Value, remains: &Remains) -> Option<String> {
        let pods = remains.iter().find(|(resource, _)| resource == REMAINING_PODS)?.1.list("");
        if pods.iter().any(|pod| pod.finalizers().next().is_some()) {
            return None;
        }
        let running = pods.iter().filter(|pod| !has_ended(pod));
        let grace = running.map(|pod| pod.at("spec.terminationGracePeriodSeconds").int()).max()?;
        if let Some(left) = time_left(time_of(namespace.at("metadata.deletionTimestamp"))?, grace) {
            self.queue.add_at(
                Key::of(namespace),
                Clock::current().elapsed().saturating_add(left),
                Timing::Loose,
            );
            return None;
        }
        Some(format!(
            "unexpected items still remain in namespace: {} for gvr: /v1, Resource=pods",
            namespace.name()
        ))
    }

    /// Pods go first, and the rest only once they are gone, so that none outlives its network policy.
    async fn sweep(&self, key: &Key) -> (Remains, Vec<shakedown_gateway::RequestError>) {
        let custom: Vec<Served> = self.definitions.list("").iter().filter_map(Served::by).collect();
        let namespaced = Served::builtin().iter().chain(&custom).filter(|served| served.namespaced);
        let (pods, mut others): (Vec<_>, Vec<_>) = namespaced.partition(|served| served.resource == PODS);
        self.order.arrange(&mut others);
        let (mut remains, mut failures) = (Remains::new(), Vec::new());
        for stage in [pods, others] {
            for served in stage {
                match self.delete_all(served, key).await {
                    Ok(left) => remains.extend(
                        left.map(|cache| (format!("{}.{}", served.resource.plural, served.group()), cache)),
                    ),
                    Err(failure) => failures.push(failure),
                }
            }
            remains.retain(|(_, cache)| !cache.list("").is_empty());
            if !remains.is_empty() || !failures.is_empty() {
                break;
            }
        }
        (remains, failures)
    }

    /// If there was anything to delete, returns a cache of what is left.
    async fn delete_all(&self, served: &Served, key: &Key) -> Result<Option<PrivateCache>> {
        let (path, options) =
            (served.resource.path(&key.name, ""), object! { "propagationPolicy" => "Background" });
        let deleted = self
            .api
            .client
            .send(Method::DELETE, &path, "application/json", &options)
            .await
            .tolerate(&[404])?;
        if deleted.is_none_or(|list| list["items"].is_empty()) {
            return Ok(None);
        }
        let cache = self.api.private_cache(&served.resource, &key.name);
        cache.filled().await;
        let (queue, key) = (self.queue.clone(), key.clone());
        cache.on_change(move |before, after| {
            if before.is_some() || !after.is_some_and(Value::is_being_deleted) {
                queue.add(key.clone());
            }
        });
        Ok(Some(cache))
    }
}

fn conditions(remains: &Remains, failures: Vec<String>) -> [Value; 5] {
    let (mut resources, mut finalizers) = (Vec::new(), BTreeMap::<String, usize>::new());
    // The real controller, too, reports nothing while it waits for the pods.
    for (resource, cache) in remains.iter().filter(|(resource, _)| resource != REMAINING_PODS) {
        let objects = cache.list("");
        resources.push(format!("{resource} has {} resource instances", objects.len()));
        objects
            .iter()
            .flat_map(Value::finalizers)
            .for_each(|name| *finalizers.entry(name.into()).or_default() += 1);
    }
    let finalizers = finalizers.iter().map(|(name, count)| format!("{name} in {count} resource instances"));
    let failed = format!("Failed to delete all resource types, {} remaining", failures.len());

    let condition = |name: &str, status: &str, (reason, message): (&str, &str)| {
        object! { "type" => name, "status" => status, "reason" => reason, "message" => message }
    };
    let unless_any = |name, fine, (reason, lead): (&str, &str), mut problems: Vec<String>| {
        problems.sort();
        if problems.is_empty() {
            condition(name, "False", fine)
        } else {
            condition(name, "True", (reason, &format!("{lead}: {}", problems.join(", "))))
        }
    };
    [
        condition(
            "NamespaceDeletionDiscoveryFailure",
            "False",
            ("ResourcesDiscovered", "All resources successfully discovered"),
        ),
        condition(
            "NamespaceDeletionGroupVersionParsingFailure",
            "False",
            ("ParsedGroupVersions", "All legacy kube types successfully parsed"),
        ),
        unless_any(
            "NamespaceDeletionContentFailure",
            ("ContentDeleted", "All content successfully deleted, may be waiting on finalization"),
            ("ContentDeletionFailed", &failed),
            failures,
        ),
        unless_any(
            "NamespaceContentRemaining",
            ("ContentRemoved", "All content successfully removed"),
            ("SomeResourcesRemain", "Some resources are remaining"),
            resources,
        ),
        unless_any(
            "NamespaceFinalizersRemaining",
            ("ContentHasNoFinalizers", "All content-preserving finalizers finished"),
            ("SomeFinalizersRemain", "Some content in the namespace has finalizers remaining"),
            finalizers.collect(),
        ),
    ]
}
