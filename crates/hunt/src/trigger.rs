//! Naming one request so that it is recognised in another run.
//!
//! A write is named by a change that it makes, and writes that change nothing are never counted. How often a
//! controller reads depends on timing, so a read is placed by the writes that come before it.

use std::fmt;

use serde::{Deserialize, Serialize};
use shakedown_gateway::Call;
use shakedown_objects::route::{Route, Verb};
use shakedown_objects::{Str, Value};

use crate::history::History;
use crate::scenario::MEDDLER;
use crate::state::{self, Edit};
use crate::world;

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
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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

    /// `None` for requests that are never disturbed.
    pub(crate) fn of(call: &Call) -> Option<Request> {
        let (actor, route) = call.actor.as_ref().zip(call.route.as_ref())?;
        let Route { verb, group, resource, subresource, namespace, .. } = route;
        (actor != MEDDLER && *verb != Verb::Watch && !world::is_chatter(group, resource)).then(|| Request {
            actor: actor.clone(),
            verb: *verb,
            resource: route.qualified_resource(),
            subresource: subresource.clone(),
            namespace: namespace.clone(),
        })
    }
}

/// A read, or a write that changes something.
#[derive(Clone, Debug)]
pub(crate) struct Sighting {
    pub step: usize,
    pub request: Request,
    /// `None` if it holds a secret.
    pub name: Option<String>,
    pub edits: Vec<Edit>,
    pub earlier_changes: usize,
}

impl Sighting {
    pub fn of_read(request: Request, call: &Call, history: &History) -> Self {
        let name = call.route.as_ref().map(|route| route.name.to_string()).unwrap_or_default();
        let earlier_changes = history.changes_since_step(&request.actor);
        Sighting { step: history.step(), request, name: Some(name), edits: Vec::new(), earlier_changes }
    }

    /// `None` if the write changes nothing.
    pub fn of_write(
        request: Request,
        step: usize,
        before: Option<&Value>,
        after: Option<&Value>,
    ) -> Option<Self> {
        let edits = match (request.verb, before, after) {
            (Verb::Update | Verb::Patch, Some(before), Some(after)) => {
                Some(state::edits(before, after)).filter(|edits| !edits.is_empty())?
            }
            _ => Vec::new(),
        };
        let name = if request.verb == Verb::DeleteCollection {
            String::new()
        } else {
            state::stable_name(after.or(before)?)
        };
        Some(Sighting { step, request, name: Some(name), edits, earlier_changes: 0 })
    }
}

impl Trigger {
    /// Whether a sighting is of the sort meant, whichever one of that sort.
    pub(crate) fn describes(&self, sighting: &Sighting) -> bool {
        self.after_step == sighting.step
            && self.request == sighting.request
            && (self.name.is_none() || self.name == sighting.name)
            && self.edit.as_ref().is_none_or(|edit| sighting.edits.contains(edit))
    }

    /// Whether this is the one. `passed` counts the writes that were described before it.
    pub(crate) fn fires(&self, sighting: &Sighting, passed: &mut usize) -> bool {
        if !self.describes(sighting) {
            return false;
        }
        *passed += 1;
        if self.request.verb.writes() { *passed > self.skip } else { sighting.earlier_changes >= self.skip }
    }

    /// The trigger for the last of some sightings, counted from the first. It uses only what the calm runs agree
    /// on, unless they have no such request.
    pub(crate) fn naming(run: &[Sighting], calm: &[&[Sighting]]) -> Trigger {
        let (sighting, earlier) = run.split_last().expect("there is a sighting to name");
        let Sighting { step, request, name, edits, earlier_changes } = sighting;
        let mut trigger =
            Trigger { after_step: *step, request: request.clone(), name: None, edit: None, skip: 0 };
        let witnesses: Vec<_> = calm.iter().filter(|run| trigger.describes_any(run)).collect();
        let agreed = |trigger: &Trigger| witnesses.iter().all(|run| trigger.describes_any(run));

        let named = Trigger { name: name.clone(), ..trigger.clone() };
        trigger = Some(named).filter(agreed).unwrap_or(trigger);
        let with_edit = |edit: &Edit| Trigger { edit: Some(edit.clone()), ..trigger.clone() };
        trigger =
            edits.iter().filter(|edit| !edit.is_masked()).map(with_edit).find(agreed).unwrap_or(trigger);
        trigger.skip = match request.verb.writes() {
            true => earlier.iter().filter(|earlier| trigger.describes(earlier)).count(),
            false => *earlier_changes,
        };
        trigger
    }

    pub(crate) fn describes_any(&self, run: &[Sighting]) -> bool {
        run.iter().any(|sighting| self.describes(sighting))
    }

    /// The position of the sighting at which it fires.
    pub(crate) fn find_in(&self, run: &[Sighting]) -> Option<usize> {
        let mut passed = 0;
        run.iter().position(|sighting| self.fires(sighting, &mut passed))
    }

    pub(crate) fn without_edit(&self) -> Trigger {
        Trigger { edit: None, ..self.clone() }
    }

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
