//! Each incident in kube's terms. What they do in detail is tested with `shakedown-cluster`.

use std::fmt::Debug;

use futures::StreamExt;
use k8s_openapi::api::core::v1::{ConfigMap, Namespace, Node, Pod};
use kube::api::{ApiResource, DynamicObject};
use kube::runtime::wait::await_condition;
use kube::{Api, Resource, ResourceExt};
use serde::de::DeserializeOwned;
use serde_json::json;
use shakedown::{Cluster, Refusal, Requests, Scope, Trouble};
use tokio::time::timeout;

use crate::support::{DEADLINE, bare, create, leaping, maps, of_maps, refusal};
use crate::watches::additions;

async fn until<K>(objects: &Api<K>, name: &str, condition: impl Fn(Option<&K>) -> bool)
where
    K: Resource + Clone + Debug + Send + DeserializeOwned + 'static,
{
    timeout(DEADLINE, await_condition(objects.clone(), name, condition)).await.unwrap().unwrap();
}

fn is_ready(wanted: bool) -> impl Fn(Option<&Pod>) -> bool {
    move |pod| {
        let conditions = pod.and_then(|pod| pod.status.clone()?.conditions).unwrap_or_default();
        conditions.iter().any(|it| it.type_ == "Ready" && (it.status == "True") == wanted)
    }
}

#[tokio::test]
async fn an_outage_refuses_and_counts_until_it_ends() {
    let cluster = bare().await;
    let operator = maps(&cluster, "operator");
    let outage = cluster.outage("operator", Scope::Everything, Refusal::Unavailable);
    assert_eq!(refusal(operator.get("a").await), Some(503));
    outage.end().await;

    let quota = cluster.refuse_writes::<ConfigMap>("operator", Refusal::Quota);
    assert_eq!(refusal(create(operator.clone(), "a").await), Some(403));
    assert_eq!(refusal(operator.get("a").await), Some(404));
    drop(quota);
    create(operator, "a").await.unwrap();
    assert_eq!(cluster.count(of_maps().by("operator")), 4);
}

#[tokio::test]
async fn only_a_server_that_is_down_says_when_to_try_again() {
    let cluster = bare().await;
    let client = cluster.client();
    for (refusal, code, pause) in [
        (Refusal::Quota, 403, None),
        (Refusal::Webhook, 400, None),
        (Refusal::Unavailable, 503, Some("1")),
        (Refusal::StorageDown, 500, Some("2")),
    ] {
        let _outage = cluster.outage("test", Scope::Everything, refusal);
        let request = kube::core::Request::new("/api/v1/namespaces").create(&Default::default(), Vec::new());
        let answer = client.send(request.unwrap().map(Into::into)).await.unwrap();
        let header = |name| answer.headers().get(name).map(|value| value.to_str().unwrap());
        assert_eq!((answer.status().as_u16(), header("retry-after")), (code, pause));
        assert_eq!(header("content-type"), Some("application/json"));
    }
}

#[tokio::test]
#[should_panic = "there is no actor `operater`"]
async fn a_misspelt_actor_has_no_outage() {
    drop(bare().await.outage("operater", Scope::Watches, Refusal::Unavailable));
}

#[tokio::test]
async fn a_watch_is_broken_if_there_is_one() {
    let cluster = bare().await;
    let break_it = || cluster.break_watches(of_maps().by("test"), Some(500));
    assert_eq!(break_it().unwrap_err().to_string(), "test is not watching configmaps");
    let events = additions(&maps(&cluster, "test")).await;
    break_it().unwrap();
    assert_eq!(events.collect::<Vec<_>>().await, ["500"]);
}

#[tokio::test]
#[should_panic = "name an actor and at most a kind to break watches, not a request of anything in shop by test"]
async fn the_watches_of_one_namespace_cannot_be_broken() {
    drop(bare().await.break_watches(Requests::any().by("test").in_namespace("shop"), None));
}

#[tokio::test]
async fn somebody_else_edits_holds_and_deletes_objects() {
    let cluster = bare().await;
    let maps = maps(&cluster, "test");
    for name in ["a", "b"] {
        create(maps.clone(), name).await.unwrap();
    }
    let untyped = Api::<DynamicObject>::default_namespaced_with(
        cluster.client(),
        &ApiResource::erase::<ConfigMap>(&()),
    );
    cluster.edit(&untyped, "a", json!({"metadata": {"labels": {"team": "red"}}})).await.unwrap();
    let finalizer = cluster.add_finalizer(&maps, "a", "example.com/backup").await.unwrap();
    cluster.delete(&maps, "a").await.unwrap();
    assert_eq!(maps.get("a").await.unwrap().labels()["team"], "red");
    finalizer.end().await;
    assert_eq!(refusal(maps.get("a").await), Some(404));

    assert_eq!(
        cluster.delete(&maps, "").await.unwrap_err().to_string(),
        r#""" is not the name of an object"#
    );
    cluster.delete_in_foreground(&maps, "b").await.unwrap();
    assert_eq!(maps.get("b").await.unwrap().finalizers(), ["foregroundDeletion"]);
    assert_eq!(cluster.count(of_maps().by("somebody-else").named("b")), 1);
}

#[tokio::test]
async fn a_pod_is_unready_while_it_is_troubled_or_its_node_is_lost() {
    let cluster = Cluster::start().await.unwrap();
    let pods = Api::default_namespaced(cluster.client());
    // However far the clock leaps, it is not evicted.
    let spec =
        json!({"containers": [{"name": "app", "image": "app"}], "tolerations": [{"operator": "Exists"}]});
    let pod = serde_json::from_value(json!({"metadata": {"name": "a"}, "spec": spec})).unwrap();
    pods.create(&Default::default(), &pod).await.unwrap();
    until(&pods, "a", is_ready(true)).await;

    let trouble = cluster.trouble_pod("default", "a", Trouble::Unready).await.unwrap();
    until(&pods, "a", is_ready(false)).await;
    trouble.end().await;
    until(&pods, "a", is_ready(true)).await;

    let loss = cluster.lose_node("node-1").unwrap();
    leaping(&cluster, until(&pods, "a", is_ready(false))).await;
    loss.end().await;
    until(&pods, "a", is_ready(true)).await;
}

#[tokio::test]
async fn a_node_is_cordoned_while_it_is_drained() {
    let cluster = Cluster::start().await.unwrap();
    let nodes = Api::<Node>::all(cluster.client());
    let cordon = async || nodes.get("node-1").await.unwrap().spec.unwrap().unschedulable;
    let drain = cluster.drain("node-1").await.unwrap();
    assert_eq!(cordon().await, Some(true));
    drain.end().await;
    assert_eq!(cordon().await, None);
}

#[tokio::test]
async fn a_deleted_namespace_goes() {
    let cluster = Cluster::start().await.unwrap();
    let namespaces = Api::<Namespace>::all(cluster.client());
    let shop = serde_json::from_value(json!({"metadata": {"name": "shop"}})).unwrap();
    namespaces.create(&Default::default(), &shop).await.unwrap();
    cluster.delete_namespace("shop", 7).await.unwrap();
    until(&namespaces, "shop", |namespace| namespace.is_none()).await;
}
