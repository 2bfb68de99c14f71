//! The rows of a table of coverage.

use std::time::Duration;

use shakedown_hunt::{COMBINATIONS, Coverage, Summary, duration_in_words};

use crate::text::{counted, listed};

/// A fault's name as `--only` and `disturbances` take it.
pub(crate) fn as_in_flags(name: &str) -> String {
    name.replace(' ', "-")
}

/// Singles first.
pub(crate) fn rows(summary: &Summary) -> Vec<(String, Coverage)> {
    let mut rows = Vec::from_iter(summary.coverage.iter().map(|(name, row)| (as_in_flags(name), *row)));
    rows.sort_by_key(|(name, _)| COMBINATIONS.contains(&name.as_str()));
    rows
}

/// What became of some of the plans that were tried.
pub(crate) fn remarks(coverage: &Coverage) -> Vec<String> {
    let counts = [
        (coverage.missed, "not triggered"),
        (coverage.not_applicable, "tolerated"),
        (coverage.earlier, "in earlier hunts"),
    ];
    counts.iter().filter(|(count, _)| *count > 0).map(|(count, remark)| format!("{count} {remark}")).collect()
}

/// How much was covered, and about how long the rest would take.
pub(crate) fn sentence(summary: &Summary) -> Option<String> {
    let count = |of: fn(&Coverage) -> usize| summary.singles().map(|(_, row)| of(row)).sum::<usize>();
    let (earlier, left) = (count(|row| row.earlier), count(|row| row.left));
    let (tried, who) = (
        count(|row| row.tried) + earlier,
        if earlier > 0 { "This hunt and earlier ones" } else { "The hunt" },
    );
    let all = counted(Some(tried + left).filter(|all| *all > 0)?, "single fault");
    if left == 0 {
        return Some(format!("{who} tried all {all}."));
    }
    let rest = summary.time_for_the_rest.map(|time| {
        let unit = if time.as_secs() < 90 { 1 } else { 60 };
        let rounded = Duration::from_secs((time.as_secs() / unit + 1) * unit);
        format!("; the rest would take about {} more with --resume", duration_in_words(rounded))
    });
    Some(format!(
        "{who} tried {tried} of {all} ({}%){}.",
        100 * tried / (tried + left),
        rest.unwrap_or_default()
    ))
}

/// For each kind, the fields that spec changes have covered, up to a number.
pub(crate) fn changed_fields(summary: &Summary, most: usize) -> impl Iterator<Item = String> {
    summary.changed_fields.iter().map(move |(kind, fields)| {
        let mut fields = Vec::from_iter(fields.iter().map(String::as_str));
        fields.sort_by_key(|field| field.matches('.').count());
        format!(
            "It tried changes to {} of {kind}: {}.",
            counted(fields.len(), "field"),
            listed(&fields, most)
        )
    })
}
