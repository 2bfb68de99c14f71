//! The user's objects are deleted in a way that no scenario thinks of: with their namespace, in the foreground, or while
//! their controller is down.

use serde::{Deserialize, Serialize};
use shakedown_cluster::Incident;

use super::behaviour::{Behaviour, Family, Lever, Moment, Packing, Phase, Span, Subject, Voice, read};
use super::site::{Setting, Site, Worth};
use crate::history::Debt;
use crate::model::target::label;
use crate::model::world;
use crate::plan::{FaultKind, Occasion};

pub(super) static FAMILY: Family = Family {
    name: "deletion",
    saved_as: &["delete-namespace", "delete-in-foreground", "delete-while-down", "delete"],
    read: read::<Deletion>,
    offers: |site: &Site| site.as_at_rest(at_rest),
    at_rest: Some(at_rest),
    absent: |scenario| match scenario.cluster {
        None => "no controller works on one of the user's objects",
        Some(_) => "it is not tried on a real cluster",
    },
    span: Span::Ordinary,
    at_length: None,
    leaves_no_trace: false,
    packing: Packing::Never,
    turns: 2,
    page: |_| "deletion",
};

/// Objects go by their stable labels.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
enum Deletion {
    /// `order` picks one of the orders in which it may be emptied. `objects` are the user's in it.
    #[serde(rename = "delete-namespace")]
    OfANamespace { namespace: String, order: u64, objects: Vec<String> },
    #[serde(rename = "delete-in-foreground")]
    InForeground { object: String },
    #[serde(rename = "delete-while-down")]
    WhileDown { object: String },
    /// Only for control runs.
    #[serde(rename = "delete")]
    Plain { objects: Vec<String> },
}

const ORDERS: [(u64, Worth); 3] = [(0, Worth::Prime), (1, Worth::Major), (2, Worth::Minor)];

fn at_rest(setting: &Setting) -> Vec<(FaultKind, Worth)> {
    let namespaces = setting.inventory.namespaces.iter().filter(|_| setting.is_for_all());
    let of_namespaces = namespaces.flat_map(|(namespace, objects)| {
        ORDERS.map(|(order, worth)| {
            (Deletion::OfANamespace { namespace: namespace.clone(), order, objects: objects.clone() }, worth)
        })
    });
    let of_objects = setting.parents().map(world::stable_label).flat_map(|object| {
        [Deletion::InForeground { object: object.clone() }, Deletion::WhileDown { object }]
            .map(|it| (it, Worth::Major))
    });
    // On a real cluster, an object that the setup names may be somebody else's.
    let all = of_namespaces.chain(of_objects).filter(|_| setting.terrain.scenario.cluster.is_none());
    all.map(|(deletion, worth)| (FaultKind::of(&deletion), worth)).collect()
}

impl Deletion {
    fn objects(&self) -> Vec<String> {
        match self {
            Deletion::OfANamespace { objects, .. } | Deletion::Plain { objects } => objects.clone(),
            Deletion::InForeground { object } | Deletion::WhileDown { object } => vec![object.clone()],
        }
    }
}

impl Behaviour for Deletion {
    fn moment(&self) -> Moment {
        Moment::Before
    }

    fn phases(&self, at: &Occasion) -> Vec<Phase> {
        let delete = |object: &String, in_foreground| {
            Lever::upon(object, move |_, path| Some(Incident::Deletion { path, in_foreground }))
        };
        match self {
            Deletion::OfANamespace { namespace, order, .. } => {
                let deletion = Incident::NamespaceDeletion { name: namespace.clone(), order: *order };
                Phase::before_its_request_goes_on(at, [Lever::begin(deletion)])
            }
            Deletion::InForeground { object } => {
                Phase::before_its_request_goes_on(at, [delete(object, true)])
            }
            Deletion::WhileDown { object } => vec![
                Phase::first([Lever::Kill, Lever::Cut, delete(object, false)]),
                Phase::then([Lever::Restart], "restarts"),
            ],
            Deletion::Plain { objects } => Phase::before_its_request_goes_on(
                at,
                Vec::from_iter(objects.iter().map(|it| delete(it, false))),
            ),
        }
    }

    fn befalls_the_cluster(&self) -> bool {
        !matches!(self, Deletion::WhileDown { .. })
    }

    fn blow(&self, at: &Occasion, _: Voice) -> String {
        match self {
            Deletion::OfANamespace { namespace, .. } => {
                format!("deletes the namespace {namespace} {}", at.timing_for_others())
            }
            Deletion::InForeground { object } => {
                format!("deletes {object} in the foreground {}", at.timing_for_others())
            }
            Deletion::WhileDown { object } => {
                format!("is killed {}, and {object} is deleted meanwhile", at.timing())
            }
            Deletion::Plain { objects } => {
                format!("deletes {} {}", objects.join(", "), at.timing_for_others())
            }
        }
    }

    fn debt(&self, _: &Occasion) -> Option<Debt> {
        Some(Debt::Removal(match self {
            Deletion::OfANamespace { namespace, .. } => vec![label("Namespace", "", namespace)],
            _ => self.objects(),
        }))
    }

    fn gentler(&self) -> Option<FaultKind> {
        Some(FaultKind::of(&Deletion::Plain { objects: self.objects() }))
    }

    fn subject(&self, _: &Occasion) -> Subject {
        match self {
            Deletion::InForeground { object } | Deletion::WhileDown { object } => {
                Subject::of_the_object(object)
            }
            _ => Subject::Kind("Namespace".into()),
        }
    }

    fn with_fresh_data(&self) -> Option<FaultKind> {
        Some(FaultKind::of(self))
    }
}
