//! The ways in which an object of a run's makes Kubernetes change someone else's. Nothing here does I/O.

use shakedown_kinds::platform::storage::is_default_class;
use shakedown_objects::selector::LabelSelector;
use shakedown_objects::{Str, Value, split_api_version};
use shakedown_workloads::volume_fits;

use crate::real::copy::{Collection, Copy};
use crate::real::ledger::{self, makes_claim};
use crate::real::mirror::DEFINITIONS;

const PODS: &str = "pods";
const REPLICA_SETS: &str = "replicasets.apps";
const REPLICATION: &str = "replicationcontrollers";
const DEPLOYMENTS: &str = "deployments.apps";
const STATEFUL_SETS: &str = "statefulsets.apps";
const DAEMON_SETS: &str = "daemonsets.apps";
const JOBS: &str = "jobs.batch";
const CRON_JOBS: &str = "cronjobs.batch";
const REVISIONS: &str = "controllerrevisions.apps";
const CLAIMS: &str = "persistentvolumeclaims";
const VOLUMES: &str = "persistentvolumes";
const SLICES: &str = "endpointslices.discovery.k8s.io";
const ROLES: &str = "clusterroles.rbac.authorization.k8s.io";
/// Stands for the kind that a CRD defines, or that an autoscaler scales.
const ITS_KIND: &str = "";
/// Stands for every kind. That is too much to list again for each write, so they are taken as the mirror has them.
const ANY_KIND: &str = "*";

const WITH_PODS: &[&str] =
    &[PODS, REPLICA_SETS, REPLICATION, DEPLOYMENTS, STATEFUL_SETS, DAEMON_SETS, JOBS, CRON_JOBS];
const ADOPTING_PODS: &[&str] = &[REPLICA_SETS, REPLICATION, STATEFUL_SETS, DAEMON_SETS, JOBS];

pub(super) struct Consequence {
    ours: &'static [&'static str],
    theirs: &'static [&'static str],
    /// Completes "ours would ... theirs".
    pub deed: &'static str,
    /// It may outlast the run's object, so no flag allows it.
    pub is_for_good: bool,
    /// Is given ours and theirs.
    follows: fn(&Value, &Value) -> bool,
}

const fn lasting(
    ours: &'static [&'static str],
    deed: &'static str,
    theirs: &'static [&'static str],
    follows: fn(&Value, &Value) -> bool,
) -> Consequence {
    Consequence { ours, theirs, deed, is_for_good: true, follows }
}

impl Consequence {
    const fn but_passing(self) -> Self {
        Consequence { is_for_good: false, ..self }
    }

    /// What the mirror must show as of now, before a victim is looked for.
    pub fn needs(&self, copy: &Copy, ours: &Value) -> Vec<Str> {
        if self.theirs == [ANY_KIND] { Vec::new() } else { self.collections(copy, ours) }
    }

    /// Where its victims may be.
    fn collections(&self, copy: &Copy, ours: &Value) -> Vec<Str> {
        match self.theirs {
            [ANY_KIND] => copy.collections.keys().cloned().collect(),
            [ITS_KIND] if ours.kind() == "CustomResourceDefinition" => vec![ours.name().into()],
            [ITS_KIND] => {
                let is_scaled =
                    |it: &Collection| ours.at("spec.scaleTargetRef.kind") == it.facts.kind.as_str();
                copy.collections
                    .iter()
                    .filter(|(_, it)| is_scaled(it))
                    .map(|(name, _)| name.clone())
                    .collect()
            }
            names => names.iter().map(|name| Str::from(*name)).collect(),
        }
    }

    pub fn victim<'a>(&self, copy: &'a Copy, ours: &Value) -> Option<&'a Value> {
        let is_in_reach = |theirs: &Value| {
            ours.namespace().is_empty() || ["", ours.namespace()].contains(&theirs.namespace())
        };
        let collections =
            self.collections(copy, ours).into_iter().filter_map(|name| copy.collections.get(&name));
        collections.flat_map(|it| it.objects.values()).find(|theirs| {
            let is_another_s = !copy.ledger.owns(theirs.uid()) && theirs.uid() != ours.uid();
            is_another_s && is_in_reach(theirs) && (self.follows)(ours, theirs)
        })
    }
}

const ADOPT: &str = "adopt";
const JOIN: &str = "be counted by";
const BIND: &str = "bind";

