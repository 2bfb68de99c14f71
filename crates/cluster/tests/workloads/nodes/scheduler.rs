use shakedown_objects::Value;

use super::NODES;
use crate::support::{Bench, CLAIMS, PODS, is_ready};

impl Bench {
    async fn node_of(&self, pod: &str) -> String {
        self.until(PODS, pod, is_ready).await.at("spec.nodeName").text().to_owned()
    }

    async fn until_unschedulable(&self, pod: &str, reasons: &str) {
        let message = format!("0/3 nodes are available: {reasons}.");
        let pod =
            self.until(PODS, pod, |pod| pod.condition("PodScheduled")["message"] == message.as_str()).await;
        assert_eq!(pod.condition("PodScheduled")["reason"], "Unschedulable");
    }
}

#[tokio::test]
async fn the_nodes_are_ready_as_soon_as_the_cluster_is() {
    let nodes = Bench::start().await.user.get(NODES).await.unwrap();
    let usable = |node: &&Value| is_ready(node) && node.at("spec.taints").is_null();
    let names: Vec<_> = nodes["items"].items().iter().filter(usable).map(Value::name).collect();
    assert_eq!(names, ["node-1", "node-2", "node-3"]);
}

#[tokio::test]
async fn pods_with_an_index_take_the_nodes_in_turn() {
    let bench = Bench::start().await;
    for (index, node) in ["node-1", "node-2", "node-3", "node-1"].into_iter().enumerate() {
        let metadata = format!("{{name: p{index}, labels: {{apps.kubernetes.io/pod-index: '{index}'}}}}");
        bench
            .create(PODS, &format!("{{metadata: {metadata}, spec: {{containers: [{{name: a, image: a}}]}}}}"))
            .await;
        assert_eq!(bench.node_of(&format!("p{index}")).await, node);
    }
}

#[tokio::test]
async fn the_pods_of_one_controller_are_spread_and_a_numbered_one_keeps_its_node() {
    let bench = Bench::start().await;
    let add = async |name: &str, owner: &str| {
        let owner =
            format!("{{apiVersion: example.com/v1, kind: Db, name: a, uid: {owner}, controller: true}}");
        let metadata = format!("{{name: {name}, ownerReferences: [{owner}]}}");
        bench
            .create(PODS, &format!("{{metadata: {metadata}, spec: {{containers: [{{name: a, image: a}}]}}}}"))
            .await;
        bench.node_of(name).await
    };
    for (name, owner, node) in [
        ("a", "one", "node-1"),
        ("b", "one", "node-2"),
        ("c", "two", "node-1"),
        ("db-2", "two", "node-3"),
        ("d", "one", "node-3"),
    ] {
        assert_eq!(add(name, owner).await, node, "{name}");
    }
    bench.delete(PODS, "b").await;
    assert_eq!(add("e", "one").await, "node-2");
}

#[tokio::test]
async fn a_node_of_the_user_s_making_gets_only_the_pods_that_fit_no_other() {
    let bench = Bench::start().await;
    bench.create(NODES, "metadata: {name: mine, labels: {pool: mine}}").await;
    bench.add_pod("picky", "nodeSelector: {pool: mine}").await;
    bench.until(PODS, "picky", |pod| pod.at("spec.nodeName") == "mine").await;
    bench.add_pod("plain", "").await;
    assert_eq!(bench.node_of("plain").await, "node-1");
}

