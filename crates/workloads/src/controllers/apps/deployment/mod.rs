//! Deployments: a ReplicaSet for each pod template, and the move from the old ones to the new.

mod revisions;
mod sizes;
mod status;

use std::sync::Arc;

use shakedown_objects::Value;

use super::reporting::{warn, write_status};
use super::{count, replicas};
use crate::children::Children;
use crate::pods;
use crate::runtime::{
    Api, Cache, DEPLOYMENTS, Key, PODS, Queue, REPLICA_SETS, Result, Tolerate, controller_of,
};
use sizes::Resize;

struct Controller {
    api: Api,
    deployments: Arc<Cache>,
    pods: Arc<Cache>,
    sets: Children,
    queue: Queue,
}

/// A Deployment and its ReplicaSets, as one sync finds and changes them.
struct Rollout {
    deployment: Value,
    /// The set that has the present template.
    new: Option<Value>,
    /// The lowest revision is first.
    old: Vec<Value>,
}

impl Rollout {
    fn of(deployment: Value, mut sets: Vec<Value>) -> Self {
        sets.sort_by_key(revisions::number);
        // Of two with the template, the choice must not depend on their revisions, since it changes those.
        let candidates =
            (0..sets.len()).filter(|&index| revisions::has_template_of(&sets[index], &deployment));
        let new = candidates
            .min_by_key(|&index| (sets[index].at("metadata.creationTimestamp").text(), sets[index].name()));
        Rollout { deployment, new: new.map(|position| sets.remove(position)), old: sets }
    }

    /// The new one is last.
    fn sets(&self) -> impl DoubleEndedIterator<Item = &Value> {
        self.old.iter().chain(&self.new)
    }

    fn is_paused(&self) -> bool {
        self.deployment.at("spec.paused").is_true()
    }

    fn is_rolling(&self) -> bool {
        self.deployment.at("spec.strategy.type") == "RollingUpdate"
    }
}

pub(crate) async fn run(api: Api) {
    let (deployments, pods, queue) = (api.cache(&DEPLOYMENTS), api.cache(&PODS), Queue::new());
    let pending = queue.clone();
    deployments.on_each(move |deployment| pending.add(Key::of(deployment)));
    queue_when_pods_end(&pods, &api.cache(&REPLICA_SETS), &queue);
    let sets = Children::watch(&api, &DEPLOYMENTS, &REPLICA_SETS, &queue);
    let controller = Controller { api, deployments, pods, sets, queue };
    controller.queue.work(&controller.api, |key| controller.sync(key)).await;
}

/// A set stops counting a pod as soon as it is terminating, but `Recreate` waits for its end.
fn queue_when_pods_end(pods: &Cache, sets: &Arc<Cache>, queue: &Queue) {
    let (sets, queue) = (Arc::downgrade(sets), queue.clone());
    pods.on_change(move |before, after| {
        if let Some(pod) = before
            && after.is_none_or(|after| pods::has_ended(after) || controller_of(after) != controller_of(pod))
            && let Some(sets) = sets.upgrade()
            && let Some(set) = sets.get(&Key::new(pod.namespace(), controller_of(pod)["name"].text()))
            && controller_of(&set).kind() == DEPLOYMENTS.kind
        {
            queue.add(Key::new(pod.namespace(), controller_of(&set)["name"].text()));
        }
    });
}

impl Controller {
    async fn sync(&self, key: Key) -> Result {
        let Some(deployment) = self.deployments.get(&key) else { return Ok(()) };
        let sets = self.sets.claim(&deployment, |_| true).await?;
        let rollout = &mut Rollout::of(deployment, sets);
        if rollout.deployment.is_being_deleted() {
            return write_status(&self.api, &DEPLOYMENTS, &rollout.deployment, rollout.counted()).await;
        }
        self.amend(rollout, status::note_pause).await?;
        self.refresh_new_set(rollout).await?;
        if let Some(left) = status::time_to_deadline(&rollout.deployment) {
            self.queue.add_after(key, left);
        }

        let status = if rollout.is_paused() || rollout.is_being_scaled() {
            self.resize(rollout, rollout.scaled()).await?;
            rollout.counted()
        } else {
            self.advance(rollout).await?;
            rollout.judged()
        };
        if rollout.is_paused() || status::is_complete(&rollout.deployment, &status) {
            self.prune(rollout).await?;
        }
        write_status(&self.api, &DEPLOYMENTS, &rollout.deployment, status).await
    }

