//! From a write on, an actor hears nothing of that resource, and then catches up.

use serde::{Deserialize, Serialize};
use shakedown_objects::Str;

use super::behaviour::{Behaviour, Family, Lever, Moment, Packing, Phase, Span, Voice, read};
use super::site::{Site, Worth};
use crate::plan::{FaultKind, Occasion};

pub(super) static FAMILY: Family = Family {
    name: "lag",
    saved_as: &["lag"],
    read: read::<Lag>,
    offers,
    at_rest: None,
    absent: |_| "no controller watches a resource that changes",
    span: Span::Promising,
    // A controller that waits for its cache to show a write commonly gives up after five minutes.
    at_length: Some((366, Worth::Major)),
    leaves_no_trace: true,
    packing: Packing::Freely,
    turns: 6,
    page: |symptoms| symptoms.unless_it_overwrites("stale-cache"),
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum Lag {
    Lag { watcher: Str },
}

fn offers(site: &Site) -> Vec<(FaultKind, Worth)> {
    let offer = |watcher: &Str| {
        let worth = Worth::major_if(site.terrain.scenario.tests(watcher), Worth::Minor);
        (FaultKind::of(&Lag::Lag { watcher: watcher.clone() }), worth)
    };
    site.watchers().map(offer).collect()
}

pub(super) fn hears_nothing(at: &Occasion, voice: Voice) -> String {
    let how_long = if voice == Voice::Story { "from now on" } else { "for a while" };
    format!("gets no watch events for {} {how_long}", at.trigger().map_or("", |it| it.request.plural()))
}

impl Behaviour for Lag {
    fn moment(&self) -> Moment {
        Moment::Alongside
    }

    fn phases(&self, at: &Occasion) -> Vec<Phase> {
        let Lag::Lag { watcher } = self;
        let lag = Lever::Lag((watcher.clone(), at.resource()));
        vec![Phase::first([lag, Lever::Pass]), Phase::then([Lever::CatchUp], "gets the delayed watch events")]
    }

    fn blow(&self, at: &Occasion, voice: Voice) -> String {
        hears_nothing(at, voice)
    }

    fn with_fresh_data(&self) -> Option<FaultKind> {
        None
    }

    fn watcher(&self) -> Option<&Str> {
        let Lag::Lag { watcher } = self;
        Some(watcher)
    }
}
