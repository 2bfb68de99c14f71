//! A run's history in about ten lines.

use super::narration::Narrator;
use crate::history::Record;
use crate::model::USER;
use crate::model::text::{Line, Mark};
use crate::model::violation::Evidence;
use crate::scenario::Scenario;

const MAX_LINES: usize = 10;

/// Tells what happened from a step onwards.
pub(crate) fn tell(
    scenario: &Scenario,
    Record { plan, history, secrets, .. }: &Record,
    from_step: usize,
    evidence: &Evidence,
) -> Vec<Line> {
    let (mut narrator, span) =
        (Narrator::new(scenario, plan, evidence.culprit), evidence.span.clone().unwrap_or(0..history.len()));
    let told = |(position, entry)| {
        narrator.line(entry, history).filter(|_| narrator.step >= from_step && span.contains(&position))
    };
    let mut lines: Vec<Line> = history.entries().iter().enumerate().filter_map(told).collect();
    lines.dedup();
    if let Some(last) = lines.last_mut().filter(|_| evidence.ends_the_run && evidence.culprit.is_none()) {
        last.mark = Some(Mark::Violation);
    }
    abridged(lines).into_iter().map(|line| secrets.hidden_in_line(line)).collect()
}

/// Keeps the user's lines, the marked ones, and those nearest to a mark or to the end.
fn abridged(lines: Vec<Line>) -> Vec<Line> {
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
            1 => story.push(lines[next].clone()),
            left_out => story.push(Line::new("", format!("… {left_out} more events"))),
        }
        story.push(lines[at].clone());
        next = at + 1;
    }
    story
}
