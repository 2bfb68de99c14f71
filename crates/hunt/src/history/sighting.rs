//! Requests as triggers tell them apart, and the naming of one so that it is recognised in another run.

use std::collections::HashMap;

use shakedown_objects::Value;
use shakedown_objects::route::Verb;

use super::call::Call;
use crate::model::masks::stable_name;
use crate::model::state::{self, Edit};
use crate::plan::{Request, Trigger};

/// A read, or a write that changes something.
#[derive(Clone, Debug)]
pub(crate) struct Sighting {
    pub step: usize,
    pub request: Request,
    /// `None` if it holds a secret.
    pub name: Option<String>,
    pub edits: Vec<Edit>,
    /// For a read, how many changes its author has made since the step.
    pub earlier_changes: usize,
}

impl Sighting {
    /// For a read, and for any request to an aggregated API server, whose effect cannot be seen.
    pub fn of_route(request: Request, step: usize, call: &Call, earlier_changes: usize) -> Self {
        let name = call.route.as_ref().map(|route| route.name.to_string()).unwrap_or_default();
        Sighting { step, request, name: Some(name), edits: Vec::new(), earlier_changes }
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
        let name = match request.verb {
            Verb::DeleteCollection => String::new(),
            _ => stable_name(after.or(before)?),
        };
        Some(Sighting { step, request, name: Some(name), edits, earlier_changes: 0 })
    }

    /// Whether it is of the sort that a trigger means, whichever one of that sort.
    pub fn is_like(&self, trigger: &Trigger) -> bool {
        trigger.after_step == self.step
            && trigger.request == self.request
            && (trigger.name.is_none() || trigger.name == self.name)
            && trigger.edit.as_ref().is_none_or(|edit| self.edits.contains(edit))
    }

    /// Whether it is the one. `passed` counts the writes of its sort that came before it.
    pub fn fires(&self, trigger: &Trigger, passed: &mut usize) -> bool {
        if !self.is_like(trigger) {
            return false;
        }
        *passed += 1;
        if trigger.request.verb.writes() {
            *passed > trigger.skip
        } else {
            self.earlier_changes >= trigger.skip
        }
    }
}

/// Those of one run in order, with an index that keeps a search over all of them linear.
#[derive(Default)]
pub(crate) struct Sightings {
    all: Vec<Sighting>,
    /// Each is there under its name, and under none.
    positions: HashMap<(usize, Request, Option<String>), Vec<usize>>,
}

impl std::ops::Deref for Sightings {
    type Target = [Sighting];

    fn deref(&self) -> &[Sighting] {
        &self.all
    }
}

impl Sightings {
    pub fn push(&mut self, sighting: Sighting) {
        for name in sighting.name.clone().map(Some).into_iter().chain([None]) {
            self.positions
                .entry((sighting.step, sighting.request.clone(), name))
                .or_default()
                .push(self.all.len());
        }
        self.all.push(sighting);
    }

    fn like<'a>(&'a self, trigger: &'a Trigger) -> impl Iterator<Item = usize> + 'a {
        let key = (trigger.after_step, trigger.request.clone(), trigger.name.clone());
        let positions = self.positions.get(&key).into_iter().flatten().copied();
        positions.filter(|position| self.all[*position].is_like(trigger))
    }

    pub fn have_the_like_of(&self, trigger: &Trigger) -> bool {
        self.like(trigger).next().is_some()
    }

    /// The position of the one at which a trigger fires.
    pub fn find(&self, trigger: &Trigger) -> Option<usize> {
        let mut passed = 0;
        self.like(trigger).find(|position| self.all[*position].fires(trigger, &mut passed))
    }

    /// The trigger for the one at a position. It uses only what the baseline runs agree on, unless they have no
    /// such request.
    pub fn name(&self, position: usize, baseline: &[&Sightings]) -> Trigger {
        let Sighting { step, request, name, edits, earlier_changes } = &self.all[position];
        let mut trigger =
            Trigger { after_step: *step, request: request.clone(), name: None, edit: None, skip: 0 };
        let witnesses: Vec<_> = baseline.iter().filter(|run| run.have_the_like_of(&trigger)).collect();
        let agreed = |trigger: &Trigger| witnesses.iter().all(|run| run.have_the_like_of(trigger));

        trigger = Some(Trigger { name: name.clone(), ..trigger.clone() }).filter(agreed).unwrap_or(trigger);
        let with_edit = |edit: &Edit| Trigger { edit: Some(edit.clone()), ..trigger.clone() };
        trigger =
            edits.iter().filter(|edit| !edit.is_masked()).map(with_edit).find(agreed).unwrap_or(trigger);
        let skip = match request.verb.writes() {
            true => self.like(&trigger).take_while(|earlier| *earlier < position).count(),
            false => *earlier_changes,
        };
        Trigger { skip, ..trigger }
    }
}
