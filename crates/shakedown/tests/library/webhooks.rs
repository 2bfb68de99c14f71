//! Where webhook calls go, and when.

use std::time::Duration;

use futures::FutureExt;
use k8s_openapi::api::admissionregistration::v1::ValidatingWebhookConfiguration;
use kube::Api;
use serde_json::json;
use shakedown::Cluster;
use tokio::net::TcpListener;
use tokio::time::timeout;

use crate::support::{DEADLINE, bare, create, leaping, maps, refusal};

/// A cluster whose new ConfigMaps must pass a webhook at that port.
async fn hooked() -> (Cluster, TcpListener) {
    let (cluster, webhook) = (bare().await, TcpListener::bind("127.0.0.1:0").await.unwrap());
    cluster.route_service("system", "hooks", webhook.local_addr().unwrap().port());
    let configuration = json!({"metadata": {"name": "maps"}, "webhooks": [{
        "name": "maps.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None",
        "clientConfig": {"service": {"namespace": "system", "name": "hooks"}},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"], "operations": ["CREATE"]}],
    }]});
    let configurations: Api<ValidatingWebhookConfiguration> = Api::all(cluster.client());
    configurations
        .create(&Default::default(), &serde_json::from_value(configuration).unwrap())
        .await
        .unwrap();
    (cluster, webhook)
}

#[tokio::test]
async fn a_call_for_a_routed_service_comes_to_the_local_port() {
    let (cluster, webhook) = hooked().await;
    let answer = tokio::spawn(create(maps(&cluster, "test"), "a"));
    drop(timeout(DEADLINE, webhook.accept()).await.unwrap().unwrap());
    drop(webhook);
    assert_eq!(refusal(answer.await.unwrap()), Some(500));
}

#[tokio::test]
async fn a_webhook_can_be_cut_off_or_too_slow() {
    let (cluster, _webhook) = hooked().await;
    let complaint = || create(maps(&cluster, "test"), "a").map(|answer| answer.unwrap_err().to_string());
    let down = cluster.cut_off_webhooks();
    assert!(complaint().await.contains("connection refused"));
    down.end().await;

    let _slow = cluster.delay_webhooks(Duration::from_secs(60));
    assert!(leaping(&cluster, complaint()).await.contains("context deadline exceeded"));
}
