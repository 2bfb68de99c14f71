//! A test's cluster.

use std::collections::BTreeSet;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use kube::config::Kubeconfig;
use kube::{Client, Config};
use parking_lot::Mutex;
use shakedown_cluster::{
    Delays, Incidents, Kubernetes, MANAGER, Options, Outcome, PodRule, controller_names,
};
use shakedown_gateway::trap::{Action, Moment, Trap};
use shakedown_objects::route::Verb;
use tokio::sync::oneshot;

use super::lag::Backlog;
use super::switchboard::Switchboard;
use super::tally::Tally;
use super::{Hold, Lag, Requests, assert_is_error};

const TEST: &str = "test";
/// The actor that makes the writes of incidents.
const SOMEBODY_ELSE: &str = "somebody-else";

/// A Kubernetes control plane on a loopback port, with the built-in controllers and simulated nodes. It runs on
/// the tokio runtime that started it, until it is dropped.
///
/// # Panics
/// A method that takes [`Requests`] panics if they name an actor that the cluster does not have. A misspelt one
/// would otherwise match nothing, and let a test pass.
pub struct Cluster {
    plane: shakedown_cluster::Cluster,
    switchboard: Arc<Switchboard>,
    tally: Arc<Tally>,
    pub(super) incidents: Incidents,
    actors: Mutex<BTreeSet<String>>,
}

impl Cluster {
    pub async fn start() -> io::Result<Cluster> {
        Cluster::start_with(Options::default()).await
    }

    /// With [`Options::bare`], it is an API server and nothing else.
    pub async fn start_with(options: Options) -> io::Result<Cluster> {
        let switchboard =
            Arc::new(Switchboard { lags: Default::default(), delays: Delays::from_environment()? });
        let built_in = controller_names().filter(|name| options.without.iter().all(|off| off != name));
        let actors = Mutex::new(built_in.chain([MANAGER, SOMEBODY_ELSE, TEST]).map(String::from).collect());
        let plane = shakedown_cluster::Cluster::start_with(options).await?;
        plane.gateway().set_rule(switchboard.clone());
        let tally = Arc::<Tally>::default();
        let counter = tally.clone();
        plane.gateway().trace(move |traffic| counter.note(traffic));
        let incidents = plane.incidents(plane.actor(SOMEBODY_ELSE));
        Ok(Cluster { plane, switchboard, tally, incidents, actors })
    }

    /// An administrator's client, which is the actor `test`.
    pub fn client(&self) -> Client {
        self.client_for(TEST)
    }

    /// An administrator's client whose requests are known by this name. Unlike kube's default client it does not
    /// retry, so that the code under test sees every injected error.
    pub fn client_for(&self, actor: &str) -> Client {
        let mut config = self.config_for(actor);
        config.default_retry = false;
        config.try_into().expect("kube takes the cluster's certificate and token")
    }

    /// For code that builds its own client.
    pub fn config_for(&self, actor: &str) -> Config {
        let kubeconfig = Kubeconfig::from_yaml(&self.kubeconfig_for(actor)).expect("it is a kubeconfig");
        let mut config =
            Config::try_from(kubeconfig).expect("kube can read the environment's proxy settings");
        config.proxy_url = None;
        config
    }

    /// The text of a kubeconfig, for another program.
    pub fn kubeconfig_for(&self, actor: &str) -> String {
        self.actors.lock().insert(actor.to_owned());
        self.plane.actor(actor).kubeconfig()
    }

    pub fn kubernetes(&self) -> Kubernetes {
        self.plane.kubernetes()
    }

    pub fn address(&self) -> SocketAddr {
        self.plane.gateway().address()
    }

    /// Sends the calls of webhooks and APIServices for a Service, which need not exist, to a port of 127.0.0.1.
    pub fn route_service(&self, namespace: &str, name: &str, local_port: u16) {
        self.plane.route_service(namespace, name, None, local_port);
    }

    /// Stops the next such request before the server sees it.
    #[track_caller]
    pub fn hold(&self, requests: Requests) -> Hold {
        self.hold_at(Moment::BeforeServer, requests)
    }

    /// Stops the next such request after the server has acted, and before the client hears of it.
    #[track_caller]
    pub fn hold_reply(&self, requests: Requests) -> Hold {
        self.hold_at(Moment::BeforeReply, requests)
    }

    /// Answers the next such request with an HTTP error. Nothing is stored.
    ///
    /// # Panics
    /// If `code` is not from 400 to 599.
    #[track_caller]
    pub fn fail(&self, requests: Requests, code: u16) {
        self.fail_nth(requests, 1, code);
    }

    /// Like [`Cluster::fail`], for the `nth` from now, where 1 is the next. Among any number of concurrent
    /// requests, exactly one fails.
    #[track_caller]
    pub fn fail_nth(&self, requests: Requests, nth: usize, code: u16) {
        assert_is_error(code);
        self.set_trap(requests, Moment::BeforeServer, nth.saturating_sub(1), Action::Fail(code));
    }

    /// Keeps back all further events of such watches, whether they are open or yet to be opened.
    ///
    /// # Panics
    /// If `watches` names a verb other than [`Verb::Watch`].
    #[track_caller]
    pub fn lag(&self, watches: Requests) -> Lag {
        assert!(watches.verb.is_none_or(|verb| verb == Verb::Watch), "only a watch can lag, not a {watches}");
        self.assert_knows_actor(&watches);
        Lag(self
            .switchboard
            .lags
            .enter(Backlog { watches: watches.verb(Verb::Watch), holds: Default::default() }))
    }

    /// How many such requests have come since the start, held, failed and refused ones included.
    #[track_caller]
    pub fn count(&self, requests: Requests) -> usize {
        self.assert_knows_actor(&requests);
        self.tally.count(&requests)
    }

    /// Moves the cluster's clock ahead, at once. Time stamps follow it, and so do a Job's back-off, deadline and time
    /// to live, a CronJob's schedule and the time-outs of watches. The clock of the code under test stays as it is.
    pub fn advance(&self, by: Duration) {
        self.plane.clock().advance(by);
    }

    /// Decides what becomes of the pods that have all these labels, also of those that exist.
    pub fn steer_pods(&self, labels: &[(&str, &str)], outcome: Outcome) {
        let labels = labels.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect();
        self.add_pod_rule(PodRule { labels, outcome: Some(outcome), ..PodRule::default() });
    }

    /// Like [`Cluster::steer_pods`], and can also give pods logs and answers to `exec`.
    pub fn add_pod_rule(&self, rule: PodRule) {
        self.plane.pods().add(rule);
    }

    #[track_caller]
    fn hold_at(&self, moment: Moment, requests: Requests) -> Hold {
        let (test, caught) = oneshot::channel();
        self.set_trap(requests.clone(), moment, 0, Action::Hold(test));
        Hold { requests, caught }
    }

    #[track_caller]
    fn set_trap(&self, requests: Requests, moment: Moment, spared: usize, action: Action) {
        self.assert_knows_actor(&requests);
        let covers = Box::new(move |call: &_| requests.cover_call(call));
        self.plane.gateway().tracker().set_trap(Trap { covers, moment, spared, action });
    }

    #[track_caller]
    pub(super) fn assert_knows_actor(&self, requests: &Requests) {
        let actors = self.actors.lock();
        if let Some(actor) = requests.actor.as_deref().filter(|actor| !actors.contains(*actor)) {
            let known = actors.iter().cloned().collect::<Vec<_>>().join(", ");
            panic!("there is no actor `{actor}`: call `client_for` first, or name one of {known}");
        }
    }
}
