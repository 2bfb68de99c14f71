//! The counts by which rollouts are limited and reported.

use shakedown_objects::{Feature, Value, names};

use crate::field::Field;
use crate::gated::Gated;

pub(super) const GATED: &[Gated] =
    &[("status.terminatingReplicas", Some(Feature::DeploymentReplicaSetTerminatingReplicas))];

/// The number in a count of pods or in a percentage, and 0 for anything else.
pub(super) fn magnitude(count: &Value) -> i64 {
    match count.text().strip_suffix('%') {
        Some(digits) if names::percent(count.text()).is_empty() => digits.parse().unwrap_or(i64::MAX),
        _ => count.int(),
    }
}

/// Checks a count of pods, which may be a percentage.
pub(super) fn validate_count(count: &Field) {
    if count.as_str().is_some() {
        count.check(names::percent);
    } else if count.int() < 0 {
        count.invalid("must be greater than or equal to 0");
    }
}

pub(super) fn validate_at_most_all(count: &Field) {
    if count.as_str().is_some() && magnitude(count) > 100 {
        count.invalid("must not be greater than 100%");
    }
}

/// Refuses any of the `parts` of a status that outnumbers the `whole`, which messages name as `called`.
pub(super) fn validate_within(status: &Field, parts: &[&str], whole: &str, called: &str) {
    for part in parts.iter().filter(|part| status[**part].int() > status[whole].int()) {
        status.child(part).invalid_number(format_args!("cannot be greater than {called}"));
    }
}

pub(super) fn validate_collisions(status: &Field, old: &Value) {
    let (count, before) = (status.child("collisionCount"), &old["status"]["collisionCount"]);
    if before.is_set() && (count.is_null() || count.int() < before.int()) {
        count.invalid_number("cannot be decremented");
    }
}