    /// Takes the next step towards the present template.
    async fn advance(&self, rollout: &mut Rollout) -> Result {
        if !rollout.is_rolling() && rollout.old.iter().any(|set| self.may_have_running_pods(set)) {
            let emptied =
                rollout.old.iter().filter(|set| replicas(set) > 0).map(|set| Resize::new(set, 0)).collect();
            return self.resize(rollout, emptied).await;
        }
        if rollout.new.is_none() {
            self.create_new_set(rollout).await?;
        }
        self.resize(rollout, rollout.rolled()).await
    }

    fn may_have_running_pods(&self, set: &Value) -> bool {
        !is_emptied(set) || !self.pods.controlled_by(set).iter().all(pods::has_ended)
    }

    /// Writes what `change` does to the Deployment's status or annotations, if anything.
    async fn amend(&self, rollout: &mut Rollout, change: impl FnOnce(&mut Value)) -> Result {
        let mut changed = rollout.deployment.clone();
        change(&mut changed);
        if changed != rollout.deployment {
            rollout.deployment = self.api.update_part(&DEPLOYMENTS, "status", &changed).await?;
        }
        Ok(())
    }

    /// Gives the new set the highest revision, and the Deployment that of the new set.
    async fn refresh_new_set(&self, rollout: &mut Rollout) -> Result {
        let Some(found) = &rollout.new else { return Ok(()) };
        let mut set = rollout.refreshed(found.clone());
        if set != *found {
            set = self.api.update(&REPLICA_SETS, &set).await?;
        }
        rollout.new = Some(set.clone());
        self.amend(rollout, |deployment| {
            revisions::take_number(deployment, &set);
            if deployment.condition(status::PROGRESSING).is_null() {
                let message = format!("Found new replica set {:?}", set.name());
                status::set_progress(deployment, "True", "FoundNewReplicaSet", &message);
            }
        })
        .await
    }

    async fn create_new_set(&self, rollout: &mut Rollout) -> Result {
        let wanted = rollout.new_set();
        let error = match self.api.create(&REPLICA_SETS, &wanted).await {
            Ok(set) => {
                rollout.new = Some(set.clone());
                let message = format!("Created new replica set {:?}", set.name());
                let announce = |deployment: &mut Value| {
                    revisions::take_number(deployment, &set);
                    status::set_progress(deployment, "True", "NewReplicaSetCreated", &message);
                };
                return self.amend(rollout, announce).await;
            }
            Err(error) => error,
        };
        if error.code() == Some(409) {
            let other = self.api.client.get(&REPLICA_SETS.path(wanted.namespace(), wanted.name())).await?;
            let deployment = &rollout.deployment;
            if controller_of(&other)["uid"] != deployment.uid()
                || !revisions::has_template_of(&other, deployment)
            {
                let collisions = deployment.at("status.collisionCount").int() + 1;
                self.amend(rollout, |deployment| deployment["status"].set("collisionCount", collisions))
                    .await?;
            }
        } else {
            let (reason, name) = ("ReplicaSetCreateError", wanted.name());
            let message = format!("Failed to create new replica set {name:?}: {error}");
            warn(&self.api, &rollout.deployment, reason, &message).await;
            self.amend(rollout, |deployment| status::set_progress(deployment, "False", reason, &message))
                .await?;
        }
        Err(error)
    }

    async fn resize(&self, rollout: &mut Rollout, resizes: Vec<Resize>) -> Result {
        for Resize { set, size } in resizes {
            let resized = rollout.sized(set.clone(), size);
            if resized != set {
                let written = self.api.update(&REPLICA_SETS, &resized).await?;
                for known in rollout.old.iter_mut().chain(&mut rollout.new) {
                    if known.uid() == written.uid() {
                        *known = written.clone();
                    }
                }
            }
        }
        Ok(())
    }

    async fn prune(&self, rollout: &Rollout) -> Result {
        let kept: Vec<&Value> = rollout.old.iter().filter(|set| !set.is_being_deleted()).collect();
        let excess =
            kept.len().saturating_sub(count(rollout.deployment.at("spec.revisionHistoryLimit").int()));
        for set in &kept[..excess] {
            if is_emptied(set) {
                self.api.delete(&REPLICA_SETS, set, Value::Null).await.tolerate(&[404])?;
            }
        }
        Ok(())
    }
}

/// It wants no pods, and its controller has seen to that.
fn is_emptied(set: &Value) -> bool {
    let is_observed = set.at("status.observedGeneration").int() >= set.at("metadata.generation").int();
    is_observed && replicas(set) == 0 && set.at("status.replicas").int() == 0
}
