//! Pods start and stop before a controller's next request, as on a node that has their images and nothing else to do.

use serde::{Deserialize, Serialize};
use shakedown_objects::route::Verb;

use super::behaviour::{Behaviour, Family, Lever, Moment, Packing, Phase, Span, Voice, read};
use super::site::{Site, Worth};
use crate::plan::{FaultKind, Occasion};

pub(super) static FAMILY: Family = Family {
    name: "fast pod",
    saved_as: &["fast-pod"],
    read: read::<FastPod>,
    offers,
    at_rest: None,
    absent: |scenario| match scenario.times.is_virtual {
        true => "no controller starts or stops a pod",
        false => "it needs virtual time",
    },
    span: Span::Ordinary,
    at_length: None,
    leaves_no_trace: true,
    packing: Packing::Freely,
    turns: 3,
    page: |symptoms| symptoms.unless_it_overwrites("missed-event"),
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum FastPod {
    FastPod,
}

/// At each write that leads to the creation or deletion of a pod.
fn offers(site: &Site) -> Vec<(FaultKind, Worth)> {
    let terrain = site.terrain;
    let later = (site.position + 1..terrain.course.sightings.len()).map(|position| terrain.site(position));
    let mut effects =
        [terrain.site(site.position)].into_iter().chain(later.take_while(|it| !it.is_a_tested_write()));
    let moves_a_pod = |effect: Site| {
        let request = &effect.sighting.request;
        let is_of_its_life = matches!(request.verb, Verb::Create | Verb::Delete | Verb::DeleteCollection);
        effect.sighting.step == site.sighting.step && request.resource == "pods" && is_of_its_life
    };
    let applies =
        terrain.scenario.times.has_slow_pods && site.is_a_tested_write() && effects.any(moves_a_pod);
    applies.then(|| (FaultKind::of(&FastPod::FastPod), Worth::Major)).into_iter().collect()
}

impl Behaviour for FastPod {
    fn moment(&self) -> Moment {
        Moment::Alongside
    }

    /// It only has to stand: pods take no time while any brief fault does.
    fn phases(&self, _: &Occasion) -> Vec<Phase> {
        vec![Phase::first([Lever::Pass]), Phase::then([], "lets pods take their usual time again")]
    }

    fn befalls_the_cluster(&self) -> bool {
        true
    }

    fn blow(&self, at: &Occasion, _: Voice) -> String {
        format!("makes pods start and stop instantly {}", at.timing_for_others())
    }

    fn with_fresh_data(&self) -> Option<FaultKind> {
        None
    }
}
