//! The keys that a controller has yet to look at.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::hash::Hash;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use super::{Api, Key};

/// How many keys are synced at a time, so that one held request does not stop the rest.
const WORKERS: usize = 16;
const FIRST_RETRY: Duration = Duration::from_millis(5);
const SLOWEST_RETRY: Duration = Duration::from_secs(10);

/// A key waits once however often it is added, and is never synced twice at the same time.
pub(crate) struct Queue<K = Key>(Arc<(Mutex<State<K>>, Notify)>);

struct State<K> {
    ready: VecDeque<K>,
    /// Ready, or to be ready again when its present sync ends.
    wanted: HashSet<K>,
    syncing: HashSet<K>,
    later: BTreeMap<Instant, Vec<K>>,
}

impl<K> Clone for Queue<K> {
    fn clone(&self) -> Self {
        Queue(self.0.clone())
    }
}

impl<K: Clone + Eq + Hash> State<K> {
    fn add(&mut self, key: K) {
        if self.wanted.insert(key.clone()) && !self.syncing.contains(&key) {
            self.ready.push_back(key);
        }
    }

    fn take(&mut self) -> Option<K> {
        while let Some(due) = self.later.first_entry().filter(|entry| *entry.key() <= Instant::now()) {
            due.remove().into_iter().for_each(|key| self.add(key));
        }
        let key = self.ready.pop_front()?;
        self.syncing.insert(key.clone());
        Some(key)
    }

    fn finish(&mut self, key: K) {
        self.syncing.remove(&key);
        if self.wanted.contains(&key) {
            self.ready.push_back(key);
        }
    }
}

impl<K: Clone + Eq + Hash> Queue<K> {
    pub fn new() -> Self {
        let state = State {
            ready: VecDeque::new(),
            wanted: HashSet::new(),
            syncing: HashSet::new(),
            later: BTreeMap::new(),
        };
        Queue(Arc::new((Mutex::new(state), Notify::new())))
    }

    pub fn add(&self, key: K) {
        self.0.0.lock().add(key);
        self.0.1.notify_one();
    }

    pub fn add_after(&self, key: K, delay: Duration) {
        // A time too far off to be told never comes.
        if let Some(due) = Instant::now().checked_add(delay) {
            self.0.0.lock().later.entry(due).or_default().push(key);
            self.0.1.notify_one();
        }
    }

    /// Syncs keys for ever, each once the controller's caches have caught up. A failure is retried with back-off.
    pub async fn work<E, F>(&self, api: &Api, sync: impl Fn(K) -> F)
    where
        F: Future<Output = Result<(), E>>,
    {
        let (state, added) = &*self.0;
        let attempt = async |key: K| {
            api.caught_up().await;
            state.lock().wanted.remove(&key);
            let succeeded = sync(key.clone()).await.is_ok();
            (key, succeeded)
        };
        let (mut running, mut failures) = (FuturesUnordered::new(), HashMap::<K, u32>::new());
        loop {
            let room = WORKERS - running.len();
            running.extend(std::iter::from_fn(|| state.lock().take()).take(room).map(&attempt));
            let due = state.lock().later.keys().next().copied().filter(|_| running.len() < WORKERS);
            tokio::select! {
                Some((key, succeeded)) = running.next() => {
                    state.lock().finish(key.clone());
                    if succeeded {
                        failures.remove(&key);
                    } else {
                        let count = failures.entry(key.clone()).or_default();
                        self.add_after(key, FIRST_RETRY.saturating_mul(2u32.saturating_pow(*count)).min(SLOWEST_RETRY));
                        *count += 1;
                    }
                }
                () = added.notified() => {}
                () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => {}
            }
        }
    }
}
