//! A pod's containers crash, or it turns unready, cannot be reached, stays Pending, or is left as Failed by its kubelet.

use serde::{Deserialize, Serialize};
use shakedown_cluster::{Incident, Trouble};
use shakedown_objects::Value;

use super::behaviour::{
    Behaviour, Family, Lever, Mishap, Moment, Packing, Phase, Span, Subject, Voice, read,
};
use super::site::{Setting, Site, Worth};
use crate::history::Debt;
use crate::model::{USER, world};
use crate::plan::{FaultKind, Occasion};

pub(super) static FAMILY: Family = Family {
    name: "sick pod",
    saved_as: &["sick-pod"],
    read: read::<Sickness>,
    offers,
    at_rest: Some(at_rest),
    absent: |scenario| match scenario.times.is_virtual {
        true => "no running pod has an owner that would replace it",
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
enum Sickness {
    /// By its stable label.
    SickPod { pod: String, trouble: Trouble },
}

pub(super) fn incident(pod: &Value, trouble: Trouble) -> Incident {
    Incident::Pod { namespace: pod.namespace().into(), name: pod.name().to_owned(), trouble }
}

fn keep_pending(label: String) -> Lever {
    Lever::Befall(Mishap::KeepPending(Box::new(move |pod, _| world::stable_label(pod) == label)))
}

fn offer(pod: String, trouble: Trouble, worth: Worth) -> (FaultKind, Worth) {
    (FaultKind::of(&Sickness::SickPod { pod, trouble }), worth)
}

fn at_rest(setting: &Setting) -> Vec<(FaultKind, Worth)> {
    troubles_at(setting).map(|(pod, trouble)| offer(pod, trouble, Worth::Major)).collect()
}

/// Each with the stable label of its pod.
fn troubles_at(setting: &Setting) -> impl Iterator<Item = (String, Trouble)> {
    let pods = setting.inventory.pods.iter().filter(|_| setting.can_trouble_pods());
    let troubles = [Trouble::Failed, Trouble::Unready, Trouble::Crash, Trouble::Pending];
    let of_one = move |pod| {
        let troubles = troubles
            .into_iter()
            .chain(setting.terrain.scenario.answers_for(pod).then_some(Trouble::Unreachable));
        troubles.map(move |trouble| (world::stable_label(pod), trouble))
    };
    pods.flat_map(of_one)
}

/// A pod stays Pending from its creation. The other troubles need one that runs.
fn offers(site: &Site) -> Vec<(FaultKind, Worth)> {
    let is_new = site.circumstances.creates && site.actor() != USER;
    let label = site.written().filter(|_| is_new).map(world::stable_label);
    let stays = |label: &String| {
        let setting = site.setting().filter(|setting| setting.terrain.has_slow_pods());
        setting.is_some_and(|it| it.inventory.pods.iter().any(|pod| world::stable_label(pod) == *label))
    };
    let mut offers = site.as_at_rest(|setting| {
        let running = |label: &String| site.circumstances.pods.iter().any(|(_, name)| label.ends_with(name));
        let possible =
            troubles_at(setting).filter(|(pod, trouble)| running(pod) && *trouble != Trouble::Pending);
        possible.map(|(pod, trouble)| offer(pod, trouble, Worth::Minor)).collect()
    });
    offers.extend(label.filter(stays).map(|pod| offer(pod, Trouble::Pending, Worth::Major)));
    offers
}

impl Behaviour for Sickness {
    fn moment(&self) -> Moment {
        Moment::Alongside
    }

    fn phases(&self, at: &Occasion) -> Vec<Phase> {
        let Sickness::SickPod { pod: label, trouble } = self;
        let trouble = *trouble;
        let strike = Lever::upon(label, move |pod, path| match trouble {
            Trouble::Pending => Some(Incident::Deletion { path, in_foreground: false }),
            _ => (pod.at("status.phase") == "Running").then(|| incident(pod, trouble)),
        });
        let heals = |words| Phase::then([Lever::LIFT], words);
        match trouble {
            Trouble::Crash | Trouble::Failed => vec![Phase::first([strike, Lever::Pass])],
            Trouble::Unready | Trouble::Unreachable => {
                vec![Phase::first([strike, Lever::Pass]), heals("lets that pod recover")]
            }
            Trouble::Pending => {
                let keep = keep_pending(label.clone());
                let first = if at.is_at_rest() { [keep, strike] } else { [keep, Lever::Pass] };
                vec![Phase::first(first), heals("lets that pod start")]
            }
        }
    }

    fn befalls_the_cluster(&self) -> bool {
        true
    }

    fn blow(&self, at: &Occasion, _: Voice) -> String {
        let Sickness::SickPod { pod, trouble } = self;
        match trouble {
            Trouble::Crash => format!("crashes the containers of {pod} {}", at.timing_for_others()),
            Trouble::Unready => format!("makes {pod} unready {}", at.timing_for_others()),
            Trouble::Unreachable => format!("cuts {pod} off from the network {}", at.timing_for_others()),
            Trouble::Pending if at.is_at_rest() => {
                format!("deletes {pod}, and keeps its replacement Pending")
            }
            Trouble::Pending => format!("keeps {pod} Pending"),
            Trouble::Failed => {
                format!("makes the kubelet evict {pod} and leave it Failed {}", at.timing_for_others())
            }
        }
    }

    /// Controllers commonly give a pod five minutes to start.
    fn lengths(&self) -> &'static [(u32, Worth)] {
        match self {
            Sickness::SickPod { trouble: Trouble::Unready | Trouble::Unreachable, .. } => {
                &[(60, Worth::Major)]
            }
            Sickness::SickPod { trouble: Trouble::Pending, .. } => &[(366, Worth::Major)],
            Sickness::SickPod { trouble: Trouble::Crash | Trouble::Failed, .. } => &[],
        }
    }

    fn debt(&self, _: &Occasion) -> Option<Debt> {
        Some(Debt::Recovery)
    }

    fn subject(&self, _: &Occasion) -> Subject {
        Subject::Kind("Pod".into())
    }

    fn with_fresh_data(&self) -> Option<FaultKind> {
        Some(FaultKind::of(self))
    }
}
