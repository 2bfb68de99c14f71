//! Malformed input, in the words of Go's libraries.

use std::num::{IntErrorKind, ParseIntError};

use shakedown_objects::quoted;

/// `function` is `ParseInt` or `ParseUint`.
pub(crate) fn number_fault(function: &str, text: &str, error: &ParseIntError) -> String {
    let overflows = matches!(error.kind(), IntErrorKind::PosOverflow | IntErrorKind::NegOverflow);
    let cause = if overflows { "value out of range" } else { "invalid syntax" };
    format!("strconv.{function}: parsing {}: {cause}", quoted(text))
}
