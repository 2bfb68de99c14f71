//! Starts the two controllers, and tells them which events concern whom.

use std::fmt::Debug;
use std::future::ready;
use std::sync::Arc;

use futures::{FutureExt, StreamExt, TryFutureExt};
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::{Pod, PodSpec};
use kube::runtime::controller::{self, Action, Controller};
use kube::runtime::reflector::ObjectRef;
use kube::runtime::watcher::Config;
use kube::{Api, Client, Resource, ResourceExt};
use serde::de::DeserializeOwned;
use shakedown_guard::{Backoff, Retries};

use crate::DRAIN_POLL;
use crate::api::{CLAIM_SUFFIX, GameServer, Restore};
use crate::{Flaw, Result, restore, server};

type Server = ObjectRef<GameServer>;

/// Runs until it is dropped. No step needs to finish, so a signal may end the process at any moment.
pub async fn run(client: Client, flaw: Option<Flaw>) {
    let servers = Controller::new(Api::<GameServer>::all(client.clone()), Config::default()).watches(
        Api::all(client.clone()),
        Config::default(),
        |restore| Some(target(&restore)),
    );
    let servers = watch_volumes(servers, &client, |server| vec![server]);

    let restores = Controller::new(Api::<Restore>::all(client.clone()), Config::default());
    let known = restores.store();
    let restores_of = move |server: Server| -> Vec<_> {
        let known = known.state().into_iter();
        known
            .filter(|restore| target(restore) == server)
            .map(|restore| ObjectRef::from_obj(&*restore))
            .collect()
    };
    let restores = watch_volumes(restores, &client, restores_of.clone()).watches(
        Api::<GameServer>::all(client.clone()),
        Config::default(),
        move |server| restores_of(named(&server, &server.name_any())),
    );

    let reconcile_server = |server, client| match flaw {
        None => server::reconcile(server, client).boxed(),
        Some(flaw) => flaw.reconcile(server, client).boxed(),
    };
    tokio::join!(drive(servers, reconcile_server, &client), drive(restores, restore::reconcile, &client));
}

/// A failure never slows the drain poll.
pub fn retry(retries: &Retries, object: &impl Resource) -> Action {
    retries.failed_within(object, DRAIN_POLL)
}

/// Watches everything that can use a server's volume, whoever made it.
fn watch_volumes<K>(
    controller: Controller<K>,
    client: &Client,
    concerned: impl Fn(Server) -> Vec<ObjectRef<K>> + Clone + Send + Sync + 'static,
) -> Controller<K>
where
    K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static,
{
    let [of_set, of_job, of_pod] = [(); 3].map(|()| concerned.clone());
    controller
        .watches(Api::all(client.clone()), Config::default(), move |set: StatefulSet| {
            of_set(named(&set, &set.name_any()))
        })
        .watches(Api::all(client.clone()), Config::default(), move |job: Job| {
            let template = job.spec.as_ref().and_then(|spec| spec.template.spec.as_ref());
            mounted(&job, template).flat_map(&of_job).collect::<Vec<_>>()
        })
        .watches(Api::all(client.clone()), Config::default(), move |pod: Pod| {
            mounted(&pod, pod.spec.as_ref()).flat_map(&of_pod).collect::<Vec<_>>()
        })
}

/// The servers whose claims a pod mounts.
fn mounted(object: &impl Resource, pod: Option<&PodSpec>) -> impl Iterator<Item = Server> {
    let volumes = pod.into_iter().flat_map(|pod| pod.volumes.iter().flatten());
    let claims = volumes.filter_map(|volume| volume.persistent_volume_claim.as_ref());
    claims.filter_map(|claim| Some(named(object, claim.claim_name.strip_suffix(CLAIM_SUFFIX)?)))
}

fn target(restore: &Restore) -> Server {
    named(restore, &restore.spec.server_ref.name)
}

fn named(neighbour: &impl Resource, name: &str) -> Server {
    ObjectRef::new(name).within(neighbour.meta().namespace.as_deref().unwrap_or_default())
}

async fn drive<K, F>(controller: Controller<K>, reconcile: impl Fn(Arc<K>, Arc<Client>) -> F, client: &Client)
where
    K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static,
    F: Future<Output = Result<Action>> + Send + 'static,
{
    let retries = Arc::new(Retries::default());
    let attempt = |object: Arc<K>, client| {
        let retries = retries.clone();
        reconcile(object.clone(), client).inspect_ok(move |_| retries.succeeded(&*object))
    };
    let on_error = |object: Arc<K>, _: &_, _| retry(&retries, &*object);
    let outcomes =
        controller.trigger_backoff(Backoff::default()).run(attempt, on_error, Arc::new(client.clone()));
    outcomes
        .for_each(|outcome| {
            match outcome {
                Ok(_) | Err(controller::Error::ObjectNotFound(_)) => {}
                Err(controller::Error::ReconcilerFailed(error, _)) if error.is_conflict() => {}
                Err(error) => eprintln!("{error}"),
            }
            ready(())
        })
        .await;
}
