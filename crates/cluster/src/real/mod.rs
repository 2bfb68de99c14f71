//! A real cluster behind the gateway.
//!
//! The embedded server tells each change as it makes it, with the request behind it. Here a mirror watches every
//! resource to do the same, a ledger keeps the runs' objects apart from other people's, and a guard
//! keeps the runs' writes away from those.

mod authorship;
mod backlog;
mod cleanup;
mod copy;
mod dependence;
mod discovery;
mod forward;
mod guard;
mod ledger;
mod limits;
mod lock;
mod mirror;
mod restore;
mod sequence;
mod survey;
mod thread;
mod visit;
mod webhooks;
mod writing;

use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fmt, io};

use shakedown_remote::{Kubeconfig, Link};
use tokio::sync::Mutex;

pub use visit::Visit;

use lock::Lock;
use mirror::Mirror;
use thread::Thread;

/// How long a real controller may take to react to a change, besides the time on the network.
const REACTION: Duration = Duration::from_millis(150);
const ROUND_TRIPS_OF_A_REACTION: u32 = 4;

/// A handle on a cluster that someone else runs. The last one [closes](RealCluster::close) it.
#[derive(Clone)]
pub struct RealCluster(Arc<Shared>);

struct Shared {
    mirror: Arc<Mirror>,
    traits: Traits,
    version: String,
    round_trip: Duration,
    terms: Terms,
    doors: Arc<webhooks::Doors>,
    /// Held by one visit at a time. The first takes the lock.
    turn: Arc<Mutex<Option<Lock>>>,
    thread: Thread,
}

/// How the runs may use a cluster.
#[derive(Clone, Copy, Default)]
pub struct Terms {
    /// Each visit brings nodes, a scheduler and a storage class.
    pub simulates_nodes: bool,
    /// A run may change other people's objects, but not delete them. Its changes are taken back afterwards.
    pub allows_changes: bool,
}

#[derive(Clone, Copy)]
struct Traits {
    has_controllers: bool,
    has_real_nodes: bool,
}

impl RealCluster {
    /// The longest that [`Visit::is_working`] stays true while nothing changes.
    pub const LONGEST_SILENCE: Duration = backlog::COLLECTION;

    /// Reads the cluster, and writes nothing.
    pub async fn connect(kubeconfig: Kubeconfig, terms: Terms) -> io::Result<RealCluster> {
        let link = Link::new(kubeconfig);
        let (server, thread) = (link.config.server.clone(), Thread::start()?);
        let connected = thread.run(async {
            let version = link.get("/version").await?["gitVersion"].text().to_owned();
            let asked = Instant::now();
            link.get("/version").await?;
            io::Result::Ok((version, asked.elapsed(), Mirror::start(link).await?))
        });
        let (version, round_trip, mirror) =
            connected.await.map_err(|cause| io::Error::other(format!("cannot use {server}: {cause}")))?;
        let traits = {
            let copy = mirror.read();
            Traits {
                has_controllers: copy.get("serviceaccounts", "default", "default").is_some(),
                has_real_nodes: copy.strangers().any(|(collection, _)| collection == "nodes"),
            }
        };
        if terms.simulates_nodes && traits.has_real_nodes {
            return Err(io::Error::other(
                "the cluster has nodes of its own, so it cannot be given simulated ones",
            ));
        }
        let (doors, turn) = Default::default();
        Ok(RealCluster(Arc::new(Shared { mirror, traits, version, round_trip, terms, doors, turn, thread })))
    }

    /// What people run or keep there, outside the system's namespaces.
    pub fn other_workloads(&self) -> Vec<String> {
        survey::other_workloads(&self.0.mirror.read())
    }

    /// Whether a controller manager has been at work there.
    pub fn has_controllers(&self) -> bool {
        self.0.traits.has_controllers
    }

    /// Its version, if that is one that the embedded cluster knows.
    pub fn kubernetes(&self) -> Option<shakedown_objects::Kubernetes> {
        Vec::from_iter(self.0.version.split('.').take(2)).join(".").parse().ok()
    }

    pub fn has_nodes(&self) -> bool {
        self.0.traits.has_real_nodes || self.0.terms.simulates_nodes
    }

    pub fn simulates_nodes(&self) -> bool {
        self.0.terms.simulates_nodes
    }

    /// The least silence after which its own controllers can be taken to have nothing to add.
    pub fn reaction_time(&self) -> Duration {
        REACTION + self.0.round_trip * ROUND_TRIPS_OF_A_REACTION
    }

    /// Waits for the visit before it to end, and removes what that made. It fails if something stays.
    pub async fn visit(&self) -> io::Result<Visit> {
        let (mirror, traits, turn) = (self.0.mirror.clone(), self.0.traits, self.0.turn.clone());
        let prepare = async move {
            let mut turn = turn.lock_owned().await;
            if turn.is_none() {
                *turn = Some(Lock::take(mirror.clone()).await?);
            }
            if let Some(left) = cleanup::clean_up(&mirror, &traits).await.first() {
                return Err(io::Error::other(format!(
                    "the next run would meet what the last has left: {left}"
                )));
            }
            mirror.read().failure = None;
            Ok(turn)
        };
        Visit::begin(self.clone(), self.0.thread.run(prepare).await?).await
    }

    /// Removes all that the visits have made, the kept objects too. Gives what stays, each with the reason.
    ///
    /// It blocks, so that a destructor can call it, and it waits for any visit to end.
    pub fn close(&self) -> Vec<String> {
        self.0.close()
    }
}

impl Shared {
    fn close(&self) -> Vec<String> {
        let (mirror, traits, turn) = (self.mirror.clone(), self.traits, self.turn.clone());
        self.thread.block_on(async move {
            let mut turn = turn.lock().await;
            let Some(lock) = turn.take() else { return Vec::new() };
            mirror.read().ledger.kept.clear();
            let mut left = cleanup::clean_up(&mirror, &traits).await;
            lock.release(&mirror).await;
            let ledger = std::mem::take(&mut mirror.read().ledger);
            let retained = ledger.living.values().filter(|entry| cleanup::is_retained(entry));
            left.extend(
                retained.map(|entry| format!("{}: its class retains it", ledger::label(&entry.object))),
            );
            left
        })
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.close();
    }
}

/// Its context, address and version.
impl fmt::Display for RealCluster {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Kubeconfig { context, server, .. } = &self.0.mirror.link.config;
        write!(
            formatter,
            "{context} at {}, Kubernetes {}",
            server.to_string().trim_end_matches('/'),
            self.0.version
        )
    }
}
