//! Which pods a running Job gains or loses.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::time::Duration;

use shakedown_objects::{Value, object};

use super::failures::{self, Backoff, COUNTED_FAILURES, IGNORED_FAILURES};
use super::progress::{Progress, index_of, is_indexed};
use super::{COMPLETION_INDEX, TRACKING};
use crate::children::pod_from_template;
use crate::pods;

const MOST_CREATED_PER_SYNC: i64 = 500;
/// A name has at most 63 characters, of which the server adds five.
const LONGEST_PREFIX: usize = 58;

#[derive(Default)]
pub(super) struct Plan<'a> {
    pub create: Vec<Value>,
    pub delete: Vec<&'a Value>,
    /// How long until a pod that is held back may be made.
    pub wait: Option<Duration>,
}

impl<'a> Plan<'a> {
    pub fn new(progress: &Progress<'a>, backoff: Backoff) -> Self {
        let (job, spec) = (progress.job, &progress.job["spec"]);
        let (active, parallelism) = (progress.active.len() as i64, spec["parallelism"].int());
        let wanted = match spec["completions"].as_int() {
            _ if spec["suspend"].is_true() => 0,
            Some(completions) => parallelism.min(completions - progress.succeeded).max(0),
            // The first success says that the work has run out.
            None if progress.succeeded > 0 => active,
            None => parallelism,
        };
        let delete = surplus(progress, wanted as usize);
        let leaving = if failures::waits_for_termination(job) { &progress.terminating[..] } else { &[] };
        let lacking = (wanted - active - leaving.len() as i64).clamp(0, MOST_CREATED_PER_SYNC) as usize;
        if !delete.is_empty() || lacking == 0 {
            return Plan { delete, ..Plan::default() };
        }
        if let Some(wait) = backoff.time_left().filter(|_| spec["backoffLimitPerIndex"].is_null()) {
            return Plan { wait: Some(wait), ..Plan::default() };
        }
        if !is_indexed(job) {
            return Plan { create: vec![pod_of(job); lacking], ..Plan::default() };
        }

        let taken: HashSet<_> =
            progress.active.iter().chain(leaving).filter_map(|pod| index_of(job, pod)).collect();
        let open = progress.completed_indexes.missing(spec["completions"].int());
        let mut plan = Plan::default();
        for index in open
            .filter(|index| !taken.contains(index) && !progress.failed_indexes.contains(*index))
            .take(lacking)
        {
            let failed = progress.to_retry.get(&index).copied();
            match failed.and_then(|pod| Backoff::after(pod).time_left()) {
                Some(wait) => plan.wait = plan.wait.into_iter().chain([wait]).min(),
                None => plan.create.push(indexed_pod_of(job, index, failed)),
            }
        }
        plan
    }
}

/// The pods without an index of their own, and then those that have come least far.
fn surplus<'a>(progress: &Progress<'a>, wanted: usize) -> Vec<&'a Value> {
    let mut pods = progress.active.clone();
    pods.sort_by_cached_key(|pod| {
        let come_so_far =
            (!pod.at("spec.nodeName").is_empty(), pods::phase(pod) == "Running", pods::is_ready(pod));
        (Reverse(come_so_far), pod.at("metadata.creationTimestamp").text())
    });
    let mut seen = HashSet::new();
    let (useful, mut surplus): (Vec<_>, Vec<_>) = pods.into_iter().partition(|pod| {
        !is_indexed(progress.job) || index_of(progress.job, pod).is_some_and(|index| seen.insert(index))
    });
    surplus.extend(useful.into_iter().skip(wanted));
    surplus
}

fn pod_of(job: &Value) -> Value {
    let mut pod = pod_from_template(job, job.at("spec.template"));
    if !super::is_tracked(&pod) {
        pod["metadata"]["finalizers"].push(TRACKING);
    }
    pod
}

fn indexed_pod_of(job: &Value, index: i64, replaced: Option<&Value>) -> Value {
    let (mut pod, suffix) = (pod_of(job), format!("-{index}-"));
    let metadata = &mut pod["metadata"];
    metadata.set("generateName", format!("{:.*}{suffix}", LONGEST_PREFIX - suffix.len(), job.name()));
    metadata["labels"].set(COMPLETION_INDEX, index.to_string());
    metadata["annotations"].set(COMPLETION_INDEX, index.to_string());
    if job.at("spec.backoffLimitPerIndex").is_set() {
        let [counted, ignored] = replaced.map_or([0, 0], |pod| match failures::earlier_failures(pod) {
            [counted, ignored] if failures::action(job, pod) == "Ignore" => [counted, ignored + 1],
            [counted, ignored] => [counted + 1, ignored],
        });
        metadata["annotations"].set(COUNTED_FAILURES, counted.to_string());
        metadata["annotations"].set(IGNORED_FAILURES, (ignored > 0).then(|| ignored.to_string()));
    }

    pod["spec"].set("hostname", format!("{}-{index}", job.name()));
    let source =
        object! { "fieldRef" => object! { "fieldPath" => format!("metadata.labels['{COMPLETION_INDEX}']") } };
    let variable = object! { "name" => "JOB_COMPLETION_INDEX", "valueFrom" => source };
    for list in ["spec.initContainers", "spec.containers"] {
        for container in pod.each_mut(list) {
            if container["env"].items().iter().all(|present| present["name"] != variable["name"]) {
                container["env"].push(&variable);
            }
        }
    }
    pod
}
