//! An embedded cluster with the GameServer `survival`. The operator is not running: tests call its reconciles.

use std::fmt::Debug;
use std::future::ready;
use std::sync::Arc;

use example_testing::{DEADLINE, define};
use futures::{FutureExt, StreamExt, TryStreamExt};
use games::Flaw;
use games::api::{GameServer, Restore, WIPE};
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::Pod;
use kube::api::{Api, Patch, WatchEvent};
use kube::runtime::controller::Action;
use kube::runtime::watcher;
use kube::{Client, Resource, ResourceExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, from_value, json};
use shakedown::{Cluster, Hold, Options, Requests, Verb};
use tokio::sync::watch;
use tokio::time::timeout;

use crate::state::State;

pub const NAME: &str = "survival";
pub const WIPE_JOB: &str = "survival-wipe";
pub const WRITES: [Verb; 4] = [Verb::Create, Verb::Update, Verb::Patch, Verb::Delete];
const KINDS: [&str; 2] =
    [include_str!("../../crds/gameservers.yaml"), include_str!("../../crds/restores.yaml")];

pub trait Kind:
    Resource<DynamicType = (), Scope = NamespaceResourceScope>
    + Clone
    + Debug
    + DeserializeOwned
    + Serialize
    + Send
    + 'static
{
}
impl Kind for GameServer {}
impl Kind for Restore {}
impl Kind for StatefulSet {}
impl Kind for Job {}
impl Kind for Pod {}

pub struct World {
    pub cluster: Cluster,
    flaw: Option<Flaw>,
    pub user: Client,
    operator: Arc<Client>,
    /// As a cache might have it for ever: the copy from its creation.
    cached: Arc<GameServer>,
    changes: watch::Sender<()>,
}

impl World {
    /// The server has been created, and never reconciled.
    pub async fn new(options: Options) -> Self {
        let cluster = Cluster::start_with(options).boxed_local().await.unwrap();
        let (user, operator) = (cluster.client(), Arc::new(cluster.client_for("operator")));
        define(&cluster, &KINDS).boxed_local().await;
        let cached = Arc::new(create_server(&user).await);
        let world = Self { cluster, flaw: None, user, operator, cached, changes: watch::Sender::new(()) };
        world.follow::<GameServer>();
        world.follow::<Restore>();
        world.follow::<StatefulSet>();
        world.follow::<Job>();
        world.follow::<Pod>();
        world
    }

    pub async fn running() -> Self {
        let world = Self::new(Options::default()).await;
        world.drive(State::is_running).await;
        world
    }

    pub async fn stopped() -> Self {
        let world = Self::new(Options::default()).await;
        world.suspend(true).await;
        world.drive(State::is_stopped).await;
        world
    }

    pub fn with(self, flaw: Option<Flaw>) -> Self {
        Self { flaw, ..self }
    }

    fn follow<K: Kind>(&self) {
        let changes = self.changes.clone();
        tokio::spawn(watcher(self.api::<K>(), Default::default()).for_each(move |_| {
            changes.send_replace(());
            ready(())
        }));
    }

    /// Boxed here and below, or the futures of a test outgrow its stack in a debug build.
    pub async fn reconcile(&self) -> games::Result<Action> {
        let (cached, client) = (self.cached.clone(), self.operator.clone());
        match self.flaw {
            None => games::server::reconcile(cached, client).boxed().await,
            Some(flaw) => flaw.reconcile(cached, client).boxed().await,
        }
    }

    pub async fn reconcile_restore(&self, restore: &Restore) -> games::Result<Action> {
        games::restore::reconcile(Arc::new(restore.clone()), self.operator.clone()).boxed().await
    }

    /// One reconcile of the server and of each Restore.
    pub async fn reconcile_all(&self, state: &State) {
        expect_no_fault(self.reconcile().await);
        for restore in &state.restores {
            expect_no_fault(self.reconcile_restore(restore).await);
        }
    }

    /// Calls `step` now and after every change, until the goal is reached.
    pub async fn repeat(&self, step: impl AsyncFn(&State), goal: impl Fn(&State) -> bool) -> State {
        let mut changes = self.changes.subscribe();
        let reached = timeout(DEADLINE, async {
            loop {
                let state = self.state().await;
                if goal(&state) {
                    return state;
                }
                step(&state).await;
                changes.changed().await.unwrap();
            }
        });
        match reached.boxed_local().await {
            Ok(state) => state,
            Err(_) => panic!("gave up waiting, with {}", self.describe().await),
        }
    }