static ALL: &[Consequence] = &[
    lasting(ADOPTING_PODS, ADOPT, &[PODS], adopts),
    lasting(&[CRON_JOBS], ADOPT, &[PODS], adopts),
    lasting(&[DEPLOYMENTS], ADOPT, &[REPLICA_SETS], adopts),
    // Its ReplicaSets select this label too.
    lasting(&[DEPLOYMENTS], ADOPT, &[PODS], |ours, pod| {
        adopts(ours, pod) && pod.labels()["pod-template-hash"].is_set()
    }),
    lasting(&[STATEFUL_SETS, DAEMON_SETS], ADOPT, &[REVISIONS], adopts),
    // A workload that finds one too many deletes one, and it may be its own.
    lasting(WITH_PODS, "have a pod counted by", ADOPTING_PODS, |ours, theirs| claims(theirs, pod_of(ours))),
    lasting(&[REPLICA_SETS, DEPLOYMENTS], JOIN, &[DEPLOYMENTS], |ours, theirs| {
        claims(theirs, if ours.kind() == "Deployment" { pod_of(ours) } else { ours })
    }),
    lasting(&[REVISIONS], JOIN, &[STATEFUL_SETS, DAEMON_SETS], |ours, theirs| claims(theirs, ours)),
    lasting(&[JOBS], JOIN, &[CRON_JOBS], is_owned_by),
    lasting(WITH_PODS, "change the endpoints of", &["services"], selects_its_pods).but_passing(),
    lasting(WITH_PODS, "change the status of", &["poddisruptionbudgets.policy"], selects_its_pods)
        .but_passing(),
    lasting(WITH_PODS, "use", &[CLAIMS], |ours, claim| {
        let mut volumes = pod_of(ours).at("spec.volumes").items().iter();
        volumes.any(|it| it.at("persistentVolumeClaim.claimName") == claim.name())
            || makes_claim(ours, claim.name())
    }),
    lasting(WITH_PODS, "use", &["resourceclaims.resource.k8s.io"], |ours, claim| {
        pod_of(ours)
            .at("spec.resourceClaims")
            .items()
            .iter()
            .any(|it| it["resourceClaimName"] == claim.name())
    }),
    lasting(&[CLAIMS], BIND, &[VOLUMES], may_bind),
    lasting(&[VOLUMES], BIND, &[CLAIMS], |volume, claim| may_bind(claim, volume)),
    lasting(WITH_PODS, BIND, &[VOLUMES], makes_a_claim_for),
    lasting(&["storageclasses.storage.k8s.io"], "provision", &[CLAIMS], |class, claim| {
        let wanted = class_of(claim);
        claim.at("spec.volumeName").is_empty()
            && (wanted == class.name() || wanted.is_null() && is_default_class(class))
    }),
    // The server deletes them with the Service, even with one that has no selector.
    lasting(&["services"], "take over", &["endpoints"], |ours, theirs| ours.name() == theirs.name()),
    lasting(&["services", "endpoints"], "take over", &[SLICES], |ours, slice| is_kept_up_for(slice, ours)),
    lasting(&[SLICES], JOIN, &["services"], is_kept_up_for),
    lasting(&["horizontalpodautoscalers.autoscaling"], "scale", &[ITS_KIND], |ours, theirs| {
        ours.at("spec.scaleTargetRef.name") == theirs.name()
    }),
    lasting(
        &["mutatingadmissionpolicybindings.admissionregistration.k8s.io"],
        "mutate objects in",
        &["namespaces"],
        |_, _| true,
    )
    .but_passing(),
    lasting(&["nodes"], "take", &[PODS], |node, pod| match pod.at("spec.nodeName").text() {
        // Only a scheduler sets this, and it would try again.
        "" => pod.condition("PodScheduled")["reason"] == "Unschedulable",
        name => name == node.name(),
    }),
    lasting(&["nodes"], "get a pod from", &[DAEMON_SETS], |_, _| true).but_passing(),
    lasting(&[ROLES], "be aggregated into", &[ROLES], |ours, theirs| {
        let mut selectors = theirs.at("aggregationRule.clusterRoleSelectors").items().iter();
        selectors.any(|selector| matches(selector, ours.labels()))
    })
    .but_passing(),
    lasting(&[DEFINITIONS], "change the schema of", &[ITS_KIND], |_, _| true),
    // It spares an object while the kind of an owner is unknown. Then it would find that the owner is gone.
    lasting(&[DEFINITIONS], "let the garbage collector take", &[ANY_KIND], |ours, theirs| {
        theirs.owner_references().iter().any(|owner| {
            owner.kind() == ours.at("spec.names.kind").text()
                && split_api_version(owner.api_version()).0 == ours.at("spec.group").text()
        })
    }),
];

