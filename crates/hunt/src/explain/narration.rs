//! Each entry of a history in words.

use shakedown_objects::Value;
use shakedown_objects::nesting::deeper;

use crate::faults::Voice;
use crate::history::{Arrival, Call, Entry, History};
use crate::model::state::{self, Edit};
use crate::model::text::{Line, Mark};
use crate::model::world::{self, Change};
use crate::model::{THIRD_PARTY, USER, bypass};
use crate::plan::{Fault, Occasion, Plan};
use crate::scenario::{Action, Scenario, StepFault};

/// Past this many characters, a line tells no further edits.
const ENOUGH_TOLD: usize = 40;

/// Must be given every entry, in order.
pub(crate) struct Narrator<'a> {
    scenario: &'a Scenario,
    plan: &'a Plan,
    culprit: Option<u64>,
    /// The step that acted last.
    pub step: usize,
    came_early: bool,
    /// What the user writes from now on is no step of the scenario.
    is_varying: bool,
}

impl<'a> Narrator<'a> {
    pub fn new(scenario: &'a Scenario, plan: &'a Plan, culprit: Option<u64>) -> Self {
        Narrator { scenario, plan, culprit, step: 0, came_early: false, is_varying: false }
    }

    /// `None` for what a story does without. The line may hold secrets.
    pub fn line(&mut self, entry: &Entry, history: &History) -> Option<Line> {
        match entry {
            Entry::Step { number, early } => {
                (self.step, self.came_early) = (*number, *early);
                let step = self.scenario.steps.iter().find(|step| step.number == *number)?;
                let text = match step.action {
                    Action::Run(_) => format!("runs the command of step {number}"),
                    Action::Fault(StepFault::Over) => format!("ends the faults with step {number}"),
                    Action::Fault(_) => format!("begins the fault of step {number}"),
                    _ => return None,
                };
                Some(match early {
                    true => Line::new(USER, text + ", early").marked(Mark::Fault),
                    false => Line::new(USER, text),
                })
            }
            Entry::Change(change) => self.change(change, history),
            Entry::Response { request, code: code @ (403 | 409 | 422), .. } => {
                let call = history.call(*request)?;
                let route = call.route.as_ref()?;
                let text =
                    format!("is refused ({code}): {} of {} {}", route.verb, route.resource, route.name);
                Some(Line::new(call.actor.as_ref()?, text.trim_end().to_owned()))
            }
            Entry::Webhook { webhook: name, outcome, .. } => {
                (!["allowed", "patched"].contains(&outcome.as_str())).then(|| webhook(name, outcome))
            }
            // A story tells them only where one is the point.
            Entry::Connection { actor, peer } => {
                let is_struck =
                    |fault: &Fault| matches!(&fault.at, Occasion::Connection(at) if at.actor == *actor);
                self.plan.0.iter().any(is_struck).then(|| connection(actor, peer))
            }
            Entry::Request(_)
            | Entry::Response { .. }
            | Entry::Unanswered { .. }
            | Entry::Event { .. }
            | Entry::Leap { .. }
            | Entry::Tick
            | Entry::Restarted { .. } => None,
            Entry::Rest { point, arrival } => {
                let is_forced_there =
                    || history.rests().any(|(_, at, arrival)| at == *point && *arrival == Arrival::Forced);
                let line = Line::new(THIRD_PARTY, "forces a reconcile of the user's objects".to_owned());
                let is_forced = match arrival {
                    Arrival::Reached => self.plan.0.is_empty() && is_forced_there(),
                    _ => matches!(arrival, Arrival::Diverged { .. }),
                };
                is_forced.then(|| line.marked(Mark::Fault))
            }
            Entry::Struck { fault, .. } => {
                let planned = &self.plan.0[*fault];
                self.is_varying |= planned.behaviour().varied().is_some();
                self.of_a_fault(*fault, planned.behaviour().blow(&planned.at, Voice::Story))
            }
            Entry::Advanced { fault, phase } => {
                let planned = &self.plan.0[*fault];
                let phase = planned.phases().swap_remove(*phase);
                let actor = if phase.moves_its_victim() { planned.victim() } else { planned.agent() };
                Some(Line::new(&actor, phase.words).marked(Mark::Fault))
            }
            Entry::Misfired { why, .. } => {
                Some(Line::new(THIRD_PARTY, format!("cannot inject that fault: {why}")).marked(Mark::Fault))
            }
            Entry::Remarked { fault, text } => self.of_a_fault(*fault, text.clone()),
            Entry::Exited { controller, status } => {
                Some(Line::new(controller, format!("ends by itself ({status})")))
            }
        }
    }

