//! The requests of a real cluster's own controllers do not pass the gateway. Their creates show all the same.

use shakedown_objects::{Str, builtin};

use super::catalog::Catalog;
use super::target::Target;
use super::world::Change;

/// The creates that a history shows without the gateway: who makes which resource, for which kind of owner.
const CREATES: [(&str, &str, &str); 7] = [
    ("job-controller", "pods", "Job"),
    ("statefulset-controller", "pods", "StatefulSet"),
    ("replicaset-controller", "pods", "ReplicaSet"),
    ("replication-controller", "pods", "ReplicationController"),
    ("daemon-set-controller", "pods", "DaemonSet"),
    ("deployment-controller", "replicasets.apps", "Deployment"),
    ("cronjob-controller", "jobs.batch", "CronJob"),
];

/// The actor and the resource, if a change is one of those creates.
pub(crate) fn create(change: &Change) -> Option<(&'static str, &'static str)> {
    let new = change.after.as_ref().filter(|_| change.before.is_none() && change.origin.is_none())?;
    let owner = new.owner_references().iter().find(|owner| owner["controller"].is_true())?;
    let resource = built_in_resource(&Target::of(new).kind)?;
    let (actor, resource, _) =
        CREATES.iter().find(|(_, made, kind)| *made == resource && *kind == owner.kind())?;
    Some((actor, resource))
}

fn built_in_resource(kind: &str) -> Option<Str> {
    Some(Catalog(builtin::resources().to_vec()).address(&Target::new(kind, "")).ok()?.resource)
}

pub(crate) fn is_countable(actor: &str, verb: Option<&str>, kind: Option<&str>) -> bool {
    let resource = kind.filter(|_| verb == Some("create")).and_then(built_in_resource);
    CREATES.iter().any(|(maker, made, _)| *maker == actor && resource.as_deref() == Some(made))
}
