//! Reconciles a GameServer: its wipe, its game and its status.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::jiff::Timestamp;
use kube::runtime::controller::Action;
use kube::{Client, ResourceExt};
use shakedown_guard::fence::{Fence, FenceError, Progress};

use crate::DRAIN_POLL;
use crate::api::{GameServer, WIPE};
use crate::{Result, game, pods, restore, status};

/// Also how late an idle server may fall asleep.
pub const STATUS_REFRESH: Duration = Duration::from_secs(15);

/// The cached copy only says which server to look at.
pub async fn reconcile(cached: Arc<GameServer>, client: Arc<Client>) -> Result<Action> {
    let Some(mut fence) = prepare(&cached, &client).await? else { return Ok(Action::await_change()) };
    let wipe = fence.advance(&WIPE, pods::wipe).await?;
    let set = fence.apply(game::shape).await?;
    game::time_the_stop(&mut fence, &set).await?;
    report(&mut fence, &set).await?;
    next(fence.owner(), wipe)
}

pub(crate) async fn prepare(cached: &GameServer, client: &Client) -> Result<Option<Fence<GameServer>>> {
    let namespace = cached.namespace().unwrap_or_default();
    let Some(mut fence) = Fence::read(client, &namespace, &cached.name_any()).await? else { return Ok(None) };
    game::ensure_claim(client, fence.owner()).await?;
    restore::release_if_gone(client, &mut fence).await?;
    fence.update(status::sleep_if_idle).await?;
    Ok(Some(fence))
}

pub(crate) async fn report(fence: &mut Fence<GameServer>, set: &StatefulSet) -> Result<()> {
    fence.update_status(|fresh| status::set_capture(fresh, set)).await?;
    fence
        .update_status(|fresh| {
            status::set_phase(fresh, set);
            status::set_idle_clock(fresh);
        })
        .await
}

pub(crate) fn next(server: &GameServer, wipe: Progress) -> Result<Action> {
    let poll = match wipe {
        Progress::Idle | Progress::Failed => STATUS_REFRESH,
        Progress::Underway => DRAIN_POLL,
        Progress::ForeignJob => {
            return Err(FenceError::Foreign { kind: "Job", name: server.name_any() + WIPE.job_suffix });
        }
    };
    let grace_left = game::stop_deadline(server)
        .and_then(|deadline| Duration::try_from(deadline.duration_since(Timestamp::now())).ok());
    Ok(Action::requeue(grace_left.map_or(poll, |left| left.min(poll))))
}
