//! ReplicaSet, and ReplicationController, its forerunner, whose selector is a plain map.

use shakedown_objects::{Problems, Value, list, object};

use super::{pod, rollout, template};
use crate::field::{Field, inspect};
use crate::table::{self, Column};
use crate::{ScalePaths, Strategy, Traits, gated};

#[derive(PartialEq)]
pub(super) enum ReplicaSet {
    Set,
    Controller,
}

impl Strategy for ReplicaSet {
    fn traits(&self) -> Traits {
        Traits { orphans_by_default: *self == Self::Controller, ..template::GENERATIONAL }
    }

    fn default(&self, object: &mut Value) {
        object["spec"].set_default("replicas", 1);
        if *self == Self::Controller {
            let labels = object["spec"]["template"].labels().clone();
            object["spec"].set_default("selector", &labels);
            object["metadata"].set_default("labels", labels);
        }
        if *self == Self::Set || object["spec"]["template"].is_set() {
            template::default(&mut object["spec"]["template"]);
        }
    }

    fn prepare_create(&self, object: &mut Value) {
        template::prepare(object);
    }

    fn prepare_update(&self, object: &mut Value, _old: &Value) {
        template::prepare(object);
    }

    fn prepare_subresource(&self, _subresource: &str, object: &mut Value, _old: &Value) {
        gated::drop(object, rollout::GATED);
    }

    fn changes_generation(&self, object: &Value, old: &Value) -> bool {
        template::changes_spec(object, old)
    }

    fn validate_create(&self, object: &Value, problems: &mut Problems) {
        inspect(object, problems, |object| {
            let spec = object.child("spec");
            match self {
                Self::Set => {
                    spec.non_negative(&["replicas", "minReadySeconds"]);
                    template::validate_selected(&spec);
                }
                Self::Controller => validate_controller(&spec),
            }
        });
    }

    fn validate_update(&self, object: &Value, old: &Value, problems: &mut Problems) {
        self.validate_create(object, problems);
        if matches!(self, Self::Set) {
            inspect(object, problems, |object| template::validate_fixed_selector(object, old));
        }
    }

    fn validate_subresource(
        &self,
        _subresource: &str,
        object: &Value,
        _old: &Value,
        problems: &mut Problems,
    ) {
        inspect(object, problems, |object| {
            let (status, parts) =
                (object.child("status"), ["fullyLabeledReplicas", "readyReplicas", "availableReplicas"]);
            status.non_negative(&["replicas"]);
            status.non_negative(&parts);
            status.non_negative(&["observedGeneration", "terminatingReplicas"]);
            rollout::validate_within(&status, &parts, "replicas", "status.replicas");
            rollout::validate_within(&status, &["availableReplicas"], "readyReplicas", "readyReplicas");
        });
    }

    fn warnings(&self, object: &Value, old: Option<&Value>) -> Vec<String> {
        template::warnings(object, old, "spec.template")
    }

    fn selectable(&self, object: &Value, field: &str) -> Option<String> {
        (*self == Self::Controller && field == "status.replicas").then(|| object.at(field).int().to_string())
    }

    fn columns(&self) -> Vec<Column> {
        template::columns([
            Column::integer("Desired"),
            Column::integer("Current"),
            Column::integer("Ready"),
            Column::AGE,
        ])
    }

    fn cells(&self, object: &Value) -> Value {
        let (mut spec, status) = (object["spec"].clone(), &object["status"]);
        if *self == Self::Controller {
            spec.set("selector", object! { "matchLabels" => &spec["selector"] });
        }
        let (desired, current, ready) =
            (spec["replicas"].int(), status["replicas"].int(), status["readyReplicas"].int());
        template::row(list![object.name(), desired, current, ready, table::age(object)], &spec)
    }

    fn scale_paths(&self) -> Option<ScalePaths<'_>> {
        Some(template::SCALE)
    }
}

fn validate_controller(spec: &Field) {
    spec.non_negative(&["minReadySeconds"]);
    spec.child("selector").require();
    spec.non_negative(&["replicas"]);
    let pods = spec.child("template");
    if pods.is_null() {
        return pods.required("");
    }
    let labels = pods.child("metadata.labels");
    if spec["selector"].entries().any(|(key, value)| labels[key.as_str()] != *value) {
        labels.invalid_as(labels.value, "`selector` does not match template `labels`");
    }
    pod::validate_template(&pods);
    template::validate_endless(&pods, "ReplicationController");
}
