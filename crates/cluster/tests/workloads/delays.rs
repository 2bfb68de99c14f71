//! The delays of `shakedown stress`. The clock is paused, so they are measured exactly.

use std::sync::Arc;
use std::time::Duration;

use shakedown_cluster::{Client, Cluster, Delays, Options};
use shakedown_objects::object;
use tokio::time::Instant;

const MAPS: &str = "/api/v1/namespaces/default/configmaps";

async fn delayed(seed: u64) -> Cluster {
    let cluster = Cluster::start_with(Options::bare()).await.unwrap();
    cluster.gateway().set_rule(Arc::new(Delays::new(seed)));
    cluster
}

/// How long each of some lists takes, with lists of `others` in between.
async fn list_times(seed: u64, others: &[&str]) -> Vec<Duration> {
    let cluster = delayed(seed).await;
    let (user, mut times) = (cluster.actor("user"), Vec::new());
    for _ in 0..20 {
        for other in others {
            user.get(other).await.unwrap();
        }
        let started = Instant::now();
        user.get(MAPS).await.unwrap();
        times.push(started.elapsed());
    }
    times
}

async fn create(user: &Client, name: String) {
    user.create(MAPS, &object! { "metadata" => object! { "name" => name } }).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_seed_repeats_its_delays_whatever_else_is_asked() {
    let mut all = Vec::new();
    for seed in 0..8 {
        let times = list_times(seed, &[]).await;
        assert_eq!(times, list_times(seed, &["/api/v1/secrets"]).await);
        all.push(times);
    }
    all.sort();
    all.dedup();
    assert!(all.len() > 3, "the seeds differ too little: {all:?}");
}

#[tokio::test(start_paused = true)]
async fn events_lag_in_order_and_the_lag_does_not_add_up() {
    let (seed, lag) = (0..).find_map(|seed| Some((seed, Delays::new(seed).lag("configmaps")?))).unwrap();
    let cluster = delayed(seed).await;
    let user = cluster.actor("user");
    let mut events = user.watch(&format!("{MAPS}?watch=true")).await.unwrap();
    for burst in 0..2 {
        let names = (0..30).rev().map(|number| format!("m-{burst}-{number}"));
        for name in names.clone() {
            create(&user, name).await;
        }
        tokio::time::sleep(lag).await;
        let started = Instant::now();
        for name in names {
            assert_eq!(events.next().await.unwrap()["object"].name(), name);
            assert_eq!(started.elapsed(), lag);
        }
    }
}
