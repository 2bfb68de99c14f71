use example_testing::until;
use hosted::api::AVAILABLE;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::Namespace;
use kube::Api;
use serde_json::{from_value, json};

use crate::shop::{NAME, NAMESPACE, Shop};

#[tokio::test]
async fn a_new_release_is_rolled_out_and_deletion_removes_everything() {
    let shop = Shop::running().await;
    shop.plane_once(|plane| plane.verdict(AVAILABLE) == Some(true)).await;
    shop.change_spec(json!({"releaseImage": "example.com/release:2"})).await;
    shop.plane_once(|plane| plane.metadata.generation == Some(2) && plane.verdict(AVAILABLE) == Some(true))
        .await;
    let deployments = Api::<Deployment>::namespaced(shop.cluster.client(), NAMESPACE);
    for name in ["kube-apiserver", "ingress-operator"] {
        let pod = deployments.get(name).await.unwrap().spec.unwrap().template.spec.unwrap();
        assert_eq!(pod.containers[0].image.as_deref(), Some("example.com/release:2"));
    }

    shop.clusters.delete(NAME, &Default::default()).await.unwrap();
    until(&shop.clusters, NAME, |cluster: Option<&_>| cluster.is_none()).await;
    assert!(shop.planes.get_opt(NAME).await.unwrap().is_none());
    assert!(Api::<Namespace>::all(shop.cluster.client()).get_opt(NAMESPACE).await.unwrap().is_none());
}

#[tokio::test]
async fn a_foreign_namespace_is_neither_used_nor_deleted() {
    let shop = Shop::idle().await;
    let namespaces = Api::<Namespace>::all(shop.cluster.client());
    let foreign = from_value(json!({"metadata": {"name": NAMESPACE}})).unwrap();
    namespaces.create(&Default::default(), &foreign).await.unwrap();
    let error = shop.reconcile_cluster().await.unwrap_err();
    assert_eq!(error.to_string(), "the namespace default-shop exists, and was not made for this cluster");

    shop.clusters.delete(NAME, &Default::default()).await.unwrap();
    shop.reconcile_cluster().await.unwrap();
    assert!(shop.clusters.get_opt(NAME).await.unwrap().is_none());
    assert_eq!(namespaces.get(NAMESPACE).await.unwrap().metadata.deletion_timestamp, None);
}
