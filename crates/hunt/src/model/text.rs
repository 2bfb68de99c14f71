//! Lines for people to read.

use std::time::Duration;

use serde::{Deserialize, Serialize};

const LONGEST_VALUE: usize = 32;
/// Ends a value that was cut short.
pub(crate) const CUT: char = '…';

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub actor: String,
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mark: Option<Mark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    #[serde(rename = "disturbance")]
    Fault,
    Violation,
}

impl Line {
    pub(crate) fn new(actor: &str, text: String) -> Self {
        Line { actor: actor.to_owned(), text, mark: None }
    }

    pub(crate) fn marked(self, mark: Mark) -> Self {
        Line { mark: Some(mark), ..self }
    }
}

pub(crate) fn shortened(value: &str) -> String {
    cut_to(LONGEST_VALUE, value)
}

pub(crate) fn cut_to(characters: usize, value: &str) -> String {
    match value.char_indices().nth(characters) {
        Some((end, _)) => format!("{}{CUT}", &value[..end]),
        None => value.to_owned(),
    }
}

/// A log line has its message near the start, and its error often at the very end.
pub(crate) fn without_the_middle(characters: usize, line: &str) -> String {
    match line.char_indices().rev().nth(characters * 2 / 3).filter(|_| line.chars().count() > characters) {
        Some((end, _)) => format!("{}{}", cut_to(characters / 3, line), &line[end..]),
        None => line.to_owned(),
    }
}

/// Reads a duration as scenarios and flags write it: `200ms`, `10s`, `1m30s`.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let duration = shakedown_objects::parse_duration(text).ok().and_then(|signed| signed.try_into().ok());
    duration.ok_or_else(|| format!("`{text}` is not a duration such as 200ms, 10s or 2m"))
}

/// As a scenario would write it, and no more exactly than a reader cares: `250ms`, `2.3s`, `40m`, `10h5m`.
pub fn duration_in_words(duration: Duration) -> String {
    let both = |count: u64, large: &str, small: &str| match (count / 60, count % 60) {
        (0, rest) => format!("{rest}{small}"),
        (whole, 0) => format!("{whole}{large}"),
        (whole, rest) => format!("{whole}{large}{rest}{small}"),
    };
    match duration.as_millis() as u64 {
        milliseconds @ ..1000 => format!("{milliseconds}ms"),
        milliseconds @ ..10_000 => format!("{}s", ((milliseconds + 50) / 100) as f64 / 10.0),
        milliseconds @ ..600_000 => both((milliseconds + 500) / 1000, "m", "s"),
        milliseconds => both((milliseconds + 30_000) / 60_000, "h", "m"),
    }
}

/// SHA-256 in hexadecimal, which is the same on every machine and in every release.
pub(crate) fn digest(text: &str) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, text.as_bytes());
    digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}
