//! Which objects are the runs', and what the runs have done to the others.
//!
//! An object is a run's if it was made through the gateway, or by Kubernetes on behalf of one that was. That is
//! decided at its birth, so adoption never makes it so.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use shakedown_objects::selector::LabelSelector;
use shakedown_objects::{Str, Value};
use tokio::time::Instant;

use crate::Change;

/// A built-in controller may still act on an object that has just gone.
const AFTERLIFE: Duration = Duration::from_secs(2);
/// How long the Events that name an object may follow its end.
const REMEMBERED: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub(super) struct Entry {
    pub collection: Str,
    /// As it is, or last was.
    pub object: Value,
    pub born_at: u64,
    pub changed_at: Instant,
    pub came_through_the_gateway: bool,
}

#[derive(Default)]
pub(super) struct Ledger {
    /// By UID, as are the others.
    pub living: HashMap<Str, Entry>,
    pub ended: HashMap<Str, Entry>,
    /// What stays from one run to the next.
    pub kept: HashSet<Str>,
    /// What has been done through the gateway to other people's objects, in order, each with its collection.
    pub borrowed: Vec<(Str, Change)>,
    /// The finalizers that have been added through the gateway. Nobody will remove them once a run has ended.
    pub finalizers: HashSet<Str>,
}

pub(super) fn owners(object: &Value) -> impl Iterator<Item = &str> + Clone {
    object.owner_references().iter().map(|owner| owner["uid"].text())
}

pub(super) fn label(object: &Value) -> String {
    match object.namespace() {
        "" => format!("{}/{}", object.kind(), object.name()),
        namespace => format!("{}/{namespace}/{}", object.kind(), object.name()),
    }
}

/// What Kubernetes puts into every namespace.
pub(super) fn comes_with_a_namespace(object: &Value) -> bool {
    matches!(
        (object.kind(), object.name()),
        ("ServiceAccount", "default") | ("ConfigMap", "kube-root-ca.crt")
    )
}

impl Ledger {
    pub fn owns(&self, uid: &str) -> bool {
        self.living.contains_key(uid) || self.ended.contains_key(uid)
    }

    /// Whether its changes belong in a run's history.
    pub fn follows(&self, uid: &str) -> bool {
        let is_borrowed =
            |(_, change): &(Str, Change)| change.before.as_ref().is_some_and(|it| it.uid() == uid);
        self.owns(uid) || self.borrowed.iter().any(is_borrowed)
    }

    pub fn note(&mut self, collection: &Str, change: &Change) {
        let Some(object) = change.after.as_ref().or(change.before.as_ref()) else { return };
        let (uid, came_through_the_gateway) = (Str::from(object.uid()), change.origin.is_some());
        if came_through_the_gateway {
            let old: Vec<&str> = change.before.iter().flat_map(Value::finalizers).collect();
            self.finalizers.extend(object.finalizers().filter(|name| !old.contains(name)).map(Str::from));
        }
        if let Some(mut entry) = self.living.remove(&uid) {
            (entry.object, entry.changed_at) = (object.clone(), Instant::now());
            if change.after.is_some() { &mut self.living } else { &mut self.ended }.insert(uid, entry);
        } else if change.before.is_none() && (came_through_the_gateway || self.is_behind(object)) {
            self.add(collection, object, came_through_the_gateway);
        } else if came_through_the_gateway {
            self.borrowed.push((collection.clone(), change.clone()));
        }
    }

    pub fn add(&mut self, collection: &Str, object: &Value, came_through_the_gateway: bool) {
        let entry = Entry {
            collection: collection.clone(),
            object: object.clone(),
            born_at: object.revision(),
            changed_at: Instant::now(),
            came_through_the_gateway,
        };
        self.living.insert(object.uid().into(), entry);
    }

    pub fn forget_the_past(&mut self) {
        self.ended.retain(|_, entry| entry.changed_at.elapsed() < REMEMBERED);
    }

