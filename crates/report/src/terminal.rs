//! Text for a terminal. It has colour codes, which `anstream` strips where they are not wanted.

use std::borrow::Cow;
use std::path::Path;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use shakedown_hunt::{Coverage, Finding, Line, Mark, Progress, Replayed, Summary};

use crate::text::{after_a_nudge, counted, effort, inconclusive, one_line, replay_command};
use crate::{Case, Hunted, Verdict, coverage};

const BAD: Style = AnsiColor::Red.on_default().bold();
const GOOD: Style = AnsiColor::Green.on_default().bold();
const DISTURBED: Style = AnsiColor::Yellow.on_default();
const FAINT: Style = Style::new().dimmed();
const MASKS_SHOWN: usize = 5;

pub fn finding(finding: &Finding, file: Option<&Path>) -> String {
    let Finding { violation, runs, reproduced, .. } = finding;
    let mut text =
        format!("{BAD}✗ {}{BAD:#}: {}\n", one_line(&violation.check), one_line(&violation.summary));
    text.extend(violation.details.iter().map(|detail| format!("    {}\n", one_line(detail))));
    text.extend(after_a_nudge(finding).map(|fate| format!("    {fate}\n")));
    text += &story(&finding.story);
    text.extend(
        finding.page.iter().map(|page| format!("  why it happens, and the cure: {}\n", one_line(page))),
    );
    if let Some(file) = file {
        let caveat: Cow<str> = if finding.is_reliable() {
            "".into()
        } else {
            format!("  (it showed in {reproduced} of {runs} runs)").into()
        };
        text += &format!("  {}{caveat}\n", replay_command(file));
    }
    text
}

fn story(lines: &[Line]) -> String {
    let width = lines.iter().map(|line| line.actor.chars().count()).max().unwrap_or(0);
    format!("\n{}\n", lines.iter().map(|line| format!("  {}\n", told(line, width))).collect::<String>())
}

fn told(line: &Line, width: usize) -> String {
    let (sign, style) = match line.mark {
        Some(Mark::Disturbance) => ('!', DISTURBED),
        Some(Mark::Violation) => ('✗', BAD),
        None => (' ', Style::new()),
    };
    format!("{style}{sign} {:width$}  {}{style:#}", one_line(&line.actor), one_line(&line.text))
}

/// One line of a run that is being followed, or its title.
pub fn commentary(time: Duration, line: &Line) -> String {
    const USUAL_NAME: usize = 12;
    match line.actor.as_str() {
        "" => format!("\n{}", one_line(&line.text)),
        _ => format!("{FAINT}{:8.3}{FAINT:#} {}", time.as_secs_f64(), told(line, USUAL_NAME)),
    }
}

pub fn progress(Progress { runs, findings, elapsed, left, .. }: Progress) -> String {
    let rate = runs as f64 / elapsed.as_secs_f64().max(1.0);
    let left = match left.as_secs() {
        seconds @ ..120 => format!("{seconds} s"),
        seconds => format!("{} min", seconds.div_ceil(60)),
    };
    format!(
        "{}, {rate:.1} a second, {}, at most {left} left",
        counted(runs, "run"),
        counted(findings, "finding")
    )
}

pub fn hunt(Hunted { scenario, summary, files, .. }: &Hunted) -> String {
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
    text += &format!("{}: {style}{verdict}{style:#} in {}", one_line(scenario), effort(summary));
    if summary.inconclusive > 0 {
        // Every hunt that uses up its budget leaves some runs unfinished.
        let style = if summary.inconclusive > summary.cut_short { DISTURBED } else { FAINT };
        text += &format!("; {style}{}{style:#}", inconclusive(summary));
    }
    text += "\n";
    text.extend(coverage(summary).lines().map(|line| format!("{FAINT}  {line}{FAINT:#}\n")));
    for (rule, kind) in &summary.idle_rules {
        text += &format!(
            "  {DISTURBED}untested{DISTURBED:#}: {}, since no {} ever appeared\n",
            one_line(rule),
            one_line(kind)
        );
    }
    text.extend(summary.advice.iter().map(|advice| format!("  advice: {}\n", one_line(&advice.text))));
    text
}

fn coverage(summary: &Summary) -> String {
    let mut text = String::new();
    if !summary.coverage.is_empty() {
        text += "             tried  pruned    left\n";
    }
    for (name, row @ Coverage { tried, pruned, left, .. }) in coverage::rows(summary) {
        text += &format!("{name:10}{tried:8}{pruned:8}{left:8}");
        text.extend(coverage::remarks(&row).iter().map(|remark| format!("  ({remark})")));
        text += "\n";
    }
    text.extend(
        summary.not_applicable.iter().map(|(name, reason)| format!("{name:10}  not applicable: {reason}\n")),
    );
    if !summary.masks.is_empty() {
        let (shown, hidden) = summary.masks.split_at(summary.masks.len().min(MASKS_SHOWN));
        let more = if hidden.is_empty() { String::new() } else { format!(", and {} more", hidden.len()) };
        text += &format!("masked, since calm runs differ: {}{more}\n", one_line(&shown.join(", ")));
    }
    text
}

pub fn run(scenario: &str, found: Option<&Finding>) -> String {
    match found {
        Some(found) => {
            format!("{}{}: the calm run {BAD}failed{BAD:#}\n", finding(found, None), one_line(scenario))
        }
        None => format!("{}: the calm run {GOOD}passed{GOOD:#}\n", one_line(scenario)),
    }
}

pub fn replay(Replayed { runs, fired, reproduced, finding: found, divergence, .. }: &Replayed) -> String {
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

/// One line for each case.
pub fn tally(cases: &[Case]) -> String {
    let line = |case: &Case| {
        let style = match case.verdict {
            Verdict::Passed => GOOD,
            Verdict::Failed { .. } => BAD,
            Verdict::Undecided(_) | Verdict::Skipped(_) => DISTURBED,
        };
        format!("{style}{:9}{style:#}  {}\n", case.verdict.word(), one_line(&case.name))
    };
    cases.iter().map(line).collect()
}
