//! An object as a scenario names it.

use std::fmt;

use shakedown_objects::Value;

pub(crate) const DEFAULT_NAMESPACE: &str = "default";

/// One object, with its kind as the scenario wrote it.
#[derive(Clone)]
pub(crate) struct Target {
    pub kind: String,
    /// Empty for the default namespace, or for none.
    pub namespace: String,
    pub name: String,
}

impl Target {
    /// `name` is `name` or `namespace/name`.
    pub fn new(kind: &str, name: &str) -> Self {
        let (namespace, name) = name.split_once('/').unwrap_or(("", name));
        Target { kind: kind.to_owned(), namespace: namespace.to_owned(), name: name.to_owned() }
    }

    pub fn of(object: &Value) -> Self {
        let (group, version) = shakedown_objects::split_api_version(object.api_version());
        let kind = format!("{}.{version}.{group}", object.kind());
        Target { kind, namespace: object.namespace().to_owned(), name: object.name().to_owned() }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = self.kind.split('.').next().unwrap_or(&self.kind);
        formatter.write_str(&label(kind, &self.namespace, &self.name))
    }
}

/// `Kind/name`, or `Kind/namespace/name` outside the default namespace.
pub(crate) fn label(kind: &str, namespace: &str, name: &str) -> String {
    match namespace {
        "" | DEFAULT_NAMESPACE => format!("{kind}/{name}"),
        _ => format!("{kind}/{namespace}/{name}"),
    }
}
