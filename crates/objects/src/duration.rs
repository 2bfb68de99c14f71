//! Lengths of time, as Go reads them.

use jiff::SignedDuration;

use crate::quoted;

/// A duration as Go writes it, such as `1h30m`.
pub fn parse_duration(text: &str) -> Result<SignedDuration, String> {
    let invalid = || format!("invalid duration {}", quoted(text));
    let is_numeric = |letter: char| letter.is_ascii_digit() || letter == '.';
    let (mut rest, mut seconds) = (text.strip_prefix(['+', '-']).unwrap_or(text), 0.0);
    if rest == "0" {
        return Ok(SignedDuration::ZERO);
    }
    loop {
        let (amount, tail) = rest.split_at(rest.find(|letter| !is_numeric(letter)).unwrap_or(rest.len()));
        let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
        seconds += amount.parse::<f64>().map_err(|_| invalid())?
            * match unit {
                "ns" => 1e-9,
                "us" | "µs" | "μs" => 1e-6,
                "ms" => 1e-3,
                "s" => 1.0,
                "m" => 60.0,
                "h" => 3600.0,
                "" => return Err(format!("missing unit in duration {}", quoted(text))),
                _ => return Err(format!("unknown unit {} in duration {}", quoted(unit), quoted(text))),
            };
        if seconds > i64::MAX as f64 / 1e9 {
            return Err(invalid());
        } else if tail.is_empty() {
            return Ok(SignedDuration::from_secs_f64(if text.starts_with('-') { -seconds } else { seconds }));
        }
        rest = tail;
    }
}
