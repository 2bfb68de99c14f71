//! What validation finds, in the words that the real server uses.

use std::fmt::{self, Display, Write};

use crate::{Path, Value};

/// One fault of one field: a cause of a 422.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub reason: Reason,
    pub field: String,
    /// The offending value as it is printed, if it is.
    pub value: Option<String>,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Required,
    Invalid,
    TypeInvalid,
    NotSupported,
    Forbidden,
    Duplicate,
    NotFound,
    TooLong,
    TooMany,
    Internal,
}

impl Reason {
    /// The `reason` of a cause in a `Status`, and the words that start its message.
    pub fn name_and_words(self) -> (&'static str, &'static str) {
        match self {
            Reason::Required => ("FieldValueRequired", "Required value"),
            Reason::Invalid => ("FieldValueInvalid", "Invalid value"),
            Reason::TypeInvalid => ("FieldValueTypeInvalid", "Invalid value"),
            Reason::NotSupported => ("FieldValueNotSupported", "Unsupported value"),
            Reason::Forbidden => ("FieldValueForbidden", "Forbidden"),
            Reason::Duplicate => ("FieldValueDuplicate", "Duplicate value"),
            Reason::NotFound => ("FieldValueNotFound", "Not found"),
            Reason::TooLong => ("FieldValueTooLong", "Too long"),
            Reason::TooMany => ("FieldValueTooMany", "Too many"),
            Reason::Internal => ("InternalError", "Internal error"),
        }
    }
}

impl Problem {
    /// The message without the field.
    pub fn message(&self) -> String {
        let detail = (!self.detail.is_empty()).then_some(self.detail.as_str());
        let parts = [Some(self.reason.name_and_words().1), self.value.as_deref(), detail];
        parts.into_iter().flatten().collect::<Vec<_>>().join(": ")
    }
}

impl Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.field, self.message())
    }
}

/// Every fault of an object, in the order found.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Problems(pub Vec<Problem>);

impl Problems {
    /// A value that prints longer is left out, or else a deep one would be copied into a message at each level.
    pub const LONGEST_VALUE: usize = 16 << 10;

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn drop_repeats(&mut self) {
        let mut seen = std::collections::HashSet::new();
        self.0.retain(|problem| seen.insert(problem.to_string()));
    }

    pub fn add(&mut self, reason: Reason, path: &Path, value: Option<String>, detail: impl Display) {
        let field = if path.is_root() { "<nil>".to_owned() } else { path.to_string() };
        let value = value.filter(|value| value.len() <= Self::LONGEST_VALUE);
        self.0.push(Problem { reason, field, value, detail: detail.to_string() });
    }

    pub fn required(&mut self, path: &Path, detail: impl Display) {
        self.add(Reason::Required, path, None, detail);
    }

    pub fn forbidden(&mut self, path: &Path, detail: impl Display) {
        self.add(Reason::Forbidden, path, None, detail);
    }

    pub fn invalid(&mut self, path: &Path, value: impl Into<Value>, detail: impl Display) {
        self.add(Reason::Invalid, path, Some(shown(&value.into())), detail);
    }

    pub fn duplicate(&mut self, path: &Path, value: impl Into<Value>) {
        self.add(Reason::Duplicate, path, Some(shown(&value.into())), "");
    }

    pub fn not_found(&mut self, path: &Path, value: impl Into<Value>) {
        self.add(Reason::NotFound, path, Some(shown(&value.into())), "");
    }

    pub fn not_supported(&mut self, path: &Path, value: impl Into<Value>, supported: &[impl AsRef<str>]) {
        let supported: Vec<_> = supported.iter().map(|value| quoted(value.as_ref())).collect();
        let detail = format!("supported values: {}", supported.join(", "));
        self.add(Reason::NotSupported, path, Some(shown(&value.into())), detail);
    }

    pub fn too_long(&mut self, path: &Path, limit: usize) {
        let unit = if limit == 1 { "byte" } else { "bytes" };
        self.add(Reason::TooLong, path, None, format_args!("may not be more than {limit} {unit}"));
    }

