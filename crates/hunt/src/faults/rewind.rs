//! A crash, at rest or after a write. The new process lists a resource as it was before an earlier write, and lags.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use shakedown_objects::route::Verb;

use super::behaviour::{Behaviour, Family, Lever, Moment, Packing, Phase, Span, Subject, Voice, read};
use super::crash::Crash;
use super::site::{Setting, Site, Terrain, Worth};
use super::trail::{Trail, Wait};
use crate::history::{Sighting, Tolerance, Tolerated};
use crate::model::USER;
use crate::model::world::{Change, stable_label};
use crate::plan::{FaultKind, Occasion, Trigger};

pub(super) static FAMILY: Family = Family {
    name: "rewind",
    saved_as: &["rewind"],
    read: read::<Rewind>,
    offers,
    at_rest: Some(at_rest),
    absent: |_| "no controller lists with resourceVersion=0, or streams a list",
    span: Span::Ordinary,
    at_length: Some((33, Worth::Minor)),
    leaves_no_trace: false,
    packing: Packing::OnceInAStep,
    turns: 6,
    page: |symptoms| symptoms.unless_it_overwrites("stale-cache"),
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum Rewind {
    Rewind { before: Box<Trigger> },
}

/// So many are offered at a request, or from each step at rest. With all, plans would grow with the square of a run.
const PASTS_OF_A_RESOURCE: usize = 16;
/// An informer that starts on demand may never list, so the wait for it is short.
const LONGEST_START: Duration = Duration::from_secs(3);

fn offer(past: &Site, worth: Worth) -> (FaultKind, Worth) {
    (FaultKind::of(&Rewind::Rewind { before: past.trigger().clone().into() }), worth)
}

/// The writes that an actor's lists could go back before, for each resource.
fn pasts<'a>(terrain: &'a Terrain, actor: &'a str) -> impl Iterator<Item = &'a [usize]> {
    let listed = terrain.baseline.stale_lists.iter().filter(move |(lister, _)| lister == actor);
    listed.filter_map(|(_, resource)| terrain.writes.get(resource)).map(Vec::as_slice)
}

fn offers(now: &Site) -> Vec<(FaultKind, Worth)> {
    let terrain = now.terrain;
    let latest = pasts(terrain, now.actor()).filter(|_| now.is_a_tested_write()).flat_map(|writes| {
        let earlier = writes.partition_point(|at| terrain.course.sightings[*at].step < now.sighting.step);
        writes[..earlier].iter().rev().take(PASTS_OF_A_RESOURCE).map(|position| terrain.site(*position))
    });
    latest.filter(|past| !past.is_built_in()).map(|past| offer(&past, Worth::Minor)).collect()
}

/// A restart at rest has the most past to choose from.
fn at_rest(&Setting { terrain, inventory, actor }: &Setting) -> Vec<(FaultKind, Worth)> {
    let step_of = |position: &usize| terrain.course.sightings[*position].step;
    let steps =
        pasts(terrain, actor).flat_map(|writes| writes.chunk_by(|one, next| step_of(one) == step_of(next)));
    let ends = steps.filter(|writes| step_of(&writes[0]) <= inventory.step).flat_map(|writes| {
        let (first, rest) = writes.split_at(writes.len().min(PASTS_OF_A_RESOURCE / 2));
        first.iter().chain(&rest[rest.len().saturating_sub(PASTS_OF_A_RESOURCE / 2)..])
    });
    ends.map(|position| terrain.site(*position))
        .map(|past| offer(&past, damage(&past, inventory.step)))
        .collect()
}

/// An old view does most harm where it has a controller delete what it has made for a later step.
fn damage(past: &Site, now: usize) -> Worth {
    let Sighting { step, request, .. } = past.sighting;
    let is_a_former_life = past.circumstances.removes && *step < now;
    let is_an_edit = past.actor() == USER && matches!(request.verb, Verb::Update | Verb::Patch);
    match past.terrain.resources_of_the_user.contains(&request.resource) {
        true if is_a_former_life
            || is_an_edit && *step == now && past.terrain.creating_steps.contains(step) =>
        {
            Worth::Prime
        }
        _ if is_a_former_life || past.actor() == USER || *step == now && past.is_tested() => Worth::Major,
        _ => Worth::Minor,
    }
}

impl Behaviour for Rewind {
    fn moment(&self) -> Moment {
        Moment::After
    }

    fn phases(&self, at: &Occasion) -> Vec<Phase> {
        let Rewind::Rewind { before } = self;
        let rewind = Lever::Rewind {
            of: (at.actor().clone(), before.request.resource.clone()),
            before: before.clone(),
        };
        let (plural, step, deed) =
            (before.request.plural(), before.after_step, before.deed().replacen("its", "the", 1));
        vec![
            Phase::first([Lever::Kill, Lever::Cut]),
            Phase::then(
                [rewind, Lever::Restart],
                format!(
                    "restarts, and gets a stale list of {plural}, as they were in step {step}, before {deed}"
                ),
            ),
            Phase::then([Lever::CatchUp], "gets the delayed watch events"),
        ]
    }

    fn blow(&self, at: &Occasion, voice: Voice) -> String {
        if at.is_at_rest() {
            format!("is killed {}", at.timing())
        } else {
            Crash::KilledAfter.blow(at, voice)
        }
    }

    /// A process may list long after its first request, once it has won an election.
    fn awaits(&self, trail: &Trail) -> Option<Wait> {
        let Rewind::Rewind { before } = self;
        let interest = Some((trail.at.actor().clone(), before.request.resource.clone()));
        let has_listed = trail
            .history
            .calls_from(*trail.phases.get(1)?)
            .any(|call| call.allows_stale_list() && call.interest() == interest);
        (trail.phases.len() == 2 && !has_listed).then_some(Wait::AtMost(LONGEST_START))
    }

    /// To run a pod a second time is not undone by deleting it.
    fn tolerances(&self, trail: &Trail) -> Vec<Tolerance> {
        let history = trail.history;
        let is_a_relapse = |(_, change): &(_, &Change)| {
            change.before.is_none()
                && history.author(change) == Some(trail.at.actor())
                && !["Pod", "Job"].contains(&change.subject().kind())
        };
        let tolerance = |(position, change): (_, &Change)| Tolerance {
            of: Tolerated::Deletion,
            objects: [stable_label(change.subject())].into(),
            span: history.until_rest(position),
            why: "a controller may delete what it has made again from an old list".to_owned(),
            habit: None,
        };
        history.changes_in(trail.phase(1)).filter(is_a_relapse).map(tolerance).collect()
    }

    fn subject(&self, _: &Occasion) -> Subject {
        let Rewind::Rewind { before } = self;
        Subject::Resource(before.request.resource.clone())
    }

    fn with_fresh_data(&self) -> Option<FaultKind> {
        Some(FaultKind::of(&Crash::KilledAfter))
    }

    fn expectation(&self, at: &Occasion) -> String {
        let Rewind::Rewind { before } = self;
        format!("{before}, and that {at}")
    }
}
