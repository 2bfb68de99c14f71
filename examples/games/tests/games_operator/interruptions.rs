//! Wipes that are cancelled, replaced, or cut short by a restart.

use example_testing::interleave;
use futures::future::select_all;
use games::api::{GameServer, RestorePhase, WIPE};
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use serde_json::json;
use shakedown::{Outcome, Requests, Verb};

use crate::state::{State, annotation, is_terminating};
use crate::world::{WIPE_JOB, WRITES, World, expect_no_fault, operators};

#[derive(Clone, Copy, PartialEq)]
enum Worker {
    Labelled,
    Legacy,
    LegacyBesideForeignJob,
}

/// The guard is held for `first`, and the named worker has succeeded and will not go by itself.
async fn with_lingering(worker: Worker) -> (World, String) {
    let world = World::stopped().await;
    let pod = if worker == Worker::Labelled {
        let pod = world.linger(&world.begin_wipe().await).await;
        world.steer(WIPE_JOB, Outcome::Succeed);
        world.wait(|state| state.worker_is("Succeeded")).await;
        pod
    } else {
        world.request_wipe(Some("first")).await;
        world.drive(|state| state.guard().is_some()).await;
        world.add_stray_worker(json!({})).await
    };
    if worker == Worker::LegacyBesideForeignJob {
        world.add_foreign_job().await;
    }
    (world, pod)
}

async fn cancel(worker: Worker, suspend: bool) {
    let (world, pod) = with_lingering(worker).await;
    world.request_wipe(None).await;
    world.suspend(suspend).await;
    world.drive(|state| state.worker().is_some_and(is_terminating)).await;
    let state = world.settle().await;
    assert_eq!((state.guard(), state.replicas()), (Some("first"), Some(0)));

    world.let_go::<Pod>(&pod).await;
    world.drive(|state| state.guard().is_none()).await;
    let state = world.settle().await;
    assert_eq!((state.completed(), state.server.spec.suspend), (None, suspend));
    assert_eq!(state.replicas(), Some((!suspend).into()));
    assert_eq!(state.job().is_some(), worker == Worker::LegacyBesideForeignJob);
}

async fn replace(worker: Worker) {
    let (world, pod) = with_lingering(worker).await;
    world.request_wipe(Some("second")).await;
    if worker == Worker::LegacyBesideForeignJob {
        world.reconcile().await.unwrap_err();
        assert_eq!(world.state().await.guard(), Some("first"));
        world.delete::<Job>(WIPE_JOB).await;
    }
    world.drive(|state| state.worker().is_some_and(is_terminating)).await;
    assert_eq!(world.settle().await.guard(), Some("first"));
    world.let_go::<Pod>(&pod).await;
    expect_only_the_second_wipe(&world).await;
}

async fn expect_only_the_second_wipe(world: &World) {
    world.drive(|state| state.completed() == Some("second")).await;
    let history = world.history().await;
    let values = |key| {
        let mut values: Vec<_> = history.iter().map(|server| annotation(server, key)).collect();
        values.dedup();
        values
    };
    assert_eq!(values(WIPE.guard.annotation), [None, Some("first"), Some("second"), None]);
    assert_eq!(values(WIPE.completed), [None, Some("second")]);
}

#[tokio::test]
async fn case_05_a_cancelled_wipe_drains_and_then_the_last_start_or_stop_applies() {
    cancel(Worker::Labelled, false).await;
    cancel(Worker::Labelled, true).await;
}

#[tokio::test]
async fn case_06_the_guard_passes_to_a_new_token_once_the_old_workers_have_drained() {
    replace(Worker::Labelled).await;
}

#[tokio::test]
async fn case_06_a_replacement_makes_the_acknowledgement_conflict() {
    let world = World::stopped().await;
    world.prove_wipe().await;
    world.wait(|state| state.job().is_none()).await;
    let hold = world.hold::<GameServer>(Verb::Patch);
    let outcome = interleave(world.reconcile(), hold, world.request_wipe(Some("second"))).await;
    assert!(outcome.unwrap_err().is_conflict());
    expect_only_the_second_wipe(&world).await;
}

#[tokio::test]
async fn case_07_cancellation_and_replacement_wait_for_legacy_pods_whoever_has_the_name() {
    for worker in [Worker::Legacy, Worker::LegacyBesideForeignJob] {
        cancel(worker, false).await;
        replace(worker).await;
    }
}

/// The operator keeps nothing between reconciles, so to drop one is to restart it.
async fn reconcile_up_to_one_write(world: &World, state: &State) {
    let holds = WRITES.map(|verb| world.cluster.hold_reply(Requests::any().by("operator").verb(verb)));
    let reconcile = async {
        // Restores go first. A server that always did would stamp again every marker that one has just removed.
        for restore in &state.restores {
            expect_no_fault(world.reconcile_restore(restore).await);
        }
        expect_no_fault(world.reconcile().await);
    };
    tokio::select! {
        () = reconcile => {}
        (stored, ..) = select_all(holds.map(|hold| Box::pin(hold.arrived()))) => drop(stored.unwrap()),
    }
}

#[tokio::test]
async fn case_08_a_restart_after_every_write_leads_to_the_same_end() {
    let mut ends = Vec::new();
    for restarts in [false, true] {
        let world = World::new(Default::default()).await;
        let step = async |state: &State| match restarts {
            true => reconcile_up_to_one_write(&world, state).await,
            false => world.reconcile_all(state).await,
        };
        world.repeat(&step, State::is_running).await;
        let old_failure = json!({
            "type": WIPE.condition, "status": "False", "reason": "JobFailed", "message": "",
            "lastTransitionTime": "2020-01-01T00:00:00Z",
        });
        world.patch_status::<GameServer>(json!({"conditions": [old_failure]})).await;
        world.request_wipe(Some("first")).await;
        world.add_restore("old").await;
        let is_restored = |state: &State| {
            state.restore("old") == Some((RestorePhase::Succeeded, ""))
                && state.restores[0].finalizers().is_empty()
        };
        let end = world.repeat(&step, |state| is_restored(state) && state.is_running()).await;
        assert_eq!((end.completed(), end.failure()), (Some("first"), None));
        let jobs: Vec<_> = end.jobs.iter().map(ResourceExt::name_any).collect();
        let created = world.cluster.count(operators::<Job>(Verb::Create));
        ends.push((end.server.metadata.annotations, end.set.unwrap().metadata.annotations, jobs, created));
    }
    assert_eq!(ends[0], ends[1]);
}

#[tokio::test]
async fn case_09_a_saved_proof_outlives_its_job() {
    let (world, pod) = with_lingering(Worker::Labelled).await;
    world.drive(|state| state.proof().is_some()).await;
    world.delete::<Job>(WIPE_JOB).await;
    world.wait(|state| state.job().is_none() && state.worker().is_some_and(is_terminating)).await;
    let state = world.settle().await;
    assert_eq!((state.guard(), state.completed(), state.replicas()), (Some("first"), None, Some(0)));

    world.let_go::<Pod>(&pod).await;
    assert_eq!(world.drive(State::is_running).await.completed(), Some("first"));
    assert_eq!(world.cluster.count(operators::<Job>(Verb::Create)), 1);
}