#[tokio::test]
async fn selectors_and_required_affinity_count() {
    let bench = Bench::start().await;
    bench.add_pod("picky", "nodeSelector: {cores: '8'}").await;
    bench.until_unschedulable("picky", "3 node(s) didn't match Pod's node affinity/selector").await;
    bench.merge(NODES, "node-3", "metadata: {labels: {cores: '8'}}").await;
    assert_eq!(bench.node_of("picky").await, "node-3");

    let cases = [
        ("{matchExpressions: [{key: cores, operator: Exists}]}", "node-3"),
        ("{matchExpressions: [{key: cores, operator: DoesNotExist}]}", "node-1"),
        ("{matchExpressions: [{key: cores, operator: Gt, values: ['7']}]}", "node-3"),
        ("{matchExpressions: [{key: cores, operator: Lt, values: ['10']}]}", "node-3"),
        ("{matchExpressions: [{key: kubernetes.io/hostname, operator: NotIn, values: [node-1]}]}", "node-2"),
        ("{}, {matchFields: [{key: metadata.name, operator: In, values: [node-2]}]}", "node-2"),
    ];
    for (index, (terms, node)) in cases.into_iter().enumerate() {
        let required =
            format!("requiredDuringSchedulingIgnoredDuringExecution: {{nodeSelectorTerms: [{terms}]}}");
        let pod =
            bench.add_pod(&format!("p{index}"), &format!("affinity: {{nodeAffinity: {{{required}}}}}")).await;
        assert_eq!(bench.node_of(pod.name()).await, node, "{terms}");
    }
}

#[tokio::test]
async fn taints_and_cordons_keep_off_pods_that_do_not_tolerate_them() {
    let bench = Bench::start().await;
    bench.merge(NODES, "node-1", "spec: {unschedulable: true}").await;
    bench.merge(NODES, "node-2", "spec: {taints: [{key: team, value: a, effect: NoSchedule}]}").await;
    bench.merge(NODES, "node-3", "spec: {taints: [{key: team, value: b, effect: NoExecute}]}").await;
    bench.add_pod("plain", "").await;
    let reasons = "1 node(s) had untolerated taint {team: a}, 1 node(s) had untolerated taint {team: b}, \
        1 node(s) were unschedulable";
    bench.until_unschedulable("plain", reasons).await;

    let cases = [
        ("{operator: Exists}", "node-1"),
        ("{key: team, operator: Exists}", "node-2"),
        ("{key: team, value: b}", "node-3"),
        ("{key: team, operator: Exists, effect: NoExecute}", "node-3"),
    ];
    for (index, (toleration, node)) in cases.into_iter().enumerate() {
        let pod = bench.add_pod(&format!("p{index}"), &format!("tolerations: [{toleration}]")).await;
        assert_eq!(bench.node_of(pod.name()).await, node, "{toleration}");
    }
    bench.merge(NODES, "node-2", "spec: {taints: [{key: team, effect: PreferNoSchedule}]}").await;
    assert_eq!(bench.node_of("plain").await, "node-2");
}

#[tokio::test]
async fn other_schedulers_other_nodes_and_gated_pods_are_left_alone() {
    let bench = Bench::start().await;
    let pods = [
        bench.add_pod("foreign", "schedulerName: other").await,
        bench.add_pod("elsewhere", "nodeName: other").await,
        bench.add_pod("gated", "schedulingGates: [{name: example.com/wait}]").await,
    ];
    bench.run_another_pod("plain").await;
    for pod in pods {
        assert_eq!(bench.get(PODS, pod.name()).await.resource_version(), pod.resource_version());
    }
    bench.merge(PODS, "gated", "spec: {schedulingGates: null}").await;
    assert_eq!(bench.node_of("gated").await, "node-1");
}

#[tokio::test]
async fn a_pod_is_not_scheduled_until_its_claim_is_bound() {
    let bench = Bench::without(&["persistent-volume-binder"]).await;
    bench.add_pod("a", "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]").await;
    bench.until_unschedulable("a", r#"persistentvolumeclaim "data" not found"#).await;
    bench.add_claim("data", "1Gi", "").await;
    bench.until_unschedulable("a", "pod has unbound immediate PersistentVolumeClaims").await;
    bench.merge(CLAIMS, "data/status", "status: {phase: Bound}").await;
    assert_eq!(bench.node_of("a").await, "node-1");
}
