//! The ways in which a run can go wrong.

use serde::{Deserialize, Serialize};

use crate::rules::{Breach, Rule};
use crate::scenario::Step;
use crate::state::{Difference, stable_name};
use crate::world;

pub(crate) const END_STATE: &str = "end-state";
const MAX_DETAILS: usize = 8;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Violation {
    /// The name of a rule or of a built-in check.
    pub check: String,
    pub summary: String,
    pub details: Vec<String>,
    /// Violations with one cause are reported once.
    pub cause: String,
    /// Something did not happen, so waiting longer might still put it right.
    #[serde(skip)]
    pub(crate) may_heal: bool,
}

impl Violation {
    pub(crate) fn always(rule: &Rule, breach: &Breach) -> Self {
        Violation { may_heal: false, ..Violation::of_rule(rule, breach, "is broken") }
    }

    pub(crate) fn eventually(rule: &Rule, breach: &Breach) -> Self {
        Violation::of_rule(rule, breach, "never comes true")
    }

    fn of_rule(rule: &Rule, breach: &Breach, fate: &str) -> Self {
        let object = breach.object.as_ref();
        let stable_label =
            object.map(|object| world::label(object.kind(), object.namespace(), &stable_name(object)));
        Violation {
            check: rule.name.clone(),
            summary: format!(
                "the rule {fate}{}",
                object.map(|object| format!(" for {}", world::label_of(object))).unwrap_or_default()
            ),
            details: [rule.source.clone()].into_iter().chain(breach.error.clone()).collect(),
            cause: format!("{} {}", rule.name, stable_label.unwrap_or_default()).trim_end().to_owned(),
            may_heal: true,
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
        Some(Violation {
            check: END_STATE.to_owned(),
            summary: "the cluster settles in another state than in a calm run".to_owned(),
            details,
            cause: format!("{END_STATE} {}", differences.first()?.subject()),
            may_heal: true,
        })
    }

    pub(crate) fn stuck(step: &Step, details: Vec<String>) -> Self {
        let fate = if step.awaited().is_some() { "waits for ever" } else { "is refused for ever" };
        Violation {
            check: "stuck".to_owned(),
            summary: format!("step {} {fate}, and passes in a calm run", step.number),
            details,
            cause: format!("stuck at step {}", step.number),
            may_heal: true,
        }
    }

    pub(crate) fn exit(controller: &str, output: &str) -> Self {
        Violation {
            check: "exit".to_owned(),
            summary: format!("{controller} keeps exiting by itself"),
            details: output.lines().map(str::to_owned).collect(),
            cause: format!("exit of {controller}"),
            may_heal: false,
        }
    }
}
