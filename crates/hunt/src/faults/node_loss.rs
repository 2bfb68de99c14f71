//! A node is lost, for a time or for good, or it is drained.

use serde::{Deserialize, Serialize};
use shakedown_cluster::{Incident, Trouble};
use shakedown_objects::{Value, object};

use super::behaviour::{
    Behaviour, Family, Lever, Mishap, Moment, Packing, Phase, Span, Subject, Voice, read,
};
use super::sick_pod;
use super::site::{Setting, Site, Worth};
use crate::history::{Debt, Present};
use crate::model::pods::{claims, is_a_pod};
use crate::model::world::World;
use crate::plan::{FaultKind, Occasion};

pub(super) static FAMILY: Family = Family {
    name: "node loss",
    saved_as: &["lose-node-for-good", "lose-node", "drain", "vacate"],
    read: read::<Loss>,
    offers,
    at_rest: Some(at_rest),
    absent: |scenario| match scenario.times.is_virtual {
        true => "no node runs only pods whose owners would replace them",
        false => "it needs virtual time",
    },
    span: Span::Ordinary,
    at_length: None,
    leaves_no_trace: false,
    packing: Packing::Never,
    turns: 2,
    page: |_| "sick-pod",
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum Loss {
    #[serde(rename = "lose-node-for-good")]
    ForGood {
        node: String,
    },
    #[serde(rename = "lose-node")]
    ForATime {
        node: String,
    },
    Drain {
        node: String,
    },
    /// Only for control runs. The cluster can do no more than without the node, but its pods have plainly gone.
    Vacate {
        node: String,
    },
}

fn at_rest(setting: &Setting) -> Vec<(FaultKind, Worth)> {
    let of = |node: &String| {
        let node = || node.clone();
        [
            (Loss::ForGood { node: node() }, Worth::Prime),
            (Loss::ForATime { node: node() }, Worth::Major),
            (Loss::Drain { node: node() }, Worth::Major),
        ]
    };
    let nodes = setting.inventory.nodes.iter().filter(|_| setting.can_trouble_pods());
    nodes.flat_map(of).map(|(loss, worth)| (FaultKind::of(&loss), worth)).collect()
}

/// A Job counts a lost pod as a failure, and may rightly give up. And what can be had without a node is only known
/// for a cluster that was at rest.
fn offers(site: &Site) -> Vec<(FaultKind, Worth)> {
    site.as_at_rest(|setting| {
        let passes = |(_, worth): &(FaultKind, Worth)| *worth != Worth::Prime;
        at_rest(setting).into_iter().filter(passes).filter(|_| !setting.inventory.had_a_passing_pod).collect()
    })
}

fn pods_on<'a>(node: &'a str, world: &'a World) -> impl Iterator<Item = &'a Value> {
    world.all().filter(move |it| is_a_pod(it) && it.at("spec.nodeName") == node)
}

/// A lost node's pods are never known to have ended, so nothing may take over their names or their claims.
fn cannot_start_without(node: &str, pod: &Value, before: &World) -> bool {
    let is_its_heir = |lost: &Value| {
        (lost.namespace(), lost.name()) == (pod.namespace(), pod.name())
            || !claims(lost).is_disjoint(&claims(pod))
    };
    pod.at("spec.nodeName") == node || pods_on(node, before).any(is_its_heir)
}

fn vacate(node: &str, present: &Present) -> Option<Vec<Incident>> {
    let merge = object! { "spec" => object! { "unschedulable" => true } };
    let cordon = Incident::Edit { path: format!("/api/v1/nodes/{node}"), merge };
    let remove = |pod: &Value| match pod.owner_references().iter().any(|owner| owner.kind() == "DaemonSet") {
        true => Some(sick_pod::incident(pod, Trouble::Unready)),
        false => Some(Incident::Deletion { path: present.path_of(pod)?, in_foreground: false }),
    };
    [Some(cordon)].into_iter().chain(pods_on(node, &present.world).map(remove)).collect()
}

impl Behaviour for Loss {
    fn moment(&self) -> Moment {
        Moment::Alongside
    }

    fn phases(&self, _: &Occasion) -> Vec<Phase> {
        let first = |incident| Phase::first([Lever::begin(incident), Lever::Pass]);
        let stays_away = Phase::then([], "keeps that node down");
        match self {
            Loss::ForGood { node } => vec![first(Incident::NodeLoss { node: node.clone() }), stays_away],
            Loss::ForATime { node } => vec![
                first(Incident::NodeLoss { node: node.clone() }),
                Phase::then([Lever::LIFT], "brings that node back"),
            ],
            Loss::Drain { node } => vec![
                first(Incident::Drain { node: node.clone() }),
                Phase::then([Lever::LIFT], "uncordons that node"),
            ],
            Loss::Vacate { node } => {
                let (lost, node) = (node.clone(), node.clone());
                let keep = Lever::Befall(Mishap::KeepPending(Box::new(move |pod, before| {
                    cannot_start_without(&lost, pod, before)
                })));
                let empty = Lever::Befall(Mishap::Begin(Box::new(move |present| vacate(&node, present))));
                vec![Phase::first([keep, empty, Lever::Pass]), stays_away]
            }
        }
    }

    fn befalls_the_cluster(&self) -> bool {
        true
    }

    fn blow(&self, at: &Occasion, _: Voice) -> String {
        match self {
            Loss::ForGood { node } => {
                format!("takes the node {node} down for good {}", at.timing_for_others())
            }
            Loss::ForATime { node } => format!("takes the node {node} down {}", at.timing_for_others()),
            Loss::Drain { node } | Loss::Vacate { node } => {
                format!("drains the node {node} {}", at.timing_for_others())
            }
        }
    }

    /// A lost node's pods turn unready after 50 seconds, and are deleted five minutes later.
    fn lengths(&self) -> &'static [(u32, Worth)] {
        match self {
            Loss::ForGood { .. } | Loss::Vacate { .. } => &[(600, Worth::Prime)],
            Loss::ForATime { .. } => &[(600, Worth::Major), (120, Worth::Minor)],
            Loss::Drain { .. } => &[(120, Worth::Major)],
        }
    }

    fn debt(&self, _: &Occasion) -> Option<Debt> {
        Some(match self {
            Loss::ForGood { .. } | Loss::Vacate { .. } => Debt::Endurance,
            Loss::ForATime { .. } | Loss::Drain { .. } => Debt::Recovery,
        })
    }

    fn gentler(&self) -> Option<FaultKind> {
        let Loss::ForGood { node } = self else { return None };
        Some(FaultKind::of(&Loss::Vacate { node: node.clone() }))
    }

    fn subject(&self, _: &Occasion) -> Subject {
        Subject::Kind("Node".into())
    }

    fn with_fresh_data(&self) -> Option<FaultKind> {
        Some(FaultKind::of(self))
    }
}
