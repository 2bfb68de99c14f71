use example_testing::interleave;
use hosted::api::{AVAILABLE, DEGRADED, ETCD_AVAILABLE, HostedControlPlane, VALID_CONFIGURATION};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use kube::api::{Api, ListParams, Patch};
use serde_json::json;
use shakedown::{Outcome, Verb};
use shakedown_guard::Observation;

use crate::shop::{NAMESPACE, Shop, operators};

fn is_healthy(plane: &HostedControlPlane) -> bool {
    (plane.verdict(AVAILABLE), plane.verdict(DEGRADED)) == (Some(true), Some(false))
}

fn summary(plane: HostedControlPlane) -> Vec<String> {
    let conditions = plane.status.unwrap().conditions.into_iter();
    conditions.map(|found| format!("{}={} {}", found.type_, found.status, found.reason)).collect()
}

#[tokio::test]
async fn a_new_cluster_becomes_available_and_a_lost_replica_degrades_it() {
    let shop = Shop::running().await;
    assert_eq!(
        summary(shop.plane_once(is_healthy).await),
        [
            "ValidHostedControlPlaneConfiguration=True AsExpected",
            "EtcdAvailable=True QuorumAvailable",
            "KubeAPIServerAvailable=True AsExpected",
            "Degraded=False AsExpected",
            "Available=True AsExpected",
        ]
    );

    let pods = Api::<Pod>::namespaced(shop.cluster.client(), NAMESPACE);
    let ingresses = pods.list(&ListParams::default().labels("app=ingress-operator")).await.unwrap();
    let label = Patch::Merge(json!({"metadata": {"labels": {"down": "yes"}}}));
    pods.patch(&ingresses.items[0].name_any(), &Default::default(), &label).await.unwrap();
    shop.cluster.steer_pods(&[("down", "yes")], Outcome::Unready);

    let plane = shop.plane_once(|plane| plane.verdict(DEGRADED) == Some(true)).await;
    let degraded = plane.condition(DEGRADED).unwrap();
    assert_eq!(degraded.reason, "UnavailableReplicas");
    assert_eq!(degraded.message, "ingress-operator has 1 unavailable replicas");
    assert_eq!(plane.verdict(AVAILABLE), Some(true));
}

#[tokio::test]
async fn it_is_not_available_once_etcd_loses_its_quorum() {
    let shop = Shop::running().await;
    shop.plane_once(is_healthy).await;
    shop.cluster.steer_pods(&[("app", "etcd")], Outcome::Unready);
    let plane = shop.plane_once(|plane| plane.verdict(AVAILABLE) == Some(false)).await;
    assert_eq!(plane.verdict(ETCD_AVAILABLE), Some(false));
}

#[tokio::test]
async fn an_empty_release_image_is_invalid() {
    let shop = Shop::running().await;
    shop.change_spec(json!({"releaseImage": ""})).await;
    let plane = shop.plane_once(|plane| plane.verdict(VALID_CONFIGURATION) == Some(false)).await;
    assert_eq!(plane.condition(VALID_CONFIGURATION).unwrap().reason, "InvalidConfiguration");
}

/// Both writers read one version, and `Late` is stored after `Early`. Neither has an error to log.
async fn race_two_writers(flaw: Option<&str>) -> Vec<String> {
    let shop = Shop::idle().await;
    shop.reconcile_cluster().await.unwrap();
    let (plane, context) = (shop.plane().await, shop.context(flaw));
    let write =
        async |type_| context.report(&plane, |_| [Observation::new(type_, true, "Set")]).await.unwrap();
    let hold = shop.cluster.hold(operators(Verb::Patch));
    interleave(write("Late"), hold, write("Early")).await;
    summary(shop.plane().await)
}

#[tokio::test]
async fn two_writers_that_read_one_version_keep_both_conditions() {
    assert_eq!(race_two_writers(None).await, ["Early=True Set", "Late=True Set"]);
}

#[tokio::test]
async fn with_the_flaw_they_lose_one() {
    assert_eq!(race_two_writers(Some("unlocked-status")).await, ["Late=True Set"]);
}
