//! The workloads that keep pods running. Each is called `web`. No scheduler takes their pods: the tests move them on.

mod batches;
mod claims;
mod daemon_sets;
mod deployments;
mod stateful_sets;
mod world;

use shakedown_gateway::Filter;
use shakedown_objects::route::Verb;
use shakedown_objects::{Value, list, object, patch};

use crate::support::{is_ready, parse};
use world::{State, World, path, subject};

const SET: &str = "StatefulSet";
const CLAIM: &str = "PersistentVolumeClaim";
const POLICIES: [&str; 2] = ["OrderedReady", "Parallel"];

/// `spec` is a merge patch of the least that a workload needs.
fn workload(spec: &str) -> Value {
    let least = parse(
        "metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {schedulerName: none, containers: [{name: app, image: a}]}",
    );
    patch::merge(&least, &object! { "spec" => parse(spec) }).unwrap()
}

/// It has one claim template.
fn stateful_set(policy: &str, spec: &str) -> Value {
    let claim = "{metadata: {name: data}, spec: {storageClassName: none, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}";
    let mut set = workload(spec);
    set["spec"].set("serviceName", "peers");
    set["spec"].set("podManagementPolicy", policy);
    set["spec"].set("volumeClaimTemplates", list![parse(claim)]);
    set
}

fn requests(verb: Verb, resource: &str) -> Filter {
    Filter::new("statefulset-controller", verb, resource)
}

fn image(pod: &Value) -> &str {
    pod.at("spec.containers")[0]["image"].text()
}

impl State {
    fn images(&self) -> Vec<&str> {
        self.all("Pod").into_iter().map(image).collect()
    }

    fn ready_pods(&self) -> usize {
        self.all("Pod").into_iter().filter(|pod| is_ready(pod) && !pod.is_being_deleted()).count()
    }

    fn status(&self, kind: &str, part: &str) -> i64 {
        self.get(kind, "web")["status"][part].int()
    }

    fn is_observed(&self, kind: &str) -> bool {
        self.status(kind, "observedGeneration") == self.get(kind, "web").at("metadata.generation").int()
    }

    fn warnings(&self, reason: &str) -> Vec<&str> {
        let events = self.all("Event").into_iter().filter(|event| event["reason"] == reason);
        events.map(|event| event["message"].text()).collect()
    }
}

impl World {
    async fn change(&self, kind: &str, spec: &str) {
        self.merge(kind, "web", &format!("spec: {spec}")).await;
    }

    async fn set_image(&self, kind: &str, image: &str) {
        self.change(
            kind,
            &format!("{{template: {{spec: {{containers: [{{name: app, image: {image}}}]}}}}}}"),
        )
        .await;
    }

    async fn make_ready(&self, pod: &str) {
        let mut patch = parse("status: {phase: Running}");
        patch.set_condition(parse("{type: Ready, status: 'True'}"));
        let outcome = self.user.merge(&path("Pod", &format!("{pod}/status")), &patch).await;
        assert!(outcome.is_ok() || outcome.is_err_and(|error| error.code() == Some(404)));
    }

    /// Makes pods ready, one at a time, until all are and the workload has seen its spec and has these images.
    async fn run_to(&self, kind: &str, images: &[&str]) -> State {
        let counted = if kind == "DaemonSet" { "numberAvailable" } else { "availableReplicas" };
        let is_done = |state: &State| {
            state.is_observed(kind)
                && state.images() == images
                && state.status(kind, counted) == images.len() as i64
        };
        let unready = |state: &State| state.all("Pod").into_iter().find(|pod| !is_ready(pod)).cloned();
        loop {
            let state = self.until(|state| is_done(state) || unready(state).is_some()).await;
            match unready(&state) {
                Some(pod) => self.make_ready(pod.name()).await,
                None => return state,
            }
        }
    }

    /// Has the StatefulSet synced once more, by a change of its spec that calls for nothing.
    async fn sync_again(&self) -> State {
        let limit = self.state().get(SET, "web").at("spec.revisionHistoryLimit").int() + 1;
        self.change(SET, &format!("{{revisionHistoryLimit: {limit}}}")).await;
        self.until(|state| state.is_observed(SET)).await
    }

    /// Each pod that came (`+name`) or went (`-name`), in order.
    fn comings_and_goings(&self) -> Vec<String> {
        let mut lines = Vec::new();
        self.replay(|change, _| match (&change.before, &change.after) {
            _ if subject(change).kind() != "Pod" => {}
            (None, Some(pod)) => lines.push(format!("+{}", pod.name())),
            (Some(pod), None) => lines.push(format!("-{}", pod.name())),
            _ => {}
        });
        lines
    }

    /// The fewest pods that were ready, and the most that there were, since `size` of them were first ready.
    fn extremes_since(&self, size: usize) -> (usize, usize) {
        let mut extremes = None;
        self.replay(|_, state| {
            let (ready, all) = (state.ready_pods(), state.all("Pod").len());
            extremes = match extremes {
                None => (ready == size).then_some((ready, all)),
                Some((fewest, most)) => Some((ready.min(fewest), all.max(most))),
            };
        });
        extremes.unwrap()
    }
}
