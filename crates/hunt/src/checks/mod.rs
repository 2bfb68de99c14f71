//! The ways in which a run can go wrong.

mod extra_delete;
mod lost_update;
pub(crate) mod panic;

use std::fmt::Display;

use serde::{Deserialize, Serialize};

pub(crate) use extra_delete::Deletions;
pub(crate) use lost_update::Writes;

use crate::rules::{Breach, Rule};
use crate::scenario::Step;
use crate::secrets::Secrets;
use crate::state::Difference;
use crate::world;

pub(crate) const END_STATE: &str = "end-state";
const EXTRA_DELETE: &str = "extra-delete";
pub(crate) const LOST_UPDATE: &str = "lost-update";
const MAX_DETAILS: usize = 8;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Violation {
    /// The name of a rule or of a built-in check.
    pub check: String,
    pub summary: String,
    pub details: Vec<String>,
    /// Violations with one cause are reported once.
    pub cause: String,
    /// For a goal that was not reached: whether it was once the user's objects had been touched.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recovers_when_nudged: Option<bool>,
    /// Waiting longer, in this run or in a calm one, might still show that nothing is wrong.
    #[serde(skip)]
    pub(crate) may_heal: bool,
    /// The revision of the write that is to blame, if one is.
    #[serde(skip)]
    pub(crate) culprit: Option<u64>,
}

impl Violation {
    fn suspected(check: &str, summary: String, subject: impl Display) -> Self {
        Violation {
            check: check.to_owned(),
            summary,
            details: Vec::new(),
            cause: format!("{check} {subject}").trim_end().to_owned(),
            recovers_when_nudged: None,
            may_heal: true,
            culprit: None,
        }
    }

    pub(crate) fn hiding(&self, secrets: &Secrets) -> Violation {
        let [summary, cause] = [&self.summary, &self.cause].map(|text| secrets.hidden(text));
        let details = self.details.iter().map(|detail| secrets.hidden(detail)).collect();
        Violation { summary, cause, details, ..self.clone() }
    }

    pub(crate) fn always(rule: &Rule, breach: &Breach, culprit: Option<u64>) -> Self {
        Violation { may_heal: false, culprit, ..Violation::of_rule(rule, breach, "is broken") }
    }

    pub(crate) fn eventually(rule: &Rule, breach: &Breach) -> Self {
        Violation::of_rule(rule, breach, "never comes true")
    }

    fn of_rule(rule: &Rule, breach: &Breach, fate: &str) -> Self {
        let object = breach.object.as_ref();
        let whose = object.map(|object| format!(" for {}", world::label_of(object))).unwrap_or_default();
        let subject = object.map(world::stable_label).unwrap_or_default();
        Violation {
            details: [rule.source.clone()].into_iter().chain(breach.error.clone()).collect(),
            ..Violation::suspected(&rule.name, format!("the rule {fate}{whose}"), subject)
        }
    }

    /// `None` if there are no differences.
    pub(crate) fn end_state(differences: &[Difference]) -> Option<Self> {
        let mut details: Vec<String> =
            differences.iter().take(MAX_DETAILS).map(Difference::to_string).collect();
        details.extend(
            (differences.len() > MAX_DETAILS)
                .then(|| format!("and {} more", differences.len() - MAX_DETAILS)),
        );
        let summary = "the cluster settles in another state than in a calm run".to_owned();
        Some(Violation {
            details,
            ..Violation::suspected(END_STATE, summary, differences.first()?.subject())
        })
    }

    pub(crate) fn stuck(step: &Step, details: Vec<String>) -> Self {
        let fate = if step.awaited().is_some() { "waits for ever" } else { "is refused for ever" };
        let summary = format!("step {} {fate}, and passes in a calm run", step.number);
        Violation {
            details,
            ..Violation::suspected("stuck", summary, format_args!("at step {}", step.number))
        }
    }

    /// `deed` is what the controller does: `panics`.
    pub(crate) fn exit(controller: &str, deed: &str, output: &str) -> Self {
        Violation {
            details: output.lines().map(str::to_owned).collect(),
            may_heal: false,
            ..Violation::suspected("exit", format!("{controller} {deed}"), format_args!("of {controller}"))
        }
    }

    pub(crate) fn hot_loop(controller: &str, request: &str, times: usize) -> Self {
        let summary = format!("{controller} never stops writing");
        Violation {
            details: vec![format!("it has sent {request} {times} times in a row")],
            ..Violation::suspected("hot-loop", summary, format_args!("of {controller}"))
        }
    }
}
