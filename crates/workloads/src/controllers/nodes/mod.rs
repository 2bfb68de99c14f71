//! What the controller manager does about nodes that fail or go, and about the pods on them.

pub(super) mod life_cycle;
pub(super) mod pod_collection;
pub(super) mod taint_eviction;
mod taints;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use shakedown_clock::{Clock, Timing};
use shakedown_objects::{Str, Value};

use crate::runtime::{Cache, Key, Queue};

fn node_key(pod: &Value) -> Key {
    Key::new("", pod.at("spec.nodeName").text())
}

fn pods_on(pods: &Cache, node: &str) -> Vec<Value> {
    let mut pods = pods.list("");
    pods.retain(|pod| pod.at("spec.nodeName") == node);
    pods
}

/// Queues each pod that changes while it is `of_interest` on its node, and all the pods of a node that
/// changes in a way that `matters`.
fn watch_pods(
    (pods, nodes): (&Arc<Cache>, &Arc<Cache>),
    queue: &Queue,
    of_interest: fn(&Value, Option<&Value>) -> bool,
    matters: fn(Option<&Value>, Option<&Value>) -> bool,
) {
    // Caches hold their handlers, so two that held each other would never be freed.
    let (pending, hosts) = (queue.clone(), Arc::downgrade(nodes));
    pods.on_each(move |pod| {
        if hosts.upgrade().is_some_and(|hosts| of_interest(pod, hosts.get(&node_key(pod)).as_ref())) {
            pending.add(Key::of(pod));
        }
    });
    let (pending, guests) = (queue.clone(), Arc::downgrade(pods));
    nodes.on_change(move |before, after| {
        if let Some((node, guests)) =
            before.or(after).zip(guests.upgrade()).filter(|_| matters(before, after))
        {
            pods_on(&guests, node.name()).iter().for_each(|pod| pending.add(Key::of(pod)));
        }
    });
}

/// When the time is up for each object, with its UID.
#[derive(Default)]
struct Countdowns(Mutex<HashMap<Key, (Str, Duration)>>);

impl Countdowns {
    /// Starts one unless it is running. If it is not over, the object is queued for when it will be.
    fn is_over(&self, object: &Value, length: Duration, queue: &Queue) -> bool {
        let (key, now) = (Key::of(object), Clock::current().elapsed());
        let mut running = self.0.lock();
        let due = running.get(&key).filter(|(uid, _)| uid == object.uid()).map(|(_, due)| *due);
        let due = due.unwrap_or(now.saturating_add(length));
        running.insert(key.clone(), (object.uid().into(), due));
        if due > now {
            queue.add_at(key, due, Timing::Exact);
        }
        due <= now
    }

    fn cancel(&self, key: &Key) {
        self.0.lock().remove(key);
    }
}
