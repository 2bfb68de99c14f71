//! PodDisruptionBudget.

use shakedown_objects::{Problems, Value, list, metadata};

use super::rollout;
use crate::field::inspect;
use crate::table::{self, Column};
use crate::{Names, Strategy, Traits};

const LIMITS: [&str; 2] = ["minAvailable", "maxUnavailable"];

pub(super) struct PodDisruptionBudget;

impl Strategy for PodDisruptionBudget {
    fn traits(&self) -> Traits {
        Traits {
            names: Names::PathSegment,
            has_generation: true,
            unconditional_update: false,
            ..Traits::COMMON
        }
    }

    fn validate_create(&self, budget: &Value, problems: &mut Problems) {
        inspect(budget, problems, |budget| {
            let spec = budget.child("spec");
            if LIMITS.iter().all(|limit| spec[*limit].is_set()) {
                spec.invalid_struct(
                    "DisruptionBudgetSpec",
                    "minAvailable and maxUnavailable cannot be both set",
                );
            }
            for limit in LIMITS.map(|limit| spec.child(limit)) {
                rollout::validate_count(&limit);
                rollout::validate_at_most_all(&limit);
            }
            spec.child("selector").apply(metadata::validate_label_selector);
            spec.child("unhealthyPodEvictionPolicy").one_of_if_set(&["AlwaysAllow", "IfHealthyBudget"]);
        });
    }

    fn validate_subresource(
        &self,
        _subresource: &str,
        budget: &Value,
        _old: &Value,
        problems: &mut Problems,
    ) {
        inspect(budget, problems, |budget| {
            let status = budget.child("status");
            status.child("conditions").apply(metadata::validate_conditions);
            status.non_negative(&["disruptionsAllowed", "currentHealthy", "desiredHealthy", "expectedPods"]);
        });
    }

    fn columns(&self) -> Vec<Column> {
        let [least, most] = ["Min Available", "Max Unavailable"].map(Column::text);
        vec![Column::NAME, least, most, Column::integer("Allowed Disruptions"), Column::AGE]
    }

    fn cells(&self, budget: &Value) -> Value {
        let [least, most] = LIMITS.map(|limit| match &budget["spec"][limit] {
            Value::Null => "N/A".to_owned(),
            Value::String(percentage) => percentage.to_string(),
            count => count.to_string(),
        });
        list![budget.name(), least, most, budget["status"]["disruptionsAllowed"].int(), table::age(budget)]
    }
}