    /// Lets the operator work until the goal is reached.
    pub async fn drive(&self, goal: impl Fn(&State) -> bool) -> State {
        self.repeat(async |state| self.reconcile_all(state).await, goal).await
    }

    /// Lets only the cluster work.
    pub async fn wait(&self, goal: impl Fn(&State) -> bool) -> State {
        self.repeat(async |_| {}, goal).await
    }

    /// Reconciles until the operator has nothing more to write.
    pub async fn settle(&self) -> State {
        for _ in 0..20 {
            let (state, before) = (self.state().await, self.writes(Requests::any()));
            self.reconcile_all(&state).await;
            if self.writes(Requests::any()) == before {
                return state;
            }
        }
        panic!("the operator keeps writing, with {}", self.describe().await);
    }

    pub async fn state(&self) -> State {
        State {
            server: self.api().get(NAME).await.unwrap(),
            set: self.api().get_opt(NAME).await.unwrap(),
            jobs: self.list().await,
            pods: self.list().await,
            restores: self.list().await,
        }
    }

    async fn describe(&self) -> Value {
        let State { server, set, jobs, pods, restores } = self.state().await;
        json!([server, set, jobs, pods, restores])
    }

    /// Every version of the server since its creation.
    pub async fn history(&self) -> Vec<GameServer> {
        let last = self.state().await.server.resource_version();
        let first = self.cached.resource_version().unwrap();
        let mut events = self.api().watch(&Default::default(), &first).await.unwrap().boxed();
        let mut versions = vec![GameServer::clone(&self.cached)];
        while versions.last().unwrap().resource_version() != last {
            if let WatchEvent::Modified(server) = events.try_next().await.unwrap().unwrap() {
                versions.push(server);
            }
        }
        versions
    }

    /// How many of these the operator has sent.
    pub fn writes(&self, requests: Requests) -> usize {
        WRITES.iter().map(|verb| self.cluster.count(requests.clone().by("operator").verb(*verb))).sum()
    }

    pub fn hold<K: Kind>(&self, verb: Verb) -> Hold {
        self.cluster.hold(operators::<K>(verb))
    }

    pub async fn request_wipe(&self, token: Option<&str>) {
        self.annotate::<GameServer>(WIPE.requested, token).await;
    }

    pub async fn suspend(&self, suspend: bool) {
        self.patch::<GameServer>(NAME, json!({"spec": {"suspend": suspend}})).await;
    }

    /// Of the server or its StatefulSet.
    pub async fn annotate<K: Kind>(&self, key: &str, value: Option<&str>) {
        self.patch::<K>(NAME, json!({"metadata": {"annotations": {key: value}}})).await;
    }

    pub fn api<K: Kind>(&self) -> Api<K> {
        Api::default_namespaced(self.user.clone())
    }

    async fn list<K: Kind>(&self) -> Vec<K> {
        self.api().list(&Default::default()).await.unwrap().items
    }

    pub async fn create<K: Kind>(&self, object: Value) -> K {
        self.api().create(&Default::default(), &from_value(object).unwrap()).await.unwrap()
    }

    pub async fn patch<K: Kind>(&self, name: &str, patch: Value) -> K {
        self.api().patch(name, &Default::default(), &Patch::Merge(patch)).await.unwrap()
    }

    pub async fn patch_status<K: Kind>(&self, status: Value) -> K {
        self.api()
            .patch_status(NAME, &Default::default(), &Patch::Merge(json!({"status": status})))
            .await
            .unwrap()
    }

    pub async fn delete<K: Kind>(&self, name: &str) {
        self.api::<K>().delete(name, &kube::api::DeleteParams::background()).await.unwrap();
    }
}

pub async fn create_server(user: &Client) -> GameServer {
    let spec = json!({"image": "example.com/game:1", "suspend": false, "gracefulStop": false, "stopGracePeriodSeconds": 30});
    let server = GameServer::new(NAME, from_value(spec).unwrap());
    Api::default_namespaced(user.clone()).create(&Default::default(), &server).await.unwrap()
}

pub fn operators<K: Kind>(verb: Verb) -> Requests {
    Requests::of::<K>().by("operator").verb(verb)
}

/// A conflict is none: the change that caused it brings another reconcile.
#[track_caller]
pub fn expect_no_fault(outcome: games::Result<Action>) {
    assert!(outcome.as_ref().err().is_none_or(|error| error.is_conflict()), "{outcome:?}");
}
