//! Each entry of a history in words.

use serde::{Deserialize, Serialize};
use shakedown_cluster::Change;
use shakedown_gateway::{Call, Traffic};
use shakedown_objects::Value;
use shakedown_objects::nesting::deeper;

use crate::history::{Entry, History, Lift};
use crate::plan::{Disturbance, Fault, Plan};
use crate::scenario::{Action, Scenario, USER};
use crate::secrets::Secrets;
use crate::state::{self, Edit};
use crate::world;

/// Past this many characters, a line tells no further edits.
const ENOUGH_TOLD: usize = 40;
const LONGEST_VALUE: usize = 32;
/// Ends a value that was cut short.
pub(crate) const CUT: char = '…';

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub actor: String,
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mark: Option<Mark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    Disturbance,
    Violation,
}

impl Line {
    pub(crate) fn new(actor: &str, text: String) -> Self {
        Line { actor: actor.to_owned(), text, mark: None }
    }

    pub(crate) fn hiding(self, secrets: &Secrets) -> Self {
        Line { text: secrets.hidden(&self.text), ..self }
    }

    fn disturbing(self) -> Self {
        Line { mark: Some(Mark::Disturbance), ..self }
    }
}

pub(crate) fn shortened(value: &str) -> String {
    cut_to(LONGEST_VALUE, value)
}

pub(crate) fn cut_to(characters: usize, value: &str) -> String {
    match value.char_indices().nth(characters) {
        Some((end, _)) => format!("{}{CUT}", &value[..end]),
        None => value.to_owned(),
    }
}

/// Must be given every entry, in order.
pub(crate) struct Narrator<'a> {
    scenario: &'a Scenario,
    plan: &'a Plan,
    culprit: Option<u64>,
    /// The step that acted last.
    pub step: usize,
    came_early: bool,
}

impl<'a> Narrator<'a> {
    pub fn new(scenario: &'a Scenario, plan: &'a Plan, culprit: Option<u64>) -> Self {
        Narrator { scenario, plan, culprit, step: 0, came_early: false }
    }

    /// `None` for what a story does without. The line may hold secrets.
    pub fn line(&mut self, entry: &Entry, history: &History) -> Option<Line> {
        match entry {
            Entry::Step { number, early } => {
                (self.step, self.came_early) = (*number, *early);
                let step = self.scenario.steps.iter().find(|step| step.number == *number)?;
                let text = format!("runs the command of step {number}");
                matches!(step.action, Action::Run(_)).then(|| match early {
                    true => Line::new(USER, text + ", early").disturbing(),
                    false => Line::new(USER, text),
                })
            }
            Entry::Change(change) => self.change(change, history),
            Entry::Traffic(Traffic::Response { request, code: code @ (403 | 409 | 422), .. }) => {
                let call = history.call(*request)?;
                let route = call.route.as_ref()?;
                let text =
                    format!("is refused ({code}): {} of {} {}", route.verb, route.resource, route.name);
                Some(Line::new(call.actor.as_ref()?, text.trim_end().to_owned()))
            }
            Entry::Traffic(_) | Entry::Misfired { .. } => None,
            Entry::Struck { disturbance, .. } => Some(strike(&self.plan.0[*disturbance])),
            Entry::Lifted { disturbance, lift } => Some(lifting(&self.plan.0[*disturbance], *lift)),
            Entry::Exited { controller, status } => {
                Some(Line::new(controller, format!("ends by itself ({status})")))
            }
        }
    }

    fn change(&self, change: &Change, history: &History) -> Option<Line> {
        let (step, is_to_blame) = (self.step, self.culprit == Some(change.revision));
        let line = describe(history, change, is_to_blame)?;
        Some(match (line.actor == USER, self.came_early) {
            _ if is_to_blame => Line { mark: Some(Mark::Violation), ..line },
            (true, true) => Line { text: format!("{} (step {step}, early)", line.text), ..line }.disturbing(),
            (true, false) => Line { text: format!("{} (step {step})", line.text), ..line },
            (false, _) => line,
        })
    }
}

