//! What a run does differently from a calm one. A plan is plain data, tied to events and never to times.

use serde::{Deserialize, Serialize};
use shakedown_objects::Str;

use crate::trigger::Trigger;

/// Each disturbance looks for its request once the one before it has struck.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Plan(pub Vec<Disturbance>);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Disturbance {
    pub fault: Fault,
    pub at: Trigger,
    /// What the fault keeps back goes on when all else is blocked. With this, the steps up to that one go first,
    /// as far as the waits between them allow.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub through_step: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Fault {
    /// The request waits before it reaches the server.
    Hold,
    /// From this write on, an actor hears nothing of the resource, and then catches up.
    Lag { watcher: Str },
    /// The same, but its watch then expires, and it has to list again.
    Gap { watcher: Str },
    /// The controller is killed, the request is lost, and the controller is started again.
    CrashBefore,
    /// The same once the write is stored, before the controller hears so.
    CrashAfter,
    /// The controller gets SIGTERM while the request waits, may finish what it will, and is started again.
    TerminateBefore,
    /// The same once the write is stored.
    TerminateAfter,
    /// A crash after the write. The new process lists a resource as it was before an earlier write, and lags.
    Rewind { before: Box<Trigger> },
    /// The request gets this status, and nothing is stored.
    Error(u16),
    /// Someone else touches the object first, so the write's precondition fails.
    Conflict,
    /// The write is stored, and the connection is cut.
    LostReply,
    /// The write times out, and is stored later.
    LateWrite,
    /// A pod is evicted once the write is stored, before its author hears so.
    Evict { namespace: Str, pod: String },
    /// The leader is frozen with the request unsent, until another replica has taken its Lease and worked.
    Pause,
}

/// The disturbances as users name them, from the commonest in production to the rarest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Family {
    EarlyStep,
    Hold,
    Lag,
    Crash,
    Error,
    Eviction,
    LostReply,
    Gap,
    LateWrite,
    Rewind,
    Pause,
}

/// The keys of a scenario's `disturbances`.
pub fn disturbance_keys() -> impl Iterator<Item = String> {
    Family::ALL.into_iter().map(|family| family.name().replace(' ', "-"))
}

impl Family {
    pub const ALL: [Family; 11] = {
        use Family::*;
        [EarlyStep, Hold, Lag, Crash, Error, Eviction, LostReply, Gap, LateWrite, Rewind, Pause]
    };

    pub fn name(self) -> &'static str {
        match self {
            Family::EarlyStep => "early step",
            Family::Hold => "hold",
            Family::Lag => "lag",
            Family::Gap => "gap",
            Family::Crash => "crash",
            Family::Rewind => "rewind",
            Family::Error => "error",
            Family::LostReply => "lost reply",
            Family::LateWrite => "late write",
            Family::Eviction => "eviction",
            Family::Pause => "pause",
        }
    }
}

impl Fault {
    pub(crate) fn family(&self) -> Family {
        match self {
            Fault::Hold => Family::Hold,
            Fault::Lag { .. } => Family::Lag,
            Fault::Gap { .. } => Family::Gap,
            Fault::CrashBefore | Fault::CrashAfter | Fault::TerminateBefore | Fault::TerminateAfter => {
                Family::Crash
            }
            Fault::Rewind { .. } => Family::Rewind,
            Fault::Error(_) | Fault::Conflict => Family::Error,
            Fault::LostReply => Family::LostReply,
            Fault::LateWrite => Family::LateWrite,
            Fault::Evict { .. } => Family::Eviction,
            Fault::Pause => Family::Pause,
        }
    }

    /// Whether it lets the server act first.
    pub(crate) fn strikes_the_answer(&self) -> bool {
        use Fault::*;
        matches!(self, CrashAfter | TerminateAfter | Rewind { .. } | LostReply | Evict { .. })
    }

    /// Whose watch it keeps back. The request that starts such a fault goes on undisturbed.
    pub(crate) fn watcher(&self) -> Option<&Str> {
        if let Fault::Lag { watcher } | Fault::Gap { watcher } = self { Some(watcher) } else { None }
    }
}

impl Disturbance {
    pub(crate) fn new(fault: Fault, at: Trigger) -> Self {
        Disturbance { fault, at, through_step: None }
    }

    pub(crate) fn family(&self) -> Family {
        match (&self.fault, self.through_step) {
            (Fault::Hold, Some(_)) => Family::EarlyStep,
            (fault, _) => fault.family(),
        }
    }

    pub fn name(&self) -> &'static str {
        self.family().name()
    }

    /// What must happen for it to strike, in words.
    pub(crate) fn expectation(&self) -> String {
        match &self.fault {
            Fault::Rewind { before } => format!("{before}, and that {}", self.at),
            Fault::Evict { pod, .. } => format!("{}, while Pod/{pod} runs", self.at),
            _ => self.at.to_string(),
        }
    }

    /// The actor that it happens to.
    pub(crate) fn victim(&self) -> &Str {
        self.fault.watcher().unwrap_or(&self.at.request.actor)
    }
}

pub(crate) type Rarity = (usize, Option<Family>);

impl Plan {
    /// The name of its one disturbance, or of its size.
    pub fn name(&self) -> &'static str {
        match self.0.as_slice() {
            [] => "calm",
            [only] => only.name(),
            [_, _] => "pair",
            _ => "triple",
        }
    }

    /// The step after which it first strikes.
    pub(crate) fn first_step(&self) -> usize {
        self.0.iter().map(|disturbance| disturbance.at.after_step).min().unwrap_or(0)
    }

    /// Of two plans that show one bug, the lesser makes the more convincing story.
    pub(crate) fn rarity(&self) -> Rarity {
        (self.0.len(), self.0.iter().map(|disturbance| disturbance.fault.family()).max())
    }

    /// The plans with one disturbance fewer.
    pub(crate) fn simpler(&self) -> impl Iterator<Item = Plan> {
        let without = |position| Plan([&self.0[..position], &self.0[position + 1..]].concat());
        (0..self.0.len()).map(without).filter(|plan| !plan.0.is_empty())
    }

    /// The same order of events, but `actor` starts afresh wherever it would have gone on with what it knew.
    pub(crate) fn with_fresh_data_for(&self, actor: &str) -> Plan {
        let refreshed = |disturbance: &Disturbance| {
            let fault = match &disturbance.fault {
                fault if disturbance.victim() != actor => fault.clone(),
                Fault::Hold | Fault::LateWrite | Fault::Pause | Fault::TerminateBefore => Fault::CrashBefore,
                Fault::Rewind { .. } | Fault::TerminateAfter => Fault::CrashAfter,
                Fault::Lag { .. } | Fault::Gap { .. } => return None,
                fault => fault.clone(),
            };
            Some(Disturbance { fault, ..disturbance.clone() })
        };
        Plan(self.0.iter().filter_map(refreshed).collect())
    }
}
