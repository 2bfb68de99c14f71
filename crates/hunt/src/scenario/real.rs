//! What a scenario and a plan cannot do on a real cluster, whose own controllers do not pass through the gateway.

use shakedown_cluster::{MANAGER, RealCluster, SIMULATED, controller_names};

use super::{Action, Scenario};
use crate::model::bypass::is_countable;
use crate::model::error::Result;

/// What real controllers set by their own timers, or by the order in which they hear of things.
const UNSTEADY: [&str; 4] = [
    "Node.v1..spec.taints",
    "Node.v1..status.conditions",
    "Endpoints.v1..metadata.annotations.endpoints.kubernetes.io/last-change-trigger-time",
    "EndpointSlice.discovery.k8s.io.metadata.annotations.endpoints.kubernetes.io/last-change-trigger-time",
];

/// What follows from where a real scheduler puts a pod. The baseline runs may agree on that by chance.
const PLACEMENT: [&str; 7] = [
    "Pod.v1..spec.nodeName",
    "Pod.v1..status.hostIP",
    "Pod.v1..status.hostIPs",
    "PersistentVolumeClaim.v1..metadata.annotations.volume.kubernetes.io/selected-node",
    "PersistentVolume.v1.",
    "Endpoints.v1..subsets",
    "EndpointSlice.discovery.k8s.io.endpoints",
];

impl Scenario {
    /// The same scenario, with its runs going one at a time on a real cluster.
    pub fn on(mut self, cluster: &RealCluster) -> Result<Scenario> {
        self.cluster = Some(cluster.clone());
        self.kubernetes = cluster.kubernetes().unwrap_or(self.kubernetes);
        let placement = PLACEMENT.iter().filter(|_| cluster.has_nodes() && !cluster.simulates_nodes());
        self.ignore
            .extend(UNSTEADY.iter().chain(placement).map(|field| (field.to_string(), self.place.clone())));
        if let Some((key, place)) =
            self.key_that_needs_a_network().or(self.has_cert_manager.then_some(("certManager", &self.place)))
        {
            return Err(place.mistake(format_args!(
                "`{key}` needs the embedded cluster, and does not work with --cluster"
            )));
        }
        if !self.pods.is_empty() && !cluster.simulates_nodes() {
            return Err(self
                .place
                .mistake("`pods` says what simulated pods do, so it needs --simulated-nodes"));
        }
        if self.pods.iter().any(|it| !it.rule.exec.is_empty() || it.rule.logs.is_some()) {
            return Err(self.place.mistake("`exec` and `logs` of `pods` do not work on a real cluster, whose server cannot reach a simulated node"));
        }
        let injected = self.steps.iter().filter_map(|step| match &step.action {
            Action::Inject(injection) => Some((injection.actor.as_str(), &step.place)),
            _ => None,
        });
        let counted = self.rules().flat_map(|rule| {
            rule.counted().filter_map(|[actor, verb, kind]| {
                Some((actor.filter(|actor| !is_countable(actor, verb, kind))?, &rule.place))
            })
        });
        if let Some((actor, place)) = injected.chain(counted).find(|(actor, _)| self.is_out_of_reach(actor)) {
            return Err(place.mistake(out_of_reach(actor)));
        }
        Ok(self)
    }

    pub(crate) fn is_out_of_reach(&self, actor: &str) -> bool {
        let is_built_in = !self.tests(actor) && controller_names().chain([MANAGER]).any(|name| name == actor);
        let is_simulated = |cluster: &RealCluster| cluster.simulates_nodes() && SIMULATED.contains(&actor);
        is_built_in && self.cluster.as_ref().is_some_and(|cluster| !is_simulated(cluster))
    }
}

pub(crate) fn out_of_reach(actor: &str) -> String {
    let unless = if SIMULATED.contains(&actor) { " without --simulated-nodes" } else { "" };
    format!("on a real cluster the requests of `{actor}` do not pass through shakedown{unless}")
}
