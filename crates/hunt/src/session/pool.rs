//! Many runs at once, each on a thread of its own.
//!
//! Runs share nothing. One thread for a run's cluster, gateway and driver also means that the driver never
//! takes the cluster for quiet while the gateway is waiting for a core. And a private network is that thread's.

use std::num::NonZero;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use crate::history::Record;
use crate::model::error::{Error, Result};
use crate::run::{self, Job};

/// On the virtual clock a run sleeps only between its looks, and on the real one for most of its time.
const VIRTUAL_RUNS_PER_CORE: usize = 2;
const REAL_RUNS_PER_CORE: usize = 8;
const STACK_BYTES: usize = 16 << 20;

/// The right to make one run.
pub(super) type Ticket = OwnedSemaphorePermit;

pub(super) struct Pool {
    /// How many runs go at once.
    pub width: usize,
    tickets: Arc<Semaphore>,
}

impl Pool {
    pub fn new(jobs: Option<NonZero<usize>>, is_virtual: bool) -> Self {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let suited = cores * if is_virtual { VIRTUAL_RUNS_PER_CORE } else { REAL_RUNS_PER_CORE };
        let width = jobs.map_or(suited, NonZero::get).min(Semaphore::MAX_PERMITS);
        Pool { width, tickets: Arc::new(Semaphore::new(width)) }
    }

    pub async fn ticket(&self) -> Ticket {
        self.tickets.clone().acquire_owned().await.expect("it is never closed")
    }

    /// Dropping the future ends the run, and returns once its processes and files are gone.
    pub async fn run<T: Send + 'static>(
        &self,
        _ticket: Ticket,
        job: Job,
        read: fn(&Job, Record) -> T,
    ) -> Result<T> {
        let (mut report, reported) = oneshot::channel();
        let work = move || {
            let runtime = job
                .scenario
                .enter_network()
                .and_then(|()| tokio::runtime::Builder::new_current_thread().enable_all().build());
            let outcome = runtime.map_err(Error::machine("start a run")).map(|runtime| {
                runtime.block_on(async {
                    tokio::select! {
                        outcome = run::perform(&job) => Some(outcome),
                        () = report.closed() => None,
                    }
                })
            });
            if let Some(outcome) = outcome.unwrap_or_else(|error| Some(Err(error))) {
                let _ = report.send(outcome.map(|record| read(&job, record)));
            }
        };
        let thread = thread::Builder::new().name("run".to_owned()).stack_size(STACK_BYTES).spawn(work);
        let mut running =
            Running { reported, thread: Some(thread.map_err(Error::machine("start a thread"))?) };
        (&mut running.reported)
            .await
            .map_err(|_| Error::Machine("a run panicked, which is a bug in shakedown".to_owned()))?
    }
}

struct Running<T> {
    reported: oneshot::Receiver<Result<T>>,
    thread: Option<JoinHandle<()>>,
}

impl<T> Drop for Running<T> {
    fn drop(&mut self) {
        self.reported.close();
        // A panic has been printed already, and reported as an error.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
