//! Restores, and how they take turns with wipes and with each other.

use example_testing::interleave;
use games::api::RestorePhase::{Failed, Pending, Running, Succeeded};
use games::api::{GameServer, RESTORE, Restore};
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use serde_json::json;
use shakedown::{Outcome, Verb};

use crate::fixtures::job;
use crate::state::{State, is_terminating};
use crate::world::{NAME, WIPE_JOB, World, create_server};

/// Only the Restore is reconciled, so it cannot count on the server's guard being up to date.
async fn expect_to_wait(world: &World, restore: &Restore, message: &str) {
    for _ in 0..2 {
        world.reconcile_restore(restore).await.unwrap();
    }
    let state = world.state().await;
    assert_eq!((state.restore("old"), state.restorer()), (Some((Pending, message)), None));
}

#[tokio::test]
async fn case_16_a_restore_waits_behind_every_state_of_a_wipe() {
    let world = World::stopped().await;
    let restore = world.add_restore("old").await;
    let stray = world.add_stray_worker(json!({})).await;
    expect_to_wait(&world, &restore, "waiting for the workers of a wipe to drain").await;
    world.wait(|state| state.worker().is_some_and(is_terminating)).await;
    world.request_wipe(Some("first")).await;
    world.let_go::<Pod>(&stray).await;
    world.wait(|state| state.worker().is_none()).await;
    expect_to_wait(&world, &restore, "waiting for a wipe").await;

    let pod = world.linger(&world.begin_wipe().await).await;
    expect_to_wait(&world, &restore, "waiting for a wipe").await;
    world.fail_job(WIPE_JOB).await;
    world.drive(|state| state.failure().is_some()).await;
    expect_to_wait(&world, &restore, "waiting for the user to cancel or replace a wipe that has failed")
        .await;
    world.request_wipe(None).await;
    world.drive(|state| state.worker().is_some_and(is_terminating)).await;
    expect_to_wait(&world, &restore, "waiting for the workers of a wipe to drain").await;

    world.let_go::<Pod>(&pod).await;
    world.drive(|state| state.restore("old") == Some((Succeeded, ""))).await;
}

#[tokio::test]
async fn case_16_a_wipe_waits_behind_a_restore() {
    let world = World::running().await;
    world.begin_restore().await;
    world.request_wipe(Some("first")).await;
    let state = world.settle().await;
    assert!(state.guard().is_none() && state.job().is_none());
    world.steer("old-restore", Outcome::Succeed);
    let state = world.drive(|state| state.guard().is_some()).await;
    assert_eq!((state.restore("old"), state.restorer()), (Some((Succeeded, "")), None));
    assert_eq!(world.drive(State::is_running).await.completed(), Some("first"));
}

#[tokio::test]
async fn case_16_of_two_restores_that_race_one_holds_the_guard_at_a_time() {
    let world = World::stopped().await;
    let (new, old) = (world.add_restore("new").await, world.add_restore("old").await);
    for restore in [&new, &old] {
        world.reconcile_restore(restore).await.unwrap();
    }
    let hold = world.hold::<GameServer>(Verb::Patch);
    let outcome = interleave(world.reconcile_restore(&new), hold, world.reconcile_restore(&old)).await;
    assert!(outcome.unwrap_err().is_conflict());

    world.steer("old-restore", Outcome::Run);
    let state = world.drive(|state| state.restore("old") == Some((Running, ""))).await;
    assert_eq!(state.restore("new"), Some((Pending, "waiting for the Restore old")));
    assert_eq!((state.restorer(), state.jobs.len()), (Some("old"), 1));
    world.steer("old-restore", Outcome::Succeed);
    world.drive(|state| state.restore("new") == Some((Succeeded, ""))).await;
}

fn is_released(state: &State) -> bool {
    state.restorer().is_none() && state.restores.iter().all(|restore| restore.finalizers().is_empty())
}

#[tokio::test]
async fn case_17_a_good_restore_resumes_the_server() {
    let world = World::running().await;
    let (restore, state) = world.begin_restore().await;
    let token = format!("old/{}", restore.uid().unwrap());
    assert_eq!(
        (state.restore("old"), state.marker(RESTORE.annotation)),
        (Some((Running, "")), Some(&*token))
    );
    assert!(state.game().is_none() && state.server.spec.suspend && !is_released(&state));
    world.steer("old-restore", Outcome::Succeed);
    let state = world.drive(|state| is_released(state) && state.is_running()).await;
    assert_eq!((state.restore("old"), state.marker(RESTORE.annotation)), (Some((Succeeded, "")), None));
}

#[tokio::test]
async fn case_17_a_failed_restore_leaves_the_server_suspended() {
    let world = World::running().await;
    world.begin_restore().await;
    world.fail_job("old-restore").await;
    world.drive(is_released).await;
    let state = world.settle().await;
    assert_eq!(state.restore("old"), Some((Failed, "the Job old-restore failed")));
    assert!(state.is_stopped() && state.worker_is("Failed"));
}

#[tokio::test]
async fn case_17_a_deleted_restore_drains_and_leaves_the_server_suspended() {
    let world = World::running().await;
    let pod = world.linger(&world.begin_restore().await.1).await;
    world.delete::<Restore>("old").await;
    world.drive(|state| state.worker().is_some_and(is_terminating)).await;
    let state = world.settle().await;
    assert_eq!((state.restorer(), state.restores.len()), (Some("old"), 1));
    world.let_go::<Pod>(&pod).await;
    world.drive(|state| state.restores.is_empty()).await;
    let state = world.settle().await;
    assert!(state.is_stopped() && state.restorer().is_none() && state.jobs.is_empty());
}

#[tokio::test]
async fn a_later_server_of_the_same_name_is_not_restored() {
    let world = World::stopped().await;
    let restore = world.add_restore("old").await;
    world.reconcile_restore(&restore).await.unwrap();
    world.delete::<GameServer>(NAME).await;
    create_server(&world.user).await;
    world.reconcile_restore(&restore).await.unwrap();
    assert_eq!(world.state().await.restore("old"), Some((Failed, "the GameServer survival was deleted")));
}

#[tokio::test]
async fn a_restore_waits_for_a_foreign_job_of_its_name_to_go() {
    let world = World::stopped().await;
    world.create::<Job>(job(json!({"name": "old-restore"}), true)).await;
    expect_to_wait(&world, &world.add_restore("old").await, "waiting for another Job old-restore to go")
        .await;
    world.delete::<Job>("old-restore").await;
    world.drive(|state| state.restore("old") == Some((Succeeded, ""))).await;
}
