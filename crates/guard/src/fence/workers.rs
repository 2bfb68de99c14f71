//! What a crew's Job and pods are doing, and the writes to that Job.

use k8s_openapi::api::batch::v1::{Job, JobSpec};
use k8s_openapi::api::core::v1::Pod;
use kube::api::{Api, DeleteParams, ListParams, Patch, PatchParams, PostParams, Preconditions};
use kube::{Client, ResourceExt};
use serde_json::json;

use super::crew::is_live;
use super::{Crew, Result};

/// What has the Job's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobState {
    Absent,
    /// A Job with another controller.
    Foreign,
    /// It is yet to be started, or is on its way to being deleted.
    Suspended,
    Running,
    Succeeded,
    Failed,
    Deleting,
}

/// A [`Crew`]'s Job and pods, as they were [read](Crew::read). Writes to the Job carry the version that was read.
#[derive(Clone)]
pub struct Workers {
    pub(super) crew: Crew,
    pub(super) jobs: Api<Job>,
    pub(super) job: Option<Job>,
    pub(super) live_pods: Vec<Pod>,
}

impl Crew {
    /// One live GET of the Job, and then one live LIST of the namespace's pods. It has no label selector, which
    /// would miss the pods of a Job that was made before the fence.
    pub async fn read(self, client: &Client) -> Result<Workers> {
        let jobs = Api::<Job>::namespaced(client.clone(), &self.namespace);
        let job = jobs.get_opt(&self.job).await?;
        let pods = Api::<Pod>::namespaced(client.clone(), &self.namespace);
        let mut pods = pods.list(&ListParams::default()).await?.items;
        let own_job = job.as_ref().filter(|job| self.owns(job));
        pods.retain(|pod| is_live(pod) && self.employs(pod, own_job));
        Ok(Workers { crew: self, jobs, job, live_pods: pods })
    }
}

impl Workers {
    pub fn crew(&self) -> &Crew {
        &self.crew
    }

    pub fn job(&self) -> JobState {
        match &self.job {
            None => JobState::Absent,
            Some(job) if !self.crew.owns(job) => JobState::Foreign,
            Some(job) if job.metadata.deletion_timestamp.is_some() => JobState::Deleting,
            Some(job) if has_condition(job, "Complete") => JobState::Succeeded,
            Some(job) if has_condition(job, "Failed") => JobState::Failed,
            Some(job) if is_suspended(job) => JobState::Suspended,
            Some(_) => JobState::Running,
        }
    }

    /// A pod is running or terminating, or the Job has been started and may yet make one.
    pub fn are_busy(&self) -> bool {
        let is_busy = |job: &Job| {
            let active = job.status.as_ref().and_then(|status| status.active).unwrap_or(0);
            active > 0 || !is_over(job) && !self.is_unstarted()
        };
        !self.live_pods.is_empty() || self.own_job().is_some_and(is_busy)
    }

    /// The Job is gone, and no pod is running or terminating.
    pub fn are_drained(&self) -> bool {
        self.live_pods.is_empty() && self.own_job().is_none()
    }

    /// Takes the next step towards [drained](Self::are_drained): it suspends the Job, or deletes it in the
    /// foreground.
    ///
    /// A Job that was simply deleted could be gone before a pod that its controller is creating arrives. The
    /// controller's report of the suspension comes after any such pod.
    pub async fn dismiss(&self) -> Result<()> {
        let Some(job) = self.own_job() else { return Ok(()) };
        match self.job() {
            JobState::Running => self.set_suspended(true).await,
            JobState::Suspended if !is_obeyed(job) => Ok(()),
            JobState::Deleting => Ok(()),
            _ => {
                let as_read = Preconditions { uid: job.uid(), resource_version: job.resource_version() };
                match self
                    .jobs
                    .delete(&self.crew.job, &DeleteParams::foreground().preconditions(as_read))
                    .await
                {
                    Err(kube::Error::Api(status)) if status.is_not_found() => Ok(()),
                    outcome => Ok(outcome.map(drop)?),
                }
            }
        }
    }

    pub(super) async fn create(&self, token: &str, spec: JobSpec) -> Result<()> {
        self.jobs.create(&PostParams::default(), &self.crew.suspended_job(token, spec)).await?;
        Ok(())
    }

    /// A Job has no `observedGeneration`. So this waits until the last change has been obeyed, or an old
    /// report could be taken for the answer to this one.
    pub(super) async fn set_suspended(&self, suspend: bool) -> Result<()> {
        if let Some(job) = self.own_job().filter(|job| is_obeyed(job)) {
            let patch = json!({"metadata": {"resourceVersion": job.resource_version()}, "spec": {"suspend": suspend}});
            self.jobs.patch(&self.crew.job, &PatchParams::default(), &Patch::Merge(patch)).await?;
        }
        Ok(())
    }

    pub(super) fn is_unstarted(&self) -> bool {
        self.job() == JobState::Suspended && !self.own_job().is_some_and(has_started)
    }

    /// Whether there is a Job of the crew's that works for anything but this token.
    pub(super) fn has_job_of_another(&self, token: &str) -> bool {
        self.own_job().is_some_and(|job| self.crew.token_of(job) != Some(token))
    }

    /// That of the Job, or else of a live pod.
    pub(super) fn token(&self) -> Option<&str> {
        let of_job = self.own_job().and_then(|job| self.crew.token_of(job));
        of_job.or_else(|| self.live_pods.iter().find_map(|pod| self.crew.token_of(pod)))
    }

    pub(super) fn own_job(&self) -> Option<&Job> {
        self.job.as_ref().filter(|job| self.crew.owns(job))
    }
}

/// It has finished, and is not being deleted.
pub(super) fn is_over(job: &Job) -> bool {
    job.metadata.deletion_timestamp.is_none()
        && (has_condition(job, "Complete") || has_condition(job, "Failed"))
}

/// Whether the Job controller has acted on `spec.suspend` as it is now.
fn is_obeyed(job: &Job) -> bool {
    let reports_suspension = has_condition(job, "Suspended");
    if is_suspended(job) { reports_suspension } else { has_started(job) && !reports_suspension }
}

fn is_suspended(job: &Job) -> bool {
    job.spec.as_ref().is_some_and(|spec| spec.suspend == Some(true))
}

fn has_started(job: &Job) -> bool {
    job.status.as_ref().is_some_and(|status| status.start_time.is_some())
}

fn has_condition(job: &Job, type_: &str) -> bool {
    let mut conditions = job.status.iter().flat_map(|status| status.conditions.iter().flatten());
    conditions.any(|condition| condition.type_ == type_ && condition.status == "True")
}
