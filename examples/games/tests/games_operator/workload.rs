//! Writes to the StatefulSet, by reconciles that have been overtaken.

use example_testing::interleave;
use games::api::{GameServer, RESTORE, RestorePhase, WIPE};
use k8s_openapi::api::apps::v1::StatefulSet;
use serde_json::json;
use shakedown::{Options, Outcome, Requests, Verb};

use crate::state::State;
use crate::world::{NAME, World, create_server, operators};

/// A server that wants to run, and the write that is due to its StatefulSet.
async fn about_to_start() -> [(World, Verb); 2] {
    let stopped = World::stopped().await;
    stopped
        .wait(|state| state.set.as_ref().unwrap().status.as_ref().unwrap().observed_generation.is_some())
        .await;
    stopped.suspend(false).await;
    [(World::new(Options::default()).await, Verb::Create), (stopped, Verb::Update)]
}

#[tokio::test]
async fn case_04_a_scale_up_that_is_in_flight_gets_a_conflict() {
    for (world, write) in about_to_start().await {
        let outcome =
            interleave(world.reconcile(), world.hold::<StatefulSet>(write), world.begin_wipe()).await;
        assert!(outcome.unwrap_err().is_conflict());
        assert_eq!(world.state().await.replicas(), Some(0));
    }
}

#[tokio::test]
async fn case_04_a_reconcile_that_began_before_the_request_writes_no_replica() {
    for (world, _) in about_to_start().await {
        let hold = world.hold::<StatefulSet>(Verb::Get);
        interleave(world.reconcile(), hold, world.request_wipe(Some("first"))).await.unwrap();
        let state = world.state().await;
        assert_eq!((state.guard(), state.replicas()), (None, Some(0)));
    }
}

#[tokio::test]
async fn case_15_a_server_that_is_recreated_during_a_reconcile_gets_no_write() {
    for (world, _) in about_to_start().await {
        let before = world.writes(Requests::of::<StatefulSet>());
        let recreate = async {
            world.delete::<GameServer>(NAME).await;
            create_server(&world.user).await;
        };
        let outcome = interleave(world.reconcile(), world.hold::<StatefulSet>(Verb::Get), recreate).await;
        assert!(outcome.unwrap_err().is_conflict());
        assert_eq!(world.writes(Requests::of::<StatefulSet>()), before);
    }
}

#[tokio::test]
async fn a_statefulset_with_another_controller_gets_no_write() {
    let world = World::stopped().await;
    world.patch::<StatefulSet>(NAME, json!({"metadata": {"ownerReferences": null}})).await;
    world.suspend(false).await;
    let error = world.reconcile().await.unwrap_err();
    assert_eq!(error.to_string(), "the StatefulSet survival exists, and belongs to something else");
    assert_eq!(world.state().await.replicas(), Some(0));
}

#[tokio::test]
async fn case_18_a_wipe_marker_that_is_stamped_again_is_cleared() {
    let world = World::stopped().await;
    world.prove_wipe().await;
    world.wait(|state| state.job().is_none()).await;
    let stamp = async {
        assert_eq!(world.state().await.marker(WIPE.guard.annotation), None);
        world.annotate::<StatefulSet>(WIPE.guard.annotation, Some("first")).await;
        // The reconcile ends here, and leaves the marker to the next one.
        world.cluster.fail(operators::<StatefulSet>(Verb::Get), 500);
    };
    interleave(world.reconcile(), world.hold::<GameServer>(Verb::Patch), stamp).await.unwrap_err();
    let state = world.state().await;
    assert_eq!((state.guard(), state.marker(WIPE.guard.annotation)), (None, Some("first")));

    world.reconcile().await.unwrap();
    let state = world.state().await;
    assert_eq!((state.marker(WIPE.guard.annotation), state.replicas()), (None, Some(1)));
}

#[tokio::test]
async fn case_18_a_restore_marker_that_is_stamped_again_is_cleared() {
    for (wipe, replicas) in [(None, 1), (Some("first"), 0)] {
        let world = World::stopped().await;
        let (restore, _) = world.begin_restore().await;
        world.steer("old-restore", Outcome::Succeed);
        world.drive(|state| state.restore("old") == Some((RestorePhase::Succeeded, ""))).await;
        let stamp = async {
            assert_eq!(world.state().await.marker(RESTORE.annotation), None);
            world.reconcile().await.unwrap();
        };
        interleave(world.reconcile_restore(&restore), world.hold::<GameServer>(Verb::Patch), stamp)
            .await
            .unwrap();
        let state = world.state().await;
        assert!(state.restorer().is_none() && state.marker(RESTORE.annotation).is_some());

        world.request_wipe(wipe).await;
        world.reconcile().await.unwrap();
        let state = world.state().await;
        assert_eq!((state.marker(RESTORE.annotation), state.replicas()), (None, Some(replicas)));
        world.drive(State::is_running).await;
    }
}
