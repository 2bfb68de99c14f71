use shakedown_clock::Timing;
use shakedown_cluster::{Incident, Trouble};

use crate::support::{Bench, NODES, PODS, is_ready};

const APPS: &str = "/apis/apps/v1/namespaces/default";
const BUDGETS: &str = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";

fn loss(node: &str) -> Incident {
    Incident::NodeLoss { node: node.into() }
}

fn drain(node: &str) -> Incident {
    Incident::Drain { node: node.into() }
}

fn trouble(trouble: Trouble) -> Incident {
    Incident::Pod { namespace: "default".into(), name: "a".into(), trouble }
}

impl Bench {
    async fn add_bare_pod(&self, spec: &str) {
        self.create(
            PODS,
            &format!("{{metadata: {{name: a}}, spec: {{containers: [{{name: app, image: app}}], {spec}}}}}"),
        )
        .await;
    }

    async fn is_cordoned(&self, node: &str) -> bool {
        self.get(NODES, node).await.at("spec.unschedulable").is_true()
    }

    /// With three pods, of which a budget lets none go.
    async fn with_a_budget() -> Bench {
        let bench = Bench::start().await;
        bench.create(BUDGETS, "{metadata: {name: web}, spec: {minAvailable: 3, selector: {}}}").await;
        bench.add_deployment(3).await;
        bench
    }
}

#[tokio::test(start_paused = true)]
async fn a_node_is_lost_until_the_incident_is_dropped() {
    let bench = Bench::start().await;
    bench.add_deployment(2).await;
    let beginning = bench.incidents().begin(loss("node-2"));
    assert_eq!(bench.why_not(loss("node-2")).await, "node-2 is lost already");
    bench.advance(51.0).await;
    assert_eq!(bench.pods_by_node().await, ["node-1 ready", "node-2 unready"]);
    drop(beginning);
    bench.pass(1).await;
    assert_eq!(bench.pods_by_node().await, ["node-1 ready", "node-2 ready"]);
}

#[tokio::test]
async fn only_simulated_nodes_and_their_pods_can_fail() {
    let bench = Bench::start().await;
    assert_eq!(bench.why_not(loss("own")).await, "there is no simulated node own");
    assert_eq!(bench.why_not(drain("own")).await, r#"the node cannot be drained: nodes "own" not found"#);
    assert_eq!(bench.why_not(trouble(Trouble::Crash)).await, r#"the pod cannot be read: pods "a" not found"#);
    bench.add_bare_pod("nodeName: own").await;
    assert_eq!(bench.why_not(trouble(Trouble::Crash)).await, "there is no simulated node own");
    assert_eq!(
        Bench::without(&["kubelet"]).await.why_not(loss("node-1")).await,
        "there is no simulated node node-1"
    );
}

#[tokio::test(start_paused = true)]
async fn unready_and_pending_last_until_the_incident_ends() {
    for (sort, phase) in [(Trouble::Unready, "Running"), (Trouble::Pending, "Pending")] {
        let bench = Bench::start().await;
        bench.cluster.pods().set_slow(true);
        bench.add_bare_pod("").await;
        let ongoing = bench.begin(trouble(sort)).await;
        bench.pass(10).await;
        let pod = bench.get(PODS, "a").await;
        assert!(pod.at("status.phase") == phase && !is_ready(&pod), "{pod}");
        ongoing.end().await;
        bench.pass(5).await;
        assert!(is_ready(&bench.get(PODS, "a").await));
    }
}

#[tokio::test(start_paused = true)]
async fn a_crash_and_an_eviction_strike_although_their_incidents_end_at_once() {
    let bench = Bench::start().await;
    bench.add_bare_pod("").await;
    let replaced = bench.begin(trouble(Trouble::Unready)).await;
    drop((bench.begin(trouble(Trouble::Crash)).await, replaced));
    bench.until(PODS, "a", |pod| pod.at("status.containerStatuses")[0]["restartCount"].int() == 1).await;
    bench.begin(trouble(Trouble::Failed)).await.end().await;
    bench.until(PODS, "a", |pod| pod.at("status.reason") == "Evicted").await;
}

#[tokio::test(start_paused = true)]
async fn a_drain_moves_all_but_daemons_and_pods_that_nothing_would_replace() {
    let bench = Bench::start().await;
    let template = "{metadata: {labels: {app: agent}}, spec: {containers: [{name: app, image: app}]}}";
    let daemons = format!(
        "{{metadata: {{name: agent}}, spec: {{selector: {{matchLabels: {{app: agent}}}}, template: {template}}}}}"
    );
    bench.create(&format!("{APPS}/daemonsets"), &daemons).await;
    bench.add_bare_pod("").await;
    bench.add_deployment(1).await;
    let on = |node: &str| format!("{PODS}?fieldSelector=spec.nodeName={node}");
    let mut before = bench.list(&on("node-1")).await;
    assert_eq!(before.pop().unwrap().labels()["app"], "web");

    let ongoing = bench.begin(drain("node-1")).await;
    bench.pass(1).await;
    assert!(bench.is_cordoned("node-1").await);
    assert_eq!((before.len(), bench.list(&on("node-1")).await), (2, before));
    assert_eq!(bench.list(&on("node-2")).await.len(), 2);
    ongoing.end().await;
    assert!(!bench.is_cordoned("node-1").await);
}

#[tokio::test(start_paused = true)]
async fn a_drain_asks_a_budget_again_every_five_seconds() {
    let bench = Bench::with_a_budget().await;
    let _drain = bench.begin(drain("node-1")).await;
    bench.pass(11).await;
    let clock = bench.cluster.clock();
    assert_eq!((clock.next_timer(Timing::Exact).unwrap() - clock.elapsed()).as_secs(), 3);
    bench.merge(BUDGETS, "web", "spec: {minAvailable: 2}").await;
    bench.pass(3).await;
    assert_eq!(bench.pods_by_node().await[0], "node-1 ready");
    bench.pass(2).await;
    assert_eq!(bench.pods_by_node().await, ["node-2 ready", "node-2 ready", "node-3 ready"]);
}

#[tokio::test(start_paused = true)]
async fn a_drain_that_has_ended_asks_no_more_and_leaves_an_older_cordon() {
    let bench = Bench::with_a_budget().await;
    bench.merge(NODES, "node-1", "spec: {unschedulable: true}").await;
    bench.begin(drain("node-1")).await.end().await;
    bench.delete(BUDGETS, "web").await;
    bench.pass(11).await;
    assert_eq!(bench.pods_by_node().await[0], "node-1 ready");
    assert!(bench.is_cordoned("node-1").await);
}
