//! Reconciles a Restore, which borrows its server's volume through the steps of the fence.

use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::api::{Api, Patch, PatchParams};
use kube::runtime::controller::Action;
use kube::{Client, Resource, ResourceExt};
use serde_json::json;
use shakedown_guard::fence::{Crew, Fence, JobState, Workers};
use shakedown_guard::patch_status;

use crate::DRAIN_POLL;
use crate::api::RestorePhase::{Failed, Pending, Running, Succeeded, Suspending};
use crate::api::{CLAIM_SUFFIX, GameServer, RESTORE, Restore, RestorePhase, RestoreStatus, Target, WIPE};
use crate::{Result, pods};

const FINALIZER: &str = "games.example.com/release-volume";

/// The cached copy only says which Restore to look at.
pub async fn reconcile(cached: Arc<Restore>, client: Arc<Client>) -> Result<Action> {
    let namespace = cached.namespace().unwrap_or_default();
    let restores = Api::<Restore>::namespaced(Client::clone(&client), &namespace);
    let Some(restore) = restores.get_opt(&cached.name_any()).await? else {
        return Ok(Action::await_change());
    };
    let (server, uid) = (&restore.spec.server_ref.name, restore.uid().unwrap_or_default());
    let crew = crew(&namespace, server, &restore.name_any(), &uid);
    let fence = Fence::<GameServer>::read(&client, &namespace, server).await?;

    if restore.metadata.deletion_timestamp.is_some() || matches!(restore.phase(), Succeeded | Failed) {
        let fence = fence.filter(|fence| holds(fence, &crew));
        if fence.is_none() && !has_finalizer(&restore) {
            return Ok(Action::await_change());
        }
        if wind_down(&crew.read(&client).await?).await? {
            if let Some(mut fence) = fence {
                fence.release(&RESTORE, |server| resume_after_success(server, &restore)).await?;
            }
            set_finalizer(&restores, &restore, false).await?;
        }
    } else {
        set_finalizer(&restores, &restore, true).await?;
        save(&restores, &restore, work(&client, fence, &restore, crew).await?).await?;
    }
    Ok(Action::requeue(DRAIN_POLL))
}

fn resume_after_success(server: &mut GameServer, restore: &Restore) {
    if restore.phase() == Succeeded {
        server.spec.suspend = false;
    }
}

/// Gives the new status. Nothing is taken until the target has been recorded.
async fn work(
    client: &Client,
    fence: Option<Fence<GameServer>>,
    restore: &Restore,
    crew: Crew,
) -> Result<RestoreStatus> {
    let name = &restore.spec.server_ref.name;
    let recorded = restore.status.as_ref().and_then(|status| status.target.clone());
    let found =
        fence.as_ref().and_then(|fence| Some(Target { name: name.clone(), uid: fence.owner().uid()? }));
    let (phase, message) = match fence {
        None if recorded.is_none() => (Pending, Some(format!("waiting for the GameServer {name} to exist"))),
        Some(_) if recorded.is_none() => (Pending, None),
        Some(mut fence) if recorded == found => {
            advance(&mut fence, restore, crew.read(client).await?).await?
        }
        _ => (Failed, Some(format!("the GameServer {name} was deleted"))),
    };
    Ok(RestoreStatus { phase, message, target: recorded.or(found) })
}

/// Gives the phase and the message. A final phase is the proof, and is saved before anything is released.
async fn advance(
    fence: &mut Fence<GameServer>,
    restore: &Restore,
    workers: Workers,
) -> Result<(RestorePhase, Option<String>)> {
    let failed = |how: &str| (Failed, Some(format!("the Job {} {how}", workers.crew().job)));
    Ok(match workers.job() {
        JobState::Succeeded => (Succeeded, None),
        JobState::Running => (Running, None),
        JobState::Failed => failed("failed"),
        JobState::Deleting => failed("was deleted"),
        JobState::Absent | JobState::Foreign if restore.phase() == Running => failed("was deleted"),
        // It may be that of an earlier Restore of this name, on its way out.
        JobState::Foreign => {
            (restore.phase(), Some(format!("waiting for another Job {} to go", workers.crew().job)))
        }
        _ if holds(fence, workers.crew()) => {
            fence.run(&workers, |server| pods::restore(server, restore)).await?;
            (if restore.phase() == Running { Running } else { Suspending }, None)
        }
        _ if fence.take(&RESTORE, &token(workers.crew())).await? => (Suspending, None),
        _ => (Pending, Some(obstacle(fence).await?)),
    })
}

