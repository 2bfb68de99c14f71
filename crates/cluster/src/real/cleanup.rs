//! Removes the runs' objects, and no others.
//!
//! It goes in rounds, since the cluster's own controllers are at work meanwhile. Every request names the UID or the
//! version that it means. Nothing waits for the garbage collector or the namespace controller, which are slow.

use std::time::Duration;

use futures::{StreamExt, stream};
use http::Method;
use shakedown_objects::{Value, list, object};
use tokio::time::{Instant, sleep, timeout};

use super::copy::{self, Copy};
use super::dependence::{self, Dependents};
use super::ledger::{self, Entry, label};
use super::mirror::{self, Mirror};
use super::{Traits, discovery, restore};

const ROUND: Duration = Duration::from_millis(100);
/// How long something may take to go: a pod on a real node, a volume, another controller's finalizer.
const PATIENCE: Duration = Duration::from_secs(60);
/// The same, once the server has stopped answering.
const PATIENCE_WITH_THE_SERVER: Duration = Duration::from_secs(10);
const REQUESTS_AT_ONCE: usize = 8;

/// Gives what is left, each with the reason.
pub(super) async fn clean_up(mirror: &Mirror, traits: &Traits) -> Vec<String> {
    drop(timeout(PATIENCE, mirror.writes_underway.write()).await);
    // Without the server nothing can be removed either, which is told below.
    let _ = mirror.catch_up().await;
    // Nobody answers the run's webhooks any more, so they go before anything that they would be asked about.
    remove(mirror, traits, |entry| entry.collection.ends_with(".admissionregistration.k8s.io")).await;
    let mut left = restore::restore(mirror).await;
    let failure = remove(mirror, traits, |_| true).await;
    mirror.change(|copy| {
        let dependents = Dependents::find(copy);
        let explain = |Entry { object, .. }: &Entry| {
            let finalizers = object.finalizers().collect::<Vec<_>>().join(", ");
            let reason = match (dependents.of(object), &failure) {
                (Some(stranger), _) => {
                    let bond =
                        if copy::is_container(object) { "it holds" } else { "removing it would affect" };
                    format!("{bond} {}, which the run did not make", label(stranger))
                }
                (None, Some(failure)) => failure.clone(),
                _ if !finalizers.is_empty() => format!("it waits for {finalizers}"),
                _ => format!("it did not go within {PATIENCE:?}"),
            };
            format!("{}: {reason}", label(object))
        };
        left.extend(doomed(copy).into_iter().map(explain));
        copy.ledger.forget_the_past();
    });
    left
}

/// The volumes that a real provisioner has made and is told to keep. Their objects are all that leads to the disks.
pub(super) fn is_retained(entry: &Entry) -> bool {
    is_provisioned(entry) && entry.object.at("spec.persistentVolumeReclaimPolicy") != "Delete"
}

fn is_provisioned(entry: &Entry) -> bool {
    entry.collection == "persistentvolumes" && !entry.came_through_the_gateway
}

/// Oldest first, so that an owner does not outlive what it would make again.
fn doomed(copy: &Copy) -> Vec<&Entry> {
    let is_part_of_what_stays = |object: &Value| {
        let namespace = copy.get("namespaces", "", object.namespace());
        ledger::comes_with_a_namespace(object) && namespace.is_some_and(|it| !it.is_being_deleted())
    };
    let stays = |entry: &Entry| {
        copy.ledger.kept.contains(entry.object.uid())
            || is_retained(entry)
            || is_part_of_what_stays(&entry.object)
    };
    let mut entries: Vec<_> = copy.ledger.living.values().filter(|entry| !stays(entry)).collect();
    entries.sort_by_key(|entry| entry.born_at);
    entries
}

