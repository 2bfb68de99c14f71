//! The node load test: the check-ins of nodes in a large, steady cluster, while others list and watch them.
//!
//! Every answer is checked, so a server that is fast and wrong fails.

mod nodes;
mod pace;
mod report;
mod session;
mod watcher;
mod worker;

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use http::Method;
use shakedown_remote::Link;
use tokio::sync::watch;
use tokio::task::JoinSet;

pub use report::{Latencies, Report, Watched};

use report::Sort;
use report::Work;
use session::{Session, Shared};

const LISTS_PER_LISTER: usize = 10_000;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Each owns one node.
    pub workers: usize,
    /// The nodes beyond a worker's first stay idle.
    pub nodes_per_worker: usize,
    /// Whether a worker lists all nodes now and then, beside its own.
    pub workers_list_all: bool,
    pub listers: usize,
    pub watchers: usize,
    pub iterations: usize,
    /// The most requests in a second.
    pub rate: u32,
    pub in_protobuf: bool,
    /// Whether the nodes stay in the cluster afterwards.
    pub keeps_nodes: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            workers: 400,
            nodes_per_worker: 6,
            workers_list_all: true,
            listers: 5,
            watchers: 50,
            iterations: 10_000,
            rate: 10_000,
            in_protobuf: true,
            keeps_nodes: false,
        }
    }
}

impl Options {
    fn nodes(&self) -> usize {
        self.workers.saturating_mul(self.nodes_per_worker)
    }
}

/// Runs the test, and removes its nodes also if `stop` ends it early. Then there is no report.
pub async fn run(link: Link, options: Options, stop: impl Future<Output = ()>) -> io::Result<Option<Report>> {
    let shared = Arc::new(Shared::new(link, options));
    nodes::check_that_the_names_are_free(&shared).await?;
    let mut made = 0;
    let outcome = tokio::select! {
        report = async { nodes::make(&shared, &mut made).await?; measure(&shared).await } => report.map(Some),
        () = stop => Ok(None),
    };
    let removal = if shared.options.keeps_nodes { Ok(()) } else { nodes::remove(&shared, made).await };
    outcome.and_then(|report| removal.map(|()| report))
}

async fn measure(shared: &Arc<Shared>) -> io::Result<Report> {
    let options = &shared.options;
    let (announce, outcome) = watch::channel(None);
    let mut watchers = JoinSet::new();
    for _ in 0..options.watchers {
        watchers.spawn(watcher::Watcher::open(shared).await?.follow(outcome.clone()));
    }

    let began = Instant::now();
    let mut listers = JoinSet::new();
    (0..options.listers).for_each(|number| _ = listers.spawn(list_now_and_then(shared.clone(), number)));
    let workers: JoinSet<Work> =
        (0..options.workers).map(|node| worker::work(shared.clone(), node)).collect();
    let work = workers.join_all().await.into_iter().fold(Work::default(), Work::and);
    let elapsed = began.elapsed();
    listers.shutdown().await;

    announce.send_replace(Some(work));
    let watchers = watchers.join_all().await;
    Ok(shared.tally.lock().report(elapsed, work, watchers))
}

async fn list_now_and_then(shared: Arc<Shared>, number: usize) {
    let mut session = Session::new(&shared);
    for _ in 0..LISTS_PER_LISTER {
        if let Err(cause) = session.accepted(Sort::ListByLister, Method::GET, nodes::PATH, None).await {
            return shared.tally.lock().fail(format!("lister {number}: {cause}"));
        }
        tokio::time::sleep(Duration::from_millis(1500 + 10 * number as u64)).await;
    }
}
