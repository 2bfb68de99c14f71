mod containers;
mod kubelet;
mod loss;
mod recording;
mod scheduler;
mod storage;
mod troubles;

use shakedown_cluster::{Outcome, PodRule};
use shakedown_objects::Value;

use crate::support::{Bench, NODES, PODS, is_ready, parse};

fn in_phase(phase: &str) -> impl Fn(&Value) -> bool {
    move |object| object.at("status.phase") == phase
}

/// A rule about the pod of that name, which says nothing yet.
fn rule_for(name: &str) -> PodRule {
    PodRule { labels: [("app".to_owned(), name.to_owned())].into(), ..PodRule::default() }
}

impl Bench {
    /// `spec` holds fields of the pod's spec. Unless it says otherwise there is one container, `app`.
    async fn add_pod(&self, name: &str, spec: &str) -> Value {
        let mut pod =
            parse(&format!("{{metadata: {{name: {name}, labels: {{app: {name}}}}}, spec: {{{spec}}}}}"));
        pod["spec"].set_default("containers", parse("[{name: app, image: app}]"));
        self.user.create(PODS, &pod).await.unwrap()
    }

    fn set_outcome(&self, name: &str, outcome: Outcome) {
        self.cluster.pods().add(PodRule { outcome: Some(outcome), ..rule_for(name) });
    }

    /// Returns once the scheduler and the kubelet have taken a new pod all the way, and so seen all earlier ones.
    async fn run_another_pod(&self, name: &str) {
        self.add_pod(name, "").await;
        self.until(PODS, name, is_ready).await;
    }
}
