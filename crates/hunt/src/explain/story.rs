//! A run's history in about ten lines.

use std::time::Duration;

use super::narration::Narrator;
use crate::history::{Debt, Entry, Record};
use crate::model::text::{Line, Mark, duration_in_words};
use crate::model::violation::Evidence;
use crate::model::{THIRD_PARTY, USER};
use crate::scenario::Scenario;

const MAX_LINES: usize = 10;
/// A line says how much virtual time has passed since the one before it, if that is at least this.
const SHORTEST_GAP: Duration = Duration::from_secs(1);

/// Tells what happened from a step onwards.
pub(crate) fn tell(
    scenario: &Scenario,
    Record { plan, history, secrets, obligation, .. }: &Record,
    from_step: usize,
    evidence: &Evidence,
) -> Vec<Line> {
    let (mut narrator, span) =
        (Narrator::new(scenario, plan, evidence.culprit), evidence.span.clone().unwrap_or(0..history.len()));
    // What leads up to a spec change is the baseline, and the rollout after it is routine.
    let varied_at =
        obligation.as_ref().filter(|it| matches!(it.debt, Debt::Conformance { .. })).map(|it| it.since);
    let matters = |line: &Line, position| {
        let is_a_party = line.mark.is_some() || line.actor == USER || scenario.tests(&line.actor);
        varied_at.is_none_or(|since| position >= since && is_a_party)
    };
    let told = |(position, entry)| {
        let line =
            narrator.line(entry, history).filter(|_| narrator.step >= from_step && span.contains(&position));
        Some((line.filter(|line| matters(line, position))?, history.skipped(position)))
    };
    let mut timed: Vec<(Line, Duration)> = history.entries().iter().enumerate().filter_map(told).collect();
    timed.dedup_by(|next, kept| next.0 == kept.0);
    let (mut lines, times): (Vec<_>, Vec<_>) = timed.into_iter().unzip();
    // A rule that reads the clock may break while nothing happens.
    let is_a_tick = matches!(history.entries().last(), Some(Entry::Tick));
    lines.extend(is_a_tick.then(|| Line::new(THIRD_PARTY, "looks at the clock".to_owned())));
    if let Some(last) = lines.last_mut().filter(|_| evidence.ends_the_run && evidence.culprit.is_none()) {
        last.mark = Some(Mark::Violation);
    }

    let mut before = None;
    let dated = abridged(lines).into_iter().map(|(position, mut line)| {
        let time =
            position.map(|position| times.get(position).copied().unwrap_or(history.skipped(history.len())));
        let gap = time.zip(before).map(|(time, before)| time - before).filter(|gap| *gap >= SHORTEST_GAP);
        before = time.or(before);
        line.text.extend(gap.map(|gap| format!(" ({} later)", duration_in_words(gap))));
        secrets.hidden_in_line(line)
    });
    dated.collect()
}

/// Keeps the user's lines, the marked ones, and those nearest to a mark or to the end, each with its position.
fn abridged(lines: Vec<Line>) -> Vec<(Option<usize>, Line)> {
    let anchors: Vec<usize> =
        (0..lines.len()).filter(|at| lines[*at].mark.is_some() || at + 1 == lines.len()).collect();
    let distance = |at: &usize| {
        if lines[*at].actor == USER {
            0
        } else {
            anchors.iter().map(|anchor| anchor.abs_diff(*at)).min().unwrap_or(0)
        }
    };
    let mut kept: Vec<usize> = (0..lines.len()).collect();
    kept.sort_by_key(distance);
    kept.truncate(MAX_LINES.max(anchors.len()));
    kept.sort();

    let (mut story, mut next) = (Vec::new(), 0);
    for at in kept {
        match at - next {
            0 => {}
            1 => story.push((Some(next), lines[next].clone())),
            left_out => story.push((None, Line::new("", format!("… {left_out} more events")))),
        }
        story.push((Some(at), lines[at].clone()));
        next = at + 1;
    }
    story
}
