//! A request or a point of rest of a finished run, as a fault sees it when it is asked for offers.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use shakedown_objects::{Str, Value};

use crate::history::{Baseline, Circumstances, Course, Inventory, Sighting};
use crate::model::USER;
use crate::plan::{FaultKind, Trigger};
use crate::scenario::Scenario;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Worth {
    /// Bugs of its family show there most often.
    Prime,
    Major,
    /// It is seldom the only way to a bug.
    Minor,
    /// It has no effect, or the effect of another.
    Pruned,
}

impl Worth {
    pub fn major_if(condition: bool, otherwise: Worth) -> Worth {
        if condition { Worth::Major } else { otherwise }
    }
}

/// A run's course, with what is worked out once for all of its sites.
pub(crate) struct Terrain<'a> {
    pub scenario: &'a Scenario,
    pub baseline: &'a Baseline,
    pub course: &'a Course,
    /// The positions of the writes of each resource.
    pub writes: HashMap<&'a Str, Vec<usize>>,
    pub resources_of_the_user: HashSet<&'a Str>,
    /// The steps in answer to which a controller under test creates something.
    pub creating_steps: HashSet<usize>,
    triggers: Vec<OnceCell<Trigger>>,
    /// The last step in which the user writes a resource and a name. An empty name is any.
    last_steps: HashMap<(&'a str, &'a str), usize>,
}

impl<'a> Terrain<'a> {
    pub fn new(scenario: &'a Scenario, baseline: &'a Baseline, course: &'a Course) -> Self {
        let mut writes: HashMap<_, Vec<_>> = HashMap::new();
        for (position, sighting) in
            course.sightings.iter().enumerate().filter(|(_, it)| it.request.verb.writes())
        {
            writes.entry(&sighting.request.resource).or_default().push(position);
        }
        let (mut last_steps, mut resources_of_the_user) = (HashMap::new(), HashSet::new());
        let of_the_user =
            course.sightings.iter().filter(|it| it.request.actor == USER && it.request.verb.writes());
        for Sighting { step, request, name, .. } in of_the_user {
            resources_of_the_user.insert(&request.resource);
            last_steps.extend(
                ["", name.as_deref().unwrap_or("")].map(|name| ((request.resource.as_str(), name), *step)),
            );
        }
        let requests = course.sightings.iter().zip(&course.circumstances);
        let creations =
            requests.filter(|(sighting, it)| it.creates && scenario.tests(&sighting.request.actor));
        let creating_steps = creations.map(|(sighting, _)| sighting.step).collect();
        let triggers = vec![OnceCell::new(); course.sightings.len()];
        Terrain {
            scenario,
            baseline,
            course,
            writes,
            resources_of_the_user,
            creating_steps,
            triggers,
            last_steps,
        }
    }

    /// Whether pods and nodes have the timers that their faults need.
    pub fn has_slow_pods(&self) -> bool {
        self.scenario.times.is_virtual && self.scenario.times.has_slow_pods
    }

    pub fn site(&self, position: usize) -> Site<'_> {
        let Course { sightings, circumstances, .. } = self.course;
        Site {
            terrain: self,
            position,
            sighting: &sightings[position],
            circumstances: &circumstances[position],
        }
    }
}

/// A point of rest of a baseline run, for one of the controllers under test.
pub(crate) struct Setting<'a> {
    pub terrain: &'a Terrain<'a>,
    pub inventory: &'a Inventory,
    pub actor: &'a Str,
}

impl<'a> Setting<'a> {
    pub fn is_first(&self) -> bool {
        self.inventory.step == 0
    }

    /// What strikes all controllers alike is offered for only one of them.
    pub fn is_for_all(&self) -> bool {
        self.terrain.scenario.controllers[0].name == *self.actor
    }

    pub fn can_trouble_pods(&self) -> bool {
        self.is_for_all() && self.terrain.has_slow_pods()
    }

