//! A lost node's timing, and the corners that [the recording](super::recording) leaves out.

use shakedown_clock::Timing;
use shakedown_gateway::Filter;
use shakedown_objects::route::Verb;

use crate::support::{Bench, DEPLOYMENTS, NODES, PODS, is_ready};

impl Bench {
    async fn taint_effects(&self, node: &str) -> Vec<String> {
        let node = self.get(NODES, node).await;
        node.at("spec.taints").items().iter().map(|taint| taint["effect"].text().to_owned()).collect()
    }

    fn requests(&self) -> usize {
        self.cluster.gateway().tracker().count(&Filter::default())
    }
}

#[tokio::test(start_paused = true)]
async fn pods_turn_unready_after_the_grace_period_and_are_replaced_five_minutes_later() {
    let bench = Bench::start().await;
    bench.add_deployment(3).await;
    bench.cluster.pods().set_node_lost("node-2", true);
    let healthy = ["node-1 ready", "node-2 ready", "node-3 ready"];
    let unready = ["node-1 ready", "node-2 unready", "node-3 ready"];
    let replaced = ["node-1 ready", "node-1 ready", "node-2 terminating", "node-3 ready"];
    for (seconds, pods, ready) in
        [(49.0, &healthy[..], 3), (2.0, &unready, 2), (298.0, &unready, 2), (3.0, &replaced, 3)]
    {
        bench.advance(seconds).await;
        assert_eq!(bench.pods_by_node().await, pods);
        assert_eq!(bench.get(DEPLOYMENTS, "web").await.at("status.readyReplicas").int(), ready);
    }
    let before = bench.requests();
    bench.advance(7.0 * 24.0 * 3600.0).await;
    assert_eq!(bench.requests(), before);

    bench.cluster.pods().set_node_lost("node-2", false);
    bench.pass(1).await;
    assert_eq!(bench.pods_by_node().await, ["node-1 ready", "node-1 ready", "node-3 ready"]);
}

#[tokio::test(start_paused = true)]
async fn a_node_that_is_back_in_time_keeps_its_pods_and_is_given_the_same_time_again() {
    let bench = Bench::start().await;
    bench.add_deployment(3).await;
    for (seconds, state) in
        [(40, "node-2 ready"), (40, "node-2 ready"), (340, "node-2 unready"), (340, "node-2 unready")]
    {
        bench.cluster.pods().set_node_lost("node-2", true);
        bench.pass(seconds).await;
        assert_eq!(bench.pods_by_node().await[1], state);
        bench.cluster.pods().set_node_lost("node-2", false);
        bench.pass(1).await;
        assert_eq!(bench.pods_by_node().await, ["node-1 ready", "node-2 ready", "node-3 ready"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_pod_that_is_placed_on_a_silent_node_never_starts() {
    let bench = Bench::start().await;
    bench.cluster.pods().set_node_lost("node-1", true);
    bench.add_pod("early", "").await;
    bench.pass(51).await;
    bench.run_another_pod("late").await;
    assert_eq!(bench.pods_by_node().await, ["node-1 unready", "node-2 ready"]);
    assert!(bench.get(PODS, "early").await.at("status.startTime").is_null());
}

#[tokio::test(start_paused = true)]
async fn nothing_is_evicted_while_every_node_is_lost() {
    let bench = Bench::start().await;
    bench.add_deployment(3).await;
    ["node-1", "node-2", "node-3"].iter().for_each(|node| bench.cluster.pods().set_node_lost(node, true));
    bench.pass(400).await;
    assert_eq!(bench.pods_by_node().await, ["node-1 unready", "node-2 unready", "node-3 unready"]);
    assert_eq!(bench.taint_effects("node-2").await, ["NoSchedule"]);
    bench.cluster.pods().set_node_lost("node-1", false);
    bench.pass(1).await;
    assert_eq!(bench.taint_effects("node-2").await, ["NoSchedule", "NoExecute"]);
}

#[tokio::test(start_paused = true)]
async fn a_loss_takes_its_course_though_any_one_write_is_refused() {
    for (actor, verb, resource) in [
        ("node-controller", Verb::Update, "nodes"),
        ("node-controller", Verb::Patch, "nodes"),
        ("node-controller", Verb::Update, "pods"),
        ("taint-eviction-controller", Verb::Update, "pods"),
        ("taint-eviction-controller", Verb::Delete, "pods"),
    ] {
        let bench = Bench::start().await;
        bench.run_another_pod("a").await;
        let (tracker, filter) = (bench.cluster.gateway().tracker(), Filter::new(actor, verb, resource));
        tracker.fail_nth(filter.clone(), 1, 500);
        bench.cluster.pods().set_node_lost("node-1", true);
        bench.pass(355).await;
        let pod = bench.get(PODS, "a").await;
        assert!(pod.is_being_deleted() && !is_ready(&pod) && tracker.count(&filter) > 1, "{actor}: {pod}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_terminating_pod_that_never_had_a_node_is_failed() {
    let bench = Bench::start().await;
    bench.add_pod("a", "schedulerName: none").await;
    bench.merge(PODS, "a", "metadata: {finalizers: [example.com/hold]}").await;
    bench.delete(PODS, "a").await;
    bench.pass(21).await;
    let pod = bench.get(PODS, "a").await;
    assert!(pod.at("status.phase") == "Failed" && pod.condition("DisruptionTarget").is_null(), "{pod}");
}

#[tokio::test(start_paused = true)]
async fn healthy_nodes_and_pods_set_no_timer() {
    let bench = Bench::start().await;
    bench.run_another_pod("a").await;
    bench.delete(PODS, "a").await;
    bench.pass(1).await;
    assert_eq!(bench.cluster.clock().next_timer(Timing::Exact), None);
}
