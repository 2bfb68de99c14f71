//! The stages of one sync: fill the slots, hand over the claims of condemned pods, delete those pods, and update.

use shakedown_gateway::RequestError;
use shakedown_objects::Value;

use super::{Controller, Failure, Survey, alone, claims, identity};
use crate::controllers::apps::{Round, count, replicas, resolve};
use crate::pods;
use crate::runtime::{CLAIMS, Key, PODS, Tolerate};
use crate::slow_start::{batches, together};

/// One request. Those for one pod are made in order.
enum Write<'a> {
    CreateClaim { claim: Value, pod_name: String },
    SetOwners { claim: Value, owners: Value, pod: &'a Value },
    CreatePod { ordinal: i64 },
    Relabel { pod: &'a Value, ordinal: i64 },
    DeletePod { pod: &'a Value },
}

type Outcome = Result<(), Vec<Failure>>;

impl Controller {
    pub(super) async fn run_stages(&self, survey: &Survey<'_>) -> Outcome {
        let highest_first = survey.pods.iter().rev();
        let condemned: Vec<&Value> = highest_first
            .filter(|(ordinal, _)| !survey.slots.contains(ordinal))
            .map(|(_, pod)| *pod)
            .collect();
        if survey.set.at("spec.podManagementPolicy") == "Parallel" {
            self.in_parallel(survey, &condemned).await
        } else {
            self.in_order(survey, &condemned).await
        }
    }

    async fn in_parallel<'a>(&self, survey: &Survey<'a>, condemned: &[&'a Value]) -> Outcome {
        let slots = count(replicas(survey.set));
        self.in_batches(survey, slots, |slot| self.for_slot(survey, survey.slots.start + slot as i64))
            .await?;
        self.in_batches(survey, condemned.len(), |rank| self.for_owners(survey, condemned[rank], true))
            .await?;
        self.in_batches(survey, condemned.len(), |rank| deletion(condemned[rank])).await?;
        self.perform(survey, survey.for_update()).await.map_err(alone)
    }

    async fn in_order<'a>(&self, survey: &Survey<'a>, condemned: &[&'a Value]) -> Outcome {
        for ordinal in survey.slots.clone() {
            self.perform(survey, self.for_slot(survey, ordinal)).await.map_err(alone)?;
            if !survey.pods.get(&ordinal).is_some_and(|pod| survey.is_available(pod)) {
                return Ok(());
            }
        }
        for pod in condemned {
            self.perform(survey, self.for_owners(survey, pod, true)).await.map_err(alone)?;
        }
        let writes = match condemned {
            [] => survey.for_update(),
            [highest, lower @ ..] => {
                let is_safe =
                    survey.is_available(highest) || lower.iter().all(|pod| survey.is_available(pod));
                if is_safe { deletion(highest) } else { Vec::new() }
            }
        };
        self.perform(survey, writes).await.map_err(alone)
    }

    /// Makes the writes that `plan` gives for each of `0..total`, unless the set changes on the way.
    async fn in_batches<'a>(
        &self,
        survey: &Survey<'a>,
        total: usize,
        plan: impl Fn(usize) -> Vec<Write<'a>>,
    ) -> Outcome {
        for batch in batches(total) {
            let mut jobs = Vec::new();
            for writes in batch.map(&plan) {
                if !writes.is_empty() {
                    jobs.push(self.perform(survey, writes));
                }
            }
            if !jobs.is_empty() && self.is_superseded(survey.set) {
                return Err(alone(Failure { reason: None, message: "the set has changed".into() }));
            }
            together(jobs).await?;
        }
        Ok(())
    }

    fn is_superseded(&self, set: &Value) -> bool {
        let generation = "metadata.generation";
        self.sets
            .get(&Key::of(set))
            .is_none_or(|now| now.uid() != set.uid() || now.at(generation) != set.at(generation))
    }

    fn for_slot<'a>(&self, survey: &Survey<'a>, ordinal: i64) -> Vec<Write<'a>> {
        let Some(&pod) = survey.pods.get(&ordinal) else {
            let name = identity::pod_name(survey.set, ordinal);
            if self
                .claims_of(survey.set, &name)
                .any(|(_, claim)| claim.is_some_and(|claim| claims::is_leaving(&claim, &name)))
            {
                return Vec::new();
            }
            return self
                .for_missing_claims(survey.set, &name)
                .chain([Write::CreatePod { ordinal }])
                .collect();
        };
        if pods::has_ended(pod) {
            return deletion(pod);
        }
        let mut writes = self.for_owners(survey, pod, false);
        if pods::phase(pod) == "Pending" && !pod.is_being_deleted() {
            writes.extend(self.for_missing_claims(survey.set, pod.name()));
        }
        if !identity::is_labelled(pod, ordinal) {
            writes.push(Write::Relabel { pod, ordinal });
        }
        writes
    }

    /// Each claim template, with the pod's claim if there is one.
    fn claims_of<'s>(
        &self,
        set: &'s Value,
        pod_name: &str,
    ) -> impl Iterator<Item = (&'s Value, Option<Value>)> {
        claims::templates(set).iter().map(move |template| {
            (template, self.claims.get(&Key::new(set.namespace(), &claims::name(template, pod_name))))
        })
    }

    fn for_missing_claims<'a>(&self, set: &Value, pod_name: &str) -> impl Iterator<Item = Write<'a>> {
        self.claims_of(set, pod_name).filter(|(_, claim)| claim.is_none()).map(move |(template, _)| {
            Write::CreateClaim {
                claim: claims::new_claim(set, template, pod_name),
                pod_name: pod_name.into(),
            }
        })
    }

    fn for_owners<'a>(&self, survey: &Survey<'a>, pod: &'a Value, is_condemned: bool) -> Vec<Write<'a>> {
        let correction = |claim: Value| {
            let owners = claims::corrected_owners(&claim, survey.set, pod, is_condemned)?;
            Some(Write::SetOwners { claim, owners, pod })
        };
        self.claims_of(survey.set, pod.name()).filter_map(|(_, claim)| correction(claim?)).collect()
    }

    async fn perform(&self, survey: &Survey<'_>, writes: Vec<Write<'_>>) -> Result<(), Failure> {
        for write in writes {
            self.send(survey, &write).await.map_err(|error| write.failure(survey.set, &error))?;
        }
        Ok(())
    }

    async fn send(&self, survey: &Survey<'_>, write: &Write<'_>) -> Result<(), RequestError> {
        let api = &self.api;
        match write {
            Write::CreateClaim { claim, .. } => api.create(&CLAIMS, claim).await.map(drop),
            Write::SetOwners { claim, owners, .. } => {
                let mut claim = claim.clone();
                claim["metadata"].set("ownerReferences", owners);
                api.update(&CLAIMS, &claim).await.tolerate(&[404]).map(drop)
            }
            Write::CreatePod { ordinal } => {
                let pod = identity::new_pod(survey.set, survey.revision_for(*ordinal), *ordinal);
                api.create(&PODS, &pod).await.map(drop)
            }
            Write::Relabel { pod, ordinal } => {
                let mut relabelled = Value::clone(pod);
                for (key, value) in identity::labels(pod.name(), *ordinal).entries() {
                    relabelled["metadata"]["labels"].set(key, value);
                }
                api.update(&PODS, &relabelled).await.tolerate(&[404]).map(drop)
            }
            Write::DeletePod { pod } => api.delete(&PODS, pod, Value::Null).await.tolerate(&[404]).map(drop),
        }
    }
}