    pub fn too_many(&mut self, path: &Path, count: usize, limit: usize) {
        let unit = if limit == 1 { "item" } else { "items" };
        self.add(
            Reason::TooMany,
            path,
            Some(count.to_string()),
            format_args!("must have at most {limit} {unit}"),
        );
    }

    /// Adds one problem for each complaint of a check from [`crate::names`].
    pub fn check(&mut self, path: &Path, text: &str, check: impl FnOnce(&str) -> Vec<String>) {
        for complaint in check(text) {
            self.invalid(path, text, complaint);
        }
    }

    /// Refuses a text that is not among `supported`.
    pub fn one_of(&mut self, path: &Path, value: &Value, supported: &[&str]) {
        if !supported.contains(&value.text()) {
            self.not_supported(path, value.text(), supported);
        }
    }

    pub fn immutable(&mut self, path: &Path, new: &Value, old: &Value) {
        if new != old {
            self.invalid(path, new, "field is immutable");
        }
    }

    pub fn non_negative(&mut self, path: &Path, value: &Value) {
        if value.int() < 0 {
            self.invalid(path, value, "must be greater than or equal to 0");
        }
    }
}

/// One problem as it is, and several in brackets without repeats.
impl Display for Problems {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut seen = std::collections::HashSet::new();
        let lines: Vec<_> =
            self.0.iter().map(Problem::to_string).filter(|line| seen.insert(line.clone())).collect();
        match lines.as_slice() {
            [only] => formatter.write_str(only),
            several => write!(formatter, "[{}]", several.join(", ")),
        }
    }
}

/// A value as a message prints it.
pub fn shown(value: &Value) -> String {
    match value {
        Value::String(text) => quoted(text),
        Value::Float(number) => shown_float(*number),
        _ => shown_json(value),
    }
}

/// JSON as Go writes it, with the characters escaped that matter in HTML.
pub fn shown_json(value: &Value) -> String {
    const ESCAPED: [char; 5] = ['<', '>', '&', '\u{2028}', '\u{2029}'];
    let text = value.to_string();
    if !text.contains(ESCAPED) {
        return text;
    }
    ESCAPED.into_iter().fold(text, |text, sign| text.replace(sign, &format!("\\u{:04x}", u32::from(sign))))
}

/// Go's `%v`.
fn shown_float(number: f64) -> String {
    let scientific = format!("{number:e}");
    match scientific.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
        Some((digits, power)) if !(-4..6).contains(&power) => format!("{digits}e{power:+03}"),
        _ => number.to_string(),
    }
}

/// Go's `%q`.
pub fn quoted(text: &str) -> String {
    let mut out = String::from('"');
    for character in text.chars() {
        let _ = match (character, "\"\\\x07\x08\x0c\n\r\t\x0b".find(character)) {
            (_, Some(position)) => write!(out, "\\{}", &"\"\\abfnrtv"[position..=position]),
            ('\0'..='\x1f' | '\x7f', _) => write!(out, "\\x{:02x}", u32::from(character)),
            (
                '\u{80}'..='\u{a0}'
                | '\u{ad}'
                | '\u{2000}'..='\u{200f}'
                | '\u{2028}'..='\u{202f}'
                | '\u{feff}',
                _,
            ) => {
                write!(out, "\\u{:04x}", u32::from(character))
            }
            _ => out.write_char(character),
        };
    }
    out + "\""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn problems_read_as_the_real_servers() {
        let spec = Path::new("spec");
        let mut problems = Problems::default();
        problems.invalid(&spec.child("ports").index(0).key("a"), "x\n\x01", "no good");
        assert_eq!(problems.to_string(), r#"spec.ports[0][a]: Invalid value: "x\n\x01": no good"#);
        problems.required(&spec, "");
        problems.required(&spec, "");
        assert_eq!(
            problems.to_string(),
            r#"[spec.ports[0][a]: Invalid value: "x\n\x01": no good, spec: Required value]"#
        );
    }
}
