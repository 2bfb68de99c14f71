//! Runs a Job's pods until enough have succeeded or too many have failed.

mod failures;
mod indexes;
mod plan;
mod progress;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::future::{join, join_all};
use parking_lot::Mutex;
use shakedown_objects::{Feature, Str, Value, object};

use self::failures::Backoff;
use self::plan::Plan;
use self::progress::{Outcome, Progress, SUCCESS, unless_zero};
use super::apps::reporting::{create_pod, delete_pod, warn};
use crate::children::Children;
use crate::pods;
use crate::runtime::{Api, Cache, JOBS, Key, PODS, Queue, Result, controller_of};
use crate::slow_start::slow_start;

const TRACKING: &str = "batch.kubernetes.io/job-tracking";
const COMPLETION_INDEX: &str = "batch.kubernetes.io/job-completion-index";

/// The `Complete` or `Failed` condition of a Job that has finished.
pub(super) fn ending(job: &Value) -> Option<&Value> {
    ["Complete", "Failed"]
        .into_iter()
        .map(|name| job.condition(name))
        .find(|condition| condition["status"] == "True")
}

fn is_tracked(pod: &Value) -> bool {
    pod.has_finalizer(TRACKING)
}

fn is_ours(job: &Value) -> bool {
    job.at("spec.managedBy").as_str().is_none_or(|manager| manager == "kubernetes.io/job-controller")
}

struct Controller {
    api: Api,
    jobs: Arc<Cache>,
    pods: Arc<Cache>,
    children: Children,
    queue: Queue,
    /// With the UID of the Job.
    backoffs: Mutex<HashMap<Key, (Str, Backoff)>>,
}

pub(super) async fn run(api: Api) {
    let (jobs, pods, queue, strays) = (api.cache(&JOBS), api.cache(&PODS), Queue::new(), Queue::new());
    let children = Children::watch(&api, &JOBS, &PODS, &queue);
    let (pending, suspects, all_pods) = (queue.clone(), strays.clone(), Arc::downgrade(&pods));
    jobs.on_change(move |before, after| {
        before.into_iter().chain(after).for_each(|job| pending.add(Key::of(job)));
        let is_over =
            |job: &&Value| after.is_none_or(|after| after.uid() != job.uid() || ending(after).is_some());
        if let Some((job, pods)) = before.filter(is_over).zip(all_pods.upgrade()) {
            pods.controlled_by(job).iter().for_each(|pod| suspects.add(Key::of(pod)));
        }
    });
    let suspects = strays.clone();
    pods.on_each(move |pod| {
        if is_tracked(pod) {
            suspects.add(Key::of(pod));
        }
    });
    let controller = Controller { api, jobs, pods, children, queue, backoffs: Mutex::default() };
    let Controller { api, queue, .. } = &controller;
    join(queue.work(api, |key| controller.sync(key)), strays.work(api, |key| controller.untrack_stray(key)))
        .await;
}

impl Controller {
    /// Lets go of a pod that no Job will count.
    async fn untrack_stray(&self, key: Key) -> Result {
        let Some(pod) = self.pods.get(&key).filter(is_tracked) else { return Ok(()) };
        let owner = controller_of(&pod);
        let is_foreign = owner.is_set() && (owner.api_version(), owner.kind()) != ("batch/v1", "Job");
        let job = self
            .jobs
            .get(&Key::new(pod.namespace(), owner["name"].text()))
            .filter(|job| owner["uid"] == job.uid());
        if is_foreign || job.is_some_and(|job| !is_ours(&job) || ending(&job).is_none()) {
            return Ok(());
        }
        self.api.remove_finalizer(&PODS, &pod, TRACKING).await
    }

