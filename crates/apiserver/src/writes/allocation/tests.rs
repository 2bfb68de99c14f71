use std::collections::BTreeSet;

use shakedown_objects::Value;

use crate::Config;
use crate::testing::Fixture;

const SERVICES: &str = "/api/v1/namespaces/default/services";

async fn cluster_of(range: &str) -> Fixture {
    Fixture::start_with(Config { service_cidr: range.parse().unwrap(), ..Config::default() }).await
}

async fn create(cluster: &Fixture, name: &str, fields: &str) -> (u16, Value) {
    let body = format!(r#"{{"metadata":{{"name":"{name}"}},"spec":{{{fields}"ports":[{{"port":80}}]}}}}"#);
    cluster.send("POST", SERVICES, &body).await
}

/// A range of six addresses, with the five that are free given to `s2` to `s6`.
async fn full_cluster() -> (Fixture, BTreeSet<String>) {
    let (cluster, mut given) = (cluster_of("192.168.0.0/29").await, BTreeSet::new());
    for number in 2..=6 {
        given.insert(
            create(&cluster, &format!("s{number}"), "").await.1["spec"]["clusterIP"].text().to_owned(),
        );
    }
    (cluster, given)
}

#[tokio::test]
async fn the_kubernetes_service_has_the_first_address_and_endpoints() {
    for (range, first) in [("192.168.0.0/29", "192.168.0.1"), ("fd00:1::/108", "fd00:1::1")] {
        let cluster = cluster_of(range).await;
        let (_, service) = cluster.send("GET", &format!("{SERVICES}/kubernetes"), "").await;
        let port = &service["spec"]["ports"][0];
        assert_eq!(
            (service["spec"]["clusterIP"].text(), port["name"].text(), port["port"].int()),
            (first, "https", 443)
        );

        let (_, endpoints) = cluster.send("GET", "/api/v1/namespaces/default/endpoints/kubernetes", "").await;
        let subset = &endpoints["subsets"][0];
        assert_eq!(
            (subset["addresses"][0]["ip"].text(), &subset["ports"][0]["port"]),
            ("127.0.0.1", &port["targetPort"])
        );
        let (_, slice) = cluster
            .send("GET", "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices/kubernetes", "")
            .await;
        assert_eq!(
            (slice["endpoints"][0]["addresses"][0].text(), &slice["ports"][0]["port"]),
            ("127.0.0.1", &port["targetPort"])
        );
    }
}

#[tokio::test]
async fn a_full_range_refuses_a_service_until_another_is_deleted() {
    let (cluster, given) = full_cluster().await;
    assert_eq!(given, (2..=6).map(|host| format!("192.168.0.{host}")).collect());

    let (code, refusal) = create(&cluster, "sixth", "").await;
    assert_eq!((code, refusal["reason"].text()), (500, "InternalError"));
    assert!(refusal["message"].text().contains("range is full"), "{refusal}");
    assert_eq!(cluster.send("GET", &format!("{SERVICES}/sixth"), "").await.0, 404);

    let (_, deleted) = cluster.send("DELETE", &format!("{SERVICES}/s4"), "").await;
    let (code, sixth) = create(&cluster, "sixth", "").await;
    assert_eq!((code, &sixth["spec"]["clusterIP"]), (201, &deleted["spec"]["clusterIP"]));
}

#[tokio::test]
async fn a_full_range_takes_a_headless_service_but_no_chosen_address() {
    let (cluster, _) = full_cluster().await;
    for (address, code) in [("192.168.0.3", 422), ("192.168.0.7", 422), ("10.0.0.9", 422), ("None", 201)] {
        assert_eq!(
            create(&cluster, "chosen", &format!(r#""clusterIP":"{address}","#)).await.0,
            code,
            "{address}"
        );
    }
}

#[tokio::test]
async fn a_write_that_is_not_stored_keeps_nothing() {
    let cluster = cluster_of("192.168.0.0/30").await;
    let service = |name: &str| {
        format!(
            r#"{{"metadata":{{"name":"{name}"}},"spec":{{"type":"NodePort","ports":[{{"port":80,"nodePort":30001}}]}}}}"#
        )
    };
    for (query, name, code) in
        [("?dryRun=All", "a", 201), ("", "Invalid", 422), ("", "kubernetes", 409), ("", "a", 201)]
    {
        assert_eq!(
            cluster.send("POST", &format!("{SERVICES}{query}"), &service(name)).await.0,
            code,
            "{name}{query}"
        );
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn concurrent_creates_never_share_an_address_or_a_port() {
    let cluster = cluster_of("192.168.0.0/26").await;
    let mut creates = tokio::task::JoinSet::new();
    for number in 0..100 {
        let cluster = cluster.clone();
        creates.spawn(async move { create(&cluster, &format!("s{number}"), r#""type":"NodePort","#).await });
    }
    let mut answers = creates.join_all().await;
    answers.retain(|(code, _)| *code == 201);
    let addresses: BTreeSet<_> =
        answers.iter().map(|(_, service)| service["spec"]["clusterIP"].text()).collect();
    let ports: BTreeSet<_> =
        answers.iter().map(|(_, service)| service["spec"]["ports"][0]["nodePort"].int()).collect();
    assert_eq!([answers.len(), addresses.len(), ports.len()], [61; 3]);
}
