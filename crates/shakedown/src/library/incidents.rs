//! The bad days of production, in kube's terms.

use std::time::Duration;

use futures::FutureExt;
use kube::{Api, Resource};
use shakedown_cluster::{Incident, Refusal, Scope, Trouble};
use shakedown_objects::json;
use shakedown_objects::route::qualified;

use super::{Cluster, Requests, assert_is_error};

/// Why an incident did not begin, such as that its object does not exist.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Impossible(String);

/// An incident that has begun. Dropping it ends it too, but leaves a finalizer or a cordon in place.
#[derive(Debug)]
#[must_use = "the incident is over once this is dropped"]
pub struct Ongoing(shakedown_cluster::Ongoing);

impl Ongoing {
    pub async fn end(self) {
        self.0.end().await;
    }
}

fn path<K: Resource>(objects: &Api<K>, name: &str) -> Result<String, Impossible> {
    // Any other would lead to the whole collection, or to something else.
    if name.is_empty() || name.contains(['/', '?', '#']) {
        return Err(Impossible(format!("{name:?} is not the name of an object")));
    }
    Ok(format!("{}/{name}", objects.resource_url()))
}

/// Incidents. Their writes are made by the actor `somebody-else`.
impl Cluster {
    /// Refuses an actor's requests within the scope until it ends. Its open watches within the scope end now.
    ///
    /// # Panics
    /// If the cluster has no such actor.
    #[track_caller]
    pub fn outage(&self, actor: &str, scope: Scope, refusal: Refusal) -> Ongoing {
        self.assert_knows_actor(&Requests::any().by(actor));
        self.begin_at_once(Incident::Outage { actors: vec![actor.into()], scope, refusal })
            .expect("it needs nothing")
    }

    /// An [outage](Cluster::outage) of the writes to one kind.
    #[track_caller]
    pub fn refuse_writes<K: Resource<DynamicType = ()>>(&self, actor: &str, refusal: Refusal) -> Ongoing {
        self.outage(actor, Scope::Writes(qualified(&K::plural(&()), &K::group(&()))), refusal)
    }

    /// Ends such open watches, with an error event of that HTTP status or just so. It fails if there is none.
    ///
    /// # Panics
    /// Unless `watches` names an actor and at most a kind, and `error` is from 400 to 599.
    #[track_caller]
    pub fn break_watches(&self, watches: Requests, error: Option<u16>) -> Result<(), Impossible> {
        self.assert_knows_actor(&watches);
        if let Some(code) = error {
            assert_is_error(code);
        }
        let Some(actor) = watches.actor.clone().filter(|_| watches.are_whole_watches()) else {
            panic!("name an actor and at most a kind to break watches, not a {watches}");
        };
        self.begin_at_once(Incident::BrokenWatches { actor, resource: watches.resource, error }).map(drop)
    }

    /// Its dependents go after it.
    pub async fn delete<K: Resource>(&self, objects: &Api<K>, name: &str) -> Result<(), Impossible> {
        self.begin(Incident::Deletion { path: path(objects, name)?, in_foreground: false }).await.map(drop)
    }

    /// It stays, as one that is being deleted, until its dependents have gone.
    pub async fn delete_in_foreground<K: Resource>(
        &self,
        objects: &Api<K>,
        name: &str,
    ) -> Result<(), Impossible> {
        self.begin(Incident::Deletion { path: path(objects, name)?, in_foreground: true }).await.map(drop)
    }

    /// Applies a merge patch.
    pub async fn edit<K: Resource>(
        &self,
        objects: &Api<K>,
        name: &str,
        merge: serde_json::Value,
    ) -> Result<(), Impossible> {
        let merge =
            json::parse(merge.to_string().as_bytes()).map_err(|cause| Impossible(cause.to_string()))?;
        self.begin(Incident::Edit { path: path(objects, name)?, merge }).await.map(drop)
    }

    /// [`Ongoing::end`] takes it off again.
    pub async fn add_finalizer<K: Resource>(
        &self,
        objects: &Api<K>,
        name: &str,
        finalizer: &str,
    ) -> Result<Ongoing, Impossible> {
        self.begin(Incident::Finalizer { path: path(objects, name)?, name: finalizer.into() }).await
    }

    /// [`Trouble::Unready`] and [`Trouble::Pending`] last until it ends. The others strike once, even if it ends first.
    pub async fn trouble_pod(
        &self,
        namespace: &str,
        name: &str,
        trouble: Trouble,
    ) -> Result<Ongoing, Impossible> {
        self.begin(Incident::Pod { namespace: namespace.into(), name: name.into(), trouble }).await
    }

    /// Silences `node-1`, `node-2` or `node-3` until it ends. Nothing shows for 50 s of the cluster's clock.
    pub fn lose_node(&self, node: &str) -> Result<Ongoing, Impossible> {
        self.begin_at_once(Incident::NodeLoss { node: node.into() })
    }

    /// Cordons a node and evicts its pods, but for a DaemonSet's and those that have no controller. What a budget
    /// refuses is tried again every 5 s of the cluster's clock. [`Ongoing::end`] takes the cordon off.
    pub async fn drain(&self, node: &str) -> Result<Ongoing, Impossible> {
        self.begin(Incident::Drain { node: node.into() }).await
    }

    /// Its pods go first. `order` is a seed for the order of the other kinds, which a real cluster leaves to chance.
    pub async fn delete_namespace(&self, name: &str, order: u64) -> Result<(), Impossible> {
        self.begin(Incident::NamespaceDeletion { name: name.into(), order }).await.map(drop)
    }

    /// Until it ends, each call to a webhook first waits so long on the cluster's clock, or fails at its time-out.
    pub fn delay_webhooks(&self, delay: Duration) -> Ongoing {
        self.hinder_webhooks(Some(delay))
    }

    /// Until it ends, each call to a webhook fails as if its connection were refused.
    pub fn cut_off_webhooks(&self) -> Ongoing {
        self.hinder_webhooks(None)
    }

    fn hinder_webhooks(&self, delay: Option<Duration>) -> Ongoing {
        self.begin_at_once(Incident::Webhooks { delay }).expect("the server is in this process")
    }

    async fn begin(&self, incident: Incident) -> Result<Ongoing, Impossible> {
        self.incidents.begin(incident).await.map(Ongoing).map_err(Impossible)
    }

    fn begin_at_once(&self, incident: Incident) -> Result<Ongoing, Impossible> {
        self.begin(incident).now_or_never().expect("it needs no request")
    }
}
