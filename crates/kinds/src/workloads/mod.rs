//! Pods, and the kinds that make, scale and protect them.

mod autoscaler;
mod cron_job;
mod daemon_set;
mod deployment;
mod disruption_budget;
mod job;
pub mod pod;
mod replica_set;
mod revision;
mod rollout;
mod runtime_class;
pub mod schedule;
mod stateful_set;
mod template;

use shakedown_objects::{Value, names};

use crate::Strategy;
use crate::field::Field;
use crate::platform::quantity;

pub(crate) fn strategy(api_version: &str, kind: &str) -> Option<&'static dyn Strategy> {
    Some(match (api_version, kind) {
        ("v1", "Pod") => &pod::Pod,
        ("v1", "PodTemplate") => &template::PodTemplate,
        ("v1", "ReplicationController") => &replica_set::ReplicaSet::Controller,
        ("apps/v1", "ReplicaSet") => &replica_set::ReplicaSet::Set,
        ("apps/v1", "Deployment") => &deployment::Deployment,
        ("apps/v1", "StatefulSet") => &stateful_set::StatefulSet,
        ("apps/v1", "DaemonSet") => &daemon_set::DaemonSet,
        ("apps/v1", "ControllerRevision") => &revision::ControllerRevision,
        ("batch/v1", "Job") => &job::Job,
        ("batch/v1", "CronJob") => &cron_job::CronJob,
        ("autoscaling/v1", "HorizontalPodAutoscaler") => &autoscaler::Autoscaler::V1,
        ("autoscaling/v2", "HorizontalPodAutoscaler") => &autoscaler::Autoscaler::V2,
        ("policy/v1", "PodDisruptionBudget") => &disruption_budget::PodDisruptionBudget,
        ("node.k8s.io/v1", "RuntimeClass") => &runtime_class::RuntimeClass,
        _ => return None,
    })
}

/// Whether two parts of a spec mean the same, as they do when they differ only in how amounts are spelt.
fn same(left: &Value, right: &Value) -> bool {
    match (left, right) {
        _ if left == right => true,
        (Value::List(left), Value::List(right)) => {
            left.len() == right.len() && left.iter().zip(right.iter()).all(|(left, right)| same(left, right))
        }
        (Value::Map(left), Value::Map(right)) => {
            let same_amount = |((_, left), (_, right))| quantity(left) == quantity(right);
            left.keys().eq(right.keys())
                && left.iter().zip(right.iter()).all(|((key, left), (_, right))| match key.as_str() {
                    "requests" | "limits" | "overhead" => {
                        left.as_map()
                            .zip(right.as_map())
                            .is_some_and(|(left, right)| left.keys().eq(right.keys()))
                            && left.entries().zip(right.entries()).all(same_amount)
                    }
                    _ => same(left, right),
                })
        }
        _ => false,
    }
}

fn warn_about_name(object: &Field, used_in: &str) {
    let complaints = names::dns_label(object.name());
    if !complaints.is_empty() {
        object.child("metadata.name").warn(format_args!(
            "this is used in {used_in}, which can result in surprising behavior; a DNS label is recommended: [{}]",
            complaints.join(" ")
        ));
    }
}
