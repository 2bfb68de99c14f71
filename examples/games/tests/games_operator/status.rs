//! The status that the operator shares with the agent, sleep, and graceful stops.

use example_testing::interleave;
use games::Flaw;
use games::api::{GameServer, Phase, STOP_REQUESTED_AT};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde_json::json;
use shakedown::{Outcome, Verb};

use crate::state::{State, annotation};
use crate::world::{NAME, World, operators};

const LONG_AGO: &str = "2020-01-01T00:00:00Z";

fn long_ago() -> Option<Time> {
    Some(Time(LONG_AGO.parse().unwrap()))
}

async fn backdate_during_the_capture_write(flaw: Option<Flaw>) -> (World, State) {
    let world = World::running().await.with(flaw);
    world.patch::<GameServer>(NAME, json!({"spec": {"idle": {"afterMinutes": 10}}})).await;
    world.patch_status::<GameServer>(json!({"agent": {"playersOnline": 0}})).await;
    world.drive(|state| state.status().idle.empty_since.is_some()).await;

    world.patch::<GameServer>(NAME, json!({"spec": {"capture": {"enabled": true}}})).await;
    let theirs = json!({"agent": {"lastHeartbeat": LONG_AGO}, "idle": {"emptySince": LONG_AGO}});
    let hold = world.hold::<GameServer>(Verb::Patch);
    interleave(world.reconcile(), hold, world.patch_status::<GameServer>(theirs)).await.unwrap();
    let state = world.state().await;
    assert_eq!((state.status().agent.last_heartbeat, state.status().capture.ready), (long_ago(), Some(true)));
    (world, state)
}

#[tokio::test]
async fn case_19_writes_that_land_during_the_capture_write_survive() {
    let (world, state) = backdate_during_the_capture_write(None).await;
    assert_eq!((state.status().idle.empty_since, state.replicas()), (long_ago(), Some(1)));
    world.reconcile().await.unwrap();
    assert_eq!(world.state().await.replicas(), Some(0));
}

#[tokio::test]
async fn case_19_with_stale_status_the_clock_is_put_back() {
    let (_world, state) = backdate_during_the_capture_write(Some(Flaw::StaleStatus)).await;
    assert!(state.status().idle.empty_since > long_ago());
}

#[tokio::test]
async fn a_start_wakes_a_server_even_before_its_clock_is_reset() {
    let (world, _) = backdate_during_the_capture_write(None).await;
    let fall_asleep = world.cluster.hold_reply(operators::<GameServer>(Verb::Patch));
    interleave(world.reconcile(), fall_asleep, world.suspend(false)).await.unwrap();
    let state = world.settle().await;
    assert!(state.is_running() && state.status().idle.empty_since > long_ago());
}

async fn stopping_gracefully() -> World {
    let world = World::running().await;
    let spec = json!({"gracefulStop": true, "stopGracePeriodSeconds": 3600, "suspend": true});
    world.patch::<GameServer>(NAME, json!({"spec": spec})).await;
    let state = world.settle().await;
    assert_eq!((state.replicas(), state.status().phase), (Some(1), Some(Phase::Stopping)));
    assert!(annotation(&state.server, STOP_REQUESTED_AT).is_some());
    world
}

#[tokio::test]
async fn a_graceful_stop_ends_when_the_pod_is_unready() {
    let world = stopping_gracefully().await;
    world.cluster.steer_pods(&[("games.example.com/server", NAME)], Outcome::Unready);
    world.drive(State::is_stopped).await;
}

#[tokio::test]
async fn a_graceful_stop_ends_at_its_deadline_which_a_start_forgets() {
    let world = stopping_gracefully().await;
    world.annotate::<GameServer>(STOP_REQUESTED_AT, Some(LONG_AGO)).await;
    world.drive(State::is_stopped).await;
    world.suspend(false).await;
    assert_eq!(annotation(&world.drive(State::is_running).await.server, STOP_REQUESTED_AT), None);
}

#[tokio::test]
async fn a_wipe_does_not_wait_for_a_graceful_stop() {
    let world = stopping_gracefully().await;
    world.request_wipe(Some("first")).await;
    world.reconcile().await.unwrap();
    assert_eq!(world.state().await.replicas(), Some(0));
}
