//! What the controllers did in a baseline run. A run can pass while they do nothing, or nothing but fail.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shakedown_objects::Value;

use super::timers;
use crate::history::{Complaint, Entry, Record};
use crate::model::pods::is_a_pod;
use crate::model::text::{Line, without_the_middle};
use crate::model::world::{self, Change};
use crate::model::{USER, state};
use crate::scenario::{Action, Scenario};

const MOST_LINES: usize = 5;
const LONGEST_LINE: usize = 300;

/// No text in it holds a secret.
#[derive(Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Account {
    /// The objects that they created, each kind in one entry.
    pub made: Vec<String>,
    /// The last status that they wrote to each of the user's objects.
    pub statuses: Vec<String>,
    /// Long waits, periodic work, and work that comes long after the last step.
    #[serde(default)]
    pub timers: Vec<String>,
    /// Who found nobody at an address, with the lines to add, and which programs of pods are not well.
    #[serde(default)]
    pub pods: Vec<String>,
    pub errors: Vec<String>,
    pub refusals: Vec<String>,
    /// The numbers of the steps after which they changed nothing.
    pub ignored_steps: Vec<usize>,
}

/// The first few, and how many more there are.
fn few(lines: impl Iterator<Item = String>, record: &Record) -> Vec<String> {
    let mut lines = lines.fuse();
    let mut shown = Vec::from_iter(
        lines
            .by_ref()
            .take(MOST_LINES)
            .map(|line| without_the_middle(LONGEST_LINE, &record.secrets.hidden(&line))),
    );
    shown.extend(Some(lines.count()).filter(|rest| *rest > 0).map(|rest| format!("and {rest} more")));
    shown
}

/// Its short fields, and its conditions.
fn status_in_words(status: &Value) -> String {
    let is_short = |(key, value): &(_, &Value)| {
        *key != "observedGeneration" && value.as_map().is_none() && value.as_list().is_none()
    };
    let fields = status
        .entries()
        .filter(is_short)
        .map(|(key, value)| format!("{key}: {}", value.as_str().map_or(value.to_string(), str::to_owned)));
    // Some controllers keep their conditions as a log.
    let all = status["conditions"].items();
    let latest = all
        .iter()
        .enumerate()
        .filter(|(position, it)| all[position + 1..].iter().all(|later| later["type"] != it["type"]));
    let conditions = latest.map(|(_, condition)| {
        let why = [&condition["message"], &condition["reason"]]
            .into_iter()
            .find(|why| !why.is_empty() && condition["status"] != "True");
        format!(
            "{}={}{}",
            condition["type"].text(),
            condition["status"].text(),
            why.map(|why| format!(" ({})", why.text())).unwrap_or_default()
        )
    });
    Some(Vec::from_iter(fields.chain(conditions)).join(", "))
        .filter(|words| !words.is_empty())
        .unwrap_or_else(|| status.to_string())
}

fn idle_rules(scenario: &Scenario, Record { history, .. }: &Record) -> impl Iterator<Item = String> {
    let pods =
        || history.start.iter().chain(history.changes().map(Change::subject)).filter(|it| is_a_pod(it));
    let idle = scenario
        .pods
        .iter()
        .filter(move |setup| setup.answers() && !pods().any(|pod| setup.rule.matches(pod.labels())));
    idle.map(|setup| format!("no pod has the labels of the rule at {}", setup.place))
}

impl Account {
    pub(crate) fn of(scenario: &Scenario, record: &Record) -> Account {
        let (history, complaints) = (&record.history, record.complaints());
        let is_their_work =
            |change: &Change| history.is_by_a_controller(scenario, change) && state::is_progress(change);
        let mut of_the_user = BTreeSet::from_iter(record.set_up.iter().map(String::as_str));
        let (mut made, mut statuses) = (BTreeMap::<&str, BTreeSet<String>>::new(), BTreeMap::new());
        let (mut step, mut answered) = (0, BTreeSet::new());
        let mut gone = BTreeSet::new();
        for entry in history.entries() {
            gone.extend(entry.change().filter(|it| it.after.is_none()).map(|it| it.subject().uid()));
            match entry {
                Entry::Step { number, .. } => step = *number,
                Entry::Change(change) if history.is_by(USER, change) => {
                    _ = of_the_user.insert(change.subject().uid())
                }
                Entry::Change(change) if is_their_work(change) => {
                    let object = change.subject();
                    answered.insert(step);
                    if change.before.is_none() {
                        made.entry(object.kind()).or_default().insert(world::label_of(object));
                    } else if of_the_user.contains(object.uid())
                        && change.versions().is_some_and(|(old, new)| old["status"] != new["status"])
                    {
                        statuses.insert(world::label_of(object), object);
                    }
                }
                _ => {}
            }
        }

        let of_a_kind = |(kind, labels): (&str, BTreeSet<String>)| match labels.len() {
            ..=2 => Vec::from_iter(labels).join(", "),
            count => format!("{count} of the kind {kind}"),
        };
        let complaints_of = |refusals: bool| {
            let told = complaints.iter().filter(|it| it.is_refusal == refusals).map(
                |Complaint { text, times, .. }| match times.len() {
                    1 => text.clone(),
                    count => format!("({count} times) {text}"),
                },
            );
            few(told, record)
        };
        // The garbage collector answers many a deletion by itself.
        let expects_an_answer = |action: &Action| matches!(action, Action::Apply(_) | Action::Patch { .. });
        let taken = scenario
            .steps
            .iter()
            .filter(|it| it.number <= step && !it.refused && expects_an_answer(&it.action));
        Account {
            made: made.into_iter().map(|of_kind| record.secrets.hidden(&of_a_kind(of_kind))).collect(),
            statuses: few(
                statuses.into_iter().map(|(label, object)| {
                    let fate = if gone.contains(object.uid()) { ", before it was deleted" } else { "" };
                    format!("{label}{fate}: {}", status_in_words(&object["status"]))
                }),
                record,
            ),
            timers: few(timers::of(scenario, record).into_iter(), record),
            pods: few(
                record
                    .conduct
                    .ailments
                    .iter()
                    .chain(&record.conduct.unanswered)
                    .cloned()
                    .chain(idle_rules(scenario, record)),
                record,
            ),
            errors: complaints_of(false),
            refusals: complaints_of(true),
            ignored_steps: taken
                .map(|step| step.number)
                .filter(|number| !answered.contains(number))
                .collect(),
        }
    }

    /// Each line with its heading.
    pub fn lines(&self) -> Vec<(&'static str, String)> {
        let made = if self.made.is_empty() { "nothing".to_owned() } else { self.made.join(", ") };
        let ignored = self
            .ignored_steps
            .iter()
            .map(|step| ("ignored", format!("no controller reacted to step {step}")));
        let lists = [
            ("status", &self.statuses),
            ("timers", &self.timers),
            ("pods", &self.pods),
            ("refused", &self.refusals),
            ("error", &self.errors),
        ];
        let listed = lists
            .into_iter()
            .flat_map(|(heading, lines)| lines.iter().map(move |line| (heading, line.clone())));
        [("made", made)].into_iter().chain(listed).chain(ignored).collect()
    }

    /// All that the controllers printed, in order.
    pub(crate) fn logs(record: &Record) -> Vec<(Duration, Line)> {
        let mut logs = Vec::new();
        for replica in record.printed.iter().chain(&record.printed_by_others) {
            logs.extend(
                replica
                    .lines
                    .iter()
                    .map(|(time, text)| (*time, Line::new(&replica.name, record.secrets.hidden(text)))),
            );
        }
        logs.sort_by_key(|(time, _)| *time);
        logs
    }
}
