//! ControllerRevisions: the pod templates that a StatefulSet or a DaemonSet has had.

use shakedown_objects::{Value, list, object};

use super::hash::{hash, suffixed};
use crate::children::{Children, controller_reference};
use crate::runtime::{Api, CONTROLLER_REVISIONS, Queue, Resource, Result, Tolerate};

pub(super) struct History {
    api: Api,
    revisions: Children,
    /// The label that holds a revision's hash.
    label: &'static str,
}

pub(super) struct Revisions {
    /// That of the present template.
    pub latest: Value,
    /// The oldest is first.
    pub earlier: Vec<Value>,
    pub collisions: i64,
}

pub(super) fn template_of(revision: &Value) -> &Value {
    &revision["data"]["spec"]["template"]
}

impl History {
    pub fn watch(api: &Api, owners: &'static Resource, label: &'static str, queue: &Queue) -> Self {
        History {
            api: api.clone(),
            revisions: Children::watch(api, owners, &CONTROLLER_REVISIONS, queue),
            label,
        }
    }

    /// Sees to it that the present template has a revision, and that its number is the highest.
    /// Nothing is written for an owner that is being deleted.
    pub async fn record(&self, owner: &Value) -> Result<Revisions> {
        let mut earlier = self.revisions.claim(owner, |_| true).await?;
        earlier.sort_by_key(|revision| revision["revision"].int());
        let number = earlier.last().map_or(0, |last| last["revision"].int()).saturating_add(1);
        let mut data = object! { "spec" => object! { "template" => owner.at("spec.template") } };
        data["spec"]["template"].set("$patch", "replace");
        let mut collisions = owner.at("status.collisionCount").int();

        if let Some(position) = earlier.iter().rposition(|revision| revision["data"] == data) {
            let mut latest = earlier.remove(position);
            if position < earlier.len() && !owner.is_being_deleted() {
                latest.set("revision", number);
                latest = self.api.update(&CONTROLLER_REVISIONS, &latest).await?;
            }
            return Ok(Revisions { latest, earlier, collisions });
        }
        loop {
            let wanted = self.revision(owner, &data, number, collisions);
            let found = if owner.is_being_deleted() { wanted } else { self.create_or_get(&wanted).await? };
            if found["data"] == data {
                return Ok(Revisions { latest: found, earlier, collisions });
            }
            collisions += 1;
        }
    }

    fn revision(&self, owner: &Value, data: &Value, number: i64, collisions: i64) -> Value {
        let hash = hash(data, collisions);
        let mut metadata = object! {
            "namespace" => owner.namespace(),
            "name" => suffixed(owner.name(), &hash),
            "labels" => owner.at("spec.template").labels(),
            "annotations" => owner.annotations(),
            "ownerReferences" => list![controller_reference(owner)],
        };
        metadata["labels"].set(self.label, hash);
        object! { "metadata" => metadata, "data" => data, "revision" => number }
    }

    async fn create_or_get(&self, revision: &Value) -> Result<Value> {
        match self.api.create(&CONTROLLER_REVISIONS, revision).await.tolerate(&[409])? {
            Some(created) => Ok(created),
            None => {
                self.api.client.get(&CONTROLLER_REVISIONS.path(revision.namespace(), revision.name())).await
            }
        }
    }

    /// Deletes the oldest of these revisions, down to the owner's limit. A negative limit keeps all.
    pub async fn prune(&self, owner: &Value, unused: Vec<&Value>) -> Result {
        let limit = usize::try_from(owner.at("spec.revisionHistoryLimit").int()).unwrap_or(usize::MAX);
        for revision in &unused[..unused.len().saturating_sub(limit)] {
            self.api.delete(&CONTROLLER_REVISIONS, revision, Value::Null).await.tolerate(&[404])?;
        }
        Ok(())
    }
}
