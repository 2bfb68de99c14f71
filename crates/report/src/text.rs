//! Users' text, made safe to show, and phrases that all reports share.

use std::path::Path;

use shakedown_hunt::{Finding, Inconclusive, Summary};

use crate::manual::Page;

/// Spells out the characters that would drive a terminal, turn text around, or make XML invalid.
pub(crate) fn spelled_out(text: &str) -> String {
    let mut spelled = String::with_capacity(text.len());
    for character in text.chars() {
        let is_special = character.is_control()
            || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}');
        if is_special && !matches!(character, '\n' | '\t') {
            spelled.extend(character.escape_default());
        } else {
            spelled.push(character);
        }
    }
    spelled
}

/// Text that can drive neither a terminal nor a CI runner, which takes commands from what a job prints.
pub fn plain(text: &str) -> String {
    let defused = |line: &str| match line.trim_start().starts_with("::") {
        true => line.replacen("::", r"\::", 1),
        false => line.to_owned(),
    };
    spelled_out(text).replace("##[", r"##\[").split_inclusive('\n').map(defused).collect()
}

pub(crate) fn one_line(text: &str) -> String {
    plain(text).replace('\n', "\\n")
}

pub(crate) fn without_colour(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

/// A path as one word of a shell command.
pub fn shell_word(path: &Path) -> String {
    let path = one_line(&path.to_string_lossy());
    let path = if path.starts_with('-') { format!("./{path}") } else { path };
    let is_safe = path.chars().all(|character| character.is_alphanumeric() || "/._-+".contains(character));
    if is_safe { path } else { format!("'{}'", path.replace('\'', r"'\''")) }
}

/// `1 run`, `2 runs`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `a, b, and 3 more`.
pub(crate) fn listed(items: &[&str], most: usize) -> String {
    let (shown, hidden) = items.split_at(items.len().min(most));
    let more = if hidden.is_empty() { String::new() } else { format!(", and {} more", hidden.len()) };
    shown.join(", ") + &more
}

pub(crate) fn replay_command(file: &Path) -> String {
    format!("shakedown replay {}", shell_word(file))
}

/// The page about the kind of bug that a finding most likely is.
pub(crate) fn race_of(finding: &Finding) -> Option<&'static Page> {
    Page::named(finding.page.as_ref()?)
}

/// The output of a program that panics or hangs says more than a guess from the faults.
pub(crate) fn shows_its_cause(finding: &Finding) -> bool {
    ["exit", "hang"].contains(&finding.violation.check.as_str())
}

pub(crate) fn explain_command(page: &Page) -> String {
    format!("shakedown explain {}", page.name)
}

/// `212 runs, 4.1 s`.
pub(crate) fn effort(summary: &Summary) -> String {
    format!("{}, {:.1} s", counted(summary.runs, "run"), summary.elapsed.as_secs_f64())
}

pub(crate) fn after_forcing(Finding { violation, .. }: &Finding) -> Option<String> {
    Some(match (violation.recovers_when_forced?, &violation.recovers_after) {
        (true, Some(time)) => format!("it recovers only after {time}, as at a periodic resync"),
        (true, None) => {
            "it recovers only with a forced reconcile (an edit of the user's objects), so a retry or a watch is missing"
                .to_owned()
        }
        (false, _) => "it stays that way, even after a forced reconcile".to_owned(),
    })
}

/// What to add to a scenario to accept a finding.
pub(crate) fn acceptance(finding: &Finding) -> String {
    format!("accept: [{{id: {}, reason: …}}]", serde_json::Value::from(finding.violation.id.as_str()))
}

/// What a reader must know before trusting a result, each with its heading.
pub(crate) fn caveats(summary: &Summary) -> Vec<(&'static str, String)> {
    let inconclusive = summary.inconclusive.iter().map(|(reason, Inconclusive { runs, file, .. })| {
        let replay = file.as_deref().map(|file| format!(" ({})", replay_command(file))).unwrap_or_default();
        ("inconclusive", format!("{}, since {reason}{replay}", counted(*runs, "run")))
    });
    let cut_short = summary
        .cut_short_by
        .iter()
        .filter(|_| !summary.findings.is_empty())
        .map(|cause| ("cut short", cause.clone()));
    let untested = summary.untested.iter().map(|untested| ("untested", untested.to_string()));
    let disagreements = summary.disagreements.iter().map(|disagreement| ("unsteady", disagreement.clone()));
    let tolerances = summary.tolerances.iter().map(|why| ("tolerated", why.clone()));
    let accepted = summary.accepted.iter().map(|it| ("accepted", format!("{}: {}", it.id, it.reason)));
    cut_short
        .chain(inconclusive)
        .chain(untested)
        .chain(disagreements)
        .chain(tolerances)
        .chain(accepted)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_drive_the_terminal_the_shell_or_a_ci_runner() {
        assert_eq!(one_line("a\x1b[2J\nb\u{202e}"), r"a\u{1b}[2J\nb\u{202e}");
        assert_eq!(shell_word(Path::new("out/é-1.json")), "out/é-1.json");
        assert_eq!(shell_word(Path::new("it's $(x)/a.json")), r"'it'\''s $(x)/a.json'");
        assert_eq!(plain("a::b\n  ::error::c ##[error]d"), "a::b\n  \\::error::c ##\\[error]d");
    }
}
