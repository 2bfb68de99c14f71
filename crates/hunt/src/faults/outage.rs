//! The API server fails a controller for longer than its client retries by itself.

use serde::{Deserialize, Serialize};
use shakedown_cluster::{Incident, Refusal, Scope};
use shakedown_objects::Str;

use super::behaviour::{Behaviour, Family, Lever, Moment, Packing, Phase, Span, Voice, read};
use super::site::{Setting, Site, Worth};
use crate::plan::{FaultKind, Occasion};

pub(super) static FAMILY: Family = Family {
    name: "outage",
    saved_as: &["outage", "failing-writes", "failing-discovery"],
    read: read::<Outage>,
    offers,
    at_rest: Some(at_rest),
    absent: |_| "the `horizon` is too short for one",
    span: Span::Ordinary,
    at_length: None,
    leaves_no_trace: false,
    packing: Packing::OnceInAStep,
    turns: 2,
    page: |_| "outage",
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum Outage {
    /// Its watches end, and its Lease cannot be renewed.
    #[serde(rename = "outage")]
    Total,
    /// As when a webhook that guards the resource is down.
    FailingWrites { resource: Str },
    /// The controller is started again meanwhile, since that is when clients ask.
    FailingDiscovery,
}

/// The code that handles an error is the same for each request of a sort.
fn offers(site: &Site) -> Vec<(FaultKind, Worth)> {
    if !site.is_tested() {
        return Vec::new();
    }
    let is_first = site.circumstances.is_first_of_its_sort;
    let total = (Outage::Total, Worth::major_if(is_first, Worth::Pruned));
    let resource = site.sighting.request.resource.clone();
    let writes = (Outage::FailingWrites { resource }, Worth::major_if(is_first, Worth::Minor));
    let offers = site.writes().then_some(writes).into_iter().chain([total]);
    offers.map(|(outage, worth)| (FaultKind::of(&outage), worth)).collect()
}

fn at_rest(setting: &Setting) -> Vec<(FaultKind, Worth)> {
    let discovers = setting.terrain.course.discoverers.contains(setting.actor);
    let discovery =
        discovers.then_some((Outage::FailingDiscovery, Worth::major_if(setting.is_first(), Worth::Minor)));
    let offers = [(Outage::Total, Worth::Major)].into_iter().chain(discovery);
    offers.map(|(outage, worth)| (FaultKind::of(&outage), worth)).collect()
}

impl Behaviour for Outage {
    fn moment(&self) -> Moment {
        Moment::Before
    }

    fn phases(&self, at: &Occasion) -> Vec<Phase> {
        let (scope, refusal) = match self {
            Outage::Total => (Scope::Everything, Refusal::Unavailable),
            Outage::FailingWrites { resource } => (Scope::Writes(resource.clone()), Refusal::StorageDown),
            Outage::FailingDiscovery => (Scope::Discovery, Refusal::Unavailable),
        };
        let begin = Lever::begin(Incident::Outage { actors: vec![at.actor().clone()], scope, refusal });
        let first = match self {
            Outage::FailingDiscovery => Phase::first([Lever::Kill, Lever::Cut, begin, Lever::Restart]),
            _ => Phase::first([begin, Lever::Refuse(refusal)]),
        };
        vec![first, Phase::then([Lever::LIFT], "reaches the API server again")]
    }

    fn blow(&self, at: &Occasion, _: Voice) -> String {
        match self {
            Outage::Total => format!("loses access to the API server {}", at.timing()),
            Outage::FailingWrites { resource } => {
                format!("gets errors for all writes of {resource}, starting with {}", at.deed())
            }
            Outage::FailingDiscovery => "restarts while discovery fails".to_owned(),
        }
    }

    /// The long one outlasts the retries of fabric8, kopf and kube-rs. The short one costs no leader its Lease.
    fn lengths(&self) -> &'static [(u32, Worth)] {
        &[(90, Worth::Major), (3, Worth::Minor)]
    }

    fn with_fresh_data(&self) -> Option<FaultKind> {
        Some(FaultKind::of(self))
    }
}
