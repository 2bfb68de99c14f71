//! What the tables of several kinds have in common.

use shakedown_objects::Value;
use shakedown_objects::selector::LabelSelector;

use crate::table::{self, Column};

/// The columns of a kind that has no table of its own.
pub(super) const PLAIN: [Column; 2] = [Column::NAME, Column::typed("Created At", "date", "")];

pub(super) fn plain(object: &Value) -> Value {
    [object.name(), object["metadata"]["creationTimestamp"].text()].into_iter().collect()
}

/// `Name`, then text columns. A star marks one that shows only in a wide table.
pub(crate) fn named(columns: &[&'static str]) -> Vec<Column> {
    [Column::NAME].into_iter().chain(columns.iter().copied().map(text)).collect()
}

pub(super) fn text(name: &'static str) -> Column {
    name.strip_suffix('*').map_or_else(|| Column::text(name), |name| Column::text(name).wide())
}

pub(super) fn or<'a>(value: &'a Value, missing: &'a str) -> &'a str {
    value.as_str().unwrap_or(missing)
}

pub(super) fn joined<T: AsRef<str>>(parts: impl IntoIterator<Item = T>, separator: &str) -> String {
    parts.into_iter().map(|part| part.as_ref().to_owned()).collect::<Vec<_>>().join(separator)
}

/// The first three, and how many more there are.
pub(super) fn abridged(parts: impl Iterator<Item = String>) -> String {
    let mut parts = parts.fuse();
    let shown = joined(parts.by_ref().take(3), ",");
    match parts.count() {
        0 => shown,
        more => format!("{shown} + {more} more..."),
    }
}

pub(super) fn selector(selector: &LabelSelector) -> String {
    table::or_none(&selector.to_string()).to_owned()
}

/// The phase of a volume or claim.
pub(super) fn phase(object: &Value) -> &str {
    if object.is_being_deleted() { "Terminating" } else { object["status"]["phase"].text() }
}
