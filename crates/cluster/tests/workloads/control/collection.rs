use shakedown_cluster::Incident;
use shakedown_gateway::Filter;
use shakedown_objects::Value;
use shakedown_objects::route::Verb;

use super::{DEFINITIONS, WIDGET_DEFINITION, settle};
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
    assert_eq!(bench.list(SECRETS).await.len(), 1);
    bench.create(DEFINITIONS, WIDGET_DEFINITION).await;
    settle().await;
    assert_eq!(bench.list(SECRETS).await.len(), 0);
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
    assert_eq!(bench.list(SECRETS).await.len(), 1);

    bench.cluster.gateway().tracker().fail_nth(
        Filter::new("generic-garbage-collector", Verb::Delete, "secrets"),
        1,
        500,
    );
    bench.delete(widgets, "owner").await;
    settle().await;
    assert_eq!(bench.list(SECRETS).await.len(), 0);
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
    assert_eq!(bench.list(pods).await.len() + bench.list(widgets).await.len(), 0);
}

/// Of the kinds in a namespace, in the order in which they went.
async fn sweep(seed: u64) -> Vec<&'static str> {
    let (bench, namespaces) = (Bench::start().await, "/api/v1/namespaces");
    bench.create(DEFINITIONS, WIDGET_DEFINITION).await;
    bench.create(namespaces, "metadata: {name: shop}").await;
    let mut watches = Vec::new();
    for (group, plural, object) in [
        ("api/v1", "pods", "{metadata: {name: a}, spec: {containers: [{name: app, image: app}]}}"),
        ("api/v1", "secrets", "metadata: {name: a}"),
        ("api/v1", "configmaps", "metadata: {name: a}"),
        ("apis/example.com/v1", "widgets", &widget("a")),
    ] {
        let collection = format!("/{group}/namespaces/shop/{plural}");
        let version = bench.create(&collection, object).await.revision();
        let path = format!("{collection}?watch=true&fieldSelector=metadata.name=a&resourceVersion={version}");
        watches.push((plural, bench.user.watch(&path).await.unwrap()));
    }
    let deletion = Incident::NamespaceDeletion { name: "shop".into(), order: seed };
    bench.cluster.incidents(bench.user.clone()).begin(deletion).await.unwrap();
    let mut ends = std::collections::BTreeMap::new();
    for (plural, mut events) in watches {
        while let Some(event) = events.next().await {
            if event["type"] == "DELETED" {
                ends.insert(event["object"].revision(), plural);
                break;
            }
        }
    }
    ends.into_values().collect()
}

#[tokio::test(start_paused = true)]
async fn a_seed_picks_any_order_of_a_namespace_s_contents_after_its_pods() {
    assert_eq!(sweep(0).await, ["pods", "configmaps", "secrets", "widgets"]);
    assert_eq!(sweep(7).await, sweep(7).await);
    let mut orders = std::collections::BTreeSet::new();
    for seed in 1..=24 {
        orders.insert(sweep(seed).await);
    }
    assert!(orders.len() == 6 && orders.iter().all(|order| order[0] == "pods"), "{orders:?}");
}
