//! The keys that a controller has yet to look at.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::hash::Hash;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use parking_lot::Mutex;
use shakedown_clock::{Clock, Timing};
use tokio::sync::Notify;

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
    later: BTreeMap<(Duration, Timing), Vec<K>>,
    /// When each of those is due.
    timers: HashMap<K, (Duration, Timing)>,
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
        while let Some(due) =
            self.later.first_entry().filter(|entry| entry.key().0 <= Clock::current().elapsed())
        {
            for key in due.remove() {
                self.timers.remove(&key);
                self.add(key);
            }
        }
        let key = self.ready.pop_front()?;
        self.syncing.insert(key.clone());
        Some(key)
    }

    /// A key keeps only its first timer, since each sync sets the one that it needs next.
    fn add_at(&mut self, key: K, timer: (Duration, Timing)) {
        match self.timers.get(&key) {
            Some(first) if *first <= timer => return,
            Some(replaced) => {
                self.later.entry(*replaced).or_default().retain(|other| *other != key);
                self.later.extract_if(replaced..=replaced, |_, keys| keys.is_empty()).for_each(drop);
            }
            None => {}
        }
        self.timers.insert(key.clone(), timer);
        self.later.entry(timer).or_default().push(key);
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
            timers: HashMap::new(),
        };
        Queue(Arc::new((Mutex::new(state), Notify::new())))
    }

    pub fn add(&self, key: K) {
        self.0.0.lock().add(key);
        self.0.1.notify_one();
    }

    pub fn add_after(&self, key: K, delay: Duration) {
        self.add_at(key, Clock::current().elapsed().saturating_add(delay), Timing::Exact);
    }

    /// `due` is by [`Clock::elapsed`].
    pub fn add_at(&self, key: K, due: Duration, timing: Timing) {
        self.0.0.lock().add_at(key, (due, timing));
        self.0.1.notify_one();
    }

    /// Syncs keys for ever, each once the controller's caches have caught up. A failure is retried with back-off.
    pub async fn work<E, F>(&self, api: &Api, sync: impl Fn(K) -> F)
    where
        F: Future<Output = Result<(), E>>,
    {
        let ((state, added), clock) = (&*self.0, Clock::current());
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
            let timer = state.lock().later.keys().next().copied().filter(|_| running.len() < WORKERS);
            let (due, timing) = timer.unwrap_or((Duration::MAX, Timing::Loose));
            tokio::select! {
                Some((key, succeeded)) = running.next() => {
                    state.lock().finish(key.clone());
                    if succeeded {
                        failures.remove(&key);
                    } else {
                        let count = failures.entry(key.clone()).or_default();
                        let pause = FIRST_RETRY.saturating_mul(2u32.saturating_pow(*count)).min(SLOWEST_RETRY);
                        self.add_at(key, clock.elapsed() + pause, Timing::Loose);
                        *count += 1;
                    }
                }
                () = added.notified() => {}
                () = clock.sleep_until(due, timing), if timer.is_some() => {}
            }
        }
    }
}
