use shakedown_cluster::{Incident, Refusal, Scope};
use shakedown_objects::Value;
use shakedown_objects::route::Verb;

use super::{MAP, MAPS, OTHER, create_map, outage};
use crate::support::{Bench, DEPLOYMENTS, PODS, parse};

fn finalizer() -> Incident {
    Incident::Finalizer { path: MAP.into(), name: "example.com/other".into() }
}

impl Bench {
    async fn finalizers(&self) -> Vec<String> {
        self.get(MAPS, "a").await.finalizers().map(String::from).collect()
    }
}

#[tokio::test(start_paused = true)]
async fn only_a_deletion_in_the_foreground_waits_for_dependents() {
    for in_foreground in [false, true] {
        let (bench, path) = (Bench::start().await, format!("{DEPLOYMENTS}/web"));
        bench.add_deployment(1).await;
        let pod = bench.list(PODS).await.remove(0);
        bench.merge(PODS, pod.name(), "metadata: {finalizers: [example.com/hold]}").await;
        bench.begin(Incident::Deletion { path: path.clone(), in_foreground }).await;
        bench.pass(1).await;
        assert!(bench.get(PODS, pod.name()).await.is_being_deleted());
        assert_eq!(bench.user.get(&path).await.is_ok(), in_foreground);
    }
}

#[tokio::test]
async fn an_edit_is_somebody_else_s_and_what_is_missing_cannot_drift() {
    let bench = Bench::start().await;
    let edit = Incident::Edit { path: MAP.into(), merge: parse("data: {key: value}") };
    for (incident, why) in [
        (edit.clone(), "the edit is refused"),
        (Incident::Deletion { path: MAP.into(), in_foreground: false }, "the deletion is refused"),
        (finalizer(), "the finalizer cannot be added"),
    ] {
        assert_eq!(bench.why_not(incident).await, format!(r#"{why}: configmaps "a" not found"#));
    }
    bench.create(MAPS, "{metadata: {name: a}, data: {key: old}}").await;
    bench.begin(edit).await.end().await;
    let map = bench.get(MAPS, "a").await;
    assert_eq!(map.at("data.key"), "value");
    assert!(map.at("metadata.managedFields").items().iter().any(|entry| entry["manager"] == OTHER), "{map}");
}

#[tokio::test]
async fn a_finalizer_comes_and_goes_without_harm_to_one_that_is_added_meanwhile() {
    let bench = Bench::start().await;
    create_map(&bench.user, "a").await.unwrap();
    let ongoing = bench.begin(finalizer()).await;
    assert_eq!(bench.why_not(finalizer()).await, "the object has the finalizer example.com/other already");

    let caught = bench.hold(OTHER, Verb::Patch);
    let ending = tokio::spawn(ongoing.end());
    let held = caught.await.unwrap();
    bench.merge(MAPS, "a", "metadata: {finalizers: [example.com/other, example.com/own]}").await;
    drop(held);
    ending.await.unwrap();
    assert_eq!(bench.finalizers().await, ["example.com/own"]);
}

#[tokio::test(start_paused = true)]
async fn a_finalizer_holds_its_object_until_it_can_be_taken_off() {
    let bench = Bench::start().await;
    create_map(&bench.user, "a").await.unwrap();
    let ongoing = bench.begin(finalizer()).await;
    bench.delete(MAPS, "a").await;
    let outage = bench.begin(outage(OTHER, Scope::Everything, Refusal::Unavailable)).await;
    ongoing.end().await;
    bench.pass(12).await;
    assert_eq!(bench.finalizers().await, ["example.com/other"]);
    drop(outage);
    bench.pass(5).await;
    assert_eq!(bench.user.get(MAP).await.unwrap_err().code(), Some(404));
}

#[tokio::test(start_paused = true)]
async fn nothing_is_left_to_do_about_the_finalizer_of_an_object_that_has_gone() {
    let bench = Bench::start().await;
    create_map(&bench.user, "a").await.unwrap();
    let ongoing = bench.begin(finalizer()).await;
    bench.delete(MAPS, "a").await;
    bench.merge(MAPS, "a", "metadata: {finalizers: null}").await;
    ongoing.end().await;
    bench.pass(1).await;
    assert_eq!(bench.cluster.clock().next_timer(shakedown_clock::Timing::Exact), None);
}

#[tokio::test(start_paused = true)]
async fn a_deleted_namespace_takes_nothing_new_and_waits_for_a_finalizer() {
    let (bench, namespaces) = (Bench::start().await, "/api/v1/namespaces");
    let maps = format!("{namespaces}/shop/configmaps");
    let deletion = |name: &str| Incident::NamespaceDeletion { name: name.into(), order: 3 };
    assert_eq!(
        bench.why_not(deletion("shop")).await,
        r#"the deletion is refused: namespaces "shop" not found"#
    );
    assert_eq!(bench.why_not(deletion("")).await, "none of the namespaces is named");
    bench.create(namespaces, "metadata: {name: shop}").await;
    bench.create(&maps, "metadata: {name: a, finalizers: [example.com/hold]}").await;

    bench.begin(deletion("shop")).await;
    bench
        .until(namespaces, "shop", |it| it.condition("NamespaceFinalizersRemaining")["status"] == "True")
        .await;
    assert_eq!(bench.user.create(&maps, &parse("metadata: {name: b}")).await.unwrap_err().code(), Some(403));
    bench.merge(&maps, "a", "metadata: {finalizers: null}").await;
    bench.until(namespaces, "shop", Value::is_null).await;
}
