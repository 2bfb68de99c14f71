//! How a ReplicaSet stands for one revision of a Deployment.

use shakedown_objects::{Value, list, object};

use super::Rollout;
use crate::children::controller_reference;
use crate::controllers::apps::hash::{hash, suffixed};

const HASH: &str = "pod-template-hash";
const REVISION: &str = "deployment.kubernetes.io/revision";
/// The numbers that a set had before it was rolled back to.
const HISTORY: &str = "deployment.kubernetes.io/revision-history";
const LONGEST_HISTORY: usize = 2000;
/// The Deployment's size when a set was last resized, without and with the surge.
pub(super) const DESIRED: &str = "deployment.kubernetes.io/desired-replicas";
pub(super) const MAXIMUM: &str = "deployment.kubernetes.io/max-replicas";
const NOT_INHERITED: [&str; 6] = [
    REVISION,
    HISTORY,
    DESIRED,
    MAXIMUM,
    "deprecated.deployment.rollback.to",
    "kubectl.kubernetes.io/last-applied-configuration",
];

pub(super) fn annotated(set: &Value, key: &str) -> Option<i64> {
    set.annotations()[key].text().parse::<i32>().ok().map(i64::from)
}

pub(super) fn number(set: &Value) -> i64 {
    set.annotations()[REVISION].text().parse().unwrap_or(0)
}

pub(super) fn take_number(deployment: &mut Value, set: &Value) {
    deployment["metadata"]["annotations"].set(REVISION, &set.annotations()[REVISION]);
}

pub(super) fn has_template_of(set: &Value, deployment: &Value) -> bool {
    let unhashed = |workload: &Value| {
        let mut template = workload.at("spec.template").clone();
        template["metadata"]["labels"].set(HASH, "");
        template
    };
    unhashed(set) == unhashed(deployment)
}

impl Rollout {
    /// A set for the present template, at the size that it starts with.
    pub(super) fn new_set(&self) -> Value {
        let deployment = &self.deployment;
        let (mut template, mut selector) =
            (deployment.at("spec.template").clone(), deployment.at("spec.selector").clone());
        let hash = hash(&template, deployment.at("status.collisionCount").int());
        template["metadata"]["labels"].set(HASH, &hash);
        selector["matchLabels"].set(HASH, &hash);
        let metadata = object! {
            "namespace" => deployment.namespace(),
            "name" => suffixed(deployment.name(), &hash),
            "labels" => template.labels(),
            "ownerReferences" => list![controller_reference(deployment)],
        };
        let set = object! { "metadata" => metadata, "spec" => object! { "selector" => selector, "template" => template } };
        self.sized(self.refreshed(set), self.next_size_of_new())
    }

    /// The new set with all that it takes from the Deployment, and with a number above those of the old sets.
    pub(super) fn refreshed(&self, mut set: Value) -> Value {
        set["spec"].set("minReadySeconds", self.deployment.at("spec.minReadySeconds"));
        let (present, next) = (number(&set), self.old.last().map_or(0, number).saturating_add(1));
        let annotations = &mut set["metadata"]["annotations"];
        let inherited = self.deployment.annotations().entries();
        for (key, value) in inherited.filter(|(key, _)| !NOT_INHERITED.contains(&key.as_str())) {
            annotations.set(key, value);
        }
        if present < next {
            if present > 0 {
                annotations.set(HISTORY, extended(annotations[HISTORY].text(), present));
            }
            annotations.set(REVISION, next.to_string());
        }
        set
    }
}

fn extended(history: &str, number: i64) -> String {
    let all = format!("{history},{number}");
    let mut kept = all.trim_start_matches(',');
    while let Some((_, later)) = kept.split_once(',').filter(|_| kept.len() > LONGEST_HISTORY) {
        kept = later;
    }
    kept.to_owned()
}
