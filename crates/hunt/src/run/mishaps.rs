//! The incidents that stand in a run, whether a fault of its plan or a step has begun them.

use std::collections::HashSet;
use std::pin::Pin;

use shakedown_cluster::{Incident, Incidents, PodRules, Scope, Trouble};
use shakedown_gateway::Credential;
use shakedown_objects::Str;
use tokio::sync::oneshot;

use crate::faults::PodFilter;
use crate::model::pods::is_a_pod;
use crate::model::world::World;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cause {
    /// By its position in the plan.
    Fault(usize),
    Step,
}

/// Gives the reason if an incident could not begin.
pub(super) type Beginning = Pin<Box<dyn Future<Output = Result<(), String>> + Send>>;

struct PendingPods {
    cause: Cause,
    is_meant: PodFilter,
    before: World,
    uids: HashSet<String>,
}

/// Something that keeps controllers from working.
struct Blackout {
    cause: Cause,
    /// How long the history was when it began.
    since: usize,
    /// The controllers that cannot even renew a Lease.
    cut_off: Vec<Str>,
}

pub(super) struct Mishaps {
    incidents: Incidents,
    pods: PodRules,
    /// Dropping the sender ends them.
    ongoing: Vec<(Cause, oneshot::Sender<()>)>,
    pending: Vec<PendingPods>,
    blackouts: Vec<Blackout>,
    /// The processes that have ended during those. A kubelet would start them in vain.
    down: Vec<Option<Credential>>,
}

impl Mishaps {
    pub fn new(incidents: Incidents, pods: PodRules) -> Self {
        let (ongoing, pending, blackouts, down) = Default::default();
        Mishaps { incidents, pods, ongoing, pending, blackouts, down }
    }

    /// They begin one after another, also if nobody waits for that.
    pub fn begin(&mut self, cause: Cause, incidents: Vec<Incident>, position: usize) -> Beginning {
        for incident in &incidents {
            if let Incident::Outage { actors, scope, .. } = incident {
                let cut_off = if *scope == Scope::Everything { actors.clone() } else { Vec::new() };
                self.blackouts.push(Blackout { cause, since: position, cut_off });
            }
        }
        let beginnings = Vec::from_iter(incidents.into_iter().map(|incident| self.incidents.begin(incident)));
        let ((lift, lifted), (tell, told)) = (oneshot::channel(), oneshot::channel());
        self.ongoing.push((cause, lift));
        tokio::spawn(async move {
            let (mut begun, mut outcome) = (Vec::new(), Ok(()));
            for beginning in beginnings {
                outcome = outcome.and(beginning.await.map(|ongoing| begun.push(ongoing)));
            }
            // Neither side need be there any more.
            let _ = (tell.send(outcome), lifted.await);
            for ongoing in begun {
                ongoing.end().await;
            }
        });
        Box::pin(async { told.await.unwrap_or(Ok(())) })
    }

    pub fn keep_pending(&mut self, cause: Cause, is_meant: PodFilter, world: &World) {
        self.pending.push(PendingPods { cause, is_meant, before: world.clone(), uids: HashSet::new() });
    }

    /// Slow pods wait for the clock to leap, so each is seen here before it starts.
    pub fn catch_new_pods(&mut self, world: &World) {
        for PendingPods { is_meant, before, uids, .. } in &mut self.pending {
            let waiting = world.all().filter(|it| is_a_pod(it) && it.at("status.phase") == "Pending");
            for pod in waiting.filter(|pod| is_meant(pod, before) && uids.insert(pod.uid().to_owned())) {
                self.pods.trouble(pod.uid(), Some(Trouble::Pending));
            }
        }
    }

    pub fn lift(&mut self, cause: Cause) {
        self.ongoing.retain(|(own, _)| *own != cause);
        self.blackouts.retain(|blackout| blackout.cause != cause);
        for uid in self.pending.extract_if(.., |pods| pods.cause == cause).flat_map(|pods| pods.uids) {
            self.pods.trouble(&uid, None);
        }
    }

    pub fn black_out(&mut self, cause: Cause, position: usize) {
        self.blackouts.push(Blackout { cause, since: position, cut_off: Vec::new() });
    }

    /// Where in the history the first of those that stand began.
    pub fn blackout(&self) -> Option<usize> {
        self.blackouts.first().map(|blackout| blackout.since)
    }

    pub fn is_cut_off(&self, controller: &str) -> bool {
        self.blackouts.iter().flat_map(|blackout| &blackout.cut_off).any(|actor| actor == controller)
    }

    /// Whether pods were to be kept Pending for that cause, and none has come.
    pub fn has_waited_in_vain(&self, cause: Cause) -> bool {
        self.pending.iter().any(|pods| pods.cause == cause && pods.uids.is_empty())
    }

    pub fn keep_down(&mut self, process: Option<Credential>) {
        self.down.push(process);
    }

    /// The processes that have been kept down, once they can work again.
    pub fn take_those_to_start(&mut self) -> Vec<Option<Credential>> {
        if self.blackouts.is_empty() { std::mem::take(&mut self.down) } else { Vec::new() }
    }
}