    async fn sync(&self, key: Key) -> Result {
        let Some(job) = self.jobs.get(&key).filter(|job| is_ours(job) && ending(job).is_none()) else {
            self.backoffs.lock().remove(&key);
            return Ok(());
        };
        let pods = self.claim(&job).await?;
        let progress = Progress::new(&job, &pods);
        let remembered =
            self.backoffs.lock().get(&key).filter(|(uid, _)| uid == job.uid()).map(|(_, backoff)| *backoff);
        let backoff = remembered.unwrap_or_default().with(&progress.newly_ended);
        let outcome = progress.outcome();
        let plan = match outcome {
            Some(_) => Plan { delete: progress.active.clone(), ..Plan::default() },
            None if job.is_being_deleted() => Plan::default(),
            None => Plan::new(&progress, backoff),
        };
        if let Some(wait) =
            plan.wait.into_iter().chain(progress.time_to_deadline().filter(|_| outcome.is_none())).min()
        {
            self.queue.add_after(key.clone(), wait);
        }

        let (created, creation) = self.create(&job, &plan.create).await;
        let mut reported = job.clone();
        let released = progress.count(outcome.as_ref(), &mut reported["status"]);
        report_pods(&mut reported["status"], &progress, created, &plan.delete);
        if !job.at("spec.suspend").is_true() {
            reported["status"].set_default("startTime", shakedown_objects::now());
        }
        match &outcome {
            Some(outcome) => report_outcome(&mut reported, outcome, released.is_empty()),
            None if job.is_being_deleted() => {}
            None => report_suspension(&mut reported),
        }
        if reported != job {
            self.api.update_part(&JOBS, "status", &reported).await?;
        }
        if let Some(failure) = ending(&reported).filter(|condition| condition["type"] == "Failed") {
            warn(&self.api, &job, failure["reason"].text(), failure["message"].text()).await;
        }
        self.backoffs.lock().insert(key, (job.uid().into(), backoff));

        // A pod is let go before it is deleted, or its deletion would count as a failure.
        let doomed: HashSet<_> = plan.delete.iter().map(|pod| pod.uid()).collect();
        let spared = released.into_iter().filter(|pod| !doomed.contains(pod.uid()));
        let dismissals = spared
            .map(|pod| self.dismiss(&job, pod, false))
            .chain(plan.delete.iter().map(|pod| self.dismiss(&job, pod, true)));
        let dismissals: Vec<_> = dismissals.collect();
        join_all(dismissals).await.into_iter().chain([creation]).collect()
    }

    /// A pod that is adopted is tracked from then on.
    async fn claim(&self, job: &Value) -> Result<Vec<Value>> {
        let orphans: HashSet<Str> =
            self.pods.orphans(job.namespace()).iter().map(|pod| pod.uid().into()).collect();
        let mut pods = self.children.claim(job, |_| true).await?;
        for pod in &mut pods {
            if orphans.contains(pod.uid()) && !is_tracked(pod) {
                let finalizers: Value = pod.finalizers().chain([TRACKING]).collect();
                *pod = self
                    .api
                    .patch(&PODS, pod, object! { "metadata" => object! { "finalizers" => finalizers } })
                    .await?;
            }
        }
        Ok(pods)
    }

    /// Also says how many were made.
    async fn create(&self, job: &Value, pods: &[Value]) -> (usize, Result) {
        let created = AtomicUsize::new(0);
        let create = async |position: usize| {
            create_pod(&self.api, job, &pods[position])
                .await
                .map(|()| _ = created.fetch_add(1, Ordering::Relaxed))
        };
        let outcome = slow_start(pods.len(), &create).await.map_err(|mut errors| errors.swap_remove(0));
        (created.into_inner(), outcome)
    }

    async fn dismiss(&self, job: &Value, pod: &Value, then_delete: bool) -> Result {
        if is_tracked(pod) {
            self.api.remove_finalizer(&PODS, pod, TRACKING).await?;
        }
        if then_delete {
            delete_pod(&self.api, job, pod).await?;
        }
        Ok(())
    }
}

fn report_pods(status: &mut Value, progress: &Progress, created: usize, deleted: &[&Value]) {
    let ready = |pods: &[&Value]| pods.iter().filter(|pod| pods::is_ready(pod)).count();
    status.set("active", unless_zero((progress.active.len() + created - deleted.len()) as i64));
    status.set("ready", ready(&progress.active) - ready(deleted));
    status.set("terminating", progress.terminating.len() + deleted.len());
}

fn report_outcome(job: &mut Value, outcome: &Outcome, all_counted: bool) {
    let Outcome { condition, reason, message } = outcome;
    set_condition(job, condition, "True", reason, message);
    if all_counted && job.at("status.terminating").int() == 0 {
        set_condition(
            job,
            if *condition == SUCCESS { "Complete" } else { "Failed" },
            "True",
            reason,
            message,
        );
        job["status"].set("completionTime", (*condition == SUCCESS).then(shakedown_objects::now));
    }
}

fn report_suspension(job: &mut Value) {
    if job.at("spec.suspend").is_true() {
        set_condition(job, "Suspended", "True", "JobSuspended", "Job suspended");
        if Feature::MutableSchedulingDirectivesForSuspendedJobs.is_on() {
            job["status"].remove("startTime");
        }
    } else if job.condition("Suspended")["status"] == "True" {
        set_condition(job, "Suspended", "False", "JobResumed", "Job resumed");
        job["status"].set("startTime", shakedown_objects::now());
    }
}

fn set_condition(job: &mut Value, name: &str, status: &str, reason: &str, message: &str) {
    if job.condition(name)["status"] != status {
        let now = shakedown_objects::now();
        job.set_condition(object! { "type" => name, "status" => status, "reason" => reason, "message" => message, "lastProbeTime" => now });
    }
}
