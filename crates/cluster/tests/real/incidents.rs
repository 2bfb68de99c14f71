//! Which incidents a visit can have.

use std::time::Duration;

use shakedown_cluster::{Client, Cluster, Incident, Options, Refusal, SIMULATED, Scope, Terms, Trouble};
use shakedown_objects::Value;
use tokio::time::timeout;

use crate::shared::{Closing, Shared};
use crate::{MAPS, parsed};

const SETS: &str = "/apis/apps/v1/namespaces/shop/statefulsets";

/// Waits for an event of a pod in `shop`, or for one that is as wanted already.
async fn until(client: &Client, is_wanted: impl Fn(&Value) -> bool) {
    let mut events = client.watch("/api/v1/namespaces/shop/pods?watch=1").await.unwrap();
    let wait = async { while !is_wanted(&events.next().await.unwrap()["object"]) {} };
    timeout(Duration::from_secs(60), wait).await.unwrap();
}

fn is_ready_on(node: &str) -> impl Fn(&Value) -> bool {
    move |pod| pod.at("spec.nodeName") == node && pod.condition("Ready")["status"] == "True"
}

#[tokio::test]
async fn a_visit_has_outages_and_leaves_the_cluster_s_own_nodes_and_webhooks_alone() {
    let mut shared = Shared::start(Terms { allows_changes: true, ..Terms::default() }).await;
    let visit = shared.real.visit().await.unwrap();
    let (incidents, operator) = (visit.incidents(visit.actor("other")), visit.actor("operator"));
    for (incident, why) in [
        (Incident::NodeLoss { node: "node-1".into() }, "there is no simulated node node-1"),
        (Incident::Drain { node: "node-1".into() }, "there is no simulated node node-1"),
        (Incident::Webhooks { delay: None }, "a real server's calls to webhooks cannot be hindered"),
    ] {
        assert_eq!(incidents.begin(incident).await.unwrap_err(), why);
    }

    let (actors, scope, refusal) = (vec!["operator".into()], Scope::Everything, Refusal::Unavailable);
    let outage = incidents.begin(Incident::Outage { actors, scope, refusal }).await.unwrap();
    assert_eq!(operator.get(MAPS).await.unwrap_err().code(), Some(503));
    outage.end().await;
    operator.get(MAPS).await.unwrap();
    assert_eq!(shared.harmed().await, [""; 0]);
    drop(visit);
    shared.close().await;
}

#[tokio::test]
async fn the_guard_lets_incidents_befall_what_is_the_visit_s_own() {
    let without = SIMULATED.map(String::from).into();
    let cluster = Cluster::start_with(Options { without, ..Options::default() }).await.unwrap();
    let terms = Terms { simulates_nodes: true, ..Terms::default() };
    let mut real = Closing::connect(&cluster.actor("them"), terms).await;
    let visit = real.visit().await.unwrap();
    let (incidents, user) = (visit.incidents(visit.actor("other")), visit.actor("user"));
    let begin = async |incident| incidents.begin(incident).await.unwrap();
    let template = "{metadata: {labels: {app: db}}, spec: {containers: [{name: app, image: app}]}}";
    let set = format!(
        "{{metadata: {{name: db}}, spec: {{selector: {{matchLabels: {{app: db}}}}, template: {template}}}}}"
    );
    user.create("/api/v1/namespaces", &parsed("metadata: {name: shop}")).await.unwrap();
    user.create(SETS, &parsed(&set)).await.unwrap();
    until(&user, is_ready_on("node-1")).await;

    let drain = begin(Incident::Drain { node: "node-1".into() }).await;
    until(&user, is_ready_on("node-2")).await;
    drain.end().await;
    begin(Incident::Pod { namespace: "shop".into(), name: "db-0".into(), trouble: Trouble::Failed }).await;
    until(&user, is_ready_on("node-1")).await;

    let path = format!("{SETS}/db");
    let finalizer = begin(Incident::Finalizer { path: path.clone(), name: "example.com/hold".into() }).await;
    begin(Incident::Deletion { path: path.clone(), in_foreground: true }).await;
    assert!(user.get(&path).await.unwrap().is_being_deleted());
    finalizer.end().await;
    begin(Incident::NamespaceDeletion { name: "shop".into(), order: 0 }).await;
    assert_eq!(visit.failure(), None);
    drop(visit);
    assert_eq!(real.close().await, [""; 0]);
}
