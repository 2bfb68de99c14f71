use shakedown_cluster::Outcome;
use shakedown_gateway::Filter;
use shakedown_objects::Value;
use shakedown_objects::route::Verb;

use super::in_phase;
use crate::support::{Bench, CLAIMS, PODS, is_ready};

const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";
const SECRETS: &str = "/api/v1/namespaces/default/secrets";
const STARTING: [&str; 4] =
    ["Pending unbound", "Pending bound", "Pending ContainerCreating", "Running unready"];

fn container(pod: &Value) -> &Value {
    &pod.at("status.containerStatuses")[0]
}

/// A pod's phase, and what its first container is doing.
fn summary(pod: &Value) -> String {
    let detail = match container(pod)["state"].entries().next() {
        _ if pod.is_null() => return "gone".to_owned(),
        None if pod.at("spec.nodeName").is_null() => "unbound".to_owned(),
        None => "bound".to_owned(),
        Some((state, _)) if state == "running" => if is_ready(pod) { "ready" } else { "unready" }.to_owned(),
        Some((state, waiting)) if state == "waiting" => waiting["reason"].text().to_owned(),
        Some((_, ended)) => format!("exit {}", ended["exitCode"]),
    };
    format!("{} {detail}", pod.at("status.phase").text())
}

fn summaries(versions: Vec<Value>) -> Vec<String> {
    versions.iter().map(summary).collect()
}

impl Bench {
    pub(super) async fn until_summary(&self, name: &str, expected: &str) -> Value {
        self.until(PODS, name, |pod| summary(pod) == expected).await
    }
}

#[tokio::test]
async fn each_outcome_has_its_writes_and_no_others() {
    let cases: [(&str, Option<Outcome>, &[&str]); 11] = [
        ("Always", None, &["Running ready"]),
        ("Never", None, &["Running ready", "Succeeded exit 0"]),
        ("OnFailure", None, &["Running ready", "Succeeded exit 0"]),
        ("Never", Some(Outcome::Run), &["Running ready"]),
        ("Always", Some(Outcome::Succeed), &["Running ready", "Running CrashLoopBackOff"]),
        ("Never", Some(Outcome::Fail), &["Failed exit 1"]),
        ("OnFailure", Some(Outcome::Fail), &["Running CrashLoopBackOff"]),
        ("Always", Some(Outcome::Fail), &["Running CrashLoopBackOff"]),
        ("Always", Some(Outcome::Unready), &[]),
        ("Never", Some(Outcome::Unready), &[]),
        ("Always", Some(Outcome::Pending), &[]),
    ];
    for (policy, outcome, ending) in cases {
        let bench = Bench::start().await;
        outcome.into_iter().for_each(|outcome| bench.set_outcome("a", outcome));
        let starting = if outcome == Some(Outcome::Pending) { &STARTING[..3] } else { &STARTING };
        let expected = [starting, ending].concat();

        let mut versions = bench.follow(PODS, "a").await;
        bench.add_pod("a", &format!("restartPolicy: {policy}")).await;
        let came = versions.until(|pod| summary(pod) == *expected.last().unwrap()).await;
        assert_eq!(summaries(came), expected, "{policy} {outcome:?}");

        bench.run_another_pod("b").await;
        let writes = bench.cluster.gateway().tracker().count(&Filter::new("kubelet", Verb::Update, "pods"));
        assert_eq!(writes, expected.len() - 2 + 3, "{policy} {outcome:?}");
    }
}

#[tokio::test]
async fn a_ready_pod_has_addresses_conditions_and_finished_init_containers() {
    let bench = Bench::start().await;
    let initial =
        "initContainers: [{name: once, image: a}, {name: sidecar, image: a, restartPolicy: Always}]";
    bench.add_pod("a", initial).await;
    bench.add_pod("b", "").await;
    bench.add_pod("c", "hostNetwork: true").await;
    let (a, b) = (bench.until(PODS, "a", is_ready).await, bench.until(PODS, "b", is_ready).await);
    assert!(a.at("status.podIP").text().starts_with("198.18."));
    assert_ne!(a.at("status.podIP"), b.at("status.podIP"));
    assert_eq!(bench.until(PODS, "c", is_ready).await.at("status.podIP"), "192.0.2.11");
    for condition in ["PodScheduled", "PodReadyToStartContainers", "Initialized", "ContainersReady"] {
        assert_eq!(a.condition(condition)["status"], "True", "{condition}");
    }
    assert_eq!(a.at("status.initContainerStatuses")[0].at("state.terminated.reason"), "Completed");
    assert!(a.at("status.initContainerStatuses")[1].at("state.running").is_set());
}

#[tokio::test]
async fn a_later_rule_wins_and_reaches_existing_pods() {
    let bench = Bench::start().await;
    bench.set_outcome("a", Outcome::Pending);
    bench.add_pod("a", "").await;
    bench.until_summary("a", "Pending ContainerCreating").await;
    for (outcome, expected) in [
        (Outcome::Run, "Running ready"),
        (Outcome::Unready, "Running unready"),
        (Outcome::Fail, "Running CrashLoopBackOff"),
        (Outcome::Run, "Running ready"),
    ] {
        bench.set_outcome("a", outcome);
        bench.until_summary("a", expected).await;
    }
    let pod = bench.get(PODS, "a").await;
    assert_eq!(container(&pod)["restartCount"].int(), 8);
    assert_eq!(container(&pod).at("lastState.terminated.exitCode").int(), 1);
}

