//! How a controller has left one of the user's objects at a point of rest, and what it has said of it.

use std::collections::BTreeSet;
use std::ops::Range;

use shakedown_objects::Value;
use shakedown_specs::status::{self, Sign};

use super::naming::Authors;
use crate::history::{Complaint, Present, Record, without_particulars};
use crate::model::pods::is_a_pod;
use crate::model::world;
use crate::scenario::Scenario;

pub(super) struct Outcome<'a> {
    pub record: &'a Record,
    /// From the write that the controller has answered to the point of rest.
    pub span: Range<usize>,
    pub present: Present,
    pub object: Value,
    /// In its status, and in Events.
    objections: BTreeSet<String>,
}

impl<'a> Outcome<'a> {
    /// `None` if the object is not there.
    pub fn of(record: &'a Record, scenario: &Scenario, label: &str, span: Range<usize>) -> Option<Self> {
        let present = Present::before(span.end, scenario, record);
        let object = present.living(label)?.clone();
        let all = status::objections(&object["status"]).into_iter().chain(record.objections(scenario, &span));
        let objections = all.map(|text| without_particulars(&text)).collect();
        Some(Outcome { record, span, present, object, objections })
    }

    /// Whether the controller objects in a way that it does in none of the others.
    pub fn objects_beyond(&self, others: &[&Outcome]) -> bool {
        self.objections.iter().any(|it| others.iter().all(|other| !other.objections.contains(it)))
    }

    /// The parts of its status that are bad news here, and good news there.
    pub fn bad_signs_beyond(&self, other: &Outcome) -> Vec<Sign> {
        let (mut own, there) =
            (status::bad_signs(&self.object["status"]), Sign::all_in(&other.object["status"]));
        own.retain(|sign| there.iter().all(|it| it.name() != sign.name() || !it.is_bad()));
        own
    }

    /// What the controllers go on complaining of here, and never do in the other's run.
    pub fn complaints_beyond(&self, other: &Outcome) -> Vec<Complaint> {
        let (mut own, usual) =
            (self.record.lasting_complaints(&self.span), other.record.lasting_complaints(&other.span));
        own.retain(|complaint| usual.iter().all(|it| it.pattern != complaint.pattern));
        own
    }

    pub fn has_a_pod_that_cannot_start(&self) -> bool {
        self.present.world.all().any(|it| is_a_pod(it) && it.at("status.phase") == "Pending")
    }

    /// Whether the controller has done all with this spec that it does with the usual one.
    pub fn is_as_well_as(&self, usual: &Outcome, scenario: &Scenario) -> bool {
        let has_children = |outcome: &Outcome| {
            let authors = Authors::of(outcome.record, scenario);
            let mut objects = outcome.present.world.all().filter(|it| !world::is_chatter_object(it));
            objects.any(|it| authors.made_by_a_controller.contains(&world::stable_label(it)))
        };
        !self.objects_beyond(&[usual])
            && self.bad_signs_beyond(usual).is_empty()
            && self.complaints_beyond(usual).is_empty()
            && (!self.has_a_pod_that_cannot_start() || usual.has_a_pod_that_cannot_start())
            && (!self.object["status"].is_empty() || usual.object["status"].is_empty())
            && (has_children(self) || !has_children(usual))
    }
}
