//! Shorthands for the metadata that every object has.

use crate::Value;

impl Value {
    pub fn kind(&self) -> &str {
        self["kind"].text()
    }

    pub fn api_version(&self) -> &str {
        self["apiVersion"].text()
    }

    pub fn shown_type(&self) -> String {
        shown_type(self.api_version(), self.kind())
    }

    pub fn name(&self) -> &str {
        self["metadata"]["name"].text()
    }

    pub fn namespace(&self) -> &str {
        self["metadata"]["namespace"].text()
    }

    pub fn uid(&self) -> &str {
        self["metadata"]["uid"].text()
    }

    pub fn resource_version(&self) -> &str {
        self["metadata"]["resourceVersion"].text()
    }

    /// The resource version as a number, or 0 if it has none.
    pub fn revision(&self) -> u64 {
        self.resource_version().parse().unwrap_or(0)
    }

    pub fn owner_references(&self) -> &[Value] {
        self["metadata"]["ownerReferences"].items()
    }

    pub fn labels(&self) -> &Value {
        &self["metadata"]["labels"]
    }

    pub fn annotations(&self) -> &Value {
        &self["metadata"]["annotations"]
    }

    pub fn finalizers(&self) -> impl Iterator<Item = &str> + Clone {
        self["metadata"]["finalizers"].texts()
    }

    pub fn has_finalizer(&self, finalizer: &str) -> bool {
        self.finalizers().any(|present| present == finalizer)
    }

    pub fn is_being_deleted(&self) -> bool {
        self["metadata"]["deletionTimestamp"].is_set()
    }

    /// The entry of `status.conditions` with that type, or null.
    pub fn condition(&self, condition_type: &str) -> &Value {
        let conditions = self["status"]["conditions"].items();
        conditions.iter().find(|condition| condition["type"] == condition_type).unwrap_or(&Value::Null)
    }

    /// Adds a condition to the status, or replaces the one of its type. Its time of transition is now, unless
    /// its `status` stays as it was.
    pub fn set_condition(&mut self, mut condition: Value) {
        let before = self.condition(condition["type"].text());
        let since = if before["status"] == condition["status"] {
            before["lastTransitionTime"].clone()
        } else {
            now().into()
        };
        condition.set("lastTransitionTime", since);
        match self
            .each_mut("status.conditions")
            .iter_mut()
            .find(|present| present["type"] == condition["type"])
        {
            Some(present) => *present = condition,
            None => self["status"]["conditions"].push(condition),
        }
    }
}

/// Splits `apps/v1` into `("apps", "v1")`, and `v1` into `("", "v1")`.
pub fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

/// As Go prints a group, a version and a kind.
pub fn shown_type(api_version: &str, kind: &str) -> String {
    let (group, version) = split_api_version(api_version);
    format!("{group}/{version}, Kind={kind}")
}

/// A time as objects hold it: RFC 3339, in UTC, to the second.
pub fn format_time(time: jiff::Timestamp) -> String {
    format!("{time:.0}")
}

/// The present, as objects hold it.
pub fn now() -> String {
    format_time(shakedown_clock::now())
}
