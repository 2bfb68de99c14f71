//! A request waits before it reaches the server. If the user's next step goes first, that is an early step.

use serde::{Deserialize, Serialize};

use super::behaviour::{Behaviour, Family, Lever, Moment, Packing, Phase, Span, Voice, read};
use super::crash::Crash;
use super::site::{Site, Worth};
use crate::model::USER;
use crate::plan::{FaultKind, Occasion};

pub(super) static FAMILY: Family = Family {
    name: "hold",
    saved_as: &["hold"],
    read: read::<Hold>,
    offers,
    at_rest: None,
    absent: |_| "no controller writes",
    span: Span::IsAnEarlyStep,
    // The server gives up on a request after a minute.
    at_length: Some((33, Worth::Minor)),
    leaves_no_trace: true,
    packing: Packing::Freely,
    turns: 6,
    page: |symptoms| {
        symptoms.unless_it_overwrites(if symptoms.recovers_when_forced {
            "missed-event"
        } else {
            "check-then-act"
        })
    },
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum Hold {
    Hold,
}

fn offers(site: &Site) -> Vec<(FaultKind, Worth)> {
    let worth = match site.writes() {
        // The decision behind it may be out of date by the time that it lands.
        true if site.is_tested() && site.is_overtaken() => Worth::Prime,
        true if site.actor() != USER => Worth::Major,
        // Holding a read is like holding the next write, unless a later step changes what the read would see.
        false if site.is_tested() => Worth::major_if(site.is_overtaken(), Worth::Pruned),
        _ => return Vec::new(),
    };
    vec![(FaultKind::of(&Hold::Hold), worth)]
}

impl Behaviour for Hold {
    fn moment(&self) -> Moment {
        Moment::Before
    }

    fn phases(&self, _: &Occasion) -> Vec<Phase> {
        vec![Phase::first([]), Phase::then([Lever::Pass], "continues")]
    }

    fn blow(&self, at: &Occasion, _: Voice) -> String {
        format!("is delayed in {}", at.deed())
    }

    fn with_fresh_data(&self) -> Option<FaultKind> {
        Some(FaultKind::of(&Crash::KilledBefore))
    }
}
