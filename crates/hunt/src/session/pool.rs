//! Many runs at once, each on a thread of its own.
//!
//! Runs share nothing. One thread for a run's cluster, gateway and driver also means that the driver never
//! takes the cluster for quiet while the gateway is waiting for a core. And a private network is that thread's.

use std::cell::Cell;
use std::num::NonZero;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use crate::history::Record;
use crate::model::error::{Error, Result};
use crate::run::{self, Job};

/// A run spends much of its time asleep, so a core bears several. How many depends on the controllers.
const BUSY_RUNS_PER_CORE: RangeInclusive<usize> = 3..=10;
/// So many are awake on average. With fewer, all of them would too often be asleep at once.
const AWAKE_RUNS_PER_CORE: f64 = 2.5;
/// Runs that only wait out their patience cost memory and no CPU.
const LIVE_RUNS_PER_CORE: usize = 12;
const STACK_BYTES: usize = 16 << 20;

/// The right to make one run.
pub(super) struct Ticket {
    live: OwnedSemaphorePermit,
    busy: OwnedSemaphorePermit,
}

pub(super) struct Pool {
    cores: usize,
    widths: RangeInclusive<usize>,
    /// How many permits `busy` has, taken or not.
    width: Cell<usize>,
    busy: Arc<Semaphore>,
    live: Arc<Semaphore>,
}

impl Pool {
    /// With `jobs`, never more than that many runs exist at a time.
    pub fn new(jobs: Option<NonZero<usize>>) -> Self {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let [narrowest, widest, live] =
            [*BUSY_RUNS_PER_CORE.start(), *BUSY_RUNS_PER_CORE.end(), LIVE_RUNS_PER_CORE]
                .map(|per_core| jobs.map_or(cores * per_core, NonZero::get).min(Semaphore::MAX_PERMITS));
        let (busy, live) = (Arc::new(Semaphore::new(narrowest)), Arc::new(Semaphore::new(live)));
        Pool { cores, widths: narrowest..=widest, width: narrowest.into(), busy, live }
    }

    /// How many runs are to go at once.
    pub fn width(&self) -> usize {
        self.width.get()
    }

    /// Takes one step towards the width that suits a finished run. On full cores runs stay awake longer, which
    /// narrows it again.
    pub fn adapt_to(&self, record: &Record) {
        let (width, suited) =
            (self.width(), AWAKE_RUNS_PER_CORE * self.cores as f64 / record.conduct.share_awake);
        if (width as f64) < suited && width < *self.widths.end() {
            self.busy.add_permits(1);
            self.width.set(width + 1);
        } else if (width as f64) > suited && width > *self.widths.start() {
            self.width.set(width - self.busy.forget_permits(1));
        }
    }

    pub async fn ticket(&self) -> Ticket {
        let live = self.live.clone().acquire_owned().await.expect("it is never closed");
        Ticket { live, busy: self.busy.clone().acquire_owned().await.expect("it is never closed") }
    }

    /// Dropping the future ends the run, and returns once its processes and files are gone.
    pub async fn run<T: Send + 'static>(
        &self,
        Ticket { live: _live, busy }: Ticket,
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
                        outcome = run::perform(&job, busy) => Some(outcome),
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
