//! Text for a terminal. It has colour codes, which `anstream` strips where they are not wanted.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use shakedown_hunt::{Coverage, Finding, Line, Mark, Progress, Replayed, Summary};

use crate::text::{
    acceptance, after_forcing, caveats, counted, effort, explain_command, listed, one_line, plain, race_of,
    replay_command, shows_its_cause, without_colour,
};
use crate::{Case, Hunted, Verdict, coverage};

const BAD: Style = AnsiColor::Red.on_default().bold();
const GOOD: Style = AnsiColor::Green.on_default().bold();
const CAUTION: Style = AnsiColor::Yellow.on_default();
const FAINT: Style = Style::new().dimmed();
const MASKS_SHOWN: usize = 5;
const FIELDS_SHOWN: usize = 12;

pub fn finding(finding: &Finding, file: Option<&Path>) -> String {
    let Finding { violation, runs, reproduced, .. } = finding;
    let mut text =
        format!("{BAD}✗ {}{BAD:#}: {}\n", one_line(&violation.check), one_line(&violation.summary));
    text.extend(violation.details.iter().map(|detail| format!("    {}\n", one_line(detail))));
    text.extend(after_forcing(finding).map(|fate| format!("    {fate}\n")));
    text += &story(&finding.story);
    let mut line =
        |heading: &str, told: &str| text += &format!("  {FAINT}{heading:<13}{FAINT:#}{}\n", one_line(told));
    if let Some(page) = race_of(finding) {
        if !shows_its_cause(finding) {
            line("Usual cause:", &page.cause());
            line("Usual cure:", &page.cure());
        }
        line("More:", &explain_command(page));
    }
    if let Some(file) = file {
        let caveat =
            if finding.is_proven() { String::new() } else { format!("  (seen {reproduced} of {runs})") };
        line("Replay:", &(replay_command(file) + &caveat));
        line("To accept:", &format!("add to the scenario: {}", acceptance(finding)));
    }
    text
}

fn story(lines: &[Line]) -> String {
    let width = lines.iter().map(|line| line.actor.chars().count()).max().unwrap_or(0);
    format!("\n{}\n", lines.iter().map(|line| format!("  {}\n", told(line, width))).collect::<String>())
}

fn told(line: &Line, width: usize) -> String {
    let (sign, style) = match line.mark {
        Some(Mark::Fault) => ('!', CAUTION),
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
    if !summary.findings.is_empty() {
        text += &format!("{FAINT}In a story, ! marks an injected fault, and ✗ what did the harm.{FAINT:#}\n");
    }
    let (style, verdict, why) = match (summary.findings.len(), summary.undecided()) {
        (0, None) => (GOOD, "no findings".to_owned(), String::new()),
        (0, Some(why)) => (CAUTION, "undecided".to_owned(), format!(": {}", one_line(&why))),
        (count, _) => (BAD, counted(count, "finding"), String::new()),
    };
    text += &format!("{}: {style}{verdict}{style:#} in {}{why}\n", one_line(scenario), effort(summary));
    text.extend(coverage(summary).lines().map(|line| format!("{FAINT}  {line}{FAINT:#}\n")));
    text += &remarks(summary);
    text.extend(summary.advice.iter().map(|advice| format!("  advice: {}\n", one_line(&advice.text))));
    text
}

/// What the controllers did in the baseline, and what else bears on the result.
fn remarks(summary: &Summary) -> String {
    let account = summary.account.iter().flat_map(|account| account.lines()).map(|(heading, line)| {
        let style = if ["made", "status", "timers"].contains(&heading) { FAINT } else { CAUTION };
        (style, heading, line)
    });
    let all = account.chain(caveats(summary).into_iter().map(|(heading, line)| (CAUTION, heading, line)));
    all.map(|(style, heading, line)| format!("  {style}{heading}{style:#}: {}\n", one_line(&line))).collect()
}

fn coverage(summary: &Summary) -> String {
    let mut text = String::new();
    if !summary.coverage.is_empty() {
        text += "fault              tried  pruned    left  (a run can hold several)\n";
    }
    for (name, row @ Coverage { tried, pruned, left, .. }) in coverage::rows(summary) {
        text += &format!("{name:16}{tried:8}{pruned:8}{left:8}");
        text.extend(coverage::remarks(&row).iter().map(|remark| format!("  ({remark})")));
        text += "\n";
    }
    let mut absent = BTreeMap::<&str, Vec<String>>::new();
    for (name, why) in &summary.not_applicable {
        absent.entry(why).or_default().push(coverage::as_in_flags(name));
    }
    text.extend(
        absent.iter().map(|(why, names)| format!("{:16}  not applicable: {why}\n", names.join(", "))),
    );
    text.extend(coverage::sentence(summary).map(|sentence| sentence + "\n"));
    text.extend(coverage::changed_fields(summary, FIELDS_SHOWN).map(|sentence| one_line(&sentence) + "\n"));
    if !summary.masks.is_empty() {
        let masks = Vec::from_iter(summary.masks.iter().map(String::as_str));
        text += &format!(
            "not compared, since it varies between baseline runs: {}\n",
            one_line(&listed(&masks, MASKS_SHOWN))
        );
    }
    text
}

pub fn run(scenario: &str, summary: &Summary) -> String {
    let (style, verdict) = if summary.findings.is_empty() { (GOOD, "passed") } else { (BAD, "failed") };
    let found: String = summary.findings.iter().map(|found| finding(found, None)).collect();
    format!("{found}{}: the baseline run {style}{verdict}{style:#}\n{}", one_line(scenario), remarks(summary))
}

pub fn replay(Replayed { runs, fired, reproduced, finding: found, divergence, .. }: &Replayed) -> String {
    let mut text = found.as_ref().map(|found| finding(found, None)).unwrap_or_default();
    if let Some(divergence) = divergence {
        text += &format!(
            "The plan expects that {}. That never happened. This did:\n",
            one_line(&divergence.expected)
        );
        text += &story(&divergence.happened);
    }
    let style = if found.is_some() { BAD } else { GOOD };
    text + &format!(
        "{style}reproduced in {reproduced} of {}{style:#}; the faults were injected in {fired}\n",
        counted(*runs, "run")
    )
}

/// One line for each case.
pub fn tally(cases: &[Case]) -> String {
    let line = |case: &Case| {
        let style = match case.verdict {
            Verdict::Passed => GOOD,
            Verdict::Failed { .. } => BAD,
            Verdict::Undecided(_) | Verdict::Skipped(_) => CAUTION,
        };
        format!("{style}{:9}{style:#}  {}\n", case.verdict.word(), one_line(&case.name))
    };
    cases.iter().map(line).collect()
}

impl Verdict {
    /// In a sentence, and at length. `None` if it passed.
    pub(crate) fn account(&self) -> Option<(String, String)> {
        let (sentence, whole) = match self {
            Verdict::Passed => return None,
            Verdict::Failed { finding: found, file } => {
                (found.sentence(), without_colour(&finding(found, file.as_deref())))
            }
            Verdict::Undecided(reason) | Verdict::Skipped(reason) => {
                (reason.lines().next().unwrap_or("").to_owned(), plain(reason))
            }
        };
        Some((one_line(&sentence), whole))
    }
}
