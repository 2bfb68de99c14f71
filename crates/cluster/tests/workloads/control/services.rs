use shakedown_objects::Value;

use super::{SERVICES, settle};
use crate::support::{Bench, PODS};

const SLICES: &str = "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices?labelSelector=kubernetes.io/service-name=web";

#[tokio::test(start_paused = true)]
async fn slices_hold_a_hundred_endpoints_each_and_follow_the_service() {
    let bench = Bench::start().await;
    bench
        .create(SERVICES, "{metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}")
        .await;
    for _ in 0..101 {
        bench.create(PODS, "{metadata: {generateName: web-, labels: {app: web}}, spec: {containers: [{name: app, image: app}]}}").await;
    }
    let ready_by_port = async || {
        settle().await;
        let ready = |slice: &Value| {
            let endpoints = slice["endpoints"].items().iter();
            endpoints
                .filter(|endpoint| endpoint.at("conditions.ready").is_true() && endpoint["nodeName"].is_set())
                .count()
        };
        let mut slices: Vec<_> = bench
            .list(SLICES)
            .await
            .iter()
            .map(|slice| (slice["ports"][0]["port"].as_int(), ready(slice)))
            .collect();
        slices.sort();
        slices
    };
    assert_eq!(ready_by_port().await, [(Some(80), 1), (Some(80), 100)]);
    bench.merge(SERVICES, "web", "spec: {ports: [{port: 80, targetPort: 8080}]}").await;
    assert_eq!(ready_by_port().await, [(Some(8080), 1), (Some(8080), 100)]);
    bench.merge(SERVICES, "web", "spec: {selector: {app: other}}").await;
    assert_eq!(ready_by_port().await, [(None, 0)]);
}
