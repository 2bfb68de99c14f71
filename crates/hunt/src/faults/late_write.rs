//! A write times out, and etcd stores it later all the same.
//!
//! The server hands etcd a write together with the version that it has just read, and does not try again once the
//! request has timed out. So a late write never lands on top of a newer one, even without a precondition.

use serde::{Deserialize, Serialize};
use shakedown_objects::route::Verb;

use super::behaviour::{Behaviour, Family, Lever, Moment, Packing, Phase, Span, TIMED_OUT, Voice, read};
use super::crash::Crash;
use super::site::{Site, Worth};
use super::trail::{Trail, Wait};
use crate::history::Tolerance;
use crate::plan::{FaultKind, Occasion};

pub(super) static FAMILY: Family = Family {
    name: "late write",
    saved_as: &["late-write"],
    read: read::<LateWrite>,
    offers,
    at_rest: None,
    absent: |_| "no controller writes",
    span: Span::Promising,
    at_length: None,
    leaves_no_trace: false,
    packing: Packing::OnceInAStep,
    turns: 4,
    page: |_| "interrupted-steps",
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum LateWrite {
    LateWrite,
}

fn offers(site: &Site) -> Vec<(FaultKind, Worth)> {
    // Any other write lands only if it has not been retried.
    let worth = Worth::major_if(site.circumstances.creates, Worth::Minor);
    let applies = site.is_a_tested_write() && site.sighting.request.verb != Verb::DeleteCollection;
    applies.then(|| (FaultKind::of(&LateWrite::LateWrite), worth)).into_iter().collect()
}

/// No precondition can guard a create, so one that lands after its parent has gone is nobody's bug.
pub(super) fn can_be_guarded(at: &Occasion) -> bool {
    !at.trigger().is_some_and(|at| {
        at.request.verb == Verb::Create || at.request.verb == Verb::Patch && at.edit.is_none()
    })
}

impl Behaviour for LateWrite {
    fn moment(&self) -> Moment {
        Moment::Before
    }

    fn phases(&self, _: &Occasion) -> Vec<Phase> {
        vec![
            Phase::first([Lever::Fail(TIMED_OUT)]),
            Phase::then([Lever::DeliverLate], "has that write stored late, after it has timed out"),
        ]
    }

    fn blow(&self, at: &Occasion, voice: Voice) -> String {
        format!(
            "gets a 504 timeout for {}{}",
            at.deed(),
            if voice == Voice::Summary { ", which is stored later all the same" } else { "" }
        )
    }

    fn awaits(&self, trail: &Trail) -> Option<Wait> {
        trail.awaits_a_retry(|_| true).filter(|_| trail.phases.len() == 1)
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
