//! The short words that tell templates apart in names and labels.

use shakedown_objects::{Value, json};

/// Each raise of `collisions` gives another word for the same value.
pub(super) fn hash(value: &Value, collisions: i64) -> String {
    const LETTERS_FOR_DIGITS: &[u8; 10] = b"456789bcdf";
    let bytes = json::to_bytes(value).into_iter().chain(collisions.to_string().into_bytes());
    let fnv1 = bytes.fold(0x811c_9dc5_u32, |sum, byte| sum.wrapping_mul(0x0100_0193) ^ u32::from(byte));
    fnv1.to_string().bytes().map(|digit| char::from(LETTERS_FOR_DIGITS[usize::from(digit - b'0')])).collect()
}

/// `<name>-<suffix>`, with as much of the name as leaves it valid.
pub(super) fn suffixed(name: &str, suffix: &str) -> String {
    const LONGEST_NAME: usize = 253;
    format!("{name:.room$}-{suffix}", room = LONGEST_NAME - 1 - suffix.len())
}
