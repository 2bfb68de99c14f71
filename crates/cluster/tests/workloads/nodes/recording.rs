//! A node is lost, comes back, is lost for good and is deleted. The real controllers take minutes over that, which is
//! too long for a parity case, so `recording.yaml` holds what they did to the same simulated nodes.

use std::path::Path;
use std::time::Duration;

use shakedown_cluster::{Client, PodRules, RealCluster, Terms};
use shakedown_objects::{Value, object, yaml};
use shakedown_remote::Kubeconfig;

use super::NODES;
use crate::support::{Bench, PODS, is_ready, parse};

const NODE: &str = "node-2";
const SETS: &str = "/apis/apps/v1/namespaces/default/statefulsets";
const DAEMONS: &str = "/apis/apps/v1/namespaces/default/daemonsets";
const SLICES: &str = "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices";
/// The real controllers look every 5 or 20 seconds.
const SLACK_SECONDS: i64 = 21;
const LONGEST_STAGE_SECONDS: i64 = 120;
/// For what follows from a stage to show.
const SECONDS_TO_REST: i64 = 7;

struct Story<'a, Tick> {
    user: &'a Client,
    rules: &'a PodRules,
    /// Lets a second pass.
    tick: Tick,
    stages: Vec<Value>,
}

impl<Tick: AsyncFn()> Story<'_, Tick> {
    async fn tell(mut self) -> Vec<Value> {
        self.set_the_scene().await;
        self.until("all is well", "db-0", is_ready).await;
        self.rules.set_node_lost(NODE, true);
        self.until("the node is lost", "db-0", |pod| !is_ready(pod)).await;
        self.until("a toleration runs out", "db-0", Value::is_being_deleted).await;
        self.rules.set_node_lost(NODE, false);
        self.until("the node is back", "db-0", is_ready).await;
        self.rules.set_node_lost(NODE, true);
        self.until("it is lost again", "db-0", Value::is_being_deleted).await;

        let node = format!("{NODES}/{NODE}");
        let mut tainted = self.user.get(&node).await.unwrap();
        tainted["spec"]["taints"].push(parse("{key: node.kubernetes.io/out-of-service, effect: NoExecute}"));
        self.user.merge(&node, &tainted).await.unwrap();
        self.until("it is out of service", "plain", |pod| pod.at("status.phase") == "Failed").await;
        self.user.delete(&node).await.unwrap();
        self.until("it is deleted", "stubborn", |pod| pod.at("status.phase") == "Failed").await;
        for pod in ["plain", "stubborn"] {
            self.user.merge(&format!("{PODS}/{pod}"), &parse("metadata: {finalizers: null}")).await.unwrap();
        }
        self.stages
    }

    async fn set_the_scene(&self) {
        let spec = |tolerations: &str| {
            format!(
                "{{nodeSelector: {{kubernetes.io/hostname: {NODE}}}, containers: [{{name: app, image: app}}], tolerations: [{tolerations}]}}"
            )
        };
        let owner = |name: &str, spec: String| {
            let template = format!("{{metadata: {{labels: {{app: {name}}}}}, spec: {spec}}}");
            format!(
                "{{metadata: {{name: {name}}}, spec: {{selector: {{matchLabels: {{app: {name}}}}}, template: {template}}}}}"
            )
        };
        // The finalizer keeps a pod's last state in sight.
        let pod = |name: &str, spec: String| {
            format!("{{metadata: {{name: {name}, finalizers: [example.com/hold]}}, spec: {spec}}}")
        };
        let brief = "{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 15}";
        let service = "{metadata: {name: db}, spec: {selector: {app: db}, ports: [{port: 80}]}}";
        for (collection, object) in [
            (PODS, pod("plain", spec(""))),
            (PODS, pod("stubborn", spec("{operator: Exists, effect: NoExecute}"))),
            ("/api/v1/namespaces/default/services", service.to_owned()),
            (DAEMONS, owner("agent", spec(""))),
            (SETS, owner("db", spec(brief))),
        ] {
            self.user.create(collection, &parse(&object)).await.unwrap();
        }
    }

    async fn until(&mut self, stage: &str, pod: &str, condition: impl Fn(&Value) -> bool) {
        let mut seconds = 0;
        while !condition(&self.get(PODS, pod).await) {
            assert!(seconds < LONGEST_STAGE_SECONDS, "never came: {stage}: {}", self.look().await);
            (self.tick)().await;
            seconds += 1;
        }
        for _ in 0..SECONDS_TO_REST {
            (self.tick)().await;
        }
        self.stages.push(object! { "stage" => stage, "seconds" => seconds, "state" => self.look().await });
    }

    /// Null if there is none.
    async fn get(&self, collection: &str, name: &str) -> Value {
        self.user.get(&format!("{collection}/{name}")).await.unwrap_or_default()
    }

    async fn look(&self) -> Value {
        let node = self.get(NODES, NODE).await;
        let taints = node.at("spec.taints").items().iter();
        let mut taints: Vec<_> = taints.map(|it| line(it, &["key", "effect"])).collect();
        taints.sort();
        let slices =
            self.user.get(&format!("{SLICES}?labelSelector=kubernetes.io/service-name=db")).await.unwrap();
        let endpoints = slices["items"].items().iter().flat_map(|slice| slice["endpoints"].items());
        let legacy = self.get("/api/v1/namespaces/default/endpoints", "db").await;
        let mut state = object! {
            "node" => conditions(&node),
            "taints" => taints.into_iter().map(Value::from).collect::<Value>(),
            "slices" => endpoints.map(|endpoint| &endpoint["conditions"]).collect::<Value>(),
            "endpoints" => ["addresses", "notReadyAddresses"].iter().map(|list| Value::from(legacy["subsets"][0][*list].items().len())).collect::<Value>(),
            "set" => counts(&self.get(SETS, "db").await),
            "daemons" => counts(&self.get(DAEMONS, "agent").await),
        };
        for pod in self.user.get(PODS).await.unwrap()["items"].items() {
            let name = pod.labels()["app"].as_str().unwrap_or(pod.name());
            let facts = line(
                pod,
                &[
                    "spec.nodeName",
                    "status.phase",
                    "status.observedGeneration",
                    "metadata.deletionGracePeriodSeconds",
                ],
            );
            state["pods"].set(name, object! { "is" => facts, "conditions" => conditions(pod) });
        }
        state
    }
}

