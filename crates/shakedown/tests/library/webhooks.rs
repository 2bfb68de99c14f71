//! Where webhook calls go.

use k8s_openapi::api::admissionregistration::v1::ValidatingWebhookConfiguration;
use kube::Api;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::time::timeout;

use crate::support::{DEADLINE, bare, create, maps, refusal};

#[tokio::test]
async fn a_call_for_a_routed_service_comes_to_the_local_port() {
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

    let answer = tokio::spawn(create(maps(&cluster, "test"), "a"));
    drop(timeout(DEADLINE, webhook.accept()).await.unwrap().unwrap());
    drop(webhook);
    assert_eq!(refusal(answer.await.unwrap()), Some(500));
}
