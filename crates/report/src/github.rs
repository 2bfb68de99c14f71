//! Annotations and a job summary for GitHub Actions.

use std::path::{Path, PathBuf};

use maud::html;

use crate::text::one_line;
use crate::{Case, Verdict};

/// What the runner keeps: so many annotations of each level from one step, each of so many UTF-16 units.
const MOST_ANNOTATIONS: usize = 10;
const LONGEST_MESSAGE: usize = 4096;
/// It drops a step's whole summary if that is larger.
pub const LARGEST_SUMMARY: usize = 1 << 20;
const SEE_THE_REPORT: &str = "The log and report.html have the rest.";

/// A long account loses its middle, since it ends with the command that replays it.
fn abridged(text: &str) -> String {
    if text.len() <= LONGEST_MESSAGE {
        return text.to_owned();
    }
    let kept = LONGEST_MESSAGE / 2 - SEE_THE_REPORT.len();
    let (start, end) = (text.floor_char_boundary(kept), text.ceil_char_boundary(text.len() - kept));
    format!("{}…\n{SEE_THE_REPORT}\n…{}", &text[..start], &text[end..])
}

fn message(text: &str) -> String {
    text.trim_end().replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    message(&one_line(text)).replace(':', "%3A").replace(',', "%2C")
}

/// The commands that put each failure beside its scenario. `locate` gives the path that GitHub knows a file by.
pub fn annotations(cases: &[Case], locate: impl Fn(&Path) -> PathBuf) -> String {
    let annotation = |case: &Case| {
        let (sentence, whole) = case.verdict.account()?;
        let level = if matches!(case.verdict, Verdict::Skipped(_)) { "warning" } else { "error" };
        let (mut properties, mut text) = (format!("title={}", property(&case.name)), whole);
        if let Verdict::Failed { finding, .. } = &case.verdict {
            let origin = &finding.scenario;
            let file = property(&locate(&origin.file).to_string_lossy());
            properties += &format!(",file={file},line={}", origin.line.unwrap_or(1));
            text = format!("{sentence}\n\n{text}");
        }
        Some((level, format!("::{level} {properties}::{}\n", message(&abridged(&text)))))
    };
    let all = Vec::from_iter(cases.iter().filter_map(annotation));
    let of_level = |level: &str| {
        let mut commands = Vec::from_iter(all.iter().filter(|it| it.0 == level).map(|it| it.1.clone()));
        if commands.len() > MOST_ANNOTATIONS {
            let more = commands.drain(MOST_ANNOTATIONS - 1..).count();
            commands.push(format!("::{level} title=shakedown::There are {more} more. {SEE_THE_REPORT}\n"));
        }
        commands.concat()
    };
    ["error", "warning"].map(of_level).concat()
}

/// Markdown that is all HTML blocks, inside which users' text cannot turn into Markdown. A blank line ends any block
/// but a `pre`, so each stands apart. It takes no more than `room` bytes.
pub fn summary(cases: &[Case], room: usize) -> String {
    let table = html! {
        table {
            tr { th { "shakedown" } th { "Case" } th { "Result" } }
            @for case in cases {
                tr { td { (one_line(&case.suite)) } td { (one_line(&case.name)) } td { (case.verdict.word()) } }
            }
        }
    };
    let accounts = cases.iter().filter_map(|case| case.verdict.account());
    let blocks =
        accounts.flat_map(|(sentence, whole)| [html! { p { b { (sentence) } } }, html! { pre { (whole) } }]);
    let (mut summary, rest) = (String::new(), format!("\n<p>{SEE_THE_REPORT}</p>\n"));
    for block in [table].into_iter().chain(blocks).map(|block| format!("\n{}\n", block.into_string())) {
        if summary.len() + block.len() + rest.len() > room {
            return if rest.len() > room { summary } else { summary + &rest };
        }
        summary += &block;
    }
    summary
}

#[cfg(test)]
mod tests {
    use super::*;

    fn undecided(count: usize, reason: &str) -> Vec<Case> {
        let case = |number: usize| Case {
            suite: "suite".into(),
            file: "scenario.yaml".into(),
            name: number.to_string(),
            time: Default::default(),
            verdict: Verdict::Undecided(reason.to_owned()),
        };
        (0..count).map(case).collect()
    }

    #[test]
    fn annotations_keep_within_what_the_runner_shows() {
        let commands =
            annotations(&undecided(12, &format!("start {} end", "é".repeat(9000))), Path::to_owned);
        let messages = Vec::from_iter(commands.lines().map(|line| line.splitn(3, "::").last().unwrap()));
        assert_eq!(messages.len(), 10);
        assert!(
            messages[0].starts_with("start") && messages[0].ends_with("end") && messages[0].len() <= 4096
        );
        assert!(messages[9].starts_with("There are 3 more."));
        assert!(!annotations(&undecided(10, "why"), Path::to_owned).contains("more"));
    }

    #[test]
    fn a_summary_keeps_within_its_room() {
        let summary = summary(&undecided(300, &"x".repeat(4000)), LARGEST_SUMMARY);
        assert!((LARGEST_SUMMARY - 9000..=LARGEST_SUMMARY).contains(&summary.len()));
        assert!(summary.ends_with("have the rest.</p>\n"));
    }
}
