//! `lost-update`: a write with no precondition undoes a change that its author had not heard of.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use shakedown_objects::route::Verb;
use shakedown_objects::{Str, Value};

use super::Check;
use super::case::{Case, Control, Judged};
use super::naming::Authors;
use crate::history::{Baseline, Precondition, Record};
use crate::model::masks::stable_name;
use crate::model::state::{self, Edit, Fields};
use crate::model::violation::{Evidence, Violation};
use crate::model::world::{self, Change};
use crate::scenario::Scenario;

pub(crate) const CHECK: Check = Check { name: "lost-update", judge };

const PRESENT: &str = "present";

/// An object's fields, with what is in lists keyed by its value, since a position says nothing of who put it there.
fn facts(fields: Fields) -> Fields {
    static POSITION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\[[0-9]+\]").expect("the pattern is valid"));
    let keyed = fields.into_iter().map(|(field, value)| match POSITION.replace_all(&field, "[]") {
        unplaced if unplaced != field => (format!("{unplaced} {value}"), PRESENT.to_owned()),
        _ => (field, value),
    });
    // Whether a generation is the current one changes without anybody writing it.
    keyed.filter(|(field, _)| !field.contains("observedGeneration")).collect()
}

fn in_words(edit: &Edit) -> String {
    if edit.to.as_deref() == Some(PRESENT) { format!("adds {}", edit.field) } else { edit.to_string() }
}

/// A controller's edit of an object, by its stable label.
type Deed = (Str, String, Edit);

/// What the controllers of one run did to fields.
#[derive(Default)]
struct Writes {
    /// The value that each edit replaced, for each time that it was made.
    deeds: HashMap<Deed, Vec<Option<String>>>,
    blind: Vec<Overwrite>,
}

struct Overwrite {
    deed: Deed,
    lost: Option<String>,
    victim: Str,
    change: Change,
    position: usize,
}

fn value_of(field: &str, object: Option<&Value>) -> Option<String> {
    facts(state::masked_fields(object?)).remove(field)
}

impl Writes {
    fn of(record: &Record, scenario: &Scenario) -> Arc<Writes> {
        record.reading(|| {
            let (history, ignored, mut writes) =
                (&record.history, record.ignored(scenario), Writes::default());
            let mut versions: HashMap<&str, Vec<&Change>> = HashMap::new();
            for (position, change) in history.changes_in(0..history.len()) {
                let earlier = versions.entry(change.subject().uid()).or_default();
                let author = history.author(change).filter(|actor| scenario.tests(actor));
                if let Some((actor, (before, after))) = author.zip(change.versions()) {
                    let ([old, new], kind) =
                        (state::differing_fields(before, after).map(facts), world::kind_of(after));
                    let (label, basis) = (world::stable_label(after), Basis::of(change, record));
                    let changed =
                        old.keys().chain(new.keys()).filter(|field| old.get(*field) != new.get(*field));
                    for field in BTreeSet::from_iter(changed.filter(|field| !ignored.covers(&kind, field))) {
                        let edit = Edit { field: field.clone(), to: new.get(field).cloned() };
                        let victim = basis.and_then(|basis| basis.undone_by(&edit, actor, earlier, record));
                        let (deed, lost) = ((actor.clone(), label.clone(), edit), old.get(field).cloned());
                        writes.deeds.entry(deed.clone()).or_default().push(lost.clone());
                        writes.blind.extend(victim.map(|victim| Overwrite {
                            deed,
                            lost,
                            victim,
                            change: change.clone(),
                            position,
                        }));
                    }
                }
                earlier.push(change);
            }
            writes
        })
    }

    /// Whether a run with fresh data does the same.
    fn accounts_for(&self, Overwrite { deed, lost, victim, .. }: &Overwrite, suspect: &Writes) -> bool {
        let replaced = self.deeds.get(deed).map_or(&[][..], Vec::as_slice);
        // A controller may set and clear a field of its own in each reconcile, however many there are.
        let is_habit = *victim == deed.0 && replaced.contains(lost);
        is_habit || replaced.len() >= suspect.deeds[deed].len()
    }
}