pub(super) fn of(collection: &str) -> impl Iterator<Item = &'static Consequence> {
    ALL.iter().filter(move |it| it.ours.contains(&collection))
}

/// Whether two states of an object have the same consequences.
pub(super) fn are_the_same(before: &Value, after: &Value) -> bool {
    let parts = ["spec", "metadata.labels", "metadata.annotations", "metadata.ownerReferences"];
    parts.iter().all(|part| before.at(part) == after.at(part))
}

/// A CronJob is judged as the Jobs that it makes.
fn workload(object: &Value) -> &Value {
    if object.kind() == "CronJob" { object.at("spec.jobTemplate") } else { object }
}

fn pod_of(object: &Value) -> &Value {
    if object.kind() == "Pod" { object } else { workload(object).at("spec.template") }
}

fn matches(selector: &Value, labels: &Value) -> bool {
    selector.is_set() && LabelSelector::from_value(selector).is_ok_and(|selector| selector.matches(labels))
}

fn selects(selecting: &Value, object: &Value) -> bool {
    let selector = workload(selecting).at("spec.selector");
    match selecting.kind() {
        "Service" | "ReplicationController" => {
            !selector.is_empty() && LabelSelector::from_labels(selector).matches(object.labels())
        }
        _ => matches(selector, object.labels()),
    }
}

fn selects_its_pods(ours: &Value, theirs: &Value) -> bool {
    selects(theirs, pod_of(ours))
}

fn adopts(owner: &Value, object: &Value) -> bool {
    selects(owner, object) && !object.owner_references().iter().any(|it| it["controller"].is_true())
}

fn is_owned_by(object: &Value, owner: &Value) -> bool {
    ledger::owners(object).any(|uid| uid == owner.uid())
}

/// Another controller does not help, since that can be deleted in a way that orphans the object.
fn claims(owner: &Value, object: &Value) -> bool {
    selects(owner, object) || is_owned_by(object, owner)
}

fn is_kept_up_for(slice: &Value, service: &Value) -> bool {
    slice.labels()["kubernetes.io/service-name"] == service.name()
        && slice.labels()["endpointslice.kubernetes.io/managed-by"].text().ends_with("-controller.k8s.io")
}

fn class_of(object: &Value) -> &Value {
    let older = &object.annotations()["volume.beta.kubernetes.io/storage-class"];
    if older.is_set() { older } else { object.at("spec.storageClassName") }
}

fn may_bind(claim: &Value, volume: &Value) -> bool {
    let reserved = volume.at("spec.claimRef");
    if reserved.is_set() {
        return reserved["namespace"] == claim.namespace()
            && reserved["name"] == claim.name()
            && ["", claim.uid()].contains(&reserved["uid"].text());
    }
    match claim.at("spec.volumeName").text() {
        "" => {
            let mut wanted = claim["spec"].clone();
            wanted.set("storageClassName", volume.at("spec.storageClassName"));
            class_of(claim).text() == class_of(volume).text() && volume_fits(volume, &wanted)
        }
        name => name == volume.name(),
    }
}

/// By a StatefulSet's templates, or by an ephemeral volume. A template with no class may get any by default.
fn makes_a_claim_for(ours: &Value, volume: &Value) -> bool {
    let reserved = volume.at("spec.claimRef");
    if reserved.is_set() {
        let is_waiting = reserved["namespace"] == ours.namespace() && reserved["uid"].is_empty();
        return is_waiting && makes_claim(ours, reserved["name"].text());
    }
    let ephemeral =
        pod_of(ours).at("spec.volumes").items().iter().map(|it| it.at("ephemeral.volumeClaimTemplate"));
    let templates = ours.at("spec.volumeClaimTemplates").items().iter().chain(ephemeral);
    templates.filter(|template| template.is_set()).cloned().any(|mut claim| {
        claim["spec"].set_default("storageClassName", class_of(volume));
        may_bind(&claim, volume)
    })
}
