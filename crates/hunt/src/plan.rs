//! What a run does differently from a calm one. A plan is plain data, tied to events and never to times.

use serde::{Deserialize, Serialize};

use crate::trigger::Trigger;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Plan(pub Vec<Disturbance>);

/// Each keeps something back, until all else is blocked or until the user has taken some more steps.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Disturbance {
    pub fault: Fault,
    pub at: Trigger,
    /// The steps up to this one go first, as far as the waits between them allow.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub through_step: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    /// The request waits before it reaches the server.
    Hold,
    /// The controller is killed, the request is lost, and the controller is started again.
    CrashBefore,
    /// The same once the write is stored, before the controller hears so.
    CrashAfter,
}

impl Fault {
    /// Whether it lets the server act first.
    pub(crate) fn strikes_the_answer(&self) -> bool {
        *self == Fault::CrashAfter
    }
}

impl Disturbance {
    pub(crate) fn new(fault: Fault, at: Trigger) -> Self {
        Disturbance { fault, at, through_step: None }
    }

    pub fn name(&self) -> &'static str {
        match (&self.fault, self.through_step) {
            (Fault::Hold, Some(_)) => "early step",
            (Fault::Hold, None) => "hold",
            (Fault::CrashBefore | Fault::CrashAfter, _) => "crash",
        }
    }
}
