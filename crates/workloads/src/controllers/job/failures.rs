//! What a failed pod means for its Job: the pod failure policy, and how long its replacement waits.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use shakedown_objects::Value;

use crate::pods;
use crate::time::{time_left, time_of};

pub(super) const COUNTED_FAILURES: &str = "batch.kubernetes.io/job-index-failure-count";
pub(super) const IGNORED_FAILURES: &str = "batch.kubernetes.io/job-index-ignored-failure-count";
const FIRST_BACKOFF_SECONDS: i64 = 10;
const LONGEST_BACKOFF_SECONDS: i64 = 600;

/// Whether a terminating pod keeps its place until it has ended.
pub(super) fn waits_for_termination(job: &Value) -> bool {
    job.at("spec.podReplacementPolicy") == "Failed" || job.at("spec.podFailurePolicy").is_set()
}

pub(super) fn has_failed(job: &Value, pod: &Value) -> bool {
    match pods::phase(pod) {
        "Failed" => true,
        "Succeeded" => false,
        _ => pod.is_being_deleted() && !waits_for_termination(job),
    }
}

pub(super) fn container_statuses(pod: &Value) -> impl Iterator<Item = &Value> {
    ["containerStatuses", "initContainerStatuses"].into_iter().flat_map(|list| pod["status"][list].items())
}

/// The action of the first rule of the pod failure policy that matches, and why it does.
pub(super) fn matching_rule<'a>(job: &'a Value, pod: &Value) -> Option<(&'a str, String)> {
    let name = || format!("{}/{}", pod.namespace(), pod.name());
    job.at("spec.podFailurePolicy.rules").items().iter().enumerate().find_map(|(index, rule)| {
        let codes = &rule["onExitCodes"];
        let by_exit_code = container_statuses(pod).filter(|_| codes.is_set()).find_map(|container| {
            let code = container.at("state.terminated.exitCode");
            let matches = code.int() != 0
                && (codes["containerName"].is_null() || codes["containerName"] == container["name"])
                && codes["values"].items().contains(code) == (codes["operator"] == "In");
            matches.then(|| {
                format!(
                    "Container {} for pod {} failed with exit code {code}",
                    container["name"].text(),
                    name()
                )
            })
        });
        let cause = by_exit_code.or_else(|| {
            let mut patterns = rule["onPodConditions"].items().iter();
            let met = patterns
                .find(|pattern| pod.condition(pattern["type"].text())["status"] == pattern["status"])?;
            Some(format!("Pod {} has condition {}", name(), met["type"].text()))
        })?;
        let action = rule["action"].text();
        Some((action, format!("{cause} matching {action} rule at index {index}")))
    })
}

pub(super) fn action<'a>(job: &'a Value, pod: &Value) -> &'a str {
    matching_rule(job, pod).map_or("Count", |(action, _)| action)
}

/// How often the pod's index had failed before the pod was made: `[counted, ignored]`.
pub(super) fn earlier_failures(pod: &Value) -> [i64; 2] {
    [COUNTED_FAILURES, IGNORED_FAILURES]
        .map(|key| pod.annotations()[key].text().parse::<u32>().unwrap_or(0).into())
}

pub(super) fn finish_time(pod: &Value) -> Option<Timestamp> {
    let containers = pod.at("status.containerStatuses").items().iter();
    let ends: Option<Vec<_>> =
        containers.map(|container| time_of(container.at("state.terminated.finishedAt"))).collect();
    let (ready, metadata) = (pod.condition("Ready"), &pod["metadata"]);
    let grace = SignedDuration::from_secs(metadata["deletionGracePeriodSeconds"].int());
    ends.and_then(|ends| ends.into_iter().max())
        .or_else(|| time_of(&ready["lastTransitionTime"]).filter(|_| ready["status"] == "False"))
        .or_else(|| time_of(&metadata["deletionTimestamp"])?.checked_sub(grace).ok())
        .or_else(|| time_of(&metadata["creationTimestamp"]))
}

/// The failures since the last success. It is kept in memory, since failed pods may be deleted.
#[derive(Clone, Copy, Default)]
pub(super) struct Backoff {
    failures: i64,
    last: Option<Timestamp>,
}

impl Backoff {
    /// For the index of a pod that has failed.
    pub fn after(pod: &Value) -> Self {
        Backoff { failures: earlier_failures(pod).iter().sum::<i64>() + 1, last: finish_time(pod) }
    }

    pub fn with(self, newly_ended: &[&Value]) -> Self {
        let mut ends: Vec<_> =
            newly_ended.iter().map(|pod| (finish_time(pod), pods::phase(pod) != "Succeeded")).collect();
        ends.sort();
        ends.into_iter().fold(self, |backoff, (last, failed)| {
            if failed { Backoff { failures: backoff.failures + 1, last } } else { Backoff::default() }
        })
    }

    pub fn time_left(self) -> Option<Duration> {
        let doublings = (self.failures - 1).clamp(0, 16);
        time_left(self.last?, LONGEST_BACKOFF_SECONDS.min(FIRST_BACKOFF_SECONDS << doublings))
    }
}
