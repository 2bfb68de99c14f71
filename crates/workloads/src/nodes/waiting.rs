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

    /// Whether the pod's namespace has that object, fit for use. If not, its next change queues the pod.
    pub fn has(&self, pod: &Value, name: &Value, is_fit: impl Fn(&Value) -> bool) -> bool {
        let key = Key::new(pod.namespace(), name.text());
        // Under the lock, no change can slip between the look and the note.
        let mut waiting = self.waiting.lock();
        let found = self.cache.get(&key).is_some_and(|object| is_fit(&object));
        if !found {
            waiting.entry(key).or_default().insert(Key::of(pod));
        }
        found
    }
}
