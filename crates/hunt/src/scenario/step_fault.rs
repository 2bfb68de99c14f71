//! The faults that a step can ask for. The comments on these types are the descriptions of the JSON Schema.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use shakedown_cluster::Trouble;

use crate::model::error::suggestion;
use crate::model::text::parse_duration;

/// It lasts until a step says `fault: over`.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(crate) enum StepFault {
    /// Ends the faults of all earlier steps.
    Over,
    /// The controllers' requests fail: `all`, `discovery`, `watches`, or the writes of a kind.
    Outage(String),
    /// A quota refuses the controllers' creates of this kind.
    Quota(String),
    /// An admission webhook denies the controllers' writes of this kind.
    Denial(String),
    /// The controllers' watches end.
    Watches(Ending),
    /// This controller is killed, and starts again when the faults are over.
    Stop(String),
    Pod(SickPod),
    /// A node's name, or `Pod/name` for the node of that pod.
    LoseNode(String),
    /// A node's name, or `Pod/name` for the node of that pod.
    Drain(String),
    /// `Kind/name` or `Kind/namespace/name`.
    DeleteInForeground(String),
    /// Someone else puts a finalizer on `Kind/name` or `Kind/namespace/name`.
    Finalizer(String),
    /// `down`, or how long each call of a webhook is delayed.
    Webhooks(String),
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Ending {
    /// With no event.
    End,
    /// With an error event.
    Error,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map with `name` and `trouble`")]
pub(crate) struct SickPod {
    /// `name` or `namespace/name`, where a `*` at the end stands for any text.
    pub name: String,
    pub trouble: Trouble,
}

/// `None` if the webhooks are down.
pub(crate) fn webhook_delay(written: &str) -> Result<Option<Duration>, String> {
    let delay = (written != "down").then(|| parse_duration(written)).transpose();
    delay.map_err(|_| format!("`webhooks` is `down` or a delay such as 8s, and `{written}` is not"))
}

impl StepFault {
    /// What can be checked with no cluster.
    pub(super) fn check(&self, controllers: &[&str]) -> Result<(), String> {
        match self {
            StepFault::Stop(name) if !controllers.contains(&name.as_str()) => {
                let help = suggestion(name, controllers.iter().copied()).unwrap_or_default();
                Err(format!("there is no controller `{name}`{help}"))
            }
            StepFault::DeleteInForeground(object) | StepFault::Finalizer(object) if !object.contains('/') => {
                Err(format!("`{object}` is not Kind/name or Kind/namespace/name"))
            }
            StepFault::Webhooks(written) => webhook_delay(written).map(drop),
            _ => Ok(()),
        }
    }
}
