//! A pod is evicted once a write is stored, before its author hears so. Or just before a write to that pod arrives.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use shakedown_objects::{Str, Value};

use super::behaviour::{Behaviour, Family, Lever, Moment, Packing, Phase, Span, Subject, Voice, read};
use super::site::{Site, Worth};
use super::trail::Trail;
use crate::history::{Tolerance, Tolerated};
use crate::model::masks::stable_name;
use crate::model::pods::is_a_pod;
use crate::model::world::stable_label;
use crate::model::{THIRD_PARTY, USER};
use crate::plan::{FaultKind, Occasion};

pub(super) static FAMILY: Family = Family {
    name: "eviction",
    saved_as: &["evict", "evict-before"],
    read: read::<Eviction>,
    offers,
    at_rest: None,
    absent: |_| "no running pod has an owner that would replace it",
    span: Span::Ordinary,
    at_length: None,
    leaves_no_trace: false,
    packing: Packing::Never,
    turns: 4,
    page: |symptoms| symptoms.unless_it_overwrites("missed-event"),
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum Eviction {
    Evict { namespace: Str, pod: String },
    EvictBefore { namespace: Str, pod: String },
}

impl Eviction {
    fn pod(&self) -> (&Str, &String) {
        let (Eviction::Evict { namespace, pod } | Eviction::EvictBefore { namespace, pod }) = self;
        (namespace, pod)
    }
}

/// The kinds whose objects mirror a pod without owning it.
const MIRRORS: [&str; 3] = ["Endpoints", "EndpointSlice", "PodDisruptionBudget"];

fn offers(site: &Site) -> Vec<(FaultKind, Worth)> {
    let offer = |(namespace, pod): &(Str, String)| {
        let is_of_the_pod =
            site.sighting.request.resource == "pods" && site.sighting.name.as_ref() == Some(pod);
        let eviction = Eviction::Evict { namespace: namespace.clone(), pod: pod.clone() };
        // An eviction after the write before would keep the controller from talking to the pod in between.
        let may_have_talked = is_of_the_pod
            && site.is_tested()
            && site.written().is_some_and(|it| site.terrain.scenario.answers_for(it));
        let before = Eviction::EvictBefore { namespace: namespace.clone(), pod: pod.clone() };
        [(FaultKind::of(&eviction), Worth::major_if(site.is_tested() || is_of_the_pod, Worth::Pruned))]
            .into_iter()
            .chain(may_have_talked.then(|| (FaultKind::of(&before), Worth::Prime)))
    };
    site.circumstances.pods.iter().filter(|_| site.writes() && site.actor() != USER).flat_map(offer).collect()
}

impl Behaviour for Eviction {
    fn moment(&self) -> Moment {
        if matches!(self, Eviction::Evict { .. }) { Moment::After } else { Moment::Before }
    }

    fn phases(&self, _: &Occasion) -> Vec<Phase> {
        let (namespace, pod) = self.pod();
        let evict = Lever::Evict { namespace: namespace.clone(), pod: pod.clone() };
        vec![Phase::first([evict]), Phase::then([Lever::Pass], "continues")]
    }

    fn blow(&self, at: &Occasion, _: Voice) -> String {
        let place =
            if self.moment() == Moment::Before { format!(" in {},", at.deed()) } else { String::new() };
        format!("is delayed{place} while Pod/{} is evicted", self.pod().1)
    }

    fn tolerances(&self, trail: &Trail) -> Vec<Tolerance> {
        let ((namespace, pod), history) = (self.pod(), trail.history);
        let eviction = history
            .changes_in(trail.phases[0]..history.len())
            .find(|(_, change)| history.is_by(THIRD_PARTY, change) && stable_name(change.subject()) == *pod);
        let Some((position, evicted)) = eviction.map(|(position, change)| (position, change.subject()))
        else {
            return Vec::new();
        };
        let (span, world) = (history.until_rest(position), history.world_before(position));
        let mut line = vec![evicted];
        while let Some(owner) =
            world.all().find(|owner| !line.contains(owner) && line.iter().any(|it| is_owned_by(it, owner)))
        {
            line.push(owner);
        }
        let nearby = |kinds: &[&str]| -> BTreeSet<String> {
            let objects = world
                .all()
                .chain(history.changes_in(span.clone()).map(|(_, change)| change.subject()))
                .filter(|it| it.namespace() == namespace && kinds.contains(&it.kind()));
            objects.map(stable_label).collect()
        };
        let tolerance = |of, labels, span, why: &str| Tolerance {
            of,
            objects: labels,
            span,
            why: why.to_owned(),
            habit: None,
        };

        let affected = line.iter().map(|it| stable_label(it)).chain(nearby(&MIRRORS)).collect();
        let mut tolerances = vec![
            tolerance(
                Tolerated::BrokenRule,
                affected,
                span.clone(),
                "the loss of a pod breaks the rule by itself",
            ),
            tolerance(
                Tolerated::Deletion,
                nearby(&["Pod", "Job"]),
                span.clone(),
                "a controller may restart a group of pods when one is evicted",
            ),
        ];
        let is_a_sibling = |it: &&Value| {
            is_a_pod(it) && it.namespace() == namespace && line.iter().any(|owner| is_owned_by(it, owner))
        };
        let siblings = BTreeSet::from_iter(world.all().filter(is_a_sibling).map(stable_label));
        let why = "another replica may take the place of one that is evicted";
        tolerances.push(tolerance(Tolerated::Succession, siblings, position..usize::MAX, why));
        if evicted.at("spec.restartPolicy") != "Always" {
            let why = "a pod that runs once may finish as it is evicted, and then needs no successor";
            tolerances.push(tolerance(
                Tolerated::Difference,
                [stable_label(evicted)].into(),
                position..usize::MAX,
                why,
            ));
        }
        tolerances
    }

    fn subject(&self, _: &Occasion) -> Subject {
        Subject::Kind("Pod".into())
    }

    fn with_fresh_data(&self) -> Option<FaultKind> {
        Some(FaultKind::of(self))
    }

    fn expectation(&self, at: &Occasion) -> String {
        format!("{at}, while Pod/{} runs and may be evicted", self.pod().1)
    }
}

fn is_owned_by(object: &Value, owner: &Value) -> bool {
    object.owner_references().iter().any(|reference| reference["uid"] == owner.uid())
}