/// Gives the last failure of a request, if it gave up.
async fn remove(mirror: &Mirror, traits: &Traits, is_meant: impl Fn(&Entry) -> bool) -> Option<String> {
    let (began, mut answered_at, mut failure) = (Instant::now(), Instant::now(), None);
    let can_go = |copy: &Copy| -> Vec<Entry> {
        let entries = doomed(copy).into_iter().filter(|entry| is_meant(entry));
        let dependents = Dependents::find(copy);
        entries.filter(|entry| dependents.of(&entry.object).is_none()).cloned().collect()
    };
    while began.elapsed() < PATIENCE && answered_at.elapsed() < PATIENCE_WITH_THE_SERVER {
        let objects: Vec<_> = can_go(&mirror.read()).into_iter().map(|entry| entry.object).collect();
        if let Err(cause) = dependence::refresh(mirror, &objects).await {
            failure = Some(cause.to_string());
            sleep(ROUND).await;
            continue;
        }
        let (is_done, requests) = {
            let copy = mirror.read();
            let entries = can_go(&copy);
            (
                entries.is_empty(),
                entries.iter().flat_map(|entry| requests(&copy, entry, traits)).collect::<Vec<_>>(),
            )
        };
        if is_done {
            return None;
        }
        if requests.is_empty() {
            answered_at = Instant::now();
        }
        let ask = |(method, path, body): Request| async move { mirror.link.ask(method, &path, &body).await };
        for answer in stream::iter(requests).map(ask).buffered(REQUESTS_AT_ONCE).collect::<Vec<_>>().await {
            answered_at = if answer.is_ok() { Instant::now() } else { answered_at };
            // An object that has gone or moved on is looked at again in the next round.
            let is_overtaken = answer.as_ref().is_ok_and(|answer| matches!(answer.code.as_u16(), 404 | 409));
            if let Some(cause) = answer.and_then(|answer| answer.accepted()).err().filter(|_| !is_overtaken) {
                failure = Some(cause.to_string());
            }
        }
        // What the cluster's controllers were in the middle of making must show first.
        sleep(ROUND).await;
        let _ = mirror.catch_up().await;
    }
    failure
}

type Request = (Method, String, Value);

/// What brings an object nearer to its end.
fn requests(copy: &Copy, entry: &Entry, traits: &Traits) -> Option<Request> {
    let Entry { collection, object, .. } = entry;
    let path = discovery::path(&copy.collections[collection].facts, object.namespace(), object.name());
    let is_empty = || copy.ledger.living.values().all(|it| !copy::holds(object, &it.collection, &it.object));
    // Only a real kubelet has containers to stop.
    let grace = i64::from(collection == "pods" && traits.has_real_nodes);
    if !object.is_being_deleted() || object.at("metadata.deletionGracePeriodSeconds").int() > grace {
        let options = object! {
            "preconditions" => object! { "uid" => object.uid() },
            "propagationPolicy" => "Background",
            "gracePeriodSeconds" => grace,
        };
        let is_due = !is_provisioned(entry) && (collection != mirror::DEFINITIONS || is_empty());
        return is_due.then_some((Method::DELETE, path, options));
    }
    let (abandoned, others): (Vec<_>, Vec<_>) =
        object.finalizers().partition(|name| is_abandoned(name, copy, traits));
    if !abandoned.is_empty() {
        let others: Value = others.into_iter().collect();
        let metadata = object! { "resourceVersion" => object.resource_version(), "finalizers" => others };
        return Some((Method::PATCH, path, object! { "metadata" => metadata }));
    }
    (collection == "namespaces" && is_empty()).then(|| {
        let mut finalized = object.clone();
        finalized["spec"].set("finalizers", list![]);
        (Method::PUT, format!("{path}/finalize"), finalized)
    })
}

/// Whether nobody is left to remove a finalizer. Kubernetes adds some of its own to what comes through the gateway.
fn is_abandoned(finalizer: &str, copy: &Copy, traits: &Traits) -> bool {
    match finalizer {
        "orphan" | "foregroundDeletion" | "batch.kubernetes.io/job-tracking" => true,
        "customresourcecleanup.apiextensions.k8s.io" => false,
        _ if finalizer.starts_with("kubernetes.io/") => !traits.has_controllers,
        _ => copy.ledger.finalizers.contains(finalizer),
    }
}
