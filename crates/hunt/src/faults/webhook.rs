//! From a write that calls a webhook on, webhooks are down or slow while their controller goes on working.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use shakedown_cluster::Incident;

use super::behaviour::{Behaviour, Family, Lever, Moment, Packing, Phase, Span, Voice, read};
use super::site::{Site, Worth};
use crate::history::Debt;
use crate::model::USER;
use crate::plan::{FaultKind, Occasion};

pub(super) static FAMILY: Family = Family {
    name: "webhook",
    saved_as: &["webhooks-down", "webhooks-slow"],
    read: read::<Webhooks>,
    offers,
    at_rest: None,
    absent: |scenario| match scenario.times.is_virtual {
        true => "no write calls a webhook",
        false => "it needs virtual time",
    },
    span: Span::Ordinary,
    at_length: None,
    leaves_no_trace: false,
    packing: Packing::Never,
    turns: 2,
    page: |_| "webhook",
};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
enum Webhooks {
    #[serde(rename = "webhooks-down")]
    Down,
    #[serde(rename = "webhooks-slow")]
    Slow,
}

/// Just within the ten seconds that the server waits by default.
const DELAY: Duration = Duration::from_secs(8);

fn offers(site: &Site) -> Vec<(FaultKind, Worth)> {
    let (circumstances, steps) = (site.circumstances, &site.terrain.scenario.steps);
    let is_meant_to_fail = steps.iter().any(|step| step.number == site.sighting.step && step.refused);
    let worth = Worth::major_if(circumstances.is_first_of_its_sort, Worth::Minor);
    let all = [(Webhooks::Down, worth), (Webhooks::Slow, Worth::Minor)].into_iter();
    let possible = all.filter(|_| circumstances.calls_a_webhook && !is_meant_to_fail);
    possible.map(|(webhooks, worth)| (FaultKind::of(&webhooks), worth)).collect()
}

impl Behaviour for Webhooks {
    fn moment(&self) -> Moment {
        Moment::Alongside
    }

    fn phases(&self, _: &Occasion) -> Vec<Phase> {
        let delay = matches!(self, Webhooks::Slow).then_some(DELAY);
        vec![
            Phase::first([Lever::begin(Incident::Webhooks { delay }), Lever::Pass]),
            Phase::then([Lever::LIFT], "lets webhooks answer again"),
        ]
    }

    fn befalls_the_cluster(&self) -> bool {
        true
    }

    fn blow(&self, at: &Occasion, _: Voice) -> String {
        format!(
            "{} {}",
            if matches!(self, Webhooks::Down) {
                "takes all webhooks down"
            } else {
                "slows all webhooks down"
            },
            at.timing_for_others()
        )
    }

    fn lengths(&self) -> &'static [(u32, Worth)] {
        &[(20, Worth::Major)]
    }

    /// A webhook that may fail then leaves the user's own object without its defaults, which is for no controller to add.
    fn debt(&self, at: &Occasion) -> Option<Debt> {
        (at.actor() == USER).then_some(Debt::Nothing)
    }

    fn with_fresh_data(&self) -> Option<FaultKind> {
        Some(FaultKind::of(self))
    }

    /// The user's next step might need them.
    fn can_span(&self, _: &Occasion) -> bool {
        false
    }
}
