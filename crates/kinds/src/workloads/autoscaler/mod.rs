//! HorizontalPodAutoscaler, which is stored as `autoscaling/v2` and also served as `autoscaling/v1`.

mod cells;
mod v1;
mod validation;

use shakedown_objects::{Feature, Problems, Value, list, object};

use crate::field::inspect;
use crate::table::Column;
use crate::{Strategy, Traits, gated};

const DEFAULT_CPU_UTILIZATION: i64 = 80;
/// The `type` of each kind of metric, and the field that holds it.
const SOURCES: [(&str, &str); 5] = [
    ("Object", "object"),
    ("External", "external"),
    ("Pods", "pods"),
    ("Resource", "resource"),
    ("ContainerResource", "containerResource"),
];

fn source_key(metric: &Value) -> Option<&'static str> {
    SOURCES.into_iter().find(|(kind, _)| metric["type"] == *kind).map(|(_, key)| key)
}

fn cpu_metric(utilization: i64) -> Value {
    let target = object! { "type" => "Utilization", "averageUtilization" => utilization };
    object! { "type" => "Resource", "resource" => object! { "name" => "cpu", "target" => target } }
}

#[derive(PartialEq)]
pub(super) enum Autoscaler {
    V1,
    V2,
}

impl Autoscaler {
    fn as_v2(&self, autoscaler: &Value) -> Value {
        let mut autoscaler = autoscaler.clone();
        if *self == Self::V1 {
            v1::upgrade(&mut autoscaler);
        }
        autoscaler
    }
}

impl Strategy for Autoscaler {
    fn traits(&self) -> Traits {
        let stored_as = (*self == Self::V1).then_some("autoscaling/v2");
        Traits { stored_as, has_generation: Feature::HPAGeneration.is_on(), ..Traits::COMMON }
    }

    fn changes_generation(&self, autoscaler: &Value, old: &Value) -> bool {
        self.as_v2(autoscaler)["spec"] != self.as_v2(old)["spec"]
    }

    fn default(&self, autoscaler: &mut Value) {
        autoscaler["spec"].set_default("minReplicas", 1);
        if *self == Self::V2 {
            v1::drop_annotations(autoscaler);
            default_spec(&mut autoscaler["spec"]);
        } else if autoscaler.annotations()[v1::METRICS].is_empty() {
            autoscaler["spec"].set_default("targetCPUUtilizationPercentage", DEFAULT_CPU_UTILIZATION);
        }
    }

    fn prepare_create(&self, autoscaler: &mut Value) {
        self.prepare_update(autoscaler, &Value::Null);
    }

    fn prepare_update(&self, autoscaler: &mut Value, old: &Value) {
        if *self == Self::V1 {
            v1::restore_annotations(autoscaler, old, v1::STATUS_ANNOTATIONS);
        }
        drop_tolerances(&mut autoscaler["spec"]);
    }

    fn prepare_subresource(&self, _subresource: &str, autoscaler: &mut Value, old: &Value) {
        if *self == Self::V1 {
            v1::restore_annotations(autoscaler, old, v1::SPEC_ANNOTATIONS);
        }
    }

    fn validate_create(&self, autoscaler: &Value, problems: &mut Problems) {
        inspect(&self.as_v2(autoscaler), problems, |autoscaler| {
            validation::validate(&autoscaler.child("spec"))
        });
    }

    fn validate_subresource(
        &self,
        _subresource: &str,
        autoscaler: &Value,
        _old: &Value,
        problems: &mut Problems,
    ) {
        inspect(autoscaler, problems, |autoscaler| {
            autoscaler.non_negative(&["status.currentReplicas", "status.desiredReplicas"]);
        });
    }

    fn columns(&self) -> Vec<Column> {
        let own = ["Reference", "Targets", "MinPods", "MaxPods", "Replicas", "Age"].map(Column::text);
        [Column::NAME].into_iter().chain(own).collect()
    }

    fn cells(&self, autoscaler: &Value) -> Value {
        cells::cells(&self.as_v2(autoscaler))
    }

    fn to_storage(&self, autoscaler: &mut Value) {
        if *self == Self::V1 {
            v1::upgrade(autoscaler);
            default_spec(&mut autoscaler["spec"]);
            drop_tolerances(&mut autoscaler["spec"]);
        }
    }

    fn to_served(&self, autoscaler: &mut Value) {
        if *self == Self::V1 {
            v1::downgrade(autoscaler);
        }
    }
}

fn default_spec(spec: &mut Value) {
    if spec["metrics"].is_empty() {
        spec.set("metrics", list![cpu_metric(DEFAULT_CPU_UTILIZATION)]);
    }
    let Some(behavior) = spec.get_mut("behavior") else { return };
    let policy = |unit: &str, value: i64| object! { "type" => unit, "value" => value, "periodSeconds" => 15 };
    behavior["scaleUp"].set_default("stabilizationWindowSeconds", 0);
    behavior["scaleUp"].set_default("policies", list![policy("Pods", 4), policy("Percent", 100)]);
    behavior["scaleDown"].set_default("policies", list![policy("Percent", 100)]);
    for direction in ["scaleUp", "scaleDown"] {
        behavior[direction].set_default("selectPolicy", "Max");
    }
}

fn drop_tolerances(spec: &mut Value) {
    const GATE: Option<Feature> = Some(Feature::HPAConfigurableTolerance);
    gated::drop(spec, &[("behavior.scaleUp.tolerance", GATE), ("behavior.scaleDown.tolerance", GATE)]);
}
