//! A controller is killed, or gets SIGTERM and may finish what it will. Then it is started again.

use serde::{Deserialize, Serialize};
use shakedown_objects::route::Verb;

use super::behaviour::{Behaviour, Family, Lever, Moment, Packing, Phase, Span, Voice, read};
use super::site::{Site, Worth};
use crate::plan::{FaultKind, Occasion};

pub(super) static FAMILY: Family = Family {
    name: "crash",
    saved_as: &["crash-before", "crash-after", "terminate-before", "terminate-after"],
    read: read::<Crash>,
    offers,
    at_rest: None,
    absent: |_| "no controller writes",
    span: Span::Ordinary,
    at_length: None,
    leaves_no_trace: false,
    packing: Packing::Freely,
    turns: 6,
    page: |_| "interrupted-steps",
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(super) enum Crash {
    /// The request is lost.
    #[serde(rename = "crash-before")]
    KilledBefore,
    /// The write is stored, and the controller does not hear so.
    #[serde(rename = "crash-after")]
    KilledAfter,
    TerminateBefore,
    TerminateAfter,
}

fn offers(site: &Site) -> Vec<(FaultKind, Worth)> {
    if site.is_tested() && site.sighting.request.subresource == "exec" {
        return vec![(FaultKind::of(&Crash::KilledBefore), Worth::Major)];
    }
    if !site.is_a_tested_write() {
        return Vec::new();
    }
    let (baseline, course) = (site.terrain.baseline, site.terrain.course);
    // A crash before a write is the same as one after the write before it, if nothing lasting lies between.
    let is_the_same = site.circumstances.follows_its_own
        && !baseline.shows(|run| run.used_run_dir)
        && course.struck.is_none();
    let shuts_down = baseline.shows(|run| run.catching_termination.contains(site.actor().as_str()));
    // What a controller deletes on its way to something else is often what told it that work was due.
    let leaves_a_hole = site.sighting.request.verb == Verb::Delete && !site.circumstances.is_its_last;
    // And objects of one kind that are made in a row are often all taken to be there once the first is.
    let splits_a_set = site.circumstances.creates
        && site.its_next_write().is_some_and(|next| next.sighting.request == site.sighting.request);
    let offers = [
        (Crash::KilledAfter, if leaves_a_hole || splits_a_set { Worth::Prime } else { Worth::Major }),
        (Crash::KilledBefore, Worth::major_if(!is_the_same, Worth::Pruned)),
        (Crash::TerminateBefore, Worth::major_if(shuts_down, Worth::Pruned)),
        (Crash::TerminateAfter, if shuts_down { Worth::Minor } else { Worth::Pruned }),
    ];
    offers.map(|(crash, worth)| (FaultKind::of(&crash), worth)).into()
}

/// The one fault that can strike at a connection. What the last one did is done, and what this one was to do is not.
pub(crate) fn at_a_connection() -> FaultKind {
    FaultKind::of(&Crash::KilledBefore)
}

impl Behaviour for Crash {
    fn moment(&self) -> Moment {
        match self {
            Crash::KilledBefore | Crash::TerminateBefore => Moment::Before,
            Crash::KilledAfter | Crash::TerminateAfter => Moment::After,
        }
    }

    fn phases(&self, _: &Occasion) -> Vec<Phase> {
        let restart = Phase::then([Lever::Restart], "restarts");
        match self {
            Crash::KilledBefore | Crash::KilledAfter => {
                vec![Phase::first([Lever::Kill, Lever::Cut]), restart]
            }
            Crash::TerminateBefore | Crash::TerminateAfter => {
                let goes_on = Phase { is_prompt: true, ..Phase::then([Lever::Pass], "continues") };
                vec![Phase::first([Lever::Terminate]), goes_on, restart]
            }
        }
    }

    fn blow(&self, at: &Occasion, voice: Voice) -> String {
        match self {
            Crash::KilledBefore => format!("is killed before {}", at.deed()),
            Crash::KilledAfter => format!("is killed right after {}", voice.stored_write(at)),
            Crash::TerminateBefore => format!("gets SIGTERM during {}", at.deed()),
            Crash::TerminateAfter => format!("gets SIGTERM right after {}", voice.stored_write(at)),
        }
    }

    fn with_fresh_data(&self) -> Option<FaultKind> {
        Some(FaultKind::of(if self.moment() == Moment::Before {
            &Crash::KilledBefore
        } else {
            &Crash::KilledAfter
        }))
    }
}
