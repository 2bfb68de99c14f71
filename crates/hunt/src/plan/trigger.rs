//! Naming one request so that it is recognised in another run.
//!
//! A write is named by a change that it makes, and writes that change nothing are never counted. How often a
//! controller reads depends on timing, so a read is placed by the writes that come before it.

use std::fmt;

use serde::{Deserialize, Serialize};
use shakedown_objects::Str;
use shakedown_objects::route::Verb;

use crate::model::state::Edit;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Trigger {
    /// The step that acted last, or 0 before the first.
    pub after_step: usize,
    #[serde(flatten)]
    pub request: Request,
    /// With `*` for a generated suffix. `None` matches any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// A change that the write makes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edit: Option<Edit>,
    /// For a write, how many such writes pass first. For a read, how many changes the actor has made since the step.
    pub skip: usize,
}

/// What can be told of a request from its path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Request {
    pub actor: Str,
    pub verb: Verb,
    /// `plural.group`.
    pub resource: Str,
    #[serde(default, skip_serializing_if = "str::is_empty")]
    pub subresource: Str,
    #[serde(default, skip_serializing_if = "str::is_empty")]
    pub namespace: Str,
}

impl Request {
    pub(crate) fn plural(&self) -> &str {
        self.resource.split('.').next().unwrap_or(&self.resource)
    }
}

impl Trigger {
    /// The request in words: `its patch of mirrors docs, which sets spec.size to 2`.
    pub(crate) fn deed(&self) -> String {
        let (verb, plural) = (self.request.verb, self.request.plural());
        let name = self
            .name
            .as_ref()
            .filter(|name| !name.is_empty())
            .map(|name| format!(" {name}"))
            .unwrap_or_default();
        let edit = self.edit.as_ref().map(|edit| format!(", which {edit}")).unwrap_or_default();
        format!("its {verb} of {plural}{name}{edit}")
    }
}

impl fmt::Display for Trigger {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.after_step {
            0 => write!(formatter, "before the first step")?,
            step => write!(formatter, "after step {step}")?,
        }
        write!(formatter, ", {} sends {}", self.request.actor, self.deed())?;
        match (self.skip, self.request.verb.writes()) {
            (0, _) => Ok(()),
            (skip, true) => write!(formatter, " (after {skip} like it)"),
            (skip, false) => write!(formatter, " (after {skip} of its writes)"),
        }
    }
}
