//! A run's history in about ten lines.

use crate::checks::Violation;
use crate::narration::{Line, Mark, Narrator};
use crate::plan::Plan;
use crate::run::Outcome;
use crate::scenario::{Scenario, USER};

const MAX_LINES: usize = 10;

/// Tells what happened from a step onwards.
pub(crate) fn tell(
    scenario: &Scenario,
    plan: &Plan,
    Outcome { history, secrets, .. }: &Outcome,
    from_step: usize,
    violation: Option<&Violation>,
) -> Vec<Line> {
    let culprit = violation.and_then(|violation| violation.culprit);
    let mut narrator = Narrator::new(scenario, plan, culprit);
    let told = |entry| narrator.line(entry, history).filter(|_| narrator.step >= from_step);
    let mut lines: Vec<Line> = history.entries.iter().filter_map(told).collect();
    lines.dedup();
    let ends_with_it = violation.is_some_and(|violation| !violation.may_heal && culprit.is_none());
    if let Some(last) = lines.last_mut().filter(|_| ends_with_it) {
        last.mark = Some(Mark::Violation);
    }
    abridged(lines).into_iter().map(|line| line.hiding(secrets)).collect()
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
