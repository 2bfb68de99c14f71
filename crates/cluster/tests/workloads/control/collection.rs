use shakedown_gateway::Filter;
use shakedown_objects::Value;
use shakedown_objects::route::Verb;

use super::{DEFINITIONS, WIDGET_DEFINITION, list, settle};
use crate::support::Bench;

const SECRETS: &str = "/api/v1/namespaces/default/secrets";

fn widget(name: &str) -> String {
    format!("{{apiVersion: example.com/v1, kind: Widget, metadata: {{name: {name}}}}}")
}

fn secret_of(name: &str, uid: &str) -> String {
    format!(
        "metadata: {{generateName: a, ownerReferences: [{{apiVersion: example.com/v1, kind: Widget, name: {name}, uid: '{uid}'}}]}}"
    )
}

#[tokio::test(start_paused = true)]
async fn a_dangling_owner_is_noticed_once_its_kind_is_served() {
    let bench = Bench::start().await;
    bench.create(SECRETS, &secret_of("gone", "1")).await;
    settle().await;
    assert_eq!(list(&bench, SECRETS).await.len(), 1);
    bench.create(DEFINITIONS, WIDGET_DEFINITION).await;
    settle().await;
    assert_eq!(list(&bench, SECRETS).await.len(), 0);
}

#[tokio::test(start_paused = true)]
async fn dependents_outlive_a_change_of_their_owners_storage_version() {
    let (bench, widgets) = (Bench::start().await, "/apis/example.com/v1/namespaces/default/widgets");
    bench.create(DEFINITIONS, WIDGET_DEFINITION).await;
    let owner = bench.create(widgets, &widget("owner")).await;
    bench.create(SECRETS, &secret_of("owner", owner.uid())).await;
    settle().await;
    let rest = "served: true, schema: {openAPIV3Schema: {type: object}}";
    let versions = format!(
        "spec: {{versions: [{{name: v1, storage: false, {rest}}}, {{name: v2, storage: true, {rest}}}]}}"
    );
    bench.merge(DEFINITIONS, "widgets.example.com", &versions).await;
    settle().await;
    assert_eq!(list(&bench, SECRETS).await.len(), 1);

    bench.cluster.gateway().tracker().fail_nth(
        Filter::new("generic-garbage-collector", Verb::Delete, "secrets"),
        1,
        500,
    );
    bench.delete(widgets, "owner").await;
    settle().await;
    assert_eq!(list(&bench, SECRETS).await.len(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_namespace_loses_running_pods_and_custom_objects_although_a_delete_fails() {
    let (bench, namespaces) = (Bench::start().await, "/api/v1/namespaces");
    let (pods, widgets) = ("/api/v1/namespaces/shop/pods", "/apis/example.com/v1/namespaces/shop/widgets");
    bench.create(DEFINITIONS, WIDGET_DEFINITION).await;
    bench.create(namespaces, "metadata: {name: shop}").await;
    bench.create(widgets, &widget("a")).await;
    bench.create(pods, "{metadata: {name: a}, spec: {containers: [{name: app, image: app}]}}").await;
    bench.until(pods, "a", |pod| pod.at("status.phase") == "Running").await;
    let deletes = Filter {
        actor: Some("namespace-controller".into()),
        resource: Some("widgets.example.com".into()),
        ..Filter::default()
    };
    bench.cluster.gateway().tracker().fail_nth(deletes, 1, 500);

    let mut namespace = bench.follow(namespaces, "shop").await;
    bench.delete(namespaces, "shop").await;
    let versions = namespace.until(Value::is_null).await;
    assert!(
        versions
            .iter()
            .any(|version| version.condition("NamespaceDeletionContentFailure")["status"] == "True")
    );
    assert_eq!(list(&bench, pods).await.len() + list(&bench, widgets).await.len(), 0);
}
