//! All of a controller's watches end. No event is lost, provided that it watches again from where it was.

use serde::{Deserialize, Serialize};
use shakedown_cluster::{Incident, Refusal, Scope};
use shakedown_objects::Str;

use super::behaviour::{Behaviour, Family, INTERNAL_ERROR, Lever, Moment, Packing, Phase, Span, Voice, read};
use super::site::{Setting, Site, Worth};
use crate::model::violation::Point;
use crate::plan::{FaultKind, Occasion};

pub(super) static FAMILY: Family = Family {
    name: "broken watch",
    saved_as: &["watches-end", "watches-fail", "watches-are-refused"],
    read: read::<Breakage>,
    offers: |site: &Site| site.as_at_rest(at_rest),
    at_rest: Some(at_rest),
    absent: |_| "no controller watches a resource that changes",
    span: Span::Ordinary,
    at_length: None,
    leaves_no_trace: false,
    packing: Packing::Freely,
    turns: 2,
    page: |_| "broken-watch",
};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
enum Breakage {
    #[serde(rename = "watches-end")]
    End,
    /// With an error event that is no 410.
    #[serde(rename = "watches-fail")]
    Error,
    /// They end, and new ones fail to start.
    #[serde(rename = "watches-are-refused")]
    Refusal,
}

pub(super) fn incident(actor: &Str, with_an_error: bool) -> Incident {
    Incident::BrokenWatches {
        actor: actor.clone(),
        resource: None,
        error: with_an_error.then_some(INTERNAL_ERROR),
    }
}

/// A watch that stays dead shows only when a later step changes something.
fn at_rest(setting: &Setting) -> Vec<(FaultKind, Worth)> {
    let watches = setting.terrain.baseline.watched.iter().any(|(watcher, _)| watcher == setting.actor);
    let worth = Worth::major_if(setting.inventory.point != Point::End, Worth::Minor);
    let all = [Breakage::Error, Breakage::End, Breakage::Refusal].into_iter().filter(|_| watches);
    all.map(|breakage| (FaultKind::of(&breakage), worth)).collect()
}

impl Behaviour for Breakage {
    fn moment(&self) -> Moment {
        Moment::Alongside
    }

    fn phases(&self, at: &Occasion) -> Vec<Phase> {
        let actor = at.actor().clone();
        let refused = Incident::Outage {
            actors: vec![actor.clone()],
            scope: Scope::Watches,
            refusal: Refusal::Unavailable,
        };
        let first = |what| Phase::first([Lever::begin(what), Lever::Pass]);
        match self {
            Breakage::End => vec![first(incident(&actor, false))],
            Breakage::Error => vec![first(incident(&actor, true))],
            Breakage::Refusal => vec![first(refused), Phase::then([Lever::LIFT], "can open watches again")],
        }
    }

    fn blow(&self, at: &Occasion, _: Voice) -> String {
        let how = match self {
            Breakage::End => "are closed",
            Breakage::Error => "end with an error",
            Breakage::Refusal => "are closed, and new ones refused,",
        };
        format!("finds that its watches {how} {}", at.timing())
    }

    /// client-go retries a request with `Retry-After` ten times by itself.
    fn lengths(&self) -> &'static [(u32, Worth)] {
        if matches!(self, Breakage::Refusal) { &[(20, Worth::Major)] } else { &[] }
    }

    fn with_fresh_data(&self) -> Option<FaultKind> {
        None
    }
}
