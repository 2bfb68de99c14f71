//! Every disturbance that a run's requests allow, and how much each is worth trying.

use crate::baseline::Baseline;
use crate::course::Course;
use crate::plan::{Disturbance, Family, Fault};
use crate::scenario::{Scenario, USER};
use crate::trigger::{Sighting, Trigger};

/// A disturbance that comes more requests than this after another is as good as alone.
const REACH_OF_A_DISTURBANCE: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Worth {
    /// Bugs of its family show there most often.
    Prime,
    Major,
    /// It is seldom the only way to a bug.
    Minor,
    /// It has no effect, or the effect of another.
    Pruned,
}

impl Worth {
    fn major_if(condition: bool, otherwise: Worth) -> Worth {
        if condition { Worth::Major } else { otherwise }
    }
}

pub(super) struct Candidate {
    pub disturbance: Disturbance,
    pub worth: Worth,
    /// How many writes come between the last disturbance, or the start, and its own.
    pub distance: usize,
    /// It comes while an earlier disturbance still stands.
    pub overlaps: bool,
    pub state: u64,
}

pub(super) struct Candidates<'a> {
    pub scenario: &'a Scenario,
    pub baseline: &'a Baseline,
    pub course: &'a Course,
}

impl Candidates<'_> {
    /// Those that could follow `last`, the disturbance that struck last in this run.
    pub fn after(&self, last: Option<&Disturbance>) -> Vec<Candidate> {
        let Course { sightings, circumstances, struck, .. } = self.course;
        let shares_its_request = last.is_some_and(|last| last.fault.watcher().is_some());
        let comes_later = |position: &usize| {
            let request = Some(circumstances[*position].request);
            request > *struck || request == *struck && shares_its_request
        };
        let reach = if last.is_some() { REACH_OF_A_DISTURBANCE } else { usize::MAX };
        let (mut seen, mut candidates) = (Vec::new(), Vec::new());
        for position in (0..sightings.len()).filter(comes_later).take(reach) {
            let distance = seen.iter().filter(|earlier: &&Sighting| earlier.request.verb.writes()).count();
            seen.push(sightings[position].clone());
            let (at, state) = (self.name(&seen), circumstances[position].state);
            candidates.extend(self.faults(position).into_iter().filter_map(|(fault, worth)| {
                let disturbance = self.allowed(Disturbance::new(fault, at.clone()))?;
                Some(Candidate {
                    disturbance,
                    worth,
                    distance,
                    overlaps: position < self.course.lifted_after,
                    state,
                })
            }));
        }
        candidates
    }

    fn name(&self, sightings: &[Sighting]) -> Trigger {
        let calm: Vec<&[Sighting]> =
            self.baseline.courses.iter().map(|course| &course.sightings[..]).collect();
        Trigger::naming(sightings, &calm)
    }

    /// Early steps are found by way of holds, so where holds are off the next step goes first outright.
    fn allowed(&self, mut disturbance: Disturbance) -> Option<Disturbance> {
        if disturbance.fault == Fault::Hold && !self.scenario.allows(Family::Hold) {
            let mut later = self.scenario.steps.iter().filter(|step| step.number > disturbance.at.after_step);
            disturbance.through_step = Some(later.find(|step| step.awaited().is_none())?.number);
        }
        self.scenario.allows(disturbance.family()).then_some(disturbance)
    }

    fn faults(&self, position: usize) -> Vec<(Fault, Worth)> {
        let request = &self.course.sightings[position].request;
        let is_tested = self.scenario.tests(&request.actor);
        let mut faults = Vec::new();
        if is_tested {
            // Which errors a client tells apart is in its code for that sort of request, so once is enough.
            let is_first =
                self.course.sightings[..position].iter().all(|earlier| earlier.request != *request);
            faults.push((Fault::Error(500), Worth::Major));
            faults.extend(
                [429, 504]
                    .map(|code| (Fault::Error(code), if is_first { Worth::Minor } else { Worth::Pruned })),
            );
        }
        if !request.verb.writes() {
            faults.extend(
                is_tested.then(|| (Fault::Hold, Worth::major_if(self.is_overtaken(position), Worth::Pruned))),
            );
            return faults;
        }
        if request.actor != USER {
            faults.push((Fault::Hold, Worth::Major));
            faults.extend(self.evictions(position));
        }
        for (watcher, _) in self.baseline.watched.iter().filter(|(_, watched)| *watched == request.resource) {
            let is_tested = self.scenario.tests(watcher);
            faults.push((Fault::Lag { watcher: watcher.clone() }, Worth::major_if(is_tested, Worth::Minor)));
            faults.extend(is_tested.then(|| (Fault::Gap { watcher: watcher.clone() }, Worth::Major)));
        }
        if is_tested {
            faults.extend(self.mishaps(position));
            faults.extend(self.rewinds(position));
        }
        faults
    }

    /// What can happen to a write of a controller under test, or to its author.
    fn mishaps(&self, position: usize) -> Vec<(Fault, Worth)> {
        let (sighting, circumstances) =
            (&self.course.sightings[position], &self.course.circumstances[position]);
        let actor = &sighting.request.actor;
        // A crash before a write is the same as one after the write before it, if nothing lasting lies between.
        let previous =
            self.course.sightings[..position].iter().rfind(|earlier| earlier.request.verb.writes());
        let follows_its_own = previous
            .is_some_and(|last| last.step == sighting.step && last.request.actor == *actor)
            && !self.baseline.uses_run_dir
            && self.course.struck.is_none();
        let shuts_down = self.baseline.catching_termination.contains(actor.as_str());
        let is_locked = circumstances.precondition.version;
        let mut faults = vec![
            (Fault::CrashAfter, Worth::Major),
            (Fault::CrashBefore, Worth::major_if(!follows_its_own, Worth::Pruned)),
            (Fault::TerminateBefore, Worth::major_if(shuts_down, Worth::Pruned)),
            (Fault::TerminateAfter, if shuts_down { Worth::Minor } else { Worth::Pruned }),
            (Fault::LostReply, Worth::Major),
            // Its retry moves the version on, so a locked write that comes late is refused.
            (Fault::LateWrite, Worth::major_if(!is_locked, Worth::Pruned)),
        ];
        faults.extend(is_locked.then_some((Fault::Conflict, Worth::Major)));
        let has_standby =
            self.scenario.controllers.iter().any(|known| known.name == *actor && known.replicas > 1);
        faults.extend((has_standby && circumstances.leads).then_some((Fault::Pause, Worth::Major)));
        faults
    }

    /// Holding a read is like holding the next write, unless a later step changes what the read would see.
    fn is_overtaken(&self, position: usize) -> bool {
        let read = &self.course.sightings[position];
        let reads = |target| {
            self.baseline.catalog.address(&target).is_ok_and(|written| {
                written.resource == read.request.resource
                    && read.name.as_ref().is_none_or(|name| name.is_empty() || *name == written.name)
            })
        };
        let mut later = self.scenario.steps.iter().filter(|step| step.number > read.step);
        later.any(|step| step.targets().is_none_or(|targets| targets.into_iter().any(reads)))
    }

    /// Whether no later write of the same step is like this one.
    fn is_last(&self, position: usize, is_like: impl Fn(&Sighting, &Sighting) -> bool) -> bool {
        let (this, later) = (&self.course.sightings[position], &self.course.sightings[position + 1..]);
        !later
            .iter()
            .any(|other| other.step == this.step && other.request.verb.writes() && is_like(this, other))
    }

    fn evictions(&self, position: usize) -> impl Iterator<Item = (Fault, Worth)> {
        let sighting = &self.course.sightings[position];
        self.course.circumstances[position].pods.iter().map(move |(namespace, pod)| {
            let is_of_the_pod = sighting.request.resource == "pods" && sighting.name.as_ref() == Some(pod);
            let matters = self.scenario.tests(&sighting.request.actor) || is_of_the_pod;
            (
                Fault::Evict { namespace: namespace.clone(), pod: pod.clone() },
                Worth::major_if(matters, Worth::Pruned),
            )
        })
    }

    /// A restart at rest has the most past to choose from, and the last state of an object of the user's the
    /// most to destroy.
    fn rewinds(&self, position: usize) -> Vec<(Fault, Worth)> {
        let Course { sightings, circumstances, .. } = self.course;
        let now = &sightings[position];
        let is_at_rest = self.is_last(position, |this, other| this.request.actor == other.request.actor);
        let rewind = |past: usize| {
            let Sighting { request, step, .. } = &sightings[past];
            let listed = (now.request.actor.clone(), request.resource.clone());
            if !request.verb.writes() || !self.baseline.stale_lists.contains(&listed) {
                return None;
            }
            let is_built_in = request.actor != USER && !self.scenario.tests(&request.actor);
            let is_a_former_life = circumstances[past].removes && *step < now.step;
            let is_the_users = || {
                sightings
                    .iter()
                    .any(|other| other.request.actor == USER && other.request.resource == request.resource)
            };
            let worth = match (is_at_rest, is_built_in) {
                (true, _) if is_a_former_life && is_the_users() => Worth::Prime,
                (true, _) if is_a_former_life => Worth::Major,
                (true, false) => Worth::Major,
                (true, true) => Worth::Minor,
                (false, false) if *step < now.step => Worth::Minor,
                (false, _) => Worth::Pruned,
            };
            Some((Fault::Rewind { before: self.name(&sightings[..=past]).into() }, worth))
        };
        (0..=position).filter_map(rewind).collect()
    }
}
