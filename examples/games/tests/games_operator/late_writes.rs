//! Creates that land after their author has moved on, which no precondition can stop.

use example_testing::interleave;
use games::api::{GameServer, RESTORE};
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::Pod;
use shakedown::{Requests, Verb};

use crate::state::State;
use crate::world::World;

fn pod_creates() -> Requests {
    Requests::of::<Pod>().by("job-controller").verb(Verb::Create)
}

#[tokio::test]
async fn a_job_that_is_created_after_its_wipe_is_done_never_runs() {
    let world = World::stopped().await;
    world.request_wipe(Some("first")).await;
    let another_reconcile_does_it_all = world.drive(State::is_running);
    let first_attempt = world.drive(|state| state.completed().is_some());
    interleave(first_attempt, world.hold::<Job>(Verb::Create), another_reconcile_does_it_all).await;
    let game = world.wait(|state| state.job().is_some()).await.game().cloned();

    let state = world.drive(|state| state.job().is_none()).await;
    assert_eq!((state.game(), state.replicas()), (game.as_ref(), Some(1)));
    assert_eq!(world.cluster.count(pod_creates()), 1);
}

#[tokio::test]
async fn a_cancelled_wipe_waits_for_a_pod_that_is_being_created() {
    let world = World::stopped().await;
    let hold = world.cluster.hold(pod_creates());
    world.request_wipe(Some("first")).await;
    world
        .drive(|state| state.job().is_some_and(|job| job.spec.as_ref().unwrap().suspend == Some(false)))
        .await;
    let held = hold.arrived().await.unwrap();
    world.request_wipe(None).await;
    world.suspend(false).await;
    let state = world.settle().await;
    assert_eq!(
        (state.guard(), state.job().unwrap().metadata.deletion_timestamp.as_ref()),
        (Some("first"), None)
    );

    held.release();
    assert!(world.drive(|state| state.guard().is_none()).await.worker().is_none());
}

#[tokio::test]
async fn a_guard_whose_restore_is_gone_is_released() {
    let world = World::stopped().await;
    world.annotate::<GameServer>(RESTORE.annotation, Some("old/a-uid-that-is-gone")).await;
    world.suspend(false).await;
    assert_eq!(world.drive(State::is_running).await.restorer(), None);
}
