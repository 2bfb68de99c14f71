//! A history that is still being written.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use shakedown_clock::Clock;
use shakedown_gateway::{Call, Traffic};
use shakedown_objects::route::RequestId;
use tokio::sync::Notify;

use super::cluster::Cluster;
use crate::history::{Entry, History};
use crate::model::world::Change;

pub(super) struct Journal {
    clock: Clock,
    /// By that clock.
    pub began: Duration,
    history: Mutex<History>,
    /// The requests as the gateway has them, with which one can be sent again.
    originals: Mutex<HashMap<RequestId, Arc<Call>>>,
    written: Notify,
}

impl Journal {
    /// Records a cluster from now on.
    pub fn follow(cluster: &Cluster) -> Arc<Journal> {
        let (history, originals, written) = Default::default();
        let clock = cluster.clock();
        let (began, time_of_day) = (clock.elapsed(), clock.now().as_duration().unsigned_abs());
        let journal = Arc::new(Journal { clock, began, history, originals, written });
        let (for_traffic, for_changes) = (journal.clone(), journal.clone());
        cluster.gateway().trace(move |traffic| for_traffic.note(traffic));
        let start = cluster.observe(move |change| {
            let shakedown_cluster::Change { revision, before, after, origin } = change.clone();
            for_changes.write(Entry::Change(Change { revision, before, after, origin }));
        });
        journal.history.lock().start = start;
        journal.history.lock().began = time_of_day;
        journal
    }

    fn note(&self, traffic: Traffic) {
        self.write(match traffic {
            Traffic::Request(call) => {
                self.originals.lock().insert(call.id, call.clone());
                Entry::Request(Arc::new(call.as_ref().into()))
            }
            Traffic::Response { request, code, body } => Entry::Response { request, code, body },
            Traffic::Unanswered { request } => Entry::Unanswered { request },
            Traffic::Event { request, frame } => Entry::Event { request, frame },
            Traffic::Webhook { request, webhook, outcome } => Entry::Webhook { request, webhook, outcome },
        });
    }

    /// Since the run began.
    pub fn now(&self) -> Duration {
        self.clock.elapsed() - self.began
    }

    pub fn write(&self, entry: Entry) {
        self.history.lock().push(entry, self.now());
        self.written.notify_one();
    }

    pub fn read(&self) -> impl Deref<Target = History> {
        self.history.lock()
    }

    pub fn original(&self, request: RequestId) -> Option<Arc<Call>> {
        self.originals.lock().get(&request).cloned()
    }

    pub fn take(&self) -> History {
        std::mem::take(&mut self.history.lock())
    }

    /// Returns once something has been written since it last returned. For one reader.
    pub async fn written(&self) {
        self.written.notified().await;
    }
}