fn deletion(pod: &Value) -> Vec<Write<'_>> {
    if pod.is_being_deleted() { Vec::new() } else { vec![Write::DeletePod { pod }] }
}

impl Write<'_> {
    fn failure(&self, set: &Value, error: &RequestError) -> Failure {
        let (reason, attempt) = match self {
            Write::CreateClaim { claim, pod_name } => {
                ("FailedCreate", format!("create Claim {} for Pod {pod_name}", claim.name()))
            }
            Write::CreatePod { ordinal } => {
                ("FailedCreate", format!("create Pod {}", identity::pod_name(set, *ordinal)))
            }
            Write::SetOwners { pod, .. } | Write::Relabel { pod, .. } => {
                ("FailedUpdate", format!("update Pod {}", pod.name()))
            }
            Write::DeletePod { pod } => ("FailedDelete", format!("delete Pod {}", pod.name())),
        };
        Failure {
            // A conflict only means that a cache was behind.
            reason: Some(reason).filter(|_| error.code() != Some(409)),
            message: format!("{attempt} in StatefulSet {} failed error: {error}", set.name()),
        }
    }
}

impl<'a> Survey<'a> {
    fn rolling_update(&self) -> &Value {
        self.set.at("spec.updateStrategy.rollingUpdate")
    }

    fn revision_for(&self, ordinal: i64) -> &Value {
        let kept = match self.rolling_update() {
            Value::Null if self.is_rolling() => self.set.at("status.currentReplicas"),
            rolling => &rolling["partition"],
        };
        if ordinal < self.slots.start + kept.int() { self.current } else { self.update }
    }

    /// The deletions that take a rolling update one step further.
    fn for_update(&self) -> Vec<Write<'a>> {
        if !self.is_rolling() {
            return Vec::new();
        }
        let rolling = self.rolling_update();
        let highest_first = (self.slots.start + rolling["partition"].int()..self.slots.end).rev();
        let mut pods = highest_first.map(|ordinal| self.pods.get(&ordinal).copied());
        // The first stage has deleted finished pods.
        let is_outdated =
            |pod: &&Value| pods::is_active(pod) && identity::revision_of(pod) != self.update.name();
        if rolling["maxUnavailable"].is_null() {
            let first = pods.find(|pod| pod.is_none_or(|pod| is_outdated(&pod) || !self.is_available(pod)));
            return first.flatten().filter(is_outdated).map_or_else(Vec::new, deletion);
        }
        let available = self.pods.range(self.slots.clone()).filter(|(_, pod)| self.is_available(pod)).count();
        let unavailable = count(replicas(self.set)) - available;
        let budget = count(resolve(&rolling["maxUnavailable"], replicas(self.set), Round::Down)).max(1);
        let outdated = pods.flatten().filter(is_outdated);
        // In parallel, a pod that is down anyway is replaced at no cost.
        let is_parallel = self.set.at("spec.podManagementPolicy") == "Parallel";
        let (free, costly): (Vec<_>, Vec<_>) =
            outdated.partition(|pod| is_parallel && !self.is_available(pod));
        free.into_iter()
            .chain(costly.into_iter().take(budget.saturating_sub(unavailable)))
            .flat_map(deletion)
            .collect()
    }
}
