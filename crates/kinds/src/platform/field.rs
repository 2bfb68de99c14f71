//! A value that knows where it is, so that a rule need name a field only once.

use std::fmt::Display;
use std::ops::Deref;

use shakedown_objects::{Path, Problems, Quantity, Value, metadata, names};

#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    pub value: &'a Value,
    pub path: Path<'a>,
}

impl<'a> Field<'a> {
    pub fn root(object: &'a Value) -> Self {
        Field { value: object, path: Path::ROOT }
    }

    /// The field at a dotted path from the top of an object.
    pub fn of(object: &'a Value, path: &'a str) -> Self {
        Field { value: object.at(path), path: Path::new(path) }
    }

    /// The field at a dotted path below this one.
    pub fn child(&'a self, path: &'a str) -> Self {
        Field { value: self.value.at(path), path: self.path.child(path) }
    }

    /// A child that need not be there.
    pub fn optional(&'a self, path: &'a str) -> Option<Self> {
        Some(self.child(path)).filter(|child| child.is_set())
    }

    /// A child for which the empty text or list means that it is not there.
    pub fn filled(&'a self, path: &'a str) -> Option<Self> {
        Some(self.child(path)).filter(|child| !child.is_empty())
    }

    /// An entry of a map.
    pub fn key(&'a self, key: &'a str) -> Self {
        Field { value: &self.value[key], path: self.path.key(key) }
    }

    /// The items of a list.
    pub fn each(&'a self) -> impl Iterator<Item = Self> {
        let items = self.value.items().iter().enumerate();
        items.map(|(position, value)| Field { value, path: self.path.index(position) })
    }

    /// The entries of a map.
    pub fn each_entry(&'a self) -> impl Iterator<Item = (&'a str, Self)> {
        self.value.entries().map(|(key, value)| (key.as_str(), Field { value, path: self.path.key(key) }))
    }

    /// The same value, reported at another path: the real server's paths are not always the true ones.
    pub fn reported_at(self, path: Path<'a>) -> Self {
        Field { path, ..self }
    }

    pub fn invalid(&self, detail: impl Display, problems: &mut Problems) {
        problems.invalid(&self.path, self.value, detail);
    }

    pub fn duplicate(&self, problems: &mut Problems) {
        problems.duplicate(&self.path, self.text());
    }

    /// Refuses an empty field, and tells whether it was filled.
    pub fn require(&self, detail: &str, problems: &mut Problems) -> bool {
        if self.is_empty() {
            problems.required(&self.path, detail);
        }
        !self.is_empty()
    }

    /// Refuses a filled field.
    pub fn forbid(&self, detail: &str, problems: &mut Problems) {
        if !self.is_empty() {
            problems.forbidden(&self.path, detail);
        }
    }

    pub fn check(&self, check: names::Check, problems: &mut Problems) {
        problems.check(&self.path, self.text(), check);
    }

    pub fn check_required(&self, check: names::Check, problems: &mut Problems) {
        if self.require("", problems) {
            self.check(check, problems);
        }
    }

    /// Checks a text unless it is absent.
    pub fn check_optional(&self, check: names::Check, problems: &mut Problems) {
        if self.is_set() {
            self.check(check, problems);
        }
    }

    pub fn one_of(&self, supported: &[&str], problems: &mut Problems) {
        problems.one_of(&self.path, self.value, supported);
    }

    pub fn check_port(&self, problems: &mut Problems) {
        match self.value {
            Value::String(_) => self.check(names::port_name, problems),
            _ if (1..=65535).contains(&self.int()) => {}
            _ => problems.invalid(&self.path, self.int(), "must be between 1 and 65535, inclusive"),
        }
    }

    pub fn check_labels(&self, problems: &mut Problems) {
        metadata::validate_labels(self.value, &self.path, problems);
    }

    pub fn check_selector(&self, problems: &mut Problems) {
        metadata::validate_label_selector(self.value, &self.path, problems);
    }
}

impl Deref for Field<'_> {
    type Target = Value;

    fn deref(&self) -> &Value {
        self.value
    }
}

/// Refuses a change to the field at a dotted path.
pub(super) fn immutable(path: &str, object: &Value, old: &Value, problems: &mut Problems) {
    problems.immutable(&Path::new(path), object.at(path), old.at(path));
}

/// Refuses a change to the field at a dotted path, as forbidden and not as invalid.
pub(super) fn frozen(path: &str, detail: &str, object: &Value, old: &Value, problems: &mut Problems) {
    if object.at(path) != old.at(path) {
        problems.forbidden(&Path::new(path), detail);
    }
}

/// Sets a text that is missing or empty.
pub(super) fn fill(object: &mut Value, key: &str, value: impl Into<Value>) {
    if object[key].is_empty() {
        object.set(key, value);
    }
}

/// A missing quantity is zero.
pub fn quantity(value: &Value) -> Quantity {
    value.text().parse().unwrap_or_default()
}

/// A struct as messages print it: every field, in order, under its name in Go. Each name comes with what
/// stands for a missing value.
pub(super) fn go_struct(value: &Value, fields: &[(&str, Value)]) -> Option<String> {
    let shown = |(name, zero): &(&str, Value)| {
        let found = value.entries().find(|(key, _)| key.eq_ignore_ascii_case(name));
        format!("\"{name}\":{}", found.map_or(zero, |(_, value)| value))
    };
    Some(format!("{{{}}}", fields.iter().map(shown).collect::<Vec<_>>().join(",")))
}

/// [`go_struct`] for a struct of texts.
pub(super) fn go_texts(value: &Value, fields: &[&str]) -> Option<String> {
    go_struct(value, &fields.iter().map(|name| (*name, Value::from(""))).collect::<Vec<_>>())
}
