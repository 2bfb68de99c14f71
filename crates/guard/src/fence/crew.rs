//! Which Job and pods work under a guard, and how they are told from others.

use k8s_openapi::api::batch::v1::{Job, JobSpec};
use k8s_openapi::api::core::v1::{Pod, PodSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::api::ObjectMeta;
use kube::{Resource, ResourceExt};

use super::annotation;

const LONGEST_LABEL: usize = 63;

/// The keys of one use of the claim.
#[derive(Clone, Copy, Debug)]
pub struct Guard {
    /// On the owner, the annotation whose value is the token that holds the claim. On the StatefulSet, its marker.
    pub annotation: &'static str,
    /// On Jobs and pods, an annotation with their token, and a label with as much of it as a label can hold.
    pub token_label: &'static str,
    /// On Jobs and pods, a label with the UID of the Job's controller.
    pub uid_label: &'static str,
}

/// Names the Job that works under a guard.
#[derive(Clone, Debug)]
pub struct Crew {
    pub guard: Guard,
    pub namespace: String,
    /// The Job's name.
    pub job: String,
    /// Any Job of that name which has another controller is foreign, and is never changed.
    pub controller: OwnerReference,
    pub claim: String,
}

impl Crew {
    pub(super) fn owns(&self, job: &Job) -> bool {
        controller(job).is_some_and(|owner| owner.uid == self.controller.uid)
    }

    pub(super) fn employs(&self, pod: &Pod, own_job: Option<&Job>) -> bool {
        let parent = controller(pod).filter(|owner| owner.kind == "Job" && owner.name == self.job);
        let is_of_own_job =
            parent.zip(own_job).is_some_and(|(parent, job)| job.metadata.uid.as_ref() == Some(&parent.uid));
        is_of_own_job
            || match pod.labels().get(self.guard.uid_label) {
                Some(uid) => *uid == self.controller.uid,
                None => parent.is_some() && mounts(pod.spec.as_ref(), &self.claim),
            }
    }

    pub(super) fn token_of<'a>(&self, worker: &'a impl Resource) -> Option<&'a str> {
        let label = || worker.meta().labels.as_ref()?.get(self.guard.token_label).map(String::as_str);
        annotation(worker, self.guard.token_label).or_else(label).filter(|token| !token.is_empty())
    }

    pub(super) fn suspended_job(&self, token: &str, mut spec: JobSpec) -> Job {
        let mut metadata = ObjectMeta {
            name: Some(self.job.clone()),
            owner_references: Some(vec![self.controller.clone()]),
            ..ObjectMeta::default()
        };
        let Guard { token_label, uid_label, .. } = self.guard;
        for worker in [&mut metadata, spec.template.metadata.get_or_insert_default()] {
            let labels = worker.labels.get_or_insert_default();
            labels.insert(token_label.into(), label_value(token));
            labels.insert(uid_label.into(), self.controller.uid.clone());
            worker.annotations.get_or_insert_default().insert(token_label.into(), token.into());
        }
        Job { metadata, spec: Some(JobSpec { suspend: Some(true), ..spec }), status: None }
    }
}

fn label_value(token: &str) -> String {
    let allowed = |character: char| character.is_ascii_alphanumeric() || "-_.".contains(character);
    let value: String =
        token.replace(|character| !allowed(character), "_").chars().take(LONGEST_LABEL).collect();
    value.trim_matches(['-', '_', '.']).into()
}

pub(super) fn controller(object: &impl Resource) -> Option<&OwnerReference> {
    object.meta().owner_references.as_ref()?.iter().find(|owner| owner.controller == Some(true))
}

/// One that is terminating counts even after it has ended, since its volumes may still be mounted.
pub(super) fn is_live(pod: &Pod) -> bool {
    let phase = pod.status.as_ref().and_then(|status| status.phase.as_deref());
    pod.metadata.deletion_timestamp.is_some() || !matches!(phase, Some("Succeeded" | "Failed"))
}

pub(super) fn mounts(pod: Option<&PodSpec>, claim: &str) -> bool {
    let volumes = pod.into_iter().flat_map(|pod| pod.volumes.iter().flatten());
    volumes.filter_map(|volume| volume.persistent_volume_claim.as_ref()).any(|used| used.claim_name == claim)
}

#[cfg(test)]
mod tests {
    use super::label_value;

    #[test]
    fn any_token_gives_a_valid_label() {
        assert_eq!(label_value("season-2"), "season-2");
        assert_eq!(label_value("/12:00 é/x."), "12_00___x");
        assert_eq!(label_value(&"a".repeat(99)), "a".repeat(63));
    }
}
