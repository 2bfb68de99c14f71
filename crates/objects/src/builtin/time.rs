//! Times, read as strictly as Go reads RFC 3339 and refused in its words.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, date};
use smol_str::format_smolstr;

use crate::{Str, Value, quoted};

const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);
/// Go's zero time, which JSON shows as null.
const ZERO: [&str; 2] = ["0001-01-01T00:00:00Z", "0001-01-01T00:00:00.000000Z"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Precision {
    Seconds,
    Microseconds,
}

/// The time since 1970. Unlike a [`jiff::Timestamp`], it reaches the last day of the year 9999.
pub(crate) fn parse(text: &str, precision: Precision) -> Result<SignedDuration, String> {
    let mut reader = Reader { text, rest: text, precision };
    let year = reader.number("2006", 4, "", 0..=9999)?;
    reader.literal("-")?;
    let month = reader.number("01", 2, "month", 1..=12)?;
    reader.literal("-")?;
    let day = reader.number("02", 2, "", 0..=99)?;
    reader.literal("T")?;
    let hour = reader.number("15", leading_digits(reader.rest).clamp(1, 2), "hour", 0..=23)?;
    reader.literal(":")?;
    let minute = reader.number("04", 2, "minute", 0..=59)?;
    reader.literal(":")?;
    let second = reader.number("05", 2, "second", 0..=59)?;
    let nanoseconds = reader.fraction()?;
    let offset = reader.offset()?;
    if !reader.rest.is_empty() {
        return Err(reader.problem(&format!("extra text: {}", quoted(reader.rest))));
    }
    let day =
        Date::new(year as i16, month as i8, day as i8).map_err(|_| reader.problem("day out of range"))?;
    let local = day.at(hour as i8, minute as i8, second as i8, nanoseconds);
    Ok(local.duration_since(EPOCH) - SignedDuration::from_mins(offset.into()))
}

/// The JSON form of the time that `text` spells, or `None` if that is `text` itself.
pub(super) fn respell(text: &str, precision: Precision) -> Result<Option<Value>, String> {
    let time = parse(text, precision)?;
    let usual = ZERO[precision as usize];
    let has_usual_layout = text.len() == usual.len()
        && text.bytes().zip(usual.bytes()).all(|(byte, model)| byte == model || model.is_ascii_digit());
    if has_usual_layout && text != usual {
        return Ok(None);
    }
    let written = format(time, precision);
    written.map(Some).ok_or_else(|| format!("parsing time {}: year out of range", quoted(text)))
}

/// The JSON form, or `None` beyond the years that RFC 3339 has.
pub(crate) fn format(since_epoch: SignedDuration, precision: Precision) -> Option<Value> {
    let time = EPOCH.checked_add(since_epoch).ok().filter(|time| time.year() >= 0)?;
    let text: Str = match precision {
        Precision::Seconds => format_smolstr!("{time:.0}Z"),
        Precision::Microseconds => format_smolstr!("{time:.6}Z"),
    };
    Some(if ZERO.contains(&text.as_str()) { Value::Null } else { text.into() })
}

fn leading_digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

struct Reader<'a> {
    text: &'a str,
    rest: &'a str,
    precision: Precision,
}

impl Reader<'_> {
    fn literal(&mut self, expected: &str) -> Result<(), String> {
        self.rest = self.rest.strip_prefix(expected).ok_or_else(|| self.mismatch(expected))?;
        Ok(())
    }

    fn number(
        &mut self,
        layout: &str,
        width: usize,
        name: &str,
        range: std::ops::RangeInclusive<i32>,
    ) -> Result<i32, String> {
        let number = digits(self.rest, width).ok_or_else(|| self.mismatch(layout))?;
        self.rest = &self.rest[width..];
        if range.contains(&number) { Ok(number) } else { Err(self.problem(&format!("{name} out of range"))) }
    }

    /// In nanoseconds. Microseconds must have their six digits; seconds may have any number.
    fn fraction(&mut self) -> Result<i32, String> {
        let after_point = self.rest.strip_prefix(['.', ',']).unwrap_or("");
        let width = match (self.precision, leading_digits(after_point)) {
            (Precision::Microseconds, ..6) => return Err(self.mismatch(".000000")),
            (Precision::Microseconds, _) => 6,
            (Precision::Seconds, 0) => return Ok(0),
            (Precision::Seconds, width) => width,
        };
        self.rest = &after_point[width..];
        let kept = width.min(9);
        Ok(digits(after_point, kept).unwrap_or(0) * 10i32.pow(9 - kept as u32))
    }

    /// In minutes east of UTC.
    fn offset(&mut self) -> Result<i32, String> {
        if let Some(rest) = self.rest.strip_prefix('Z') {
            self.rest = rest;
            return Ok(0);
        }
        let parts = self
            .rest
            .strip_prefix(['+', '-'])
            .and_then(|zone| Some((digits(zone, 2)?, digits(zone[2..].strip_prefix(':')?, 2)?)));
        let (hours, minutes) = parts.ok_or_else(|| self.mismatch("Z07:00"))?;
        if hours > 24 || minutes > 60 {
            let part = if minutes > 60 { "minute" } else { "hour" };
            return Err(self.problem(&format!("time zone offset {part} out of range")));
        }
        let sign = if self.rest.starts_with('-') { -1 } else { 1 };
        self.rest = &self.rest["+00:00".len()..];
        Ok(sign * (hours * 60 + minutes))
    }

    fn mismatch(&self, expected: &str) -> String {
        let fraction = if self.precision == Precision::Microseconds { ".000000" } else { "" };
        let (text, rest) = (quoted(self.text), quoted(self.rest));
        format!(
            r#"parsing time {text} as "2006-01-02T15:04:05{fraction}Z07:00": cannot parse {rest} as "{expected}""#
        )
    }

    fn problem(&self, problem: &str) -> String {
        format!("parsing time {}: {problem}", quoted(self.text))
    }
}

/// The number that the first `width` bytes spell, if they are digits.
fn digits(text: &str, width: usize) -> Option<i32> {
    text.get(..width).filter(|digits| leading_digits(digits) == width)?.parse().ok()
}
