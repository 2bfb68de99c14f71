//! The scenario's own `always` and `eventually` rules.

use std::sync::Arc;

use super::case::{Case, Judged};
use super::recovery;
use crate::history::{Arrival, Entry, Halt, Present, Tolerated};
use crate::model::text::duration_in_words;
use crate::model::violation::{Evidence, Point, Violation};
use crate::model::world;
use crate::scenario::Scenario;
use crate::scenario::rules::{Breach, Rule};

pub(crate) fn id_of(rule: &Rule) -> String {
    format!("rule {}", rule.name)
}

fn violation(rule: &Rule, breach: &Breach, fate: &str, details: Vec<String>) -> Violation {
    let whose = breach.object.as_ref().map(|it| format!(" for {}", world::label_of(it))).unwrap_or_default();
    let details = [rule.source.clone()].into_iter().chain(details).collect();
    let violation = Violation {
        id: id_of(rule),
        ..Violation::new(&rule.name, "", format!("the rule {fate}{whose}"), details)
    };
    violation.with(Evidence { rule_line: rule.place.line, ..Evidence::default() })
}

/// The `always` rules that an entry has broken or, with none, that do not hold.
///
/// One that reads the clock waits for a tick, when the controllers have done what a leap has made due.
pub(crate) fn broken<'a>(
    scenario: &'a Scenario,
    present: &Present,
    entry: Option<&Entry>,
) -> impl Iterator<Item = (&'a Rule, Breach)> {
    let is_due = move |rule: &&Arc<Rule>| {
        matches!(entry, Some(Entry::Tick)) || rule.is_transition() || !rule.reads_the_clock()
    };
    let rules = scenario.always.iter().filter(is_due);
    rules.filter_map(move |rule| {
        let checked = match entry {
            Some(Entry::Change(change)) => rule.check_after(present.view(), change),
            Some(Entry::Request(_)) if !rule.counts_requests() => Ok(()),
            _ => rule.check(present.view(), None),
        };
        Some((rule.as_ref(), checked.err()?))
    })
}

pub(super) fn unmet(scenario: &Scenario, present: &Present) -> impl Iterator<Item = Violation> {
    scenario.eventually.iter().filter_map(|rule| {
        let breach = rule.check(present.view(), None).err()?;
        let details =
            Some(rule.why_false(present.view(), breach.object.as_ref())).filter(|lines| !lines.is_empty());
        Some(violation(
            rule,
            &breach,
            "never comes true",
            details.unwrap_or(breach.error.iter().cloned().collect()),
        ))
    })
}

pub(super) fn judge(case: &Case) -> Judged<Vec<Violation>> {
    let Case { scenario, record, .. } = case;
    if !record.conduct.waived_rules.is_empty() {
        case.excuse(None, "a rule that a fault breaks by itself is not checked for the rest of that run");
    }
    if matches!(record.halt, Some(Halt::RuleBroken)) {
        return Ok(always(case));
    }
    let (position, miss) = match record.history.rests().next_back().filter(|_| record.obligation.is_none()) {
        Some((position, Point::End, Arrival::Missed(miss))) => (position, Some(miss)),
        // What has come true must stay so.
        Some((position, Point::End, Arrival::Lingered)) => (position, None),
        _ => return Ok(Vec::new()),
    };
    let (present, forced) = (Present::before(position, scenario, record), recovery::after_forcing(case));
    let stay = record.history.time(position) - record.history.time(record.history.end_of_steps());
    let missed =
        unmet(scenario, &present).filter(|it| !scenario.accepts(&it.id)).filter_map(|mut violation| {
            violation.evidence.miss = miss.cloned();
            violation.details.extend(
                miss.is_none().then(|| format!("it was true, and {} later is not", duration_in_words(stay))),
            );
            violation.recovers_when_forced =
                forced.as_ref().map(|forced| unmet(scenario, forced).all(|it| it.id != violation.id));
            recovery::unless_excused(case, violation)
        });
    Ok(missed.collect())
}

fn always(case @ Case { scenario, record, .. }: &Case) -> Vec<Violation> {
    let (history, end) = (&record.history, record.history.len());
    let change = history.entries().last().and_then(Entry::change);
    if let Some(change) = change
        && !history.is_by_a_controller(scenario, change)
        && case.tolerates(Tolerated::BrokenRule, &world::stable_label(change.subject()), end - 1)
    {
        return Vec::new();
    }
    let blame = |(rule, breach)| {
        let mut violation = violation(rule, &breach, "is broken", Vec::new());
        (violation.evidence.culprit, violation.evidence.ends_the_run) =
            (change.map(|change| change.revision), true);
        violation
    };
    let present = Present::before(end, scenario, record);
    let broken = broken(scenario, &present, history.entries().last());
    broken.filter(|(rule, _)| !record.conduct.waived_rules.contains(&rule.name)).map(blame).collect()
}