    /// Whether an object of a run's is the reason for a new one.
    fn is_behind(&self, new: &Value) -> bool {
        if owners(new).next().is_some() {
            return owners(new).all(|owner| self.owns(owner));
        }
        let just_ended = self.ended.values().filter(|entry| entry.changed_at.elapsed() < AFTERLIFE);
        let mut causes = self.living.values().chain(just_ended).map(|entry| &entry.object);
        let is_beside =
            |cause: &Value, kind: &str| cause.kind() == kind && cause.namespace() == new.namespace();
        match (new.api_version(), new.kind()) {
            ("v1", "Event") => self.owns(new.at("involvedObject.uid").text()),
            ("v1", "PersistentVolume") => self.owns(new.at("spec.claimRef.uid").text()),
            ("v1", "Endpoints") => causes.any(|cause| {
                is_beside(cause, "Service")
                    && cause.name() == new.name()
                    && cause.at("spec.selector").is_set()
            }),
            ("v1", "PersistentVolumeClaim") => {
                let has_labels_of = |set: &Value| {
                    LabelSelector::from_labels(set.at("spec.selector.matchLabels")).matches(new.labels())
                };
                causes.any(|cause| {
                    is_beside(cause, "StatefulSet") && makes_claim(cause, new.name()) && has_labels_of(cause)
                })
            }
            ("v1", _) if comes_with_a_namespace(new) => {
                causes.any(|cause| cause.kind() == "Namespace" && cause.name() == new.namespace())
            }
            _ => false,
        }
    }
}

pub(super) fn makes_claim(set: &Value, claim: &str) -> bool {
    set.at("spec.volumeClaimTemplates").items().iter().any(|template| {
        let ordinal = claim.strip_prefix(&format!("{}-{}-", template.name(), set.name()));
        ordinal.is_some_and(|ordinal| ordinal.parse::<u32>().is_ok())
    })
}

#[cfg(test)]
mod tests {
    use shakedown_objects::route::RequestId;
    use shakedown_objects::yaml;

    use super::*;

    fn object(kind: &str, metadata: &str, rest: &str) -> Value {
        yaml::parse(&format!("{{apiVersion: v1, kind: {kind}, metadata: {{{metadata}}}, {rest}}}")).unwrap()
    }

    fn change(before: Option<&Value>, after: &Value, origin: Option<RequestId>) -> Change {
        Change { revision: 0, before: before.cloned(), after: Some(after.clone()), origin }
    }

    fn ledger() -> Ledger {
        let templates = "spec: {volumeClaimTemplates: [{metadata: {name: data}}]}";
        let mut ledger = Ledger::default();
        for made in [
            object("Namespace", "name: ours, uid: ns", ""),
            object("StatefulSet", "name: db, namespace: default, uid: set", templates),
        ] {
            ledger.note(&Str::default(), &change(None, &made, Some(RequestId(0))));
        }
        ledger
    }

    #[test]
    fn only_what_kubernetes_makes_for_a_run_is_the_run_s() {
        let cases = [
            ("Pod", "ownerReferences: [{uid: set}]", "", true),
            ("Pod", "ownerReferences: [{uid: set}, {uid: other}]", "", false),
            ("PersistentVolumeClaim", "name: data-db-0, namespace: default", "", true),
            ("PersistentVolumeClaim", "name: data-db-old, namespace: default", "", false),
            ("PersistentVolumeClaim", "name: data-db-0, namespace: theirs", "", false),
            ("ServiceAccount", "name: default, namespace: ours", "", true),
            ("ServiceAccount", "name: default, namespace: theirs", "", false),
            ("ConfigMap", "name: notes, namespace: ours", "", false),
            ("Event", "name: a", "involvedObject: {uid: set}", true),
            ("Event", "name: a", "involvedObject: {uid: other}", false),
        ];
        for (kind, metadata, rest, is_owned) in cases {
            let (mut ledger, new) = (ledger(), object(kind, &format!("uid: new, {metadata}"), rest));
            ledger.note(&Str::default(), &change(None, &new, None));
            assert_eq!(ledger.owns("new"), is_owned, "{new}");
        }
    }

    #[test]
    fn an_adopted_object_is_only_borrowed() {
        let (mut ledger, theirs) = (ledger(), object("Pod", "uid: old", ""));
        let adopted = object("Pod", "uid: old, ownerReferences: [{uid: set}]", "");
        ledger.note(&Str::default(), &change(Some(&theirs), &adopted, Some(RequestId(1))));
        assert!(ledger.follows("old") && !ledger.owns("old"));
    }
}
