//! Setting one condition and leaving the others alone.

use std::fmt::Debug;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use k8s_openapi::jiff::Timestamp;
use kube::Api;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::status::{StatusError, patch_status};

/// A kind whose status has standard conditions.
pub trait HasConditions {
    /// Makes the status if there is none.
    fn conditions_mut(&mut self) -> &mut Vec<Condition>;
}

/// A condition to be set: a [`Condition`] whose time may be left to the moment that it is set.
#[derive(Clone, Debug, PartialEq)]
pub struct Observation {
    type_: String,
    status: String,
    reason: String,
    message: String,
    generation: Option<i64>,
    time: Option<Time>,
}

impl Observation {
    /// A condition that is `True` or `False`.
    pub fn new(type_: &str, holds: bool, reason: &str) -> Self {
        Self { status: if holds { "True" } else { "False" }.into(), ..Self::unknown(type_, reason) }
    }

    /// A condition that is `Unknown`.
    pub fn unknown(type_: &str, reason: &str) -> Self {
        Self {
            type_: type_.into(),
            status: "Unknown".into(),
            reason: reason.into(),
            message: String::new(),
            generation: None,
            time: None,
        }
    }

    pub fn message(self, message: impl Into<String>) -> Self {
        Self { message: message.into(), ..self }
    }

    /// The `observedGeneration`: that of the copy which was judged, not of the one which is written.
    pub fn generation(self, generation: Option<i64>) -> Self {
        Self { generation, ..self }
    }

    /// The `lastTransitionTime`, should this be a transition. By default it is now.
    pub fn at(self, time: Time) -> Self {
        Self { time: Some(time), ..self }
    }
}

impl From<Condition> for Observation {
    fn from(condition: Condition) -> Self {
        Self {
            type_: condition.type_,
            status: condition.status,
            reason: condition.reason,
            message: condition.message,
            generation: condition.observed_generation,
            time: Some(condition.last_transition_time),
        }
    }
}

/// Adds or updates the condition of that type, in memory. Its time moves only when its status does.
pub fn set_condition(conditions: &mut Vec<Condition>, observation: impl Into<Observation>) {
    let Observation { type_, status, reason, message, generation, time } = observation.into();
    let stored = conditions.iter_mut().find(|stored| stored.type_ == type_);
    let last_transition_time = match &stored {
        Some(stored) if stored.status == status => stored.last_transition_time.clone(),
        _ => time.unwrap_or_else(|| Time(Timestamp::now())),
    };
    let condition =
        Condition { type_, status, reason, message, observed_generation: generation, last_transition_time };
    match stored {
        Some(stored) => *stored = condition,
        None => conditions.push(condition),
    }
}

/// Sets that condition in `to` if `from` has it, and otherwise removes it from `to`. This carries a result
/// from a working copy into the `mutate` of [`patch_status`], without the copy's other, stale conditions.
///
/// ```
/// use shakedown_guard::{Observation, set_condition, sync_condition};
///
/// let (mut working, mut fresh) = (Vec::new(), Vec::new());
/// set_condition(&mut working, Observation::new("Mine", true, "AsExpected"));
/// set_condition(&mut working, Observation::new("Theirs", false, "Starting"));
/// set_condition(&mut fresh, Observation::new("Theirs", true, "AsExpected"));
///
/// sync_condition(&working, &mut fresh, "Mine");
/// assert!(fresh.len() == 2 && fresh.iter().all(|condition| condition.status == "True"));
/// ```
pub fn sync_condition(from: &[Condition], to: &mut Vec<Condition>, type_: &str) {
    match from.iter().find(|condition| condition.type_ == type_) {
        Some(condition) => set_condition(to, condition.clone()),
        None => to.retain(|condition| condition.type_ != type_),
    }
}

/// [`set_condition`] on the stored object, through [`patch_status`]. Nothing is written if status, reason,
/// message and generation are all as stored, whatever time is given.
///
/// ```
/// use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
/// use kube::{Api, CustomResource, ResourceExt};
/// use serde::{Deserialize, Serialize};
/// use shakedown_guard::{HasConditions, Observation, StatusError, patch_status_condition};
///
/// #[derive(CustomResource, Clone, Debug, Deserialize, Serialize)]
/// #[kube(group = "example.com", version = "v1", kind = "Widget", status = "Status", schema = "disabled")]
/// struct Spec {}
///
/// #[derive(Clone, Debug, Default, Deserialize, Serialize)]
/// struct Status {
///     #[serde(default)]
///     conditions: Vec<Condition>,
/// }
///
/// impl HasConditions for Widget {
///     fn conditions_mut(&mut self) -> &mut Vec<Condition> {
///         &mut self.status.get_or_insert_default().conditions
///     }
/// }
///
/// async fn report_ready(widgets: &Api<Widget>, judged: &Widget) -> Result<Widget, StatusError> {
///     let ready = Observation::new("Ready", true, "AsExpected").generation(judged.metadata.generation);
///     patch_status_condition(widgets, &judged.name_any(), ready).await
/// }
/// # fn main() {}
/// ```
pub async fn patch_status_condition<K>(
    api: &Api<K>,
    name: &str,
    observation: impl Into<Observation>,
) -> Result<K, StatusError>
where
    K: Clone + Debug + DeserializeOwned + HasConditions + Serialize,
{
    let observation = observation.into();
    patch_status(api, name, |object| {
        set_condition(object.conditions_mut(), observation.clone());
        Ok(())
    })
    .await
}
