//! Masks for the times, UIDs and generated names that differ from run to run.

use std::borrow::Cow;
use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::civil::Date;
use regex::{Captures, Regex};
use shakedown_objects::Value;

pub(crate) const TIME: &str = "<time>";
const GENERATED_SUFFIX_LENGTH: usize = 5;
/// The fewest that a date or a UID has.
const FEWEST_DIGITS: usize = 8;
const DAY: i64 = 24 * 60 * 60;
/// A time that comes from the clock lies between yesterday and the end of a long-lived certificate.
const FROM_THE_CLOCK: std::ops::Range<i64> = -2 * DAY..3700 * DAY;

static VOLATILE: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"(?<time>\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?)",
        r"(?<uid>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})",
        r"(?<year>2\d{3})[-_./]?(?<month>0[1-9]|1[0-2])[-_./]?(?<day>[0-3]\d)(?:[-_.Tt ]?\d\d(?:[-_.:]?\d\d){0,2}\d*[Zz]?)?",
        r"\d{8,}(?:\.\d+)?",
    ];
    Regex::new(&format!("(?-u){}", forms.join("|"))).expect("the pattern is valid")
});

/// Knows what the clock showed when an object was made, and so which numbers and dates in it come from the clock.
///
/// A date in the tag of an image lies further back, and stays.
#[derive(Clone, Copy)]
pub(crate) struct Clock<'a>(pub &'a Value);

impl Clock<'_> {
    fn showed(self, seconds: i64) -> bool {
        let made = self.0["metadata"]["creationTimestamp"].text().parse::<Timestamp>();
        made.is_ok_and(|made| FROM_THE_CLOCK.contains(&(seconds - made.as_second())))
    }

    /// Whether a number counts minutes, seconds or their fractions since 1970.
    pub fn is_a_time(self, number: i64) -> bool {
        // Sizes are round, and times next to never.
        let is_round = number % (1 << 20) == 0 || number < 10i64.pow(10) && number % 100_000 == 0;
        let seconds = [1, 1000, 1_000_000, 1_000_000_000].map(|parts| number / parts);
        number >= 10i64.pow(FEWEST_DIGITS as u32 - 1)
            && !is_round
            && seconds
                .into_iter()
                .chain(number.checked_mul(60))
                .any(|seconds| seconds < 1 << 40 && self.showed(seconds))
    }

    fn is_a_date(self, found: &Captures) -> Option<bool> {
        let part = |name: &str| found.name(name)?.as_str().parse::<i16>().ok();
        let date = Date::new(part("year")?, part("month")? as i8, part("day")? as i8).ok()?;
        Some(self.showed(date.duration_since(Date::constant(1970, 1, 1)).as_secs()))
    }

    /// `name_of` says what a UID stands for.
    pub fn mask<'a>(self, text: &'a str, name_of: impl Fn(&str) -> Option<String>) -> Cow<'a, str> {
        // Nearly every text is told apart by this, at a fraction of the pattern's cost.
        if text.bytes().filter(u8::is_ascii_digit).count() < FEWEST_DIGITS && text.matches('-').count() < 4 {
            return text.into();
        }
        VOLATILE.replace_all(text, |found: &Captures| {
            let is_a_number =
                || found[0].split('.').next()?.parse().ok().map(|number| self.is_a_time(number));
            match found.name("uid") {
                Some(uid) => name_of(uid.as_str()).unwrap_or_else(|| "<uid>".to_owned()),
                None if found.name("time").is_some() => TIME.to_owned(),
                None if self.is_a_date(found) == Some(true) || is_a_number() == Some(true) => TIME.to_owned(),
                None => found[0].to_owned(),
            }
        })
    }
}

/// The name without what differs from run to run: `web-*` for a generated one.
pub(crate) fn stable_name(object: &Value) -> String {
    let (name, prefix) = (object.name(), object["metadata"]["generateName"].text());
    let stem = name.get(..name.len().saturating_sub(GENERATED_SUFFIX_LENGTH)).unwrap_or("");
    // A long prefix is cut short to make room for the suffix.
    let generated = !stem.is_empty() && (stem == prefix || (name.len() == 63 && prefix.starts_with(stem)));
    Clock(object).mask(&if generated { format!("{stem}*") } else { name.to_owned() }, |_| None).into_owned()
}

#[cfg(test)]
mod tests {
    use shakedown_objects::yaml;

    use super::*;

    fn stable(name: &str) -> String {
        let metadata =
            format!("name: '{name}', generateName: web-, creationTimestamp: '2027-01-01T05:44:00Z'");
        stable_name(&yaml::parse(&format!("metadata: {{{metadata}}}")).unwrap())
    }

    #[test]
    fn only_a_generated_name_loses_its_suffix() {
        assert_eq!([stable("web-x7k2p"), stable("web-0")], ["web-*", "web-0"]);
    }

    #[test]
    fn what_comes_from_the_clock_is_masked_and_other_numbers_stay() {
        let times = [
            "20270101-054400",
            "20270101054400",
            "2027-01-01t05-44",
            "2027.04.01",
            "1798782241",
            "1798782241123.5",
            "29979704",
        ];
        for time in times {
            assert_eq!(stable(&format!("a-{time}-b")), "a-<time>-b", "{time}");
        }
        for other in
            ["2024-01-01", "20240101", "1073741824", "2147483647", "2000000000", "1879048192", "12345678"]
        {
            assert_eq!(stable(&format!("a-{other}")), format!("a-{other}"));
        }
    }
}
