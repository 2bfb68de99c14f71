//! Timestamps and durations.

use std::fmt;
use std::ops::RangeInclusive;

use jiff::SignedDuration;
use jiff::civil::DateTime;
use shakedown_objects::parse_duration;

pub(crate) const SECOND: i64 = 1_000_000_000;
pub(crate) const HOUR: i64 = 3600 * SECOND;
const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
/// The years 1 to 9999, the last day of which a `jiff::Timestamp` cannot hold.
const SECONDS: RangeInclusive<i64> = -62_135_596_800..=253_402_300_799;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Timestamp {
    /// Since 1970.
    pub seconds: i64,
    fraction: i32,
    /// The offset from UTC that it was written with, in seconds.
    offset: i32,
}

impl Timestamp {
    pub fn from_seconds(seconds: i64) -> Timestamp {
        Timestamp { seconds, fraction: 0, offset: 0 }
    }

    /// RFC 3339.
    pub fn parse(text: &str) -> Option<Timestamp> {
        let has_shape = |text: &str, shape: &str| {
            let fits = |(given, wanted): (u8, u8)| {
                if wanted == b'0' { given.is_ascii_digit() } else { given == wanted }
            };
            text.len() == shape.len() && text.bytes().zip(shape.bytes()).all(fits)
        };
        let (local, offset) = match text.strip_suffix('Z') {
            Some(local) => (local, 0),
            None => {
                let (local, zone) = text.split_at_checked(text.len().checked_sub(6)?)?;
                let sign =
                    [("+00:00", 1), ("-00:00", -1)].iter().find(|(shape, _)| has_shape(zone, shape))?.1;
                let (hours, minutes) = (zone[1..3].parse::<i32>().ok()?, zone[4..].parse::<i32>().ok()?);
                (local, (hours <= 24 && minutes <= 60).then_some(sign * (hours * 3600 + minutes * 60))?)
            }
        };
        let (whole, fraction) = local.split_once(['.', ',']).unwrap_or((local, "0"));
        let is_fraction = !fraction.is_empty() && fraction.bytes().all(|digit| digit.is_ascii_digit());
        if !is_fraction || !has_shape(whole, "0000-00-00T00:00:00") || whole.ends_with(":60") {
            return None;
        }
        let seconds = whole.parse::<DateTime>().ok()?.duration_since(EPOCH).as_secs() - i64::from(offset);
        Some(Timestamp { seconds, fraction: format!("{fraction:0<9.9}").parse().ok()?, offset })
    }

    pub fn nanoseconds(self) -> i128 {
        i128::from(self.seconds) * i128::from(SECOND) + i128::from(self.fraction)
    }

    pub fn is_zero(self) -> bool {
        (self.seconds, self.fraction) == (*SECONDS.start(), 0)
    }

    pub fn shifted(self, nanoseconds: i128) -> Result<Timestamp, String> {
        let sum = self.nanoseconds() + nanoseconds;
        let seconds =
            i64::try_from(sum.div_euclid(SECOND.into())).ok().filter(|seconds| SECONDS.contains(seconds));
        let fraction = sum.rem_euclid(SECOND.into()) as i32;
        Ok(Timestamp { seconds: seconds.ok_or("timestamp overflow")?, fraction, ..self })
    }

    pub fn at_offset(self, offset: i64) -> DateTime {
        EPOCH.saturating_add(SignedDuration::new(self.seconds + offset, self.fraction))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.at_offset(self.offset.into()).fmt(formatter)?;
        let (sign, minutes) = (if self.offset < 0 { '-' } else { '+' }, self.offset.abs() / 60);
        match minutes {
            0 => formatter.write_str("Z"),
            _ => write!(formatter, "{sign}{:02}:{:02}", minutes / 60, minutes % 60),
        }
    }
}

/// Splits off the longest start whose characters all fit.
fn split_while(text: &str, fits: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|character| !fits(character)).unwrap_or(text.len()))
}

/// A duration as Go writes it.
pub(crate) fn nanoseconds(text: &str) -> Option<i64> {
    parse_duration(text).ok()?.as_nanos().try_into().ok()
}

/// A schema's `duration` format, which also takes the likes of `3 days`.
pub(crate) fn parse_loose_duration(text: &str) -> Option<i64> {
    const UNITS: [(&[&str], &str, i64); 8] = [
        (&["ns"], "nano", 1),
        (&["us", "µs"], "micro", 1_000),
        (&["ms"], "milli", 1_000_000),
        (&["s"], "sec", SECOND),
        (&["m"], "min", 60 * SECOND),
        (&["h", "hr"], "hour", HOUR),
        (&["d"], "day", 24 * HOUR),
        (&["w", "wk"], "week", 7 * 24 * HOUR),
    ];
    nanoseconds(text).or_else(|| {
        let (mut total, mut rest) = (None, text);
        while let Some(start) = rest.find(|character: char| character.is_ascii_digit()) {
            let (count, after) = split_while(&rest[start..], |character| character.is_ascii_digit());
            let (word, after) =
                split_while(after.trim_ascii_start(), |letter| letter.is_ascii_alphabetic() || letter == 'µ');
            let word = word.to_ascii_lowercase();
            if let Some((.., unit)) =
                UNITS.iter().find(|(short, long, _)| short.contains(&&*word) || word.starts_with(long))
            {
                total = Some(count.parse::<i64>().ok()?.wrapping_mul(*unit).wrapping_add(total.unwrap_or(0)));
            }
            rest = after;
        }
        total
    })
}
