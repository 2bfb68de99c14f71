//! A Deployment's counts and conditions.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use shakedown_objects::{Feature, Value, object};

use super::Rollout;
use crate::controllers::apps::replica_set::FAILURE;
use crate::controllers::apps::replicas;

pub(super) const PROGRESSING: &str = "Progressing";
const COMPLETE: &str = "NewReplicaSetAvailable";
const ADVANCED: &str = "ReplicaSetUpdated";
const TIMED_OUT: &str = "ProgressDeadlineExceeded";
const PAUSED: &str = "DeploymentPaused";

/// `None` if the Deployment has opted out, and then it has no `Progressing` condition.
fn deadline_seconds(deployment: &Value) -> Option<i64> {
    deployment.at("spec.progressDeadlineSeconds").as_int().filter(|seconds| *seconds != i64::from(i32::MAX))
}

fn progress(deployment: &Value) -> &str {
    deployment.condition(PROGRESSING)["reason"].text()
}

fn remove_condition(deployment: &mut Value, condition_type: &str) {
    if let Some(conditions) = deployment.at_mut("status.conditions").and_then(Value::as_list_mut) {
        conditions.retain(|condition| condition["type"] != condition_type);
    }
}

/// Renews a condition, which moves it to the end of the list.
fn renew_condition(deployment: &mut Value, condition_type: &str, status: &str, reason: &str, message: &str) {
    let (before, now) = (deployment.condition(condition_type), Value::from(shakedown_objects::now()));
    let condition = object! {
        "type" => condition_type,
        "status" => status,
        "reason" => reason,
        "message" => message,
        "lastUpdateTime" => &now,
        "lastTransitionTime" => if before["status"] == status { &before["lastTransitionTime"] } else { &now },
    };
    remove_condition(deployment, condition_type);
    deployment["status"]["conditions"].push(condition);
}

fn set_condition(deployment: &mut Value, condition_type: &str, status: &str, reason: &str, message: &str) {
    let before = deployment.condition(condition_type);
    if before["status"] != status || before["reason"] != reason {
        renew_condition(deployment, condition_type, status, reason, message);
    }
}

pub(super) fn set_progress(deployment: &mut Value, status: &str, reason: &str, message: &str) {
    if deadline_seconds(deployment).is_some() {
        set_condition(deployment, PROGRESSING, status, reason, message);
    }
}

/// A pause stops the clock of the deadline, and its end starts the clock anew.
pub(super) fn note_pause(deployment: &mut Value) {
    match (deployment.at("spec.paused").is_true(), progress(deployment)) {
        (_, TIMED_OUT) => {}
        (true, _) => set_progress(deployment, "Unknown", PAUSED, "Deployment is paused"),
        (false, PAUSED) => set_progress(deployment, "Unknown", "DeploymentResumed", "Deployment is resumed"),
        (false, _) => {}
    }
}

/// `None` if the clock is not running.
fn deadline(deployment: &Value) -> Option<Timestamp> {
    if matches!(progress(deployment), COMPLETE | TIMED_OUT | PAUSED) {
        return None;
    }
    let since: Timestamp = deployment.condition(PROGRESSING)["lastUpdateTime"].text().parse().ok()?;
    // The time was cut to the second.
    since.checked_add(SignedDuration::from_secs(deadline_seconds(deployment)? + 1)).ok()
}

pub(super) fn time_to_deadline(deployment: &Value) -> Option<Duration> {
    deadline(deployment)?.duration_since(shakedown_clock::now()).try_into().ok()
}

pub(super) fn is_complete(deployment: &Value, status: &Value) -> bool {
    ["replicas", "updatedReplicas", "availableReplicas"]
        .iter()
        .all(|part| status[*part].int() == replicas(deployment))
}

fn outdated(status: &Value) -> i64 {
    status["replicas"].int() - status["updatedReplicas"].int()
}

fn has_advanced(before: &Value, after: &Value) -> bool {
    let has_grown = |part: &str| after[part].int() > before[part].int();
    ["updatedReplicas", "readyReplicas", "availableReplicas"].into_iter().any(has_grown)
        || outdated(after) < outdated(before)
}

impl Rollout {
    /// The status with its counts and its `Available` condition brought up to date.
    pub(super) fn counted(&self) -> Value {
        let sum = |part: &str| self.sets().map(|set| set["status"][part].int()).sum::<i64>();
        let available = sum("availableReplicas");
        // A set that its controller has not yet seen has no pods.
        let terminating = |set: &Value| {
            set.at("status.terminatingReplicas")
                .as_int()
                .or(set.at("status.observedGeneration").is_null().then_some(0))
        };
        let terminating: Option<i64> = self.sets().map(terminating).sum();
        let status = object! {
            "terminatingReplicas" => terminating.filter(|_| Feature::DeploymentReplicaSetTerminatingReplicas.is_on()),
            "observedGeneration" => self.deployment.at("metadata.generation"),
            "replicas" => sum("replicas"),
            "updatedReplicas" => self.new.as_ref().map(|set| set.at("status.replicas")),
            "readyReplicas" => sum("readyReplicas"),
            "availableReplicas" => available,
            "unavailableReplicas" => (self.total() - available).max(0),
            "collisionCount" => self.deployment.at("status.collisionCount"),
            "conditions" => self.deployment.at("status.conditions"),
        };
        let (verdict, reason, message) = if available >= self.floor() {
            ("True", "MinimumReplicasAvailable", "Deployment has minimum availability.")
        } else {
            ("False", "MinimumReplicasUnavailable", "Deployment does not have minimum availability.")
        };
        let mut updated = object! { "status" => status };
        set_condition(&mut updated, "Available", verdict, reason, message);
        updated["status"].clone()
    }

    /// Like [`Rollout::counted`], with a verdict on the progress and with any failure of the sets.
    pub(super) fn judged(&self) -> Value {
        let (status, mut updated) = (self.counted(), self.deployment.clone());
        updated.set("status", &status);
        let subject = match &self.new {
            Some(set) => format!("ReplicaSet {:?}", set.name()),
            None => format!("Deployment {:?}", self.deployment.name()),
        };
        let is_rolling_out = progress(&updated) != COMPLETE || outdated(&status) != 0;
        if deadline_seconds(&updated).is_none() {
            remove_condition(&mut updated, PROGRESSING);
        } else if is_complete(&updated, &status) {
            set_progress(&mut updated, "True", COMPLETE, &format!("{subject} has successfully progressed."));
        } else if is_rolling_out && has_advanced(&self.deployment["status"], &status) {
            renew_condition(
                &mut updated,
                PROGRESSING,
                "True",
                ADVANCED,
                &format!("{subject} is progressing."),
            );
        } else if deadline(&updated).is_some_and(|deadline| deadline <= shakedown_clock::now()) {
            set_progress(&mut updated, "False", TIMED_OUT, &format!("{subject} has timed out progressing."));
        }
        match self.sets().rev().map(|set| set.condition(FAILURE)).find(|failure| failure.is_set()) {
            Some(failure) => {
                let [verdict, reason, message] =
                    ["status", "reason", "message"].map(|part| failure[part].text());
                set_condition(&mut updated, FAILURE, verdict, reason, message);
            }
            None => remove_condition(&mut updated, FAILURE),
        }
        updated["status"].clone()
    }
}
