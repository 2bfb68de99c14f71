//! Starts the five controllers, each with its own watches and retries.

use std::fmt::Debug;
use std::future::ready;
use std::sync::Arc;

use futures::{StreamExt, TryFutureExt};
use k8s_openapi::api::apps::v1::{Deployment, StatefulSet};
use k8s_openapi::api::core::v1::{Namespace, Node};
use kube::runtime::WatchStreamExt;
use kube::runtime::controller::{Action, Controller};
use kube::runtime::watcher::{Config, watcher};
use kube::{Api, Resource};
use serde::de::DeserializeOwned;
use shakedown_guard::{Backoff, Retries};

use crate::api::{CLUSTER_LABEL, HostedCluster, HostedControlPlane};
use crate::{Context, Result, cluster, components, configuration, etcd, nodes};

/// Runs until it is dropped. No step needs to finish, so a signal may end the process at any moment.
pub async fn run(context: Context) {
    let context = Arc::new(context);
    let client = || context.client.clone();
    let planes = || Controller::new(Api::<HostedControlPlane>::all(client()), Config::default());

    let clusters = Controller::new(Api::<HostedCluster>::all(client()), Config::default())
        .watches(Api::<HostedControlPlane>::all(client()), Config::default(), |plane| cluster::owner(&plane))
        .watches(Api::<Namespace>::all(client()), Config::default(), |namespace| cluster::owner(&namespace));
    let with_sets = planes().owns(Api::<StatefulSet>::all(client()), Config::default());
    let with_deployments = planes().owns(Api::<Deployment>::all(client()), Config::default());
    // All are counted again, since no event names the cluster that a relabelled Node has left.
    let node_events = watcher(Api::<Node>::all(client()), Config::default().labels(CLUSTER_LABEL))
        .backoff(Backoff::default())
        .filter_map(|event| ready(event.map(drop).map_err(|error| log("nodes", error)).ok()));

    tokio::join!(
        drive("cluster", clusters, cluster::reconcile, &context),
        drive("configuration", planes(), configuration::reconcile, &context),
        drive("etcd", with_sets, etcd::reconcile, &context),
        drive("components", with_deployments, components::reconcile, &context),
        drive("nodes", planes().reconcile_all_on(node_events), nodes::reconcile, &context),
    );
}

async fn drive<K, F>(
    name: &str,
    controller: Controller<K>,
    reconcile: fn(Arc<K>, Arc<Context>) -> F,
    context: &Arc<Context>,
) where
    K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static,
    F: Future<Output = Result<Action>> + Send + 'static,
{
    let retries = Arc::new(Retries::default());
    let attempt = |object: Arc<K>, context| {
        let retries = retries.clone();
        reconcile(object.clone(), context).inspect_ok(move |_| retries.succeeded(&*object))
    };
    let retry = |object: Arc<K>, _: &_, _| retries.failed(&*object);
    let outcomes = controller.trigger_backoff(Backoff::default()).run(attempt, retry, context.clone());
    outcomes
        .for_each(|outcome| {
            if let Err(error) = outcome {
                log(name, error);
            }
            ready(())
        })
        .await;
}

fn log(controller: &str, error: impl Into<anyhow::Error>) {
    eprintln!("{controller}: {:#}", error.into());
}
