//! The controller: what it watches, what a reconcile does, and what happens when one fails.

use std::future::ready;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use kube::runtime::controller::{Action, Controller};
use kube::runtime::reflector::ObjectRef;
use kube::runtime::watcher::Config;
use kube::{Api, Client};
use shakedown_guard::{Backoff, Retries};

use crate::api::{PackageRevision, PackageRevisionResources};
use crate::package::Package;
use crate::rendering::{Progress, Renderer};
use crate::{Error, Remedies, Result, Webhook, admission, flaws, lifecycle};

/// A safety net only: every change that matters arrives as an event.
const RESYNC: Duration = Duration::from_hours(10);

pub struct Context {
    client: Client,
    renderer: Renderer,
    remedies: Remedies,
    retries: Retries,
}

impl Context {
    pub fn new(client: Client, renderer: Renderer, remedies: Remedies) -> Arc<Self> {
        Arc::new(Self { client, renderer, remedies, retries: Retries::default() })
    }
}

/// Runs until it is dropped. No step needs to finish, so a signal may end the process at any moment.
pub async fn run(context: Arc<Context>, webhook: Option<Webhook>) {
    let revisions = Api::<PackageRevision>::all(context.client.clone());
    let controller = Controller::new(revisions.clone(), Config::default());
    let cache = controller.store();
    let reconciles = controller
        .owns(Api::<PackageRevisionResources>::all(context.client.clone()), Config::default())
        .watches(revisions, Config::default(), move |changed| {
            let dependents = cache.state().into_iter().filter(move |revision| revision.depends_on(&changed));
            dependents.map(|revision| ObjectRef::from_obj(&*revision))
        })
        .trigger_backoff(Backoff::default())
        .run(reconcile, retry, context.clone())
        .for_each(|outcome| {
            if let Err(error) = outcome {
                eprintln!("{:#}", anyhow::Error::from(error));
            }
            ready(())
        });
    let reviews = async {
        if let Some(webhook) = webhook {
            webhook.serve(move |revision| admit(revision, context.clone())).await;
        }
    };
    tokio::join!(reconciles, reviews);
}

/// The cached copy only says which revision to look at.
pub async fn reconcile(cached: Arc<PackageRevision>, context: Arc<Context>) -> Result<Action> {
    let Context { client, renderer, remedies, retries } = &*context;
    let progress = match Package::open(client, &cached).await? {
        None => Progress::Done,
        Some(mut package) if *remedies == Remedies::ALL => advance(&mut package, renderer).await?,
        Some(mut package) => flaws::advance(&mut package, renderer, *remedies).await?,
    };
    retries.succeeded(&*cached);
    Ok(Action::requeue(match progress {
        Progress::Done => RESYNC,
        Progress::AgainIn(pause) => pause,
    }))
}

/// The `wait` remedy: a due render runs whatever lifecycle is asked for, so an early approval is held until the
/// render is done, and then goes ahead by itself.
async fn advance(package: &mut Package, renderer: &Renderer) -> Result<Progress> {
    let progress = renderer.render_if_due(package).await?;
    if progress == Progress::Done {
        lifecycle::apply(package).await?;
    }
    Ok(progress)
}

/// The `retry` remedy: every error fails the reconcile, and so comes here.
pub fn retry(revision: Arc<PackageRevision>, _: &Error, context: Arc<Context>) -> Action {
    context.retries.failed(&*revision)
}

async fn admit(revision: PackageRevision, context: Arc<Context>) -> anyhow::Result<()> {
    if context.remedies.admission { admission::check(&context.client, &revision).await } else { Ok(()) }
}
