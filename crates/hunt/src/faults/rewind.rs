//! A crash after a write. The new process lists a resource as it was before an earlier write, and lags.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::behaviour::{Behaviour, Family, Lever, Moment, Phase, Span, Voice, read};
use super::crash::Crash;
use super::site::{Site, Worth};
use super::trail::{Trail, Wait};
use crate::history::{Tolerance, Tolerated};
use crate::model::USER;
use crate::model::world::{Change, stable_label};
use crate::plan::{FaultKind, Occasion, Trigger};

pub(super) static FAMILY: Family = Family {
    name: "rewind",
    saved_as: &["rewind"],
    read: read::<Rewind>,
    offers,
    at_rest: None,
    absent: "no controller lists with resourceVersion=0, or streams a list",
    span: Span::Ordinary,
    at_length: Some((33, Worth::Minor)),
    leaves_no_trace: false,
    page: |symptoms| symptoms.unless_it_overwrites("stale-cache"),
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum Rewind {
    Rewind { before: Box<Trigger> },
}

/// In the middle of a step, only so many of the latest pasts are offered, or plans would grow with the square of a run.
const PASTS_WITHIN_A_STEP: usize = 16;
/// An informer that starts on demand may never list, so the wait for it is short.
const LONGEST_START: Duration = Duration::from_secs(3);

/// A restart at rest has the most past to choose from, and the last state of an object of the user's the most to destroy.
fn offers(now: &Site) -> Vec<(FaultKind, Worth)> {
    if !now.is_a_tested_write() {
        return Vec::new();
    }
    let (terrain, is_at_rest) = (now.terrain, now.circumstances.is_its_last);
    let listed = terrain.baseline.stale_lists.iter().filter(|(actor, _)| actor == now.actor());
    let pasts = listed.filter_map(|(_, resource)| terrain.writes.get(resource)).flat_map(|writes| {
        let is_past = |at: &usize| {
            if is_at_rest {
                *at <= now.position
            } else {
                terrain.course.sightings[*at].step < now.sighting.step
            }
        };
        let earlier = writes[..writes.partition_point(is_past)].iter().rev();
        earlier.take(if is_at_rest { usize::MAX } else { PASTS_WITHIN_A_STEP })
    });
    let offer = |past: Site| {
        let is_built_in = past.actor() != USER && !past.is_tested();
        let is_a_former_life = past.circumstances.removes && past.sighting.step < now.sighting.step;
        let is_the_users = terrain.resources_of_the_user.contains(&past.sighting.request.resource);
        let worth = match (is_at_rest, is_built_in) {
            (true, _) if is_a_former_life && is_the_users => Worth::Prime,
            (true, _) if is_a_former_life => Worth::Major,
            (true, false) => Worth::Major,
            (true, true) | (false, false) => Worth::Minor,
            (false, true) => return None,
        };
        Some((FaultKind::of(&Rewind::Rewind { before: past.trigger().clone().into() }), worth))
    };
    pasts.filter_map(|position| offer(terrain.site(*position))).collect()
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
                format!("starts again, and lists {plural} as they were in step {step}, before {deed}"),
            ),
            Phase::then([Lever::CatchUp], "catches up"),
        ]
    }

    fn blow(&self, at: &Occasion, voice: Voice) -> String {
        Crash::KilledAfter.blow(at, voice)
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

    fn with_fresh_data(&self) -> Option<FaultKind> {
        Some(FaultKind::of(&Crash::KilledAfter))
    }

    fn expectation(&self, at: &Occasion) -> String {
        let Rewind::Rewind { before } = self;
        format!("{before}, and that {at}")
    }
}
