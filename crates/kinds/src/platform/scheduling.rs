//! Leases, priority classes and runtime classes.

use shakedown_objects::{Problems, Value, list};

use super::cells;
use crate::field::inspect;
use crate::table::{Column, age};
use crate::{Strategy, Traits};

pub(crate) const CONDITIONAL: Traits = Traits { unconditional_update: false, ..super::CREATED_BY_UPDATE };

/// The priority classes of every cluster, with their values.
pub const SYSTEM_PRIORITIES: [(&str, i64); 2] =
    [("system-node-critical", 2_000_001_000), ("system-cluster-critical", 2_000_000_000)];
const HIGHEST_USER_PRIORITY: i64 = 1_000_000_000;

pub(super) struct Lease;

impl Strategy for Lease {
    fn traits(&self) -> Traits {
        CONDITIONAL
    }

    fn prepare_create(&self, lease: &mut Value) {
        // Coordinated leader election is off by default.
        lease["spec"].remove("strategy");
        lease["spec"].remove("preferredHolder");
    }

    fn prepare_update(&self, lease: &mut Value, _old: &Value) {
        self.prepare_create(lease);
    }

    fn validate_create(&self, lease: &Value, problems: &mut Problems) {
        inspect(lease, problems, |lease| {
            let duration = lease.child("spec.leaseDurationSeconds");
            if duration.as_int().is_some_and(|seconds| seconds <= 0) {
                duration.invalid("must be greater than 0");
            }
            lease.non_negative(&["spec.leaseTransitions"]);
        });
    }

    fn columns(&self) -> Vec<Column> {
        cells::named(&["Holder", "Age"])
    }

    fn cells(&self, lease: &Value) -> Value {
        list![lease.name(), lease["spec"]["holderIdentity"].text(), age(lease)]
    }
}

pub(super) struct PriorityClass;

impl Strategy for PriorityClass {
    fn traits(&self) -> Traits {
        super::GENERATIONAL
    }

    fn default(&self, class: &mut Value) {
        class.set_default("preemptionPolicy", "PreemptLowerPriority");
    }

    fn validate_create(&self, class: &Value, problems: &mut Problems) {
        inspect(class, problems, |class| {
            let (name, value) = (class.name(), class["value"].int());
            let fault = match SYSTEM_PRIORITIES.iter().find(|(known, _)| *known == name) {
                Some((_, wanted)) if value != *wanted => {
                    Some(format!("value of {name} PriorityClass must be {wanted}"))
                }
                Some(_) => class["globalDefault"]
                    .is_true()
                    .then(|| format!("globalDefault of {name} PriorityClass must be false")),
                None => name
                    .starts_with("system-")
                    .then(|| format!("{name} is not a known system priority class")),
            };
            if let Some(fault) = fault {
                let rule = "priority class names with 'system-' prefix are reserved for system use only";
                class.child("metadata.name").forbidden(format!("{rule}. error: {fault}"));
            } else if value > HIGHEST_USER_PRIORITY && !name.starts_with("system-") {
                let rule =
                    format!("maximum allowed value of a user defined priority is {HIGHEST_USER_PRIORITY}");
                class.child("value").forbidden(rule);
            }
            let policy = class.child("preemptionPolicy");
            if policy.require() {
                policy.one_of(&["PreemptLowerPriority", "Never"]);
            }
        });
    }

    fn validate_update(&self, class: &Value, old: &Value, problems: &mut Problems) {
        inspect(class, problems, |class| {
            class.child("value").frozen(&old["value"], "may not be changed in an update.");
            class.child("preemptionPolicy").immutable(old.at("preemptionPolicy"));
        });
    }

    fn columns(&self) -> Vec<Column> {
        let (value, is_default) = (Column::integer("Value"), Column::typed("Global-Default", "boolean", ""));
        vec![Column::NAME, value, is_default, Column::AGE, Column::text("PreemptionPolicy")]
    }

    fn cells(&self, class: &Value) -> Value {
        let is_default = class["globalDefault"].is_true();
        list![class.name(), class["value"].int(), is_default, age(class), class["preemptionPolicy"].text()]
    }
}
