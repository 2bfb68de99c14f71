//! A write is stored, and its connection is cut before the answer.

use serde::{Deserialize, Serialize};

use super::behaviour::{Behaviour, Family, Lever, Moment, Packing, Phase, Span, Voice, read};
use super::site::{Site, Worth};
use super::trail::{Trail, Wait};
use crate::plan::{FaultKind, Occasion};

pub(super) static FAMILY: Family = Family {
    name: "lost reply",
    saved_as: &["lost-reply"],
    read: read::<LostReply>,
    offers,
    at_rest: None,
    absent: |_| "no controller writes",
    span: Span::Promising,
    at_length: None,
    leaves_no_trace: false,
    packing: Packing::Freely,
    turns: 4,
    page: |_| "interrupted-steps",
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum LostReply {
    LostReply,
}

fn offers(site: &Site) -> Vec<(FaultKind, Worth)> {
    site.is_a_tested_write()
        .then(|| (FaultKind::of(&LostReply::LostReply), Worth::Major))
        .into_iter()
        .collect()
}

impl Behaviour for LostReply {
    fn moment(&self) -> Moment {
        Moment::After
    }

    fn phases(&self, _: &Occasion) -> Vec<Phase> {
        vec![Phase::first([Lever::Cut])]
    }

    fn blow(&self, at: &Occasion, voice: Voice) -> String {
        format!("loses its connection before it gets the reply to {}", voice.stored_write(at))
    }

    fn awaits(&self, trail: &Trail) -> Option<Wait> {
        trail.awaits_a_retry(|_| true)
    }

    fn with_fresh_data(&self) -> Option<FaultKind> {
        Some(FaultKind::of(self))
    }
}