/// A request with nothing of its body: `patch widgets/status shop/a`.
pub(crate) fn request(call: &Call) -> String {
    let Some(route) = &call.route else { return call.to_string() };
    let joined = |parts: [&str; 2]| parts.join("/").trim_matches('/').to_owned();
    let resource = joined([&route.resource, &route.subresource]);
    let object = match (route.namespace.as_str(), route.name.as_str()) {
        ("" | crate::scenario::DEFAULT_NAMESPACE, name) => name.to_owned(),
        (namespace, "") => format!("in {namespace}"),
        (namespace, name) => joined([namespace, name]),
    };
    format!("{} {resource} {object}", route.verb).trim_end().to_owned()
}

/// A request that has ended, and how.
pub(crate) fn exchange<'a>(traffic: &Traffic, history: &'a History) -> Option<(&'a Call, Line)> {
    let (id, fate) = match traffic {
        Traffic::Response { request, code, .. } => (request, code.to_string()),
        Traffic::Unanswered { request } => (request, "no answer".to_owned()),
        Traffic::Request(_) | Traffic::Event { .. } => return None,
    };
    let call = history.call(*id)?;
    Some((call, Line::new(call.actor.as_ref()?, format!("{} → {fate}", request(call)))))
}

fn strike(disturbance: &Disturbance) -> Line {
    Line::new(disturbance.victim(), blow(disturbance, "that write", "from here on")).disturbing()
}

/// What happens to a disturbance's victim. `write` names the request where it has just been told.
pub(crate) fn blow(disturbance: &Disturbance, write: &str, how_long: &str) -> String {
    let (deed, plural) = (disturbance.at.deed(), disturbance.at.request.plural());
    match &disturbance.fault {
        Fault::Hold => format!("is held up in {deed}"),
        Fault::Lag { .. } | Fault::Gap { .. } => format!("hears nothing of {plural} {how_long}"),
        Fault::CrashBefore => format!("is killed before {deed}"),
        Fault::CrashAfter | Fault::Rewind { .. } => format!("is killed right after {write}"),
        Fault::TerminateBefore => format!("gets SIGTERM during {deed}"),
        Fault::TerminateAfter => format!("gets SIGTERM right after {write}"),
        Fault::Error(code) => format!("gets a {code} for {deed}"),
        Fault::Conflict => format!("loses a race for the object in {deed}"),
        Fault::LostReply => format!("loses its connection before it hears of {write}"),
        Fault::LateWrite => format!("times out in {deed}"),
        Fault::Evict { pod, .. } => format!("is held up while Pod/{pod} is evicted"),
        Fault::Pause => format!("is frozen past its Lease before {deed}"),
    }
}

fn lifting(disturbance: &Disturbance, lift: Lift) -> Line {
    let text = match (lift, &disturbance.fault) {
        (Lift::StartsAgain, Fault::Rewind { before }) => {
            let (plural, step) = (before.request.plural(), before.after_step);
            let deed = before.deed().replacen("its", "the", 1);
            format!("starts again, and lists {plural} as they were in step {step}, before {deed}")
        }
        (Lift::StartsAgain, _) => "starts again".to_owned(),
        (Lift::GoesOn, _) => "goes on".to_owned(),
        (Lift::CatchesUp, _) => "catches up".to_owned(),
        (Lift::Expires, _) => "finds that its watch has expired, and must list again".to_owned(),
        (Lift::Lands, _) => "has the write that timed out reach the server after all".to_owned(),
        (Lift::Wakes, _) => "wakes, and goes on as if it were the leader".to_owned(),
    };
    Line::new(disturbance.victim(), text).disturbing()
}

/// A write that only moves a time is left out, unless it `is_to_blame`.
pub(crate) fn describe(history: &History, change: &Change, is_to_blame: bool) -> Option<Line> {
    let object = world::subject(change);
    let label = world::label_of(object);
    let text = match (&change.before, &change.after) {
        (None, _) => format!("creates {label}"),
        (Some(before), None) if before.is_being_deleted() => format!("lets {label} go"),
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
    let unseen = crate::real::bypassing_create(change).map_or("server", |(actor, _)| actor);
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
