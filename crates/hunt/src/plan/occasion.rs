//! When a fault strikes: at a request, or while the cluster is at rest.

use std::fmt;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use shakedown_objects::Str;
use shakedown_objects::route::Verb;

use super::trigger::Trigger;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(untagged)]
pub enum Occasion {
    Request(Trigger),
    Rest(AtRest),
}

/// Once the cluster is where the baseline has it, and before the next step that acts.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AtRest {
    /// The step that acted last, or 0 before the first.
    pub at_rest_after_step: usize,
    /// The controller that it is meant for.
    pub actor: Str,
}

/// Left to serde, the error would not say which field is wrong.
impl<'de> Deserialize<'de> for Occasion {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let saved = Value::deserialize(deserializer)?;
        let read = match saved.get("at_rest_after_step") {
            Some(_) => AtRest::deserialize(&saved).map(Occasion::Rest),
            None => Trigger::deserialize(&saved).map(Occasion::Request),
        };
        read.map_err(D::Error::custom)
    }
}

impl Occasion {
    pub(crate) fn trigger(&self) -> Option<&Trigger> {
        if let Occasion::Request(trigger) = self { Some(trigger) } else { None }
    }

    pub(crate) fn is_at_rest(&self) -> bool {
        self.trigger().is_none()
    }

    pub(crate) fn after_step(&self) -> usize {
        match self {
            Occasion::Request(trigger) => trigger.after_step,
            Occasion::Rest(rest) => rest.at_rest_after_step,
        }
    }

    pub(crate) fn actor(&self) -> &Str {
        match self {
            Occasion::Request(trigger) => &trigger.request.actor,
            Occasion::Rest(rest) => &rest.actor,
        }
    }

    pub(crate) fn verb(&self) -> Option<Verb> {
        self.trigger().map(|trigger| trigger.request.verb)
    }

    /// `plural.group`, and empty at rest.
    pub(crate) fn resource(&self) -> Str {
        self.trigger().map(|trigger| trigger.request.resource.clone()).unwrap_or_default()
    }

    pub(crate) fn without_edit(&self) -> Occasion {
        self.trigger()
            .map_or(self.clone(), |trigger| Occasion::Request(Trigger { edit: None, ..trigger.clone() }))
    }

    /// What its actor is in the middle of: `its patch of mirrors docs`.
    pub(crate) fn deed(&self) -> String {
        self.trigger().map_or("its rest".to_owned(), Trigger::deed)
    }

    /// `at its patch of mirrors docs`, or `while all is at rest`.
    pub(crate) fn timing(&self) -> String {
        self.trigger().map_or("while all is at rest".to_owned(), |trigger| format!("at {}", trigger.deed()))
    }
}

impl fmt::Display for Occasion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, self.after_step()) {
            (Occasion::Request(trigger), _) => trigger.fmt(formatter),
            (_, 0) => write!(formatter, "before the first step, the cluster rests as in a baseline run"),
            (_, step) => write!(formatter, "after step {step}, the cluster rests as in a baseline run"),
        }
    }
}
