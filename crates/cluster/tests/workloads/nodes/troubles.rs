//! What befalls single pods, and what their owners do about it.

use shakedown_cluster::{Outcome, PodRule, Trouble};
use shakedown_objects::Value;

use super::in_phase;
use crate::support::{Bench, PODS, is_ready};

fn container(pod: &Value) -> &Value {
    &pod.at("status.containerStatuses")[0]
}

impl Bench {
    fn trouble(&self, pod: &Value, trouble: Option<Trouble>) {
        self.cluster.pods().trouble(pod.uid(), trouble);
    }
}

#[tokio::test(start_paused = true)]
async fn a_crashed_pod_is_restarted_once_at_the_usual_pace() {
    let bench = Bench::start().await;
    bench.run_another_pod("a").await;
    bench.cluster.pods().set_slow(true);
    for crashes in 1..=2 {
        bench.trouble(&bench.get(PODS, "a").await, Some(Trouble::Crash));
        for (seconds, state, restarts, ready) in [
            (2.0, "terminated", crashes - 1, false),
            (0.5, "running", crashes, false),
            (1.5, "running", crashes, true),
            (3600.0, "running", crashes, true),
        ] {
            bench.advance(seconds).await;
            let pod = bench.get(PODS, "a").await;
            assert!(in_phase("Running")(&pod) && container(&pod)["state"][state].is_set(), "{pod}");
            assert_eq!((container(&pod)["restartCount"].int(), is_ready(&pod)), (restarts, ready));
        }
    }
    assert_eq!(container(&bench.get(PODS, "a").await).at("lastState.terminated.exitCode").int(), 1);
}

#[tokio::test]
async fn a_crash_waits_for_the_pod_to_run_and_is_the_end_of_one_that_never_restarts() {
    let bench = Bench::start().await;
    let pod = bench.add_pod("a", "restartPolicy: Never, schedulingGates: [{name: example.com/wait}]").await;
    bench.trouble(&pod, Some(Trouble::Crash));
    bench.merge(PODS, "a", "spec: {schedulingGates: null}").await;
    let pod = bench.until(PODS, "a", in_phase("Failed")).await;
    assert_eq!(container(&pod).at("state.terminated.exitCode").int(), 1);
}

#[tokio::test(start_paused = true)]
async fn an_unready_pod_runs_on_until_the_trouble_ends() {
    let bench = Bench::start().await;
    bench.run_another_pod("a").await;
    bench.trouble(&bench.get(PODS, "a").await, Some(Trouble::Unready));
    bench.advance(3600.0).await;
    let pod = bench.get(PODS, "a").await;
    assert!(in_phase("Running")(&pod) && !is_ready(&pod), "{pod}");
    bench.trouble(&pod, None);
    assert_eq!(container(&bench.until(PODS, "a", is_ready).await)["restartCount"].int(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_new_pod_stays_pending_until_the_trouble_ends_and_a_running_one_is_not_touched() {
    let bench = Bench::start().await;
    bench.run_another_pod("old").await;
    let old = bench.get(PODS, "old").await;
    bench.cluster.pods().set_slow(true);
    let new = bench.add_pod("new", "").await;
    [&old, &new].into_iter().for_each(|pod| bench.trouble(pod, Some(Trouble::Pending)));
    bench.advance(3600.0).await;
    let pod = bench.get(PODS, "new").await;
    assert!(in_phase("Pending")(&pod), "{pod}");
    assert_eq!(container(&pod).at("state.waiting.reason"), "ImagePullBackOff");
    assert_eq!(bench.get(PODS, "old").await, old);
    bench.trouble(&new, None);
    bench.pass(5).await;
    assert!(is_ready(&bench.get(PODS, "new").await));
}

#[tokio::test(start_paused = true)]
async fn an_evicted_pod_is_replaced_and_only_some_owners_delete_it() {
    let apps = "selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {nodeSelector: \
        {kubernetes.io/hostname: node-1}, containers: [{name: app, image: app}]}}";
    let job = "template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}";
    let forgiving = format!(
        "{job}, backoffLimit: 0, podFailurePolicy: {{rules: [{{action: Ignore, onPodConditions: [{{type: DisruptionTarget}}]}}]}}"
    );
    for (group, plural, spec, stays, failures) in [
        ("apps", "replicasets", apps, true, 0),
        ("apps", "statefulsets", apps, false, 0),
        ("apps", "daemonsets", apps, false, 0),
        ("batch", "jobs", job, true, 1),
        ("batch", "jobs", &forgiving, true, 0),
    ] {
        let (bench, owners) = (Bench::start().await, format!("/apis/{group}/v1/namespaces/default/{plural}"));
        bench.cluster.pods().add(PodRule { outcome: Some(Outcome::Run), ..PodRule::default() });
        bench.create(&owners, &format!("{{metadata: {{name: a}}, spec: {{{spec}}}}}")).await;
        bench.pass(1).await;
        let first = bench.list(PODS).await.remove(0);
        bench.trouble(&first, Some(Trouble::Failed));
        bench.pass(15).await;

        let (old, new): (Vec<_>, Vec<_>) =
            bench.list(PODS).await.into_iter().partition(|pod| pod.uid() == first.uid());
        assert!(new.len() == 1 && is_ready(&new[0]), "{plural}: {new:?}");
        assert_eq!(old.len(), usize::from(stays), "{plural}");
        for pod in old {
            assert_eq!(
                [pod.at("status.phase"), pod.at("status.reason")].map(Value::text),
                ["Failed", "Evicted"]
            );
            assert_eq!(pod.condition("DisruptionTarget")["reason"], "TerminationByKubelet");
        }
        assert_eq!(bench.get(&owners, "a").await.at("status.failed").int(), failures, "{plural}");
    }
}
