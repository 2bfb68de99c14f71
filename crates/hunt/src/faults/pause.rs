//! The leader is frozen with a request unsent, until another replica has taken its Lease and worked.

use serde::{Deserialize, Serialize};

use super::behaviour::{Behaviour, Family, Lever, Moment, Packing, Phase, Span, Voice, read};
use super::crash::Crash;
use super::late_write::can_be_guarded;
use super::site::{Site, Worth};
use super::trail::{Trail, Wait};
use crate::history::Tolerance;
use crate::model::lease;
use crate::plan::{FaultKind, Occasion};

pub(super) static FAMILY: Family = Family {
    name: "pause",
    saved_as: &["pause"],
    read: read::<Pause>,
    offers,
    at_rest: None,
    absent: |_| "no controller has a second replica and a Lease",
    span: Span::Promising,
    at_length: None,
    leaves_no_trace: false,
    packing: Packing::Never,
    turns: 4,
    page: |_| "two-leaders",
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum Pause {
    Pause,
}

fn offers(site: &Site) -> Vec<(FaultKind, Worth)> {
    let has_standby =
        site.terrain.scenario.controllers.iter().any(|it| it.name == *site.actor() && it.replicas > 1);
    let applies = site.writes() && has_standby && site.circumstances.leads;
    applies.then(|| (FaultKind::of(&Pause::Pause), Worth::Major)).into_iter().collect()
}

impl Behaviour for Pause {
    fn moment(&self) -> Moment {
        Moment::Before
    }

    fn phases(&self, _: &Occasion) -> Vec<Phase> {
        vec![
            Phase::first([Lever::Freeze]),
            Phase::then([Lever::Thaw, Lever::Pass], "wakes up, and continues as if it were still the leader"),
        ]
    }

    fn blow(&self, at: &Occasion, _: Voice) -> String {
        format!("freezes until its Lease expires, just before {}", at.deed())
    }

    /// A standby sleeps between its tries for a Lease, and that silence is not rest.
    fn awaits(&self, trail: &Trail) -> Option<Wait> {
        let has_a_successor = trail.history.changes_in(trail.phase(0)).any(|(_, change)| {
            let is_held = change
                .after
                .as_ref()
                .is_some_and(|it| lease::resource(it).is_some() && !lease::holder(it).is_empty());
            let author = trail.history.cause(change).filter(|_| is_held);
            author
                .zip(trail.call)
                .is_some_and(|(call, frozen)| call.actor == frozen.actor && call.process != frozen.process)
        });
        (trail.phases.len() == 1 && !has_a_successor)
            .then_some(Wait::Surely("no other replica takes its Lease"))
    }

    fn tolerances(&self, trail: &Trail) -> Vec<Tolerance> {
        trail.tolerate_cleaning_up(1)
    }

    fn with_fresh_data(&self) -> Option<FaultKind> {
        Some(FaultKind::of(&Crash::KilledBefore))
    }

    fn can_span(&self, at: &Occasion) -> bool {
        can_be_guarded(at)
    }
}
