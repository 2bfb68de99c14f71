//! A request fails, and nothing is stored.

use serde::{Deserialize, Serialize};

use super::behaviour::{Behaviour, Family, Lever, Moment, Packing, Phase, Span, Voice, read};
use super::site::{Site, Worth};
use super::trail::{Trail, Wait};
use crate::plan::{FaultKind, Occasion};

pub(super) static FAMILY: Family = Family {
    name: "error",
    saved_as: &["error", "conflict"],
    read: read::<Failure>,
    offers,
    at_rest: None,
    absent: |_| "no controller writes",
    span: Span::Promising,
    at_length: None,
    leaves_no_trace: false,
    packing: Packing::Freely,
    turns: 6,
    page: |symptoms| symptoms.unless_it_overwrites("dropped-retry"),
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum Failure {
    Error(u16),
    /// Someone else touches the object first, so the write's precondition fails.
    Conflict,
}

const TOO_MANY_REQUESTS: u16 = 429;

fn offers(site: &Site) -> Vec<(FaultKind, Worth)> {
    if !site.is_tested() {
        return Vec::new();
    }
    // Which errors a client tells apart is in its code for that sort of request, so once is enough.
    let other = if site.circumstances.is_first_of_its_sort { Worth::Minor } else { Worth::Pruned };
    let errors = [(500, Worth::Major), (TOO_MANY_REQUESTS, other), (504, other)]
        .map(|(code, worth)| (Failure::Error(code), worth));
    let conflict = (site.writes() && site.circumstances.precondition.version)
        .then_some((Failure::Conflict, Worth::Major));
    errors.into_iter().chain(conflict).map(|(failure, worth)| (FaultKind::of(&failure), worth)).collect()
}

impl Behaviour for Failure {
    fn moment(&self) -> Moment {
        Moment::Before
    }

    fn phases(&self, _: &Occasion) -> Vec<Phase> {
        vec![Phase::first([match self {
            Failure::Error(code) => Lever::Fail(*code),
            Failure::Conflict => Lever::Overtake,
        }])]
    }

    fn blow(&self, at: &Occasion, _: Voice) -> String {
        match self {
            Failure::Error(code) => format!("gets a {code} for {}", at.deed()),
            Failure::Conflict => format!("gets a 409 Conflict for {}", at.deed()),
        }
    }

    /// A client that is told to slow down sends the very same request after a pause, whatever else goes on.
    fn awaits(&self, trail: &Trail) -> Option<Wait> {
        trail.awaits_a_retry(|call| {
            !matches!(self, Failure::Error(TOO_MANY_REQUESTS))
                || trail.call.is_some_and(|it| it.route == call.route)
        })
    }

    fn with_fresh_data(&self) -> Option<FaultKind> {
        Some(FaultKind::of(self))
    }
}