    pub fn children(&self) -> impl Iterator<Item = &'a Value> {
        self.own(&self.inventory.children)
    }

    pub fn parents(&self) -> impl Iterator<Item = &'a Value> {
        self.own(&self.inventory.parents)
    }

    fn own(&self, objects: &'a [(Str, Value)]) -> impl Iterator<Item = &'a Value> {
        objects.iter().filter(|(actor, _)| actor == self.actor).map(|(_, object)| object)
    }
}

pub(crate) struct Site<'a> {
    pub terrain: &'a Terrain<'a>,
    pub position: usize,
    pub sighting: &'a Sighting,
    pub circumstances: &'a Circumstances,
}

impl Site<'_> {
    pub fn trigger(&self) -> &Trigger {
        let Terrain { baseline, course, triggers, .. } = self.terrain;
        let witnesses = || Vec::from_iter(baseline.courses.iter().map(|course| &course.sightings));
        triggers[self.position].get_or_init(|| course.sightings.name(self.position, &witnesses()))
    }

    pub fn actor(&self) -> &Str {
        &self.sighting.request.actor
    }

    pub fn writes(&self) -> bool {
        self.sighting.request.verb.writes()
    }

    /// Whether the request is of a controller under test.
    pub fn is_tested(&self) -> bool {
        self.terrain.scenario.tests(self.actor())
    }

    pub fn is_built_in(&self) -> bool {
        self.actor() != USER && !self.is_tested()
    }

    pub fn is_a_tested_write(&self) -> bool {
        self.writes() && self.is_tested()
    }

    /// The object of a write, unless its name is secret.
    pub fn written(&self) -> Option<&Value> {
        self.circumstances.object.as_ref().filter(|_| self.sighting.name.is_some())
    }

    /// The point of rest that follows, in a baseline run.
    pub fn setting(&self) -> Option<Setting<'_>> {
        let inventory = self.terrain.course.rests.iter().find(|rest| rest.step == self.sighting.step)?;
        Some(Setting { terrain: self.terrain, inventory, actor: self.actor() })
    }

    /// What the request makes, if that is still there when the cluster comes to rest.
    pub fn new_child(&self) -> Option<&Value> {
        let object = self.written().filter(|_| self.circumstances.creates)?;
        self.setting()?.children().any(|child| child.uid() == object.uid()).then_some(object)
    }

    /// What is on offer at the next point of rest may also strike on the way there, at each new sort of write.
    pub fn as_at_rest(
        &self,
        at_rest: impl Fn(&Setting) -> Vec<(FaultKind, Worth)>,
    ) -> Vec<(FaultKind, Worth)> {
        let applies = self.is_a_tested_write() && self.circumstances.is_first_of_its_sort;
        let offers = applies.then(|| self.setting()).flatten().map(|setting| at_rest(&setting));
        offers.into_iter().flatten().map(|(kind, worth)| (kind, worth.max(Worth::Minor))).collect()
    }

    /// The next write of this request's author, if that is in the same step.
    pub fn its_next_write(&self) -> Option<Site<'_>> {
        let later = (self.position + 1..self.terrain.course.sightings.len()).map(|it| self.terrain.site(it));
        later
            .take_while(|it| it.sighting.step == self.sighting.step)
            .find(|it| it.writes() && it.actor() == self.actor())
    }

    /// Whether a later step writes what this request is about.
    pub fn is_overtaken(&self) -> bool {
        let Sighting { step, request, name, .. } = self.sighting;
        let last = self.terrain.last_steps.get(&(request.resource.as_str(), name.as_deref().unwrap_or("")));
        last.is_some_and(|last| last > step)
    }

    /// Those who hear of this request, if it is a write.
    pub fn watchers(&self) -> impl Iterator<Item = &Str> {
        let watched = self.terrain.baseline.watched.iter().filter(|_| self.writes());
        watched
            .filter(|(_, resource)| *resource == self.sighting.request.resource)
            .map(|(watcher, _)| watcher)
    }
}
