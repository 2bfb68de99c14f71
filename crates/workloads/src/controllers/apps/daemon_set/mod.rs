//! DaemonSets: one pod on each node that it fits.

mod plan;
mod template;

use std::collections::HashSet;
use std::sync::Arc;

use shakedown_gateway::RequestError;
use shakedown_objects::Value;

use super::history::History;
use super::queue_when_available;
use super::reporting::{create_pod, delete_pod, write_status};
use crate::children::Children;
use crate::runtime::{Api, Cache, DAEMON_SETS, Key, NODES, PODS, Queue};
use crate::slow_start::{slow_start, together};
use plan::{Plan, Survey};
use template::{HASH, hash_of};

struct Controller {
    api: Api,
    sets: Arc<Cache>,
    nodes: Arc<Cache>,
    pods: Children,
    history: History,
    queue: Queue,
}

pub(crate) async fn run(api: Api) {
    let (sets, nodes, queue) = (api.cache(&DAEMON_SETS), api.cache(&NODES), Queue::new());
    let pending = queue.clone();
    sets.on_each(move |set| pending.add(Key::of(set)));
    let (pending, affected) = (queue.clone(), Arc::downgrade(&sets));
    nodes.on_change(move |before, after| {
        let [before, after] =
            [before, after].map(|node| node.map(|node| (node.labels(), node.at("spec.taints"))));
        if let Some(sets) = affected.upgrade().filter(|_| before != after) {
            sets.list("").iter().for_each(|set| pending.add(Key::of(set)));
        }
    });
    let pods = Children::watch(&api, &DAEMON_SETS, &PODS, &queue);
    let history = History::watch(&api, &DAEMON_SETS, HASH, &queue);
    let controller = Controller { api, sets, nodes, pods, history, queue };
    controller.queue.work(&controller.api, |key| controller.sync(key)).await;
}

impl Controller {
    async fn sync(&self, key: Key) -> Result<(), Vec<RequestError>> {
        let Some(set) = self.sets.get(&key).filter(|set| !set.is_being_deleted()) else { return Ok(()) };
        let revisions = self.history.record(&set).await.map_err(|error| vec![error])?;
        let pods = self.pods.claim(&set, |_| true).await.map_err(|error| vec![error])?;
        queue_when_available(&self.queue, &set, &pods);
        let (template, nodes) = (template::completed(&set, hash_of(&revisions.latest)), self.nodes.list(""));
        let survey = Survey::new(&set, &template, &nodes, &pods);

        let carried_out = self.carry_out(&set, &template, survey.plan()).await;
        let written = write_status(&self.api, &DAEMON_SETS, &set, survey.status(revisions.collisions)).await;
        carried_out.and(written.map_err(|error| vec![error]))?;

        let used: HashSet<&str> = pods.iter().map(hash_of).collect();
        let unused = revisions.earlier.iter().filter(|revision| !used.contains(hash_of(revision))).collect();
        self.history.prune(&set, unused).await.map_err(|error| vec![error])
    }

    async fn carry_out(
        &self,
        set: &Value,
        template: &Value,
        plan: Plan<'_>,
    ) -> Result<(), Vec<RequestError>> {
        let new: Vec<Value> =
            plan.create_on.iter().map(|node| template::pod_for(set, template, node)).collect();
        let created = slow_start(new.len(), |position| create_pod(&self.api, set, &new[position])).await;
        let deleted =
            together(plan.delete.into_iter().map(|pod| delete_pod(&self.api, set, pod)).collect()).await;
        created.and(deleted)
    }
}
