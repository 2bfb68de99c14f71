//! The kinds of dynamic resource allocation.

use shakedown_objects::{Problems, Value, list};

use super::cells;
use super::values::fill;
use crate::field::inspect;
use crate::table::{Column, age};
use crate::{Strategy, Traits};

pub(super) const CLASS: Traits = Traits { has_generation: true, ..super::RETURNED };

/// A ResourceClaim, or a template of one.
pub(super) struct Claim {
    pub is_template: bool,
}

impl Strategy for Claim {
    fn traits(&self) -> Traits {
        super::RETURNED
    }

    fn default(&self, claim: &mut Value) {
        let requests = if self.is_template { "spec.spec.devices.requests" } else { "spec.devices.requests" };
        for request in claim.each_mut(requests) {
            request.get_mut("exactly").into_iter().for_each(default_amount);
            request.each_mut("firstAvailable").iter_mut().for_each(default_amount);
        }
    }

    fn validate_update(&self, claim: &Value, old: &Value, problems: &mut Problems) {
        inspect(claim, problems, |claim| claim.child("spec").immutable(old.at("spec")));
    }

    fn columns(&self) -> Vec<Column> {
        cells::named(if self.is_template { &["Age"] } else { &["State", "Age"] })
    }

    fn cells(&self, claim: &Value) -> Value {
        if self.is_template {
            return list![claim.name(), age(claim)];
        }
        let (is_deleted, is_allocated) = (claim.is_being_deleted(), claim["status"]["allocation"].is_set());
        let states = [
            is_deleted.then_some("deleted"),
            (!is_deleted && !is_allocated).then_some("pending"),
            is_allocated.then_some("allocated"),
            (is_allocated && claim["status"]["reservedFor"].is_set()).then_some("reserved"),
        ];
        list![claim.name(), cells::joined(states.into_iter().flatten(), ","), age(claim)]
    }
}

fn default_amount(request: &mut Value) {
    fill(request, "allocationMode", "ExactCount");
    if request["allocationMode"] == "ExactCount" {
        request.set_default("count", 1);
    }
}

pub(super) struct Slice;

impl Strategy for Slice {
    fn traits(&self) -> Traits {
        CLASS
    }

    fn validate_update(&self, slice: &Value, old: &Value, problems: &mut Problems) {
        inspect(slice, problems, |slice| {
            for field in ["spec.pool.name", "spec.driver", "spec.nodeName"] {
                slice.child(field).immutable(old.at(field));
            }
        });
    }

    fn selectable(&self, slice: &Value, field: &str) -> Option<String> {
        matches!(field, "spec.nodeName" | "spec.driver").then(|| slice.at(field).text().to_owned())
    }

    fn columns(&self) -> Vec<Column> {
        cells::named(&["Node", "Driver", "Pool", "Age"])
    }

    fn cells(&self, slice: &Value) -> Value {
        let [node, driver, pool] =
            ["nodeName", "driver", "pool.name"].map(|path| slice["spec"].at(path).text());
        list![slice.name(), node, driver, pool, age(slice)]
    }
}

pub(super) struct TaintRule;

impl Strategy for TaintRule {
    fn traits(&self) -> Traits {
        super::GENERATIONAL
    }

    fn default(&self, rule: &mut Value) {
        rule["spec"]["taint"].set_default("timeAdded", shakedown_objects::now());
    }
}
