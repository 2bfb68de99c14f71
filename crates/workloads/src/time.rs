//! The times that objects hold.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use shakedown_objects::Value;

pub(crate) fn time_of(field: &Value) -> Option<Timestamp> {
    field.as_str()?.parse().ok()
}

/// How long until `seconds` after `start`, or `None` if that has passed.
pub(crate) fn time_left(start: Timestamp, seconds: i64) -> Option<Duration> {
    let left =
        SignedDuration::from_secs(seconds).saturating_sub(shakedown_clock::now().duration_since(start));
    left.is_positive().then(|| left.unsigned_abs())
}
