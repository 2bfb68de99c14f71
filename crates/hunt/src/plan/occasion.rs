//! When a fault strikes: at a request, at a connection to a pod, or while the cluster is at rest.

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
    Connection(AtConnection),
}

/// As a controller is about to open one. It is placed as a read is, by the writes that come before it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AtConnection {
    pub after_step: usize,
    pub actor: Str,
    /// A stable label and a port: `Pod/db-0:6379`.
    pub connects_to: String,
    /// How many changes the actor has made since the step.
    pub after_writes: usize,
    /// How many such connections pass first, from then on.
    pub skip: usize,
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
            None if saved.get("connects_to").is_some() => {
                AtConnection::deserialize(&saved).map(Occasion::Connection)
            }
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
        matches!(self, Occasion::Rest(_))
    }

    pub(crate) fn after_step(&self) -> usize {
        match self {
            Occasion::Request(trigger) => trigger.after_step,
            Occasion::Rest(rest) => rest.at_rest_after_step,
            Occasion::Connection(connection) => connection.after_step,
        }
    }

    pub(crate) fn actor(&self) -> &Str {
        match self {
            Occasion::Request(trigger) => &trigger.request.actor,
            Occasion::Rest(rest) => &rest.actor,
            Occasion::Connection(connection) => &connection.actor,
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
        match self {
            Occasion::Request(trigger) => trigger.deed(),
            Occasion::Rest(_) => "its rest".to_owned(),
            Occasion::Connection(AtConnection { connects_to, skip: 0, .. }) => {
                format!("it connects to {connects_to}")
            }
            Occasion::Connection(AtConnection { connects_to, .. }) => {
                format!("it connects to {connects_to} again")
            }
        }
    }

    /// `as manager sends its patch of mirrors docs`, or `while the cluster is idle`.
    pub(crate) fn timing_for_others(&self) -> String {
        self.trigger().map_or(self.timing(), |it| format!("as {} sends {}", it.request.actor, it.deed()))
    }

    /// `at its patch of mirrors docs`, or `while the cluster is idle`.
    pub(crate) fn timing(&self) -> String {
        self.trigger()
            .map_or("while the cluster is idle".to_owned(), |trigger| format!("at {}", trigger.deed()))
    }
}

impl fmt::Display for Occasion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, self.after_step()) {
            (Occasion::Request(trigger), _) => trigger.fmt(formatter),
            (Occasion::Connection(AtConnection { actor, connects_to, after_writes, .. }), step) => {
                write!(
                    formatter,
                    "after step {step} and {after_writes} of its writes, {actor} connects to {connects_to}"
                )
            }
            (_, 0) => write!(formatter, "before the first step, the cluster settles as in a baseline run"),
            (_, step) => write!(formatter, "after step {step}, the cluster settles as in a baseline run"),
        }
    }
}