fn line(object: &Value, paths: &[&str]) -> String {
    let fields = paths.iter().map(|path| object.at(path)).filter(|field| field.is_set());
    fields
        .map(|field| field.as_str().map_or_else(|| field.to_string(), str::to_owned))
        .collect::<Vec<_>>()
        .join(" ")
}

/// Sorted, since a patch and an update put a new one in different places.
fn conditions(object: &Value) -> Value {
    let conditions = object.at("status.conditions").items().iter();
    let mut lines: Vec<_> = conditions
        .map(|it| line(it, &["type", "status", "observedGeneration", "reason", "message"]))
        .collect();
    lines.sort();
    lines.into_iter().map(Value::from).collect()
}

fn counts(workload: &Value) -> String {
    let counts = workload["status"].entries().filter(|(_, count)| count.int() > 0);
    counts.map(|(name, count)| format!("{name}={count}")).collect::<Vec<_>>().join(" ")
}

fn file() -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/workloads/nodes/recording.yaml")
}

#[tokio::test(start_paused = true)]
async fn a_node_s_loss_goes_as_with_the_real_controllers() {
    let bench = Bench::start().await;
    let story = Story {
        user: &bench.user,
        rules: bench.cluster.pods(),
        tick: async || bench.pass(1).await,
        stages: Vec::new(),
    };
    let (ours, recorded) = (story.tell().await, parse(&std::fs::read_to_string(file()).unwrap()));
    assert_eq!(ours.len(), recorded.items().len());
    for (ours, real) in ours.iter().zip(recorded.items()) {
        assert_eq!(shakedown_parity::difference(&real["state"], &ours["state"]), None, "{}", real["stage"]);
        let [ours, theirs] = [ours, real].map(|stage| stage["seconds"].int());
        assert!((ours - theirs).abs() <= SLACK_SECONDS, "{}: after {ours} s, not {theirs} s", real["stage"]);
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "records anew, from the throwaway cluster without nodes in SHAKEDOWN_REAL_CONTROLLERS_KUBECONFIG"]
async fn record() {
    let path = std::env::var("SHAKEDOWN_REAL_CONTROLLERS_KUBECONFIG").unwrap();
    let terms = Terms { simulates_nodes: true, ..Terms::default() };
    let cluster = RealCluster::connect(Kubeconfig::read(Path::new(&path)).unwrap(), terms).await.unwrap();
    let visit = cluster.visit().await.unwrap();
    let tick = async || tokio::time::sleep(Duration::from_secs(1)).await;
    let stages =
        Story { user: &visit.actor("user"), rules: visit.pods(), tick, stages: Vec::new() }.tell().await;
    std::fs::write(file(), yaml::to_string(&Value::from_iter(stages))).unwrap();
}
