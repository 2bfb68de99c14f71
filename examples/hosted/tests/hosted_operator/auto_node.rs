use std::sync::Arc;

use example_testing::interleave;
use hosted::api::HostedControlPlane;
use k8s_openapi::api::core::v1::Node;
use kube::ResourceExt;
use kube::api::{Api, Patch};
use serde_json::{Value, json};
use shakedown::Verb;

use crate::shop::{NAME, NAMESPACE, Shop, operators};

fn enabled() -> Value {
    json!({"autoNode": {"provisioner": "Karpenter"}})
}

fn node_count(plane: &HostedControlPlane) -> Option<usize> {
    Some(plane.status.as_ref()?.auto_node.as_ref()?.node_count)
}

async fn disabled_shop() -> Shop {
    let shop = Shop::idle().await;
    shop.reconcile_cluster().await.unwrap();
    shop
}

async fn store_count(shop: &Shop, count: usize) {
    let patch = Patch::Merge(json!({"status": {"autoNode": {"nodeCount": count}}}));
    let stored = shop.planes.patch_status(NAME, &Default::default(), &patch).await.unwrap();
    assert_eq!(node_count(&stored), Some(count));
}

async fn change_plane_spec(shop: &Shop, spec: Value) {
    shop.change_spec(spec.clone()).await;
    shop.planes.patch(NAME, &Default::default(), &Patch::Merge(json!({"spec": spec}))).await.unwrap();
}

#[tokio::test]
async fn one_reconcile_clears_the_count_while_disabled() {
    let shop = disabled_shop().await;
    store_count(&shop, 5).await;
    shop.reconcile_cluster().await.unwrap();
    assert_eq!(node_count(&shop.plane().await), None);
}

#[tokio::test]
async fn nothing_is_written_if_it_is_already_empty() {
    let shop = disabled_shop().await;
    let before = shop.plane().await.resource_version();
    shop.reconcile_cluster().await.unwrap();
    assert_eq!(shop.cluster.count(operators(Verb::Patch)), 0);
    assert_eq!(shop.plane().await.resource_version(), before);
}

#[tokio::test]
async fn the_count_follows_the_nodes_until_it_is_disabled() {
    let shop = Shop::running().await;
    shop.change_spec(enabled()).await;
    shop.plane_once(|plane| node_count(plane) == Some(0)).await;
    for (name, cluster) in [("stranger", "default-other"), ("first", NAMESPACE), ("second", NAMESPACE)] {
        shop.join_node(name, cluster).await;
    }
    shop.plane_once(|plane| node_count(plane) == Some(2)).await;
    Api::<Node>::all(shop.cluster.client()).delete("first", &Default::default()).await.unwrap();
    shop.plane_once(|plane| node_count(plane) == Some(1)).await;
    shop.change_spec(json!({"autoNode": null})).await;
    shop.plane_once(|plane| node_count(plane).is_none()).await;
}

#[tokio::test]
async fn a_reconcile_that_began_while_disabled_does_not_clear_an_enabled_count() {
    let shop = disabled_shop().await;
    store_count(&shop, 5).await;
    let hold = shop.cluster.hold(operators(Verb::Patch));
    let outcome = interleave(shop.reconcile_cluster(), hold, async {
        change_plane_spec(&shop, enabled()).await;
        store_count(&shop, 6).await;
    })
    .await;
    outcome.unwrap();
    assert_eq!(node_count(&shop.plane().await), Some(6));
}

#[tokio::test]
async fn a_count_that_began_while_enabled_does_not_fill_a_disabled_status() {
    let shop = disabled_shop().await;
    change_plane_spec(&shop, enabled()).await;
    let hold = shop.cluster.hold(operators(Verb::Patch));
    let count = hosted::nodes::reconcile(Arc::new(shop.plane().await), Arc::new(shop.context(None)));
    let outcome = interleave(count, hold, change_plane_spec(&shop, json!({"autoNode": null}))).await;
    outcome.unwrap();
    assert_eq!(node_count(&shop.plane().await), None);
}

#[tokio::test]
async fn a_count_that_the_reconcilers_copy_lacks_is_still_cleared() {
    let shop = disabled_shop().await;
    let hold = shop.cluster.hold_reply(operators(Verb::Get));
    let outcome = interleave(shop.reconcile_cluster(), hold, store_count(&shop, 5)).await;
    outcome.unwrap();
    assert_eq!(node_count(&shop.plane().await), None);
}

#[tokio::test]
async fn a_failed_clear_says_so_and_keeps_the_cause() {
    let shop = disabled_shop().await;
    store_count(&shop, 5).await;
    shop.cluster.fail(operators(Verb::Patch), 500);
    let error = anyhow::Error::from(shop.reconcile_cluster().await.unwrap_err());
    assert_eq!(error.to_string(), "failed to clear AutoNode status");
    let cause = error.chain().find_map(|cause| cause.downcast_ref::<kube::Error>());
    assert!(matches!(cause, Some(kube::Error::Api(status)) if status.code == 500), "{error:#}");
}