    fn of_a_fault(&self, position: usize, text: String) -> Option<Line> {
        Some(Line::new(&self.plan.0.get(position)?.agent(), text).marked(Mark::Fault))
    }

    fn change(&self, change: &Change, history: &History) -> Option<Line> {
        let (step, is_to_blame) = (self.step, self.culprit == Some(change.revision));
        let line = describe(history, change, is_to_blame)?;
        Some(match (line.actor == USER && !self.is_varying, self.came_early) {
            _ if is_to_blame => Line { mark: Some(Mark::Violation), ..line },
            (true, true) => {
                Line { text: format!("{} (step {step}, early)", line.text), ..line }.marked(Mark::Fault)
            }
            (true, false) => Line { text: format!("{} (step {step})", line.text), ..line },
            (false, _) => line,
        })
    }
}

pub(crate) fn webhook(name: &str, outcome: &str) -> Line {
    Line::new("server", format!("calls the webhook {name} → {outcome}"))
}

pub(crate) fn connection(actor: &str, peer: &str) -> Line {
    Line::new(actor, format!("connects to {peer}"))
}

/// A request that has ended, and how.
pub(crate) fn exchange<'a>(entry: &Entry, history: &'a History) -> Option<(&'a Call, Line)> {
    let (id, fate) = match entry {
        Entry::Response { request, code, .. } => (request, code.to_string()),
        Entry::Unanswered { request } => (request, "no answer".to_owned()),
        _ => return None,
    };
    let call = history.call(*id)?;
    Some((call, Line::new(call.actor.as_ref()?, format!("{} → {fate}", call.in_words()))))
}

/// A write that only moves a time is left out, unless it `is_to_blame`.
pub(crate) fn describe(history: &History, change: &Change, is_to_blame: bool) -> Option<Line> {
    let object = change.subject();
    let label = world::label_of(object);
    let text = match (&change.before, &change.after) {
        (None, _) => format!("creates {label}"),
        (Some(before), None) if before.is_being_deleted() => format!("finishes deleting {label}"),
        (Some(before), Some(after)) if before.is_being_deleted() || !after.is_being_deleted() => {
            let mut edits = state::edits(before, after);
            if edits.is_empty() && is_to_blame {
                edits.extend(unmasked_edit(String::new(), before, after));
            }
            let (first, rest) = edits.split_first()?;
            let mut told = first.to_string();
            for edit in rest.iter().filter(|edit| !edit.is_masked()) {
                if told.len() > ENOUGH_TOLD {
                    told += ", …";
                    break;
                }
                told += &format!(", {edit}");
            }
            format!("{label}: {told}")
        }
        (Some(_), _) => format!("deletes {label}"),
    };
    let unseen = bypass::create(change).map_or("server", |(actor, _)| actor);
    let actor = history.author(change).map_or(unseen, |actor| actor.as_str());
    (!world::is_chatter_object(object)).then(|| Line::new(actor, text))
}

fn unmasked_edit(field: String, before: &Value, after: &Value) -> Option<Edit> {
    deeper(|| match after {
        _ if before == after || ["metadata.managedFields", "metadata.resourceVersion"].contains(&&*field) => {
            None
        }
        Value::Map(_) => after.entries().find_map(|(key, value)| {
            let within = if field.is_empty() { key.to_string() } else { format!("{field}.{key}") };
            unmasked_edit(within, &before[key.as_str()], value)
        }),
        Value::List(_) => (before.items().iter().zip(after.items()).enumerate())
            .find_map(|(position, (old, new))| unmasked_edit(format!("{field}[{position}]"), old, new)),
        _ => Some(Edit { field, to: Some(after.to_string()) }),
    })
}
