//! The cluster of one run: a fresh embedded one, or its turn on a real one.

use shakedown_cluster::{Change, Client, Clock, Incidents, Options, PodRules, ServiceRanges, Visit};
use shakedown_gateway::{Filter, Gateway};
use shakedown_objects::Value;
use shakedown_objects::builtin::ResourceFacts;
use tokio::time::{Duration, Instant, sleep};

use crate::model::error::{Error, Result};
use crate::model::world::DEFINITION;
use crate::scenario::{Scenario, client_configs};

/// The embedded built-in controllers share the run's thread, so they are at rest once so many turns go by without a request.
pub(super) const QUIET_TURNS: usize = 8;

pub(super) enum Cluster {
    Embedded(shakedown_cluster::Cluster),
    Real(Visit),
}

impl Cluster {
    pub async fn start(scenario: &Scenario, head_start: Duration) -> Result<Cluster> {
        let Some(real) = &scenario.cluster else {
            let mut options = Options { kubernetes: Some(scenario.kubernetes), ..Options::default() };
            if scenario.is_dual_stack {
                options.server.service_cidr = ServiceRanges::dual_stack();
            }
            options.server.clock = Clock::ahead_by(head_start);
            let started = shakedown_cluster::Cluster::start_with(options).await;
            let mut cluster = started.map_err(Error::machine("start a cluster"))?;
            scenario.certificate.iter().for_each(|certificate| cluster.trust_in_webhooks(certificate));
            if scenario.has_cert_manager {
                // A controller that `serves` may show either certificate.
                let own = scenario.certificate.as_ref().map(|it| it.authority.clone()).unwrap_or_default();
                cluster.add_cert_manager(own).await.map_err(Error::machine("stand in for cert-manager"))?;
            }
            return Ok(Cluster::Embedded(cluster));
        };
        let visit = real.visit().await.map_err(Error::machine("use the cluster"))?;
        let served = scenario.controllers.iter().flat_map(|controller| &controller.serves);
        visit
            .expect_calls_to(served.map(|served| &served.service))
            .await
            .map_err(Error::machine("use the cluster"))?;
        Ok(Cluster::Real(visit))
    }

    pub fn embedded(&self) -> Option<&shakedown_cluster::Cluster> {
        if let Cluster::Embedded(cluster) = self { Some(cluster) } else { None }
    }

    fn real(&self) -> Option<&Visit> {
        if let Cluster::Real(visit) = self { Some(visit) } else { None }
    }

    pub fn clock(&self) -> Clock {
        match self {
            Cluster::Embedded(cluster) => cluster.clock().clone(),
            Cluster::Real(_) => Clock::current(),
        }
    }

    pub fn gateway(&self) -> &Gateway {
        match self {
            Cluster::Embedded(cluster) => cluster.gateway(),
            Cluster::Real(visit) => visit.gateway(),
        }
    }

    pub fn actor(&self, name: &str) -> Client {
        match self {
            Cluster::Embedded(cluster) => cluster.actor(name),
            Cluster::Real(visit) => visit.actor(name),
        }
    }

    pub fn service_account(&self, actor: &str, namespace: &str, name: &str) -> Client {
        match self {
            Cluster::Embedded(cluster) => cluster.service_account(actor, namespace, name),
            Cluster::Real(visit) => visit.service_account(actor, namespace, name),
        }
    }

    pub fn route_service(&self, namespace: &str, name: &str, local_port: u16) {
        match self {
            Cluster::Embedded(cluster) => cluster.route_service(namespace, name, None, local_port),
            Cluster::Real(visit) => visit.route_service(namespace, name, local_port),
        }
    }

    pub fn pods(&self) -> &PodRules {
        match self {
            Cluster::Embedded(cluster) => cluster.pods(),
            Cluster::Real(visit) => visit.pods(),
        }
    }

    /// `client` makes the writes that they need.
    pub fn incidents(&self, client: Client) -> Incidents {
        match self {
            Cluster::Embedded(cluster) => cluster.incidents(client),
            Cluster::Real(visit) => visit.incidents(client),
        }
    }

    pub fn resources(&self) -> Vec<ResourceFacts> {
        match self {
            Cluster::Embedded(cluster) => cluster.server().resources(),
            Cluster::Real(visit) => visit.resources(),
        }
    }

    /// Whether an aggregated API server keeps the objects of that group and version.
    pub fn aggregates(&self, api_version: &str) -> bool {
        self.embedded().is_some_and(|cluster| cluster.server().aggregates(api_version))
    }

    pub fn observe(&self, observer: impl Fn(&Change) + Send + 'static) -> Vec<Value> {
        match self {
            Cluster::Embedded(cluster) => cluster.server().observe(observer),
            Cluster::Real(visit) => visit.observe(observer),
        }
    }

    /// A manifest as this cluster needs it.
    pub fn adapted(&self, manifest: &Value) -> Value {
        let mut manifest = manifest.clone();
        if let Some(visit) = self.real() {
            client_configs(&mut manifest).for_each(|config| visit.redirect(config));
        }
        manifest
    }

    /// A real garbage collector takes most of a minute to hear of a CRD, so those of the setup stay for later runs.
    pub fn keep_if_slow_to_make(&self, object: &Value) {
        self.real().filter(|_| object.kind() == DEFINITION).inspect(|visit| visit.keep(object));
    }

    /// A setup may name an object that a real cluster has already. Never call it with the journal locked.
    pub fn is_the_runs_own(&self, object: &Value) -> bool {
        self.real().is_none_or(|visit| visit.owns(object))
    }

    /// What a silence must last longer, because of controllers whose threads cannot be seen.
    pub fn reaction_time(&self) -> Duration {
        self.real().map_or(Duration::ZERO, |visit| visit.cluster().reaction_time())
    }

    /// Whether it has work that no request at the gateway shows. Never call it with the journal locked.
    pub fn is_working(&self) -> bool {
        self.real().is_some_and(Visit::is_working)
    }

    /// Fails once the run can show nothing about its controllers. Never call it with the journal locked.
    pub fn check(&self) -> Result<()> {
        let failure = self.real().and_then(Visit::failure);
        failure.map_or(Ok(()), |cause| Err(Error::Machine(format!("on the real cluster, {cause}"))))
    }

    pub async fn was_misordered(&self) -> bool {
        let Some(visit) = self.real() else { return false };
        visit.was_misordered().await
    }

    pub async fn let_built_ins_rest(&self) {
        let requests = || self.gateway().tracker().count(&Filter::default());
        let (mut counted, mut quiet_turns, mut quiet_since) = (requests(), 0, Instant::now());
        while quiet_turns < QUIET_TURNS || quiet_since.elapsed() < self.reaction_time() {
            match self {
                Cluster::Embedded(_) => tokio::task::yield_now().await,
                Cluster::Real(_) => sleep(self.reaction_time() / QUIET_TURNS as u32).await,
            }
            quiet_turns += 1;
            if std::mem::replace(&mut counted, requests()) != counted || self.is_working() {
                (quiet_turns, quiet_since) = (0, Instant::now());
            }
        }
    }
}
