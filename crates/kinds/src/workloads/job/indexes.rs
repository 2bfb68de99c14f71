//! Sets of completion indexes, written as in `1,3-5`.

use std::ops::RangeInclusive;

use shakedown_objects::quoted;

/// The ranges, which must rise and stay below `completions`.
pub(super) fn parse(text: &str, completions: i64) -> Result<Vec<RangeInclusive<i64>>, String> {
    let mut previous = None;
    let mut read = |digits: &str| {
        let index: i64 = digits
            .parse()
            .map_err(|_| format!("cannot convert string to integer for index: {}", quoted(digits)))?;
        if index >= completions {
            return Err(format!("too large index: {}", quoted(digits)));
        }
        match previous.replace(index) {
            Some(previous) if previous >= index => {
                Err(format!("non-increasing order, previous: {previous}, current: {index}"))
            }
            _ => Ok(index),
        }
    };
    let ranges = text.split(',').filter(|_| !text.is_empty()).map(|range| match range.split_once('-') {
        None => read(range).map(|index| index..=index),
        Some((_, last)) if last.contains('-') => Err(format!(
            "the fragment {} violates the requirement that an index interval can have at most two parts separated by '-'",
            quoted(range)
        )),
        Some((first, last)) => Ok(read(first)?..=read(last)?),
    });
    ranges.collect()
}

/// The lowest index that two sets share.
pub(super) fn overlap(left: &[RangeInclusive<i64>], right: &[RangeInclusive<i64>]) -> Option<i64> {
    left.iter().find_map(|range| {
        let other = right.get(right.partition_point(|other| other.end() < range.start()))?;
        (other.start() <= range.end()).then_some(*range.start().max(other.start()))
    })
}
