//! What a run does differently from a baseline run. A plan is plain data, and begins at events, never at times.

mod occasion;
mod trigger;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

pub use occasion::{AtConnection, AtRest, Occasion};
pub use trigger::{Request, Trigger};

/// Each fault looks for its request once the one before it has been injected.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Plan(pub Vec<Fault>);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    #[serde(rename = "fault")]
    pub kind: FaultKind,
    pub at: Occasion,
    /// What the fault keeps back goes on when all else is blocked. With this, the steps up to that one go first,
    /// as far as the waits between them allow.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub through_step: Option<usize>,
    /// With this, it stands for so many seconds at the least, and the controller's timers fire meanwhile.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seconds: Option<u32>,
}

/// What happens, as its file in `faults` saves it: `"hold"`, or `{"lag": {"watcher": "manager"}}`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FaultKind(Value);

impl FaultKind {
    /// Takes a variant of an enum.
    pub(crate) fn of(variant: &impl Serialize) -> FaultKind {
        FaultKind(serde_json::to_value(variant).expect("a fault is plain data"))
    }

    pub(crate) fn name(&self) -> &str {
        let key = self.0.as_object().and_then(|only| only.keys().next());
        key.map_or(self.0.as_str().unwrap_or_default(), String::as_str)
    }

    pub(crate) fn read<T: DeserializeOwned>(&self) -> Result<T, String> {
        T::deserialize(&self.0).map_err(|error| error.to_string())
    }
}

impl Serialize for FaultKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for FaultKind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let kind = Some(FaultKind(Value::deserialize(deserializer)?)).filter(|kind| !kind.name().is_empty());
        kind.ok_or_else(|| D::Error::custom("a fault is a name, or an object with a name as its key"))
    }
}

impl Plan {
    /// The step after which its first fault comes.
    pub(crate) fn first_step(&self) -> usize {
        self.0.iter().map(|fault| fault.at.after_step()).min().unwrap_or(0)
    }

    /// The plans with one fault fewer.
    pub(crate) fn simpler(&self) -> impl Iterator<Item = Plan> {
        let without = |position| Plan([&self.0[..position], &self.0[position + 1..]].concat());
        (0..self.0.len()).map(without).filter(|plan| !plan.0.is_empty())
    }
}
