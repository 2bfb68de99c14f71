//! How often the operator looks, and how much it reads.

use std::time::Duration;

use example_testing::interleave;
use games::api::{GameServer, STOP_REQUESTED_AT};
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::jiff::Timestamp;
use kube::runtime::controller::Action;
use serde_json::json;
use shakedown::Verb;
use shakedown_guard::Retries;

use crate::world::{NAME, WIPE_JOB, World, operators};

fn after(seconds: u64) -> Action {
    Action::requeue(Duration::from_secs(seconds))
}

async fn failed() -> World {
    let world = World::stopped().await;
    world.fail_wipe().await;
    assert_eq!(world.reconcile().await.unwrap(), after(15));
    world
}

#[tokio::test]
async fn case_13_a_settled_failure_requeues_at_an_earlier_stop_deadline() {
    let world = failed().await;
    world.patch::<GameServer>(NAME, json!({"spec": {"stopGracePeriodSeconds": 14}})).await;
    world.annotate::<GameServer>(STOP_REQUESTED_AT, Some(&Timestamp::now().to_string())).await;
    // An Action shows its pause in no other way.
    let action = format!("{:?}", world.reconcile().await.unwrap());
    let seconds: f64 = action.split(['(', ')']).nth(1).unwrap().trim_end_matches('s').parse().unwrap();
    assert!(seconds > 5.0 && seconds < 14.0, "{action}");
}

#[tokio::test]
async fn case_13_the_poll_stays_with_a_live_worker_or_without_the_job() {
    let world = failed().await;
    world.add_stray_worker(json!({})).await;
    assert_eq!(world.reconcile().await.unwrap(), after(5));

    let world = failed().await;
    world.delete::<Job>(WIPE_JOB).await;
    assert_eq!(world.reconcile().await.unwrap(), after(5));
}

#[tokio::test]
async fn case_13_the_poll_stays_with_a_replaced_or_cancelled_request() {
    for request in [Some("second"), None] {
        let world = failed().await;
        world.request_wipe(request).await;
        assert_eq!(world.reconcile().await.unwrap(), after(5));
    }
}

#[tokio::test]
async fn case_13_the_poll_stays_with_a_failed_read_or_a_foreign_job() {
    let world = failed().await;
    for read in [operators::<Job>(Verb::Get), operators::<Pod>(Verb::List)] {
        world.cluster.fail(read, 500);
        world.reconcile().await.unwrap_err();
    }
    world.patch::<Job>(WIPE_JOB, json!({"metadata": {"ownerReferences": null}})).await;
    world.reconcile().await.unwrap_err();

    let (retries, server) = (Retries::default(), world.state().await.server);
    assert_eq!([(); 30].map(|()| games::retry(&retries, &server))[29], after(5));
}

/// Job GETs and pod LISTs.
async fn reads(world: &World, changes_midway: bool) -> [usize; 2] {
    let count = || {
        [operators::<Job>(Verb::Get), operators::<Pod>(Verb::List)].map(|reads| world.cluster.count(reads))
    };
    world.settle().await;
    let before = count();
    let meanwhile = async {
        if changes_midway {
            world.annotate::<GameServer>("example.com/touched", Some(&before[0].to_string())).await;
        }
    };
    interleave(world.reconcile(), world.hold::<StatefulSet>(Verb::Get), meanwhile).await.unwrap();
    [0, 1].map(|kind| count()[kind] - before[kind])
}

#[tokio::test]
async fn case_14_the_inventory_is_taken_again_only_for_a_new_version_with_no_guard() {
    let world = World::running().await;
    assert_eq!([reads(&world, false).await, reads(&world, true).await], [[1, 1], [2, 2]]);
    world.begin_wipe().await;
    assert_eq!([reads(&world, false).await, reads(&world, true).await], [[1, 1], [1, 1]]);
}
