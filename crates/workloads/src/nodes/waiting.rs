//! Who is waiting for which object, so that its arrival wakes them and nobody else.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;
use shakedown_objects::Value;

use crate::runtime::{Cache, Key, Queue};

pub(super) struct Awaited {
    cache: Arc<Cache>,
    waiting: Arc<Mutex<HashMap<Key, BTreeSet<Key>>>>,
}

impl Awaited {
    pub fn new(cache: Arc<Cache>, queue: &Queue) -> Self {
        let waiting = Arc::<Mutex<HashMap<Key, BTreeSet<Key>>>>::default();
        let (to_wake, queue) = (waiting.clone(), queue.clone());
        cache.on_each(move |object| {
            to_wake.lock().remove(&Key::of(object)).into_iter().flatten().for_each(|key| queue.add(key))
        });
        Awaited { cache, waiting }
    }

    /// What `judge` has against an object of the pod's namespace, or against its absence. If there is anything,
    /// the object's next change queues the pod.
    pub fn fault(
        &self,
        pod: &Value,
        name: &str,
        judge: impl Fn(Option<Value>) -> Option<String>,
    ) -> Option<String> {
        let key = Key::new(pod.namespace(), name);
        // Under the lock, no change can slip between the look and the note.
        let mut waiting = self.waiting.lock();
        judge(self.cache.get(&key)).inspect(|_| _ = waiting.entry(key).or_default().insert(Key::of(pod)))
    }
}
