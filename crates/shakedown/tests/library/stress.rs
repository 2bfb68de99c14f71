//! The library under `shakedown stress`.

use std::env;
use std::process::Command;
use std::time::Instant;

use futures::StreamExt;
use shakedown_cluster::Delays;

use crate::support::{bare, create, maps};
use crate::watches::additions;

/// Runs itself again under `shakedown stress`, with a seed for which ConfigMaps lag.
#[tokio::test]
async fn a_cluster_that_a_stressed_test_starts_lags() {
    let long_lag = |seed| Delays::new(seed).lag("configmaps").filter(|lag| lag.as_millis() > 200);
    let (seed, lag) = (0..).find_map(|seed| Some((seed, long_lag(seed)?))).unwrap();
    if env::var(Delays::VARIABLE) == Ok(seed.to_string()) {
        let cluster = bare().await;
        let maps = maps(&cluster, "test");
        let (mut additions, started) = (additions(&maps).await, Instant::now());
        create(maps, "a").await.unwrap();
        assert_eq!(additions.next().await.unwrap(), "a");
        assert!(started.elapsed() >= lag);
    } else {
        let script = r#""$0" a_cluster_that_a_stressed_test_starts_lags | grep 'ok. 1 passed'"#;
        let mut stress = Command::new(env!("CARGO_BIN_EXE_shakedown"));
        stress.args(["stress", "--count=1", &format!("--seed={seed}"), "sh", "-c", script]);
        assert!(stress.arg(env::current_exe().unwrap()).status().unwrap().success());
    }
}
