//! Naming one request so that it is recognised in another run.
//!
//! A write is named by a change that it makes, and writes that change nothing are never counted. How often a
//! controller reads depends on timing, so a read is placed by the writes that come before it.

use std::fmt;

use serde::{Deserialize, Serialize};
use shakedown_gateway::{Call, Traffic};
use shakedown_objects::route::{Route, Verb};
use shakedown_objects::{Str, Value};

use crate::history::{Entry, History};
use crate::scenario::USER;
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
    /// `None` for requests that are never disturbed.
    pub(crate) fn of(call: &Call) -> Option<Request> {
        let (actor, route) = call.actor.as_ref().zip(call.route.as_ref())?;
        let Route { verb, group, resource, subresource, namespace, .. } = route;
        (actor != USER && *verb != Verb::Watch && !world::is_chatter(group, resource)).then(|| Request {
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
    pub name: String,
    pub edits: Vec<Edit>,
    pub earlier_changes: usize,
}

impl Sighting {
    pub fn of_read(request: Request, call: &Call, history: &History) -> Self {
        let name = call.route.as_ref().map(|route| route.name.to_string()).unwrap_or_default();
        let earlier_changes = history.changes_since_step(&request.actor);
        Sighting { step: history.step(), request, name, edits: Vec::new(), earlier_changes }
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
        Some(Sighting { step, request, name, edits, earlier_changes: 0 })
    }

    /// Every sighting of a finished run, in order.
    pub fn all(finished: &History) -> Vec<Sighting> {
        let (mut so_far, mut sightings, mut last_origin) = (History::default(), Vec::new(), None);
        for entry in &finished.entries {
            match entry {
                Entry::Traffic(Traffic::Request(call)) => {
                    let read = Request::of(call).filter(|request| !request.verb.writes());
                    sightings.extend(read.map(|request| Sighting::of_read(request, call, &so_far)));
                }
                // One request may make several changes, and is seen once.
                Entry::Change(change) if change.origin != last_origin => {
                    last_origin = change.origin;
                    let request = change.origin.and_then(|id| Request::of(finished.call(id)?));
                    let (before, after) = (change.before.as_ref(), change.after.as_ref());
                    sightings.extend(
                        request.and_then(|request| Sighting::of_write(request, so_far.step(), before, after)),
                    );
                }
                _ => {}
            }
            so_far.push(entry.clone());
        }
        sightings
    }
}

impl Trigger {
    /// Whether a sighting is of the sort meant, whichever one of that sort.
    pub(crate) fn describes(&self, sighting: &Sighting) -> bool {
        self.after_step == sighting.step
            && self.request == sighting.request
            && self.name.as_ref().is_none_or(|name| *name == sighting.name)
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

    /// The trigger for the sighting at a position of one calm run. It uses only what all the calm runs agree on.
    pub(crate) fn naming(run: &[Sighting], position: usize, calm: &[Vec<Sighting>]) -> Trigger {
        let Sighting { step, request, name, edits, earlier_changes } = &run[position];
        let mut trigger =
            Trigger { after_step: *step, request: request.clone(), name: None, edit: None, skip: 0 };
        let agreed =
            |trigger: &Trigger| calm.iter().all(|run| run.iter().any(|sighting| trigger.describes(sighting)));

        let named = Trigger { name: Some(name.clone()), ..trigger.clone() };
        trigger = Some(named).filter(agreed).unwrap_or(trigger);
        let with_edit = |edit: &Edit| Trigger { edit: Some(edit.clone()), ..trigger.clone() };
        trigger =
            edits.iter().filter(|edit| !edit.is_masked()).map(with_edit).find(agreed).unwrap_or(trigger);
        trigger.skip = match request.verb.writes() {
            true => run[..position].iter().filter(|earlier| trigger.describes(earlier)).count(),
            false => *earlier_changes,
        };
        trigger
    }

    pub(crate) fn fires_in(&self, run: &[Sighting]) -> bool {
        let mut passed = 0;
        run.iter().any(|sighting| self.fires(sighting, &mut passed))
    }

    /// The request in words: `its patch of mirrors docs, which sets spec.size to 2`.
    pub(crate) fn deed(&self) -> String {
        let Request { verb, resource, .. } = &self.request;
        let plural = resource.split('.').next().unwrap_or(resource);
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
