//! A controller with nothing to do is killed or gets SIGTERM, and is started again.

use serde::{Deserialize, Serialize};

use super::behaviour::{Behaviour, Family, Lever, Moment, Packing, Phase, Span, Voice, read};
use super::site::{Setting, Worth};
use crate::plan::{FaultKind, Occasion};

pub(super) static FAMILY: Family = Family {
    name: "restart",
    saved_as: &["kill", "terminate"],
    read: read::<Restart>,
    offers: |_| Vec::new(),
    at_rest: Some(at_rest),
    absent: |_| "the cluster is never idle",
    span: Span::Promising,
    at_length: None,
    leaves_no_trace: false,
    packing: Packing::Freely,
    turns: 3,
    page: |_| "restart",
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum Restart {
    Kill,
    Terminate,
}

fn at_rest(setting: &Setting) -> Vec<(FaultKind, Worth)> {
    let shuts_down =
        setting.terrain.baseline.shows(|run| run.catching_termination.contains(setting.actor.as_str()));
    let worth = Worth::major_if(!setting.is_first(), Worth::Minor);
    let offers =
        [(Restart::Kill, worth), (Restart::Terminate, if shuts_down { worth } else { Worth::Pruned })];
    offers.map(|(restart, worth)| (FaultKind::of(&restart), worth)).into()
}

impl Behaviour for Restart {
    fn moment(&self) -> Moment {
        Moment::Alongside
    }

    fn phases(&self, _: &Occasion) -> Vec<Phase> {
        let stop = if matches!(self, Restart::Kill) { Lever::Kill } else { Lever::Terminate };
        vec![Phase::first([stop, Lever::Pass]), Phase::then([Lever::Restart], "restarts")]
    }

    fn blow(&self, at: &Occasion, _: Voice) -> String {
        format!(
            "{} {}",
            if matches!(self, Restart::Kill) { "is killed" } else { "gets SIGTERM" },
            at.timing()
        )
    }

    fn with_fresh_data(&self) -> Option<FaultKind> {
        Some(FaultKind::of(&Restart::Kill))
    }
}
