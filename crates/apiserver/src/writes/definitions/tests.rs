//! What a recorded case cannot show: the end of a watch, and where we answer unlike the real server.

use shakedown_objects::{Value, json, object};

use crate::testing::Fixture;

const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const DEFINITION: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.example.com";
const WIDGETS: &str = "/apis/example.com/v1/widgets";
const WIDGET: &str = r#"{"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w"}}"#;

fn widgets() -> Value {
    let definition = br#"{"metadata": {"name": "widgets.example.com"}, "spec": {
        "group": "example.com", "scope": "Cluster", "names": {"plural": "widgets", "kind": "Widget"},
        "versions": [
            {"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}},
            {"name": "v2", "served": true, "storage": false, "schema": {"openAPIV3Schema": {"type": "object"}}}]}}"#;
    json::parse(definition).unwrap()
}

async fn cluster_with(definition: &Value) -> Fixture {
    let cluster = Fixture::start().await;
    let (code, answer) = cluster.send("POST", DEFINITIONS, &definition.to_string()).await;
    assert_eq!(code, 201, "{answer}");
    cluster
}

async fn change_definition(cluster: &Fixture, change: impl FnOnce(&mut Value)) {
    let (_, mut definition) = cluster.send("GET", DEFINITION, "").await;
    change(&mut definition);
    assert_eq!(cluster.send("PUT", DEFINITION, &definition.to_string()).await.0, 200);
}

/// The one event of a watch of widgets that `action` brings to its end.
async fn only_event(cluster: &Fixture, action: impl Future<Output = ()>) -> Value {
    let path = format!("{WIDGETS}?watch=1&resourceVersion={}", cluster.state().store.revision());
    // The watch is polled first, and is open by the time that it waits.
    tokio::join!(biased; cluster.send("GET", &path, ""), action).0.1
}

#[tokio::test]
async fn a_watch_outlives_a_new_label_on_its_definition_and_ends_with_a_new_spec() {
    let cluster = cluster_with(&widgets()).await;
    let event = only_event(&cluster, async {
        change_definition(&cluster, |definition| definition["metadata"]["labels"].set("a", "b")).await;
        tokio::task::yield_now().await;
        cluster.send("POST", WIDGETS, WIDGET).await;
        change_definition(&cluster, |definition| definition["spec"]["names"]["shortNames"].push("wd")).await;
    });
    assert_eq!(event.await["type"], "ADDED");
}

#[tokio::test]
async fn a_watch_sees_the_objects_of_a_deleted_definition_go_before_it_ends() {
    let cluster = cluster_with(&widgets()).await;
    cluster.send("POST", WIDGETS, WIDGET).await;
    let event = only_event(&cluster, async { drop(cluster.send("DELETE", DEFINITION, "").await) });
    assert_eq!(event.await["type"], "DELETED");
}

#[tokio::test]
async fn objects_go_with_a_definition_that_serves_no_version() {
    let cluster = cluster_with(&widgets()).await;
    cluster.send("POST", WIDGETS, WIDGET).await;
    change_definition(&cluster, |definition| {
        definition.each_mut("spec.versions").iter_mut().for_each(|version| version.set("served", false));
    })
    .await;
    cluster.send("DELETE", DEFINITION, "").await;
    assert_eq!(cluster.send("GET", DEFINITION, "").await.0, 404);
    assert!(cluster.state().store.is_empty("widgets.example.com"));
}

#[tokio::test]
async fn a_definition_named_like_a_built_in_resource_leaves_its_objects_alone() {
    let mut definition = widgets();
    definition["metadata"] = object! {
        "name" => "priorityclasses.scheduling.k8s.io",
        "annotations" => object! { "api-approved.kubernetes.io" => "unapproved" },
    };
    definition["spec"].set("group", "scheduling.k8s.io");
    definition["spec"]["names"].set("plural", "priorityclasses");
    let (cluster, path) = (cluster_with(&definition).await, format!("{DEFINITIONS}/{}", definition.name()));
    cluster.send("DELETE", &path, "").await;
    assert_eq!(cluster.send("GET", &path, "").await.0, 404);
    assert_eq!(cluster.state().objects(definition.name(), "").len(), 2);
}
