//! What a write changed.

use std::fmt;

use serde::{Deserialize, Serialize};
use shakedown_objects::Value;

use super::fields::differing_fields;
use crate::model::world::{Change, is_chatter_object};

/// One field that a write changed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Edit {
    pub field: String,
    /// `None` if the field was removed.
    pub to: Option<String>,
}

impl Edit {
    /// Whether the new value is a mask, which tells a reader little.
    pub(crate) fn is_masked(&self) -> bool {
        self.to.as_ref().is_some_and(|value| value.starts_with('<'))
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (
            &self.to,
            self.field.strip_prefix("metadata.finalizers[").and_then(|rest| rest.strip_suffix(']')),
        ) {
            (Some(_), Some(finalizer)) => write!(formatter, "adds the finalizer {finalizer}"),
            (None, Some(finalizer)) => write!(formatter, "removes the finalizer {finalizer}"),
            (Some(value), None) => {
                write!(formatter, "sets {} to {}", self.field, crate::model::text::shortened(value))
            }
            (None, None) => write!(formatter, "removes {}", self.field),
        }
    }
}

/// What a write changed, the most telling first. Empty if it only moved a time or a version.
pub(crate) fn edits(before: &Value, after: &Value) -> Vec<Edit> {
    let (old, new) = differing_fields(before, after).into();
    let set = new
        .iter()
        .filter(|(field, value)| old.get(*field) != Some(value))
        .map(|(field, value)| (field, Some(value)));
    let removed = old.keys().filter(|field| !new.contains_key(*field)).map(|field| (field, None));
    let mut edits: Vec<_> =
        set.chain(removed).map(|(field, to)| Edit { field: field.clone(), to: to.cloned() }).collect();
    edits.sort_by_key(|edit| {
        let is_prose =
            edit.field.ends_with(".message") || edit.to.as_ref().is_some_and(|value| value.len() > 40);
        (
            edit.is_masked(),
            is_prose,
            edit.field.ends_with(".reason"),
            edit.field.contains(".conditions["),
            edit.field.len(),
        )
    });
    edits
}

/// Whether a change is more than chatter, or than the moving of a time.
pub(crate) fn is_progress(change: &Change) -> bool {
    !is_chatter_object(change.subject())
        && change.versions().is_none_or(|(before, after)| !edits(before, after).is_empty())
}

#[cfg(test)]
mod tests {
    use shakedown_objects::yaml;

    use super::*;

    fn described(before: &str, after: &str) -> Vec<String> {
        edits(&yaml::parse(before).unwrap(), &yaml::parse(after).unwrap())
            .iter()
            .map(Edit::to_string)
            .collect()
    }

    #[test]
    fn times_versions_and_order_are_no_edits() {
        let before = "{metadata: {resourceVersion: '1', finalizers: [a, b]}, status: {at: '2026-01-01T00:00:00Z', conditions: [{type: A, status: 'True'}, {type: B, status: 'False'}]}}";
        let after = "{metadata: {resourceVersion: '2', finalizers: [b, a]}, status: {at: '2026-01-01T00:00:09Z', conditions: [{type: B, status: 'False'}, {type: A, status: 'True'}]}}";
        assert_eq!(described(before, after), [""; 0]);
    }

    #[test]
    fn ports_are_compared_in_any_order() {
        let before = "spec: {ports: [{name: web, port: 80}, {name: admin, port: 90}]}";
        assert_eq!(
            described(before, "spec: {ports: [{name: admin, port: 90}, {name: web, port: 80}]}"),
            [""; 0]
        );
        assert_eq!(
            described(before, "spec: {ports: [{name: admin, port: 91}, {name: web, port: 80}]}").len(),
            1
        );
    }

    #[test]
    fn the_most_telling_edit_comes_first() {
        let before = "{metadata: {generation: 2}, status: {observedGeneration: 1}}";
        let after = "{metadata: {generation: 2}, status: {observedGeneration: 2, phase: Done, conditions: [{type: Ready, status: 'True'}]}}";
        assert_eq!(
            described(before, after),
            [
                r#"sets status.phase to "Done""#,
                r#"sets status.conditions[Ready].status to "True""#,
                "sets status.observedGeneration to <current>"
            ]
        );
    }

    #[test]
    fn a_write_that_only_records_a_generation_is_an_edit() {
        let edits = described("status: {servedGeneration: 1}", "status: {servedGeneration: 2}");
        assert_eq!(edits, ["sets status.servedGeneration to <generation 2>"]);
    }

    #[test]
    fn a_secret_shows_that_it_changed_and_not_to_what() {
        let edits = described("{kind: Secret, data: {key: b2xk}}", "{kind: Secret, data: {key: bmV3}}");
        assert!(
            matches!(edits.as_slice(), [only] if only.starts_with("sets data.key to <secret ")),
            "{edits:?}"
        );
    }
}
