//! Letting a transition through only on a verdict about the present state.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::Resource;

/// Open when a condition is `True` for the object's current generation, and for its current content.
///
/// `True` alone may be about an earlier spec. And content that is kept elsewhere, such as files in a second
/// object, changes with no new generation.
///
/// The gate judges only the copies that it is given. What keeps its answer true is the write that follows:
///
/// - Make the transition with the `resourceVersion` of the object that was judged, as
///   [`patch_status`](crate::patch_status) does when the gate is checked inside `mutate`.
/// - That lock does not cover another object. Freeze the content first, by a write that carries the
///   `resourceVersion` at which its digest was taken.
///
/// ```
/// use k8s_openapi::api::core::v1::Service;
/// use shakedown_guard::{Closed, Gate, Observation, set_condition};
///
/// let mut object = Service::default();
/// object.metadata.generation = Some(2);
/// let mut conditions = Vec::new();
/// set_condition(&mut conditions, Observation::new("Rendered", true, "Rendered").generation(Some(2)));
///
/// let gate = Gate::new("Rendered", &object);
/// assert!(gate.content(Some("3f9a"), "3f9a").check(&conditions).is_ok());
/// assert!(matches!(gate.content(Some("3f9a"), "77c0").check(&conditions), Err(Closed::OtherContent { .. })));
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use = "a gate does nothing until it is checked"]
pub struct Gate<'a> {
    type_: &'a str,
    generation: Option<i64>,
    content_is_current: bool,
}

/// Why a [`Gate`] is closed, in words that suit a condition's message.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Closed {
    #[error("{type_} has not been reported yet")]
    Missing { type_: String },
    /// Also if either the object or the condition names no generation.
    #[error("{type_} has not been reported for the current generation")]
    OtherGeneration { type_: String },
    #[error("{type_} is {status}: {reason}")]
    NotTrue { type_: String, status: String, reason: String },
    #[error("{type_} has not been reported for the current content")]
    OtherContent { type_: String },
}

impl<'a> Gate<'a> {
    /// A gate on the condition of that type, at the generation of `object`.
    pub fn new(type_: &'a str, object: &impl Resource) -> Self {
        Self { type_, generation: object.meta().generation, content_is_current: true }
    }

    /// Also demands that the digest which was recorded with the verdict is that of the content now.
    /// Each call adds a demand.
    pub fn content(self, judged: Option<&str>, current: &str) -> Self {
        Self { content_is_current: self.content_is_current && judged == Some(current), ..self }
    }

    pub fn check(self, conditions: &[Condition]) -> Result<(), Closed> {
        let type_ = self.type_.to_owned();
        let Some(condition) = conditions.iter().find(|condition| condition.type_ == type_) else {
            return Err(Closed::Missing { type_ });
        };
        if self.generation.is_none() || condition.observed_generation != self.generation {
            Err(Closed::OtherGeneration { type_ })
        } else if condition.status != "True" {
            Err(Closed::NotTrue { type_, status: condition.status.clone(), reason: condition.reason.clone() })
        } else if !self.content_is_current {
            Err(Closed::OtherContent { type_ })
        } else {
            Ok(())
        }
    }
}
