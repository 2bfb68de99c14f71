//! One run's use of a real cluster: a gateway of its own, and the simulated nodes if they are wanted.

use std::io;
use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;

use http::HeaderValue;
use shakedown_gateway::{Client, Gateway};
use shakedown_objects::Value;
use shakedown_objects::builtin::ResourceFacts;
use shakedown_remote::kubeconfig;
use shakedown_workloads::{PodRules, Workloads};
use tokio::net::TcpListener;
use tokio::sync::{OwnedMutexGuard, mpsc};

use super::forward::Forward;
use super::lock::Lock;
use super::webhooks::{self, Ports};
use super::{RealCluster, backlog, survey};
use crate::{Change, Clock, Incidents};

/// What it leaves behind is removed before the next visit, or when the cluster is closed.
pub struct Visit {
    gateway: Gateway,
    forward: Forward,
    pods: PodRules,
    routes: Ports,
    nodes: Workloads,
    _turn: OwnedMutexGuard<Option<Lock>>,
    cluster: RealCluster,
}

impl Visit {
    pub(super) async fn begin(
        cluster: RealCluster,
        turn: OwnedMutexGuard<Option<Lock>>,
    ) -> io::Result<Visit> {
        let (mirror, terms) = (cluster.0.mirror.clone(), cluster.0.terms);
        let runtime = cluster.0.thread.runtime.clone();
        let forward =
            Forward { mirror: mirror.clone(), runtime, terms, badge: Arc::default(), users: Arc::default() };
        let gateway =
            Gateway::start(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?, forward.clone(), None)?;
        gateway.inspect_with(&forward.issue_token(None));
        let ((run, callers), routes) = (mpsc::unbounded_channel(), Ports::default());
        *cluster.0.doors.run.lock() = Some(run);
        tokio::spawn(webhooks::put_through(callers, routes.clone()));

        let (pods, nodes) = Default::default();
        let mut visit = Visit { gateway, forward, pods, routes, nodes, _turn: turn, cluster };
        if terms.simulates_nodes {
            let is_the_run_s = move |object: &Value| mirror.read().ledger.owns(object.uid());
            let nodes =
                Workloads::start_nodes(visit.pods.clone(), is_the_run_s, |name| visit.actor(name)).await;
            visit.nodes = nodes.map_err(io::Error::other)?;
        }
        Ok(visit)
    }

    /// One with the rights of the kubeconfig's user, whose requests the gateway knows by this name.
    pub fn actor(&self, name: &str) -> Client {
        self.gateway.add_actor(name, &self.forward.issue_token(None))
    }

    /// Like [`Visit::actor`], with only the rights that the cluster gives this ServiceAccount.
    pub fn service_account(&self, actor: &str, namespace: &str, name: &str) -> Client {
        let user = format!("system:serviceaccount:{}:{}", namespace.escape_default(), name.escape_default());
        let user = HeaderValue::try_from(user).expect("it has been escaped");
        self.gateway.add_actor(actor, &self.forward.issue_token(Some(user)))
    }

    /// Lets the server call these Services on this machine, through configurations that are [redirected](Self::redirect).
    pub async fn expect_calls_to(
        &self,
        services: impl IntoIterator<Item = &(String, String)>,
    ) -> io::Result<()> {
        let super::Shared { doors, thread, .. } = &*self.cluster.0;
        for service in services {
            if doors.ports.lock().is_empty() && !self.is_on_this_machine().await? {
                return Err(io::Error::other(
                    "it cannot reach this machine's loopback, so it cannot call the webhooks of `serves`",
                ));
            }
            if !doors.ports.lock().contains_key(service) {
                thread.run(doors.clone().open(service.clone())).await?;
            }
        }
        Ok(())
    }

    async fn is_on_this_machine(&self) -> io::Result<bool> {
        let host = kubeconfig::host(&self.forward.mirror.link.config.server);
        if host != "localhost" && !host.parse().is_ok_and(|address: IpAddr| address.is_loopback()) {
            return Ok(false);
        }
        let listener = self.cluster.0.thread.run(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).await?;
        webhooks::calls_back(&self.actor("shakedown"), listener).await
    }

    /// Makes a webhook's `clientConfig` lead to this machine, if it names a Service whose calls are expected.
    pub fn redirect(&self, client_config: &mut Value) {
        self.cluster.0.doors.redirect(client_config);
    }

    /// Sends the calls for a Service to a port of 127.0.0.1.
    pub fn route_service(&self, namespace: &str, name: &str, local_port: u16) {
        self.routes.lock().insert((namespace.into(), name.into()), local_port);
    }

    /// Leaves an object in place for later visits.
    pub fn keep(&self, object: &Value) {
        self.forward.mirror.read().ledger.kept.insert(object.uid().into());
    }

    /// Whether the run has made an object.
    pub fn owns(&self, object: &Value) -> bool {
        self.forward.mirror.read().ledger.owns(object.uid())
    }

    /// Gives the objects that concern a run, and calls `observer` with every later change of the run's, in order.
    /// It is called on another thread, must be quick, and must not call the visit.
    pub fn observe(&self, observer: impl Fn(&Change) + Send + 'static) -> Vec<Value> {
        let copy = &mut *self.forward.mirror.read();
        copy.observer = Some(Box::new(observer));
        copy.is_misordered = false;
        let is_shown =
            |(name, it): &(&_, &Value)| copy.ledger.follows(it.uid()) || survey::is_furniture(copy, name, it);
        let own = copy.ledger.living.values().map(|entry| &entry.object);
        let strangers = copy.strangers().map(|(name, it)| (name.as_str(), it)).filter(is_shown);
        own.chain(strangers.map(|(_, it)| it)).cloned().collect()
    }

    /// What the server serves. This may be called while the observer is.
    pub fn resources(&self) -> Vec<ResourceFacts> {
        self.forward.mirror.served()
    }

    /// Whether a write is under way, or the cluster's own controllers are known to have work to do for the run.
    pub fn is_working(&self) -> bool {
        let (copy, traits) = (self.forward.mirror.read(), &self.cluster.0.traits);
        self.forward.mirror.writes_underway.try_write().is_err()
            || copy.sequence.waiting().any(|arrival| copy.ledger.owns(arrival.object.uid()))
            || traits.has_controllers && backlog::is_pending(&copy.ledger, traits.has_real_nodes)
    }

    /// Whether a watch was so late that the observer was told of a state that never was. It waits for stragglers.
    pub async fn was_misordered(&self) -> bool {
        let mirror = self.forward.mirror.clone();
        let _ = self.cluster.0.thread.run(async move { mirror.catch_up().await }).await;
        self.forward.mirror.until(self.cluster.reaction_time(), |copy| copy.is_misordered).await
    }

    /// Why the run cannot go on: the server is out of reach, or a request was not passed on.
    pub fn failure(&self) -> Option<String> {
        self.forward.mirror.read().failure.clone()
    }

    /// What the simulated pods do.
    pub fn pods(&self) -> &PodRules {
        &self.pods
    }

    /// `client` is the somebody else who makes their writes.
    pub fn incidents(&self, client: Client) -> Incidents {
        let kubelet = self.nodes.has_kubelet().then(|| self.pods.clone());
        Incidents {
            client,
            gateway: self.gateway.controls(),
            clock: Clock::current(),
            kubelet,
            embedded: None,
        }
    }

    pub fn gateway(&self) -> &Gateway {
        &self.gateway
    }

    pub fn cluster(&self) -> &RealCluster {
        &self.cluster
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        self.forward.users.write().clear();
        self.forward.mirror.read().observer = None;
    }
}
