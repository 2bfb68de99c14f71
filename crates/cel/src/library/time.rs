//! The functions of timestamps and durations.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use shakedown_objects::quoted;

use super::Table;
use crate::cost::Cost;
use crate::scalars::time::{HOUR, SECOND, Timestamp, nanoseconds};
use crate::value::{NO_OVERLOAD, Outcome, Val, refusal};

pub(super) fn declare(table: &mut Table) {
    macro_rules! getter {
        ($name:literal, $read:expr) => {
            let signatures = "timestamp.() -> int; timestamp.(string) -> int";
            table.add($name, signatures, Cost::Unit, |arguments| {
                local_time(arguments).map($read).map(Val::Int)
            });
        };
        ($name:literal, $read:expr, $unit:expr) => {
            getter!($name, $read);
            table.add($name, "duration.() -> int", Cost::Unit, |arguments| match arguments[0] {
                Val::Duration(nanoseconds) => Ok(Val::Int(nanoseconds / $unit)),
                _ => Err(NO_OVERLOAD.into()),
            });
        };
    }
    getter!("getFullYear", |time| time.year().into());
    getter!("getMonth", |time| i64::from(time.month()) - 1);
    getter!("getDayOfYear", |time| i64::from(time.day_of_year()) - 1);
    getter!("getDayOfMonth", |time| i64::from(time.day()) - 1);
    getter!("getDate", |time| time.day().into());
    getter!("getDayOfWeek", |time| time.weekday().to_sunday_zero_offset().into());
    getter!("getHours", |time| time.hour().into(), HOUR);
    getter!("getMinutes", |time| time.minute().into(), 60 * SECOND);
    getter!("getSeconds", |time| time.second().into(), SECOND);
    getter!("getMilliseconds", |time| time.millisecond().into(), 1_000_000);
}

/// The time in the zone that the second argument names, or else in UTC.
fn local_time(arguments: &[Val]) -> Result<DateTime, String> {
    let Val::Timestamp(time) = arguments[0] else { return Err(NO_OVERLOAD.into()) };
    let zone = arguments.get(1).map_or("", Val::text);
    let number = |digits: &str| {
        digits
            .parse::<i32>()
            .map(i64::from)
            .map_err(|_| format!("strconv.Atoi: parsing {}: invalid syntax", quoted(digits)))
    };
    let offset = match zone.split_once(':') {
        Some((hours, minutes)) => {
            number(hours)? * 3600 + number(minutes)? * if zone.starts_with('-') { -60 } else { 60 }
        }
        None if matches!(zone, "" | "UTC" | "Local") => 0,
        None => {
            let rules = TimeZone::get(zone).ok().filter(|rules| rules.iana_name() == Some(zone));
            let instant = jiff::Timestamp::from_second(time.seconds).unwrap_or(jiff::Timestamp::MAX);
            rules.ok_or_else(|| format!("unknown time zone {zone}"))?.to_offset(instant).seconds().into()
        }
    };
    Ok(time.at_offset(offset))
}

pub(crate) fn to_duration(value: &Val) -> Outcome {
    match value {
        Val::Duration(_) => Ok(value.clone()),
        _ => nanoseconds(value.text())
            .map(Val::Duration)
            .ok_or_else(|| refusal(value, "google.protobuf.Duration")),
    }
}

pub(crate) fn to_timestamp(value: &Val) -> Outcome {
    let time = match *value {
        Val::Timestamp(time) => Some(time),
        Val::Int(seconds) => Some(Timestamp::from_seconds(seconds)),
        _ => Timestamp::parse(value.text()),
    };
    time.ok_or_else(|| refusal(value, "google.protobuf.Timestamp"))?.shifted(0).map(Val::Timestamp)
}
