//! The workloads that keep pods running.

pub(super) mod daemon_set;
pub(super) mod deployment;
mod hash;
mod history;
pub(super) mod replica_set;
pub(super) mod reporting;
pub(super) mod stateful_set;

use std::time::Duration;

use shakedown_objects::Value;

use crate::pods;
use crate::runtime::{Key, Queue};

#[derive(Clone, Copy)]
pub(super) enum Round {
    Down,
    Up,
}

/// A count of pods, which may be a percentage of `total`.
pub(super) fn resolve(count: &Value, total: i64, round: Round) -> i64 {
    let Some(percent) = count.text().strip_suffix('%') else { return count.int() };
    let hundredths = percent.parse::<i32>().map_or(0, i64::from) * total;
    match round {
        Round::Down => hundredths / 100,
        Round::Up => (hundredths + 99) / 100,
    }
}

fn replicas(workload: &Value) -> i64 {
    workload["spec"]["replicas"].int()
}

fn min_ready_seconds(workload: &Value) -> i64 {
    workload["spec"]["minReadySeconds"].int()
}

/// A number as a count of things, of which there are never fewer than none.
fn count(number: i64) -> usize {
    usize::try_from(number).unwrap_or(0)
}

/// No event tells that a ready pod has become available, so this queues the workload for the next such moment.
/// Call it before availability is judged, or a pod may slip between the two.
fn queue_when_available(queue: &Queue, workload: &Value, pods: &[Value]) {
    let seconds = min_ready_seconds(workload);
    if seconds == 0 {
        return;
    }
    let waits = pods.iter().filter_map(|pod| pods::time_until_available(pod, seconds));
    if let Some(wait) = waits.filter(|wait| *wait > Duration::ZERO).min() {
        queue.add_after(Key::of(workload), wait);
    }
}
