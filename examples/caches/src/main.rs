//! Runs replicated Redis, and fails over when the primary goes.

mod api;
mod children;
mod reconcile;
mod server;

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{Pod, Service};
use kube::runtime::controller::Action;
use kube::runtime::reflector::ObjectRef;
use kube::runtime::{Controller, watcher};
use kube::{Api, Client, ResourceExt};

use api::Cache;
use children::OWNER;
use reconcile::{Context, reconcile};

const AFTER_AN_ERROR: Duration = Duration::from_secs(1);

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let trusts_labels = match std::env::var("FLAW").unwrap_or_default().as_str() {
        "" => false,
        "trusts-labels" => true,
        other => anyhow::bail!("there is no flaw `{other}`; the only one is trusts-labels"),
    };
    let (client, all) = (Client::try_default().await?, watcher::Config::default);
    let cache_of = |pod: Pod| Some(ObjectRef::new(pod.labels().get(OWNER)?).within(&pod.namespace()?));
    Controller::new(Api::<Cache>::all(client.clone()), all())
        .owns(Api::<StatefulSet>::all(client.clone()), all())
        .owns(Api::<Service>::all(client.clone()), all())
        .watches(Api::<Pod>::all(client.clone()), all().labels(OWNER), cache_of)
        .run(
            reconcile,
            |_, _, _| Action::requeue(AFTER_AN_ERROR),
            Arc::new(Context { client, trusts_labels }),
        )
        .for_each(async |outcome| outcome.err().into_iter().for_each(|error| eprintln!("WARN {error:?}")))
        .await;
    Ok(())
}
