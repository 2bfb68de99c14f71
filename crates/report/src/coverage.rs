//! The rows of a table of coverage.

use shakedown_hunt::{Coverage, Summary};

/// Singles first.
pub(crate) fn rows(summary: &Summary) -> Vec<(String, Coverage)> {
    let mut rows = Vec::from_iter(summary.coverage.clone());
    rows.sort_by_key(|(name, _)| ["pair", "triple"].contains(&name.as_str()));
    rows
}

/// What became of some of the plans that were tried.
pub(crate) fn remarks(coverage: &Coverage) -> Vec<String> {
    let counts = [(coverage.missed, "never struck"), (coverage.not_applicable, "tolerated")];
    counts.iter().filter(|(count, _)| *count > 0).map(|(count, remark)| format!("{count} {remark}")).collect()
}
