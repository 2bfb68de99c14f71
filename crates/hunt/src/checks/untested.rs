//! What a scenario asks for and its runs never came to test.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use shakedown_objects::Value;
use shakedown_objects::route::qualified;

use crate::history::{Entry, Record};
use crate::model::state;
use crate::model::world::{self, Change};
use crate::scenario::{Action, Injection, Scenario, Step};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Untested {
    /// A rule is about a kind of which there was no object.
    Kind {
        rule: String,
        kind: String,
    },
    /// A rule reads a field that no object had.
    Field {
        rule: String,
        kind: String,
        field: String,
    },
    Injection {
        step: usize,
        request: String,
    },
}

impl std::fmt::Display for Untested {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Untested::Kind { rule, kind } => write!(formatter, "{rule}, since no {kind} ever appeared"),
            Untested::Field { rule, kind, field } => {
                write!(formatter, "{rule}, since no {kind} ever had {field}")
            }
            Untested::Injection { step, request } => {
                write!(formatter, "the `inject` of step {step}, since there was no {request}")
            }
        }
    }
}

/// What one run leaves untested.
pub(crate) fn untested(scenario: &Scenario, record: &Record) -> Vec<Untested> {
    let versions = || record.history.start.iter().chain(record.history.changes().map(Change::subject));
    let has_any = |kind: &str, is_meant: &dyn Fn(&Value) -> bool| {
        let stored = record.catalog.resolve(kind).map(world::stored_kind);
        stored.is_ok_and(|stored| {
            versions().any(|it| it.kind() == stored.1 && world::kind_of(it) == stored && is_meant(it))
        })
    };
    let mut untested = Vec::new();
    for rule in scenario.always.iter().chain(&scenario.eventually) {
        let absent = rule.kinds().find(|(kind, _)| !has_any(kind, &|_| true));
        untested.extend(
            absent.map(|(kind, _)| Untested::Kind { rule: rule.name.clone(), kind: kind.to_owned() }),
        );
        // A rule may well say that a field is never there.
        let unset = rule
            .fields()
            .filter(|field| !field.is_test && !has_any(field.kind, &|object| field.is_in(object)));
        let unset = unset.map(|field| Untested::Field {
            rule: rule.name.clone(),
            kind: field.kind.to_owned(),
            field: field.path(),
        });
        untested.extend(unset);
    }
    untested.extend(scenario.steps.iter().filter_map(|step| unused_injection(step, record)));
    untested
}

/// Keeps only the first of what is said about each rule, which is the widest.
pub(crate) fn one_for_each_rule(untested: &mut Vec<Untested>) {
    let mut rules = HashSet::new();
    untested.retain(|it| match it {
        Untested::Kind { rule, .. } | Untested::Field { rule, .. } => rules.insert(rule.clone()),
        Untested::Injection { .. } => true,
    });
}

fn unused_injection(step: &Step, record: &Record) -> Option<Untested> {
    let Action::Inject(Injection { actor, verb, kind, error, .. }) = &step.action else { return None };
    let facts = record.catalog.resolve(kind).ok()?;
    let interest = Some((actor.into(), qualified(&facts.plural, &facts.group)));
    let mut later = record
        .history
        .entries()
        .iter()
        .skip_while(|it| !matches!(it, Entry::Step { number, .. } if *number == step.number));
    let has_failed_one = later.any(|entry| match entry {
        Entry::Response { request, code, .. } if code == error => record
            .history
            .call(*request)
            .is_some_and(|call| call.verb() == Some(*verb) && call.interest() == interest),
        _ => false,
    });
    (!has_failed_one).then(|| Untested::Injection {
        step: step.number,
        request: format!("{verb} of {} by {actor} to fail", facts.plural),
    })
}

/// Whether any controller did anything about the user's objects. A webhook, and a controller that keeps files, may
/// do their work where no history shows it.
pub(crate) fn has_reacted(scenario: &Scenario, record: &Record) -> bool {
    let history = &record.history;
    let first_step =
        history.entries().iter().position(|entry| matches!(entry, Entry::Step { .. })).unwrap_or(0);
    let is_about_the_setup = |object: &Value| {
        let owners = object.owner_references().iter().map(|owner| owner["uid"].text());
        owners.chain([object.uid()]).any(|uid| record.set_up.contains(uid))
    };
    let is_a_reaction = |(position, change): (usize, &Change)| {
        history.is_by_a_controller(scenario, change)
            && state::is_progress(change)
            && (position >= first_step || is_about_the_setup(change.subject()))
    };
    history.changes_in(0..history.len()).any(is_a_reaction)
        || record.conduct.used_run_dir
        || scenario.controllers.iter().any(|controller| !controller.serves.is_empty())
}
