//! Text for a terminal. It has colour codes, which `anstream` strips where they are not wanted.

use std::borrow::Cow;
use std::path::Path;

use anstyle::{AnsiColor, Style};
use shakedown_hunt::{Coverage, Finding, Line, Mark, Replayed};

use crate::Hunted;

const BAD: Style = AnsiColor::Red.on_default().bold();
const GOOD: Style = AnsiColor::Green.on_default().bold();
const DISTURBED: Style = AnsiColor::Yellow.on_default();
const FAINT: Style = Style::new().dimmed();
const MASKS_SHOWN: usize = 5;

/// Users' text with its control characters spelled out, so that it cannot drive the terminal.
pub fn plain(text: &str) -> String {
    let spell = |character: char| match character {
        '\n' | '\t' => character.to_string(),
        _ if character.is_control() => character.escape_default().to_string(),
        _ => character.to_string(),
    };
    text.chars().map(spell).collect()
}

fn one_line(text: &str) -> String {
    plain(text).replace('\n', "\\n")
}

/// A path as one word of a shell command.
fn shell_word(path: &Path) -> String {
    let path = one_line(&path.to_string_lossy());
    let path = if path.starts_with('-') { format!("./{path}") } else { path };
    let is_safe = path.chars().all(|character| character.is_alphanumeric() || "/._-+".contains(character));
    if is_safe { path } else { format!("'{}'", path.replace('\'', r"'\''")) }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn finding(finding: &Finding, file: Option<&Path>) -> String {
    let Finding { violation, runs, reproduced, .. } = finding;
    let mut text =
        format!("{BAD}✗ {}{BAD:#}: {}\n", one_line(&violation.check), one_line(&violation.summary));
    text.extend(violation.details.iter().map(|detail| format!("    {}\n", one_line(detail))));
    text += &story(&finding.story);
    if let Some(file) = file {
        let caveat: Cow<str> = if finding.is_reliable() {
            "".into()
        } else {
            format!("  (it showed in {reproduced} of {runs} runs)").into()
        };
        text += &format!("  shakedown replay {}{caveat}\n", shell_word(file));
    }
    text
}

fn story(lines: &[Line]) -> String {
    let width = lines.iter().map(|line| line.actor.chars().count()).max().unwrap_or(0);
    let tell = |line: &Line| {
        let (sign, style) = match line.mark {
            Some(Mark::Disturbance) => ('!', DISTURBED),
            Some(Mark::Violation) => ('✗', BAD),
            None => (' ', Style::new()),
        };
        format!("  {style}{sign} {:width$}  {}{style:#}\n", one_line(&line.actor), one_line(&line.text))
    };
    format!("\n{}\n", lines.iter().map(tell).collect::<String>())
}

pub fn hunt(Hunted { scenario, summary, files }: &Hunted) -> String {
    let told = summary
        .findings
        .iter()
        .enumerate()
        .map(|(position, found)| finding(found, files.get(position).map(AsRef::as_ref)));
    let mut text: String = told.map(|told| told + "\n").collect();
    let (style, verdict) = match summary.findings.len() {
        0 => (GOOD, "no findings".to_owned()),
        count => (BAD, counted(count, "finding")),
    };
    let (runs, seconds) = (counted(summary.runs, "run"), summary.elapsed.as_secs_f64());
    text += &format!("{}: {style}{verdict}{style:#} in {runs}, {seconds:.1} s", one_line(scenario));
    if summary.inconclusive > 0 {
        text += &format!("; {DISTURBED}{} inconclusive{DISTURBED:#}", summary.inconclusive);
    }
    text += "\n";
    if !summary.coverage.is_empty() {
        let covered: Vec<String> =
            summary.coverage.iter().map(|(name, coverage)| covered(name, coverage)).collect();
        text += &format!("{FAINT}  tried: {}{FAINT:#}\n", covered.join(", "));
    }
    if !summary.masks.is_empty() {
        let (shown, hidden) = summary.masks.split_at(summary.masks.len().min(MASKS_SHOWN));
        let more = if hidden.is_empty() { String::new() } else { format!(", and {} more", hidden.len()) };
        text += &format!(
            "{FAINT}  masked, since calm runs differ: {}{more}{FAINT:#}\n",
            one_line(&shown.join(", "))
        );
    }
    text
}

fn covered(name: &str, Coverage { tried, missed, left }: &Coverage) -> String {
    let remarks = [(missed, "never struck"), (left, "left")].into_iter().filter(|(count, _)| **count > 0);
    let remarks: Vec<String> = remarks.map(|(count, remark)| format!("{count} {remark}")).collect();
    if remarks.is_empty() {
        format!("{name} {tried}")
    } else {
        format!("{name} {tried} ({})", remarks.join(", "))
    }
}

pub fn run(scenario: &str, found: Option<&Finding>) -> String {
    match found {
        Some(found) => {
            format!("{}{}: the calm run {BAD}failed{BAD:#}\n", finding(found, None), one_line(scenario))
        }
        None => format!("{}: the calm run {GOOD}passed{GOOD:#}\n", one_line(scenario)),
    }
}

pub fn replay(Replayed { runs, fired, reproduced, finding: found, divergence }: &Replayed) -> String {
    let mut text = found.as_ref().map(|found| finding(found, None)).unwrap_or_default();
    if let Some(divergence) = divergence {
        text += &format!(
            "The plan expects that {}. That never came. What did happen:\n",
            one_line(&divergence.expected)
        );
        text += &story(&divergence.happened);
    }
    let style = if found.is_some() { BAD } else { GOOD };
    text + &format!(
        "{style}reproduced in {reproduced} of {}{style:#}; the plan fired in {fired}\n",
        counted(*runs, "run")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_drive_the_terminal_or_the_shell() {
        assert_eq!(one_line("a\x1b[2J\nb"), r"a\u{1b}[2J\nb");
        assert_eq!(shell_word(Path::new("out/é-1.json")), "out/é-1.json");
        assert_eq!(shell_word(Path::new("it's $(x)/a.json")), r"'it'\''s $(x)/a.json'");
    }
}
