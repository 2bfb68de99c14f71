//! Lag.

use futures::stream::BoxStream;
use futures::{FutureExt, StreamExt};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::ResourceExt;
use kube::api::{Api, WatchEvent, WatchParams};
use shakedown::Verb;

use crate::support::{bare, create, maps, of_maps};

/// The name of each object that is added, or the code of an error.
pub async fn additions(maps: &Api<ConfigMap>) -> BoxStream<'static, String> {
    let events = maps.watch(&WatchParams::default().disable_bookmarks(), "0").await.unwrap();
    let told = events.map(|event| match event.unwrap() {
        WatchEvent::Added(map) => map.name_any(),
        WatchEvent::Error(status) => status.code.to_string(),
        other => panic!("{other:?}"),
    });
    told.boxed()
}

#[tokio::test]
async fn one_actor_falls_behind_and_then_catches_up_in_order() {
    let cluster = bare().await;
    let test = maps(&cluster, "test");
    let (mut slow, quick) = (additions(&maps(&cluster, "operator")).await, additions(&test).await);
    let lag = cluster.lag(of_maps().by("operator"));
    for name in ["c", "a", "b"] {
        create(test.clone(), name).await.unwrap();
    }
    lag.behind().await.unwrap();
    assert_eq!(quick.take(3).collect::<Vec<_>>().await, ["c", "a", "b"]);
    assert_eq!(slow.next().now_or_never(), None);

    lag.release();
    assert_eq!(slow.take(3).collect::<Vec<_>>().await, ["c", "a", "b"]);
}

#[tokio::test]
async fn an_expired_watch_ends_without_its_events_and_the_next_does_not_lag() {
    let cluster = bare().await;
    let (maps, lag) = (maps(&cluster, "test"), cluster.lag(of_maps()));
    let expiring = additions(&maps).await;
    create(maps.clone(), "a").await.unwrap();
    lag.behind().await.unwrap();
    lag.expire();
    assert_eq!(expiring.collect::<Vec<_>>().await, ["410"]);
    assert_eq!(additions(&maps).await.next().await.unwrap(), "a");
}

#[tokio::test]
#[should_panic = "only a watch can lag, not a list of configmaps"]
async fn a_list_cannot_lag() {
    drop(bare().await.lag(of_maps().verb(Verb::List)));
}
