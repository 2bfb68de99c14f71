//! Lengths of time, as Go reads them.

use jiff::SignedDuration;

use crate::quoted;

/// A duration as Go writes it, such as `-1h30.5m`. Its nanoseconds fit an `i64`.
pub fn parse_duration(text: &str) -> Result<SignedDuration, String> {
    let invalid = || format!("invalid duration {}", quoted(text));
    let is_numeric = |letter: char| letter.is_ascii_digit() || letter == '.';
    let (mut rest, mut total) = (text.strip_prefix(['+', '-']).unwrap_or(text), 0);
    if rest == "0" {
        return Ok(SignedDuration::ZERO);
    }
    loop {
        let (amount, tail) = rest.split_at(rest.find(|letter| !is_numeric(letter)).unwrap_or(rest.len()));
        let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
        let (whole, fraction) = decimal(amount).ok_or_else(invalid)?;
        let unit: i128 = match unit {
            "ns" => 1,
            "us" | "µs" | "μs" => 1_000,
            "ms" => 1_000_000,
            "s" => 1_000_000_000,
            "m" => 60_000_000_000,
            "h" => 3_600_000_000_000,
            "" => return Err(format!("missing unit in duration {}", quoted(text))),
            _ => return Err(format!("unknown unit {} in duration {}", quoted(unit), quoted(text))),
        };
        total += i128::from(whole) * unit + i128::from(fraction) * unit / 10i128.pow(18);
        let signed =
            i64::try_from(if text.starts_with('-') { -total } else { total }).map_err(|_| invalid())?;
        if tail.is_empty() {
            return Ok(SignedDuration::from_nanos(signed));
        }
        rest = tail;
    }
}

/// The whole part, and the first 18 places of the fraction.
fn decimal(amount: &str) -> Option<(u64, u64)> {
    let (whole, fraction) = amount.split_once('.').unwrap_or((amount, ""));
    if whole.is_empty() && fraction.is_empty() || fraction.contains('.') {
        return None;
    }
    Some((format!("0{whole}").parse().ok()?, format!("{fraction:0<18.18}").parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::parse_duration;

    #[test]
    fn every_nanosecond_counts_up_to_the_ends_of_the_range() {
        let nanoseconds = |text| parse_duration(text).map(|duration| duration.as_nanos());
        assert_eq!(nanoseconds("-1h30.5m.25s3µs"), Ok(-5_430_250_003_000));
        assert_eq!(nanoseconds("2562047h47m16.854775807s"), Ok(i64::MAX.into()));
        assert_eq!(nanoseconds("-2562047h47m16.854775808s"), Ok(i64::MIN.into()));
        for text in ["2562047h47m16.854775808s", "", ".s", "s"] {
            assert_eq!(nanoseconds(text), Err(format!("invalid duration \"{text}\"")));
        }
    }
}