async fn obstacle(fence: &mut Fence<GameServer>) -> Result<String> {
    if let Some((name, _)) = holder(fence) {
        return Ok(format!("waiting for the Restore {name}"));
    }
    let is_pending = WIPE.pending(fence.owner()).is_some();
    let is_current = is_pending && fence.holder(&WIPE.guard) == WIPE.pending(fence.owner());
    let obstacle = if is_current && fence.workers(&WIPE).await?.job() == JobState::Failed {
        "the user to cancel or replace a wipe that has failed"
    } else if is_pending {
        "a wipe"
    } else {
        "the workers of a wipe to drain"
    };
    Ok(format!("waiting for {obstacle}"))
}

/// Releases a guard whose Restore no longer exists. Someone removed its finalizer, or the write that took the
/// guard timed out and landed after it had gone.
pub(crate) async fn release_if_gone(client: &Client, fence: &mut Fence<GameServer>) -> Result<()> {
    let Some((name, uid)) = holder(fence) else { return Ok(()) };
    let namespace = fence.owner().namespace().unwrap_or_default();
    let restore = Api::<Restore>::namespaced(client.clone(), &namespace).get_opt(name).await?;
    if restore.and_then(|restore| restore.uid()).as_deref() != Some(uid) {
        let crew = crew(&namespace, &fence.owner().name_any(), name, uid);
        if wind_down(&crew.read(client).await?).await? {
            fence.release(&RESTORE, |_| {}).await?;
        }
    }
    Ok(())
}

/// Whether the volume is free of these workers. A Job that has finished stays, for its logs.
async fn wind_down(workers: &Workers) -> Result<bool> {
    if matches!(workers.job(), JobState::Succeeded | JobState::Failed) {
        return Ok(!workers.are_busy());
    }
    workers.dismiss().await?;
    Ok(workers.are_drained())
}

fn crew(namespace: &str, server: &str, name: &str, uid: &str) -> Crew {
    let controller = OwnerReference {
        api_version: Restore::api_version(&()).into(),
        kind: Restore::kind(&()).into(),
        name: name.into(),
        uid: uid.into(),
        controller: Some(true),
        block_owner_deletion: None,
    };
    let (job, claim) = (format!("{name}-restore"), format!("{server}{CLAIM_SUFFIX}"));
    Crew { guard: RESTORE, namespace: namespace.into(), job, controller, claim }
}

fn token(crew: &Crew) -> String {
    format!("{}/{}", crew.controller.name, crew.controller.uid)
}

/// The name and UID of the Restore that holds the guard.
fn holder(fence: &Fence<GameServer>) -> Option<(&str, &str)> {
    fence.holder(&RESTORE)?.split_once('/')
}

fn holds(fence: &Fence<GameServer>, crew: &Crew) -> bool {
    fence.holder(&RESTORE) == Some(&token(crew))
}

/// Dropped if the status is no longer the one that was judged, so a phase never goes back.
async fn save(restores: &Api<Restore>, restore: &Restore, status: RestoreStatus) -> Result<()> {
    if restore.status.as_ref() != Some(&status) {
        patch_status(restores, &restore.name_any(), |fresh| {
            if fresh.uid() == restore.uid() && fresh.status == restore.status {
                fresh.status = Some(status.clone());
            }
            Ok(())
        })
        .await?;
    }
    Ok(())
}

fn has_finalizer(restore: &Restore) -> bool {
    restore.finalizers().iter().any(|finalizer| finalizer == FINALIZER)
}

async fn set_finalizer(restores: &Api<Restore>, restore: &Restore, wanted: bool) -> Result<()> {
    if has_finalizer(restore) != wanted {
        let others = restore.finalizers().iter().map(String::as_str).filter(|other| *other != FINALIZER);
        let finalizers: Vec<_> = others.chain(wanted.then_some(FINALIZER)).collect();
        let patch =
            json!({"metadata": {"resourceVersion": restore.resource_version(), "finalizers": finalizers}});
        restores.patch(&restore.name_any(), &PatchParams::default(), &Patch::Merge(patch)).await?;
    }
    Ok(())
}