/// The latest revisions of its object that a write can have been built on.
#[derive(Clone, Copy)]
struct Basis {
    read: u64,
    /// With the answers to its author's earlier writes.
    told: u64,
}

impl Basis {
    /// `None` unless it is a write with no precondition, of something that its author has read.
    fn of(change: &Change, record: &Record) -> Option<Basis> {
        let call = record
            .history
            .cause(change)
            .filter(|call| matches!(call.verb(), Some(Verb::Update | Verb::Patch)))?;
        if Precondition::of(call).guards_content() {
            return None;
        }
        let heard =
            record.knowledge().of(call.process, change.subject(), record.history.position_of(call.id)?)?;
        Some(Basis { read: heard.read?.revision, told: heard.told.revision })
    }

    /// Whose unseen change of the field an edit removes or reverts. `earlier` holds the object's changes so far.
    fn undone_by(self, edit: &Edit, actor: &str, earlier: &[&Change], record: &Record) -> Option<Str> {
        let value = |object: &Option<Value>| value_of(&edit.field, object.as_ref());
        let unread = &earlier[earlier.partition_point(|change| change.revision <= self.read)..];
        let last = unread.iter().rfind(|change| value(&change.before) != value(&change.after))?;
        let victim = record.history.author(last)?;
        let is_unseen = last.before.is_some() && (victim == actor || last.revision > self.told);
        let undoes = edit.to.is_none() || unread.iter().any(|change| value(&change.before) == edit.to);
        (is_unseen && undoes).then(|| victim.clone())
    }
}

impl Overwrite {
    /// Whether it takes a field of its own to where the baseline has it after that step, as a retry that succeeds does.
    fn moves_forward(&self, case: &Case, baseline: &Baseline) -> bool {
        let (actor, label, edit) = &self.deed;
        let step = case.record.history.step_at(self.position);
        // A condition's reason and message go with its status.
        let of_a_condition = edit
            .field
            .split_once("conditions[")
            .and_then(|(list, rest)| Some((list, rest.split_once("].")?.0)));
        let field = of_a_condition
            .map_or(edit.field.clone(), |(list, name)| format!("{list}conditions[{name}].status"));
        let written = value_of(&field, self.change.after.as_ref());
        let agrees = |run: &Arc<Record>| {
            run.history.at_rest_after(step, label).is_some_and(|it| value_of(&field, Some(it)) == written)
        };
        self.victim == *actor && baseline.runs.iter().any(agrees)
    }

    fn violation(&self, case: &Case) -> Violation {
        let Overwrite { deed: (actor, label, edit), lost, victim, change, .. } = self;
        let [lost, undoing] = [&Edit { field: edit.field.clone(), to: lost.clone() }, edit].map(in_words);
        let whose = if victim == actor { "its own".to_owned() } else { format!("{victim}'s") };
        let object = Authors::of(case.record, case.scenario)
            .generic(change.subject().kind(), &stable_name(change.subject()));
        Violation::new(
            CHECK.name,
            format_args!("{actor} {object} {}", edit.field.split('[').next().unwrap_or("")),
            format!("{actor} undoes {whose} change of {label}, because it had read an older version"),
            vec![format!("{victim} {lost}"), format!("{actor}, with no precondition, {undoing}")],
        )
        .with(Evidence {
            culprit: Some(change.revision),
            is_comparison: true,
            ..Evidence::default()
        })
    }
}

/// Whether a controller would do the same with fresh data is asked of the baseline, and then of a run in which it is
/// restarted where it would have written blindly.
fn judge(case: &Case) -> Judged<Vec<Violation>> {
    let Some(baseline) = case.comparable() else { return Ok(Vec::new()) };
    let (writes, mut violations) = (Writes::of(case.record, case.scenario), Vec::new());
    for overwrite in &writes.blind {
        let does_the_same = |run: &Record| Writes::of(run, case.scenario).accounts_for(overwrite, &writes);
        if !baseline.runs.iter().any(|run| does_the_same(run))
            && !overwrite.moves_forward(case, baseline)
            && !case
                .controls([Control::WithFreshData(overwrite.deed.0.clone())])?
                .into_iter()
                .any(does_the_same)
        {
            violations.push(overwrite.violation(case));
        }
    }
    Ok(violations)
}