#[tokio::test]
async fn a_deleted_pod_ends_before_it_goes() {
    for (policy, outcome, before, ended) in [
        ("Always", Outcome::Run, "Running ready", "Succeeded exit 0"),
        ("Never", Outcome::Run, "Running ready", "Failed exit 143"),
        ("Always", Outcome::Fail, "Running CrashLoopBackOff", "Failed exit 143"),
        ("Always", Outcome::Pending, "Pending ContainerCreating", "Failed exit 143"),
    ] {
        let bench = Bench::start().await;
        bench.set_outcome("a", outcome);
        bench.add_pod("a", &format!("restartPolicy: {policy}")).await;
        bench.until_summary("a", before).await;
        let mut versions = bench.follow(PODS, "a").await;
        bench.delete(PODS, "a").await;
        let mut came = summaries(versions.until(Value::is_null).await);
        came.dedup();
        assert_eq!(came, [before, ended, "gone"]);
    }
}

#[tokio::test]
async fn a_finalizer_keeps_an_ended_pod() {
    let bench = Bench::start().await;
    bench.run_another_pod("a").await;
    bench.merge(PODS, "a", "metadata: {finalizers: [example.com/keep]}").await;
    bench.delete(PODS, "a").await;
    let pod = bench.until(PODS, "a", |pod| pod.at("metadata.deletionGracePeriodSeconds").int() == 0).await;
    assert_eq!(summary(&pod), "Succeeded exit 0");
    bench.merge(PODS, "a", "metadata: {finalizers: null}").await;
    bench.until(PODS, "a", Value::is_null).await;
}

#[tokio::test]
async fn a_pod_waits_for_what_its_volumes_need() {
    let claim =
        "{metadata: {name: x}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}";
    for (volume, collection, object) in [
        ("configMap: {name: x}", CONFIG_MAPS, "metadata: {name: x}"),
        ("secret: {secretName: x}", SECRETS, "metadata: {name: x}"),
        ("projected: {sources: [{secret: {name: x}}]}", SECRETS, "metadata: {name: x}"),
        ("persistentVolumeClaim: {claimName: x}", CLAIMS, claim),
    ] {
        let bench = Bench::start().await;
        let optional = "{name: w, configMap: {name: absent, optional: true}}";
        bench.add_pod("a", &format!("nodeName: node-2, volumes: [{{name: v, {volume}}}, {optional}]")).await;
        bench.run_another_pod("b").await;
        assert_eq!(summary(&bench.get(PODS, "a").await), "Pending ContainerCreating", "{volume}");
        bench.create(collection, object).await;
        bench.until(PODS, "a", is_ready).await;
    }
}

#[tokio::test]
async fn a_container_says_what_its_environment_lacks() {
    let bench = Bench::start().await;
    let sources = "envFrom: [{secretRef: {name: x}}], env: [{name: A, valueFrom: {configMapKeyRef: {name: x, key: a}}}]";
    bench.add_pod("a", &format!("containers: [{{name: app, image: app, {sources}}}]")).await;
    let says = async |message: &str| {
        let pod = bench.until(PODS, "a", |pod| container(pod).at("state.waiting.message") == message).await;
        assert_eq!(summary(&pod), "Pending CreateContainerConfigError");
    };
    says(r#"secret "x" not found"#).await;
    bench.create(SECRETS, "metadata: {name: x}").await;
    says(r#"configmap "x" not found"#).await;
    bench.create(CONFIG_MAPS, "metadata: {name: x}").await;
    says("couldn't find key a in ConfigMap default/x").await;
    bench.merge(CONFIG_MAPS, "x", "data: {a: ''}").await;
    bench.until(PODS, "a", is_ready).await;
}

#[tokio::test]
async fn a_readiness_gate_holds_a_pod_back() {
    let bench = Bench::start().await;
    bench.add_pod("a", "readinessGates: [{conditionType: example.com/open}]").await;
    let pod = bench.until(PODS, "a", |pod| pod.condition("ContainersReady")["status"] == "True").await;
    assert_eq!(pod.condition("Ready")["reason"], "ReadinessGatesNotReady");
    bench.merge(PODS, "a/status", "status: {conditions: [{type: example.com/open, status: 'True'}]}").await;
    bench.until(PODS, "a", is_ready).await;
}

#[tokio::test]
async fn a_new_image_restarts_the_container() {
    let bench = Bench::start().await;
    bench.run_another_pod("a").await;
    let mut pod = bench.get(PODS, "a").await;
    pod.each_mut("spec.containers")[0].set("image", "newer");
    bench.user.merge(&format!("{PODS}/a"), &pod).await.unwrap();
    let pod = bench.until(PODS, "a", |pod| container(pod)["image"] == "newer").await;
    assert_eq!((container(&pod)["restartCount"].int(), pod.at("status.observedGeneration").int()), (1, 2));
}

#[tokio::test]
async fn a_pod_fails_at_its_deadline() {
    let bench = Bench::start().await;
    bench.add_pod("a", "activeDeadlineSeconds: 1").await;
    assert_eq!(bench.until(PODS, "a", in_phase("Failed")).await.at("status.reason"), "DeadlineExceeded");
}

#[tokio::test]
async fn a_pod_lives_its_life_though_any_one_write_is_refused() {
    let writes = [
        ("scheduler", Verb::Create, 1),
        ("kubelet", Verb::Update, 1),
        ("kubelet", Verb::Update, 4),
        ("kubelet", Verb::Delete, 1),
    ];
    for (actor, verb, nth) in writes {
        let bench = Bench::start().await;
        let (tracker, filter) = (bench.cluster.gateway().tracker(), Filter::new(actor, verb, "pods"));
        tracker.fail_nth(filter.clone(), nth, 409);
        bench.run_another_pod("a").await;
        bench.delete(PODS, "a").await;
        bench.until(PODS, "a", Value::is_null).await;
        assert!(tracker.count(&filter) > nth);
    }
}
