//! Deployment.

use shakedown_objects::{Problems, Reason, Value, list};

use super::{rollout, template};
use crate::field::{Field, inspect};
use crate::table::{self, Column};
use crate::{ScalePaths, Strategy, Traits};
use crate::{gated, internal};

pub(super) struct Deployment;

impl Strategy for Deployment {
    fn traits(&self) -> Traits {
        template::GENERATIONAL
    }

    fn default(&self, deployment: &mut Value) {
        let spec = &mut deployment["spec"];
        spec.set_default("replicas", 1);
        spec.set_default("revisionHistoryLimit", 10);
        spec.set_default("progressDeadlineSeconds", 600);
        let strategy = &mut spec["strategy"];
        strategy.set_default("type", "RollingUpdate");
        if strategy["type"] == "RollingUpdate" {
            strategy["rollingUpdate"].set_default("maxUnavailable", "25%");
            strategy["rollingUpdate"].set_default("maxSurge", "25%");
        }
        template::default(&mut spec["template"]);
    }

    fn prepare_create(&self, deployment: &mut Value) {
        template::prepare(deployment);
    }

    fn prepare_update(&self, deployment: &mut Value, _old: &Value) {
        template::prepare(deployment);
    }

    fn prepare_subresource(&self, _subresource: &str, deployment: &mut Value, old: &Value) {
        deployment["metadata"].set("labels", old.labels());
        gated::drop(deployment, rollout::GATED);
    }

    /// Annotations count because they are copied to the replica sets.
    fn changes_generation(&self, deployment: &Value, old: &Value) -> bool {
        template::changes_spec(deployment, old) || deployment.annotations() != old.annotations()
    }

    fn validate_create(&self, deployment: &Value, problems: &mut Problems) {
        inspect(deployment, problems, |deployment| {
            let spec = deployment.child("spec");
            spec.non_negative(&["replicas"]);
            template::validate_selected(&spec);
            validate_strategy(&spec.child("strategy"));
            spec.non_negative(&["minReadySeconds", "revisionHistoryLimit", "progressDeadlineSeconds"]);
            if spec["progressDeadlineSeconds"].int() <= spec["minReadySeconds"].int() {
                spec.child("progressDeadlineSeconds").invalid("must be greater than minReadySeconds");
            }
        });
    }

    fn validate_update(&self, deployment: &Value, old: &Value, problems: &mut Problems) {
        self.validate_create(deployment, problems);
        inspect(deployment, problems, |deployment| template::validate_fixed_selector(deployment, old));
    }

    fn validate_subresource(
        &self,
        _subresource: &str,
        deployment: &Value,
        old: &Value,
        problems: &mut Problems,
    ) {
        inspect(deployment, problems, |deployment| {
            let (status, parts) =
                (deployment.child("status"), ["updatedReplicas", "readyReplicas", "availableReplicas"]);
            status.non_negative(&["observedGeneration", "replicas"]);
            status.non_negative(&parts);
            status.non_negative(&["unavailableReplicas", "terminatingReplicas", "collisionCount"]);
            rollout::validate_within(&status, &parts, "replicas", "status.replicas");
            rollout::validate_within(&status, &["availableReplicas"], "readyReplicas", "readyReplicas");
            rollout::validate_collisions(&status, old);
        });
    }

    fn warnings(&self, deployment: &Value, old: Option<&Value>) -> Vec<String> {
        template::warnings(deployment, old, "spec.template")
    }

    fn columns(&self) -> Vec<Column> {
        template::columns(["Ready", "Up-to-date", "Available", "Age"].map(Column::text))
    }

    fn cells(&self, deployment: &Value) -> Value {
        let (spec, status) = (&deployment["spec"], &deployment["status"]);
        let ready = format!("{}/{}", status["readyReplicas"].int(), spec["replicas"].int());
        let (updated, available) = (status["updatedReplicas"].int(), status["availableReplicas"].int());
        template::row(list![deployment.name(), ready, updated, available, table::age(deployment)], spec)
    }

    fn scale_paths(&self) -> Option<ScalePaths<'_>> {
        Some(template::SCALE)
    }
}

fn validate_strategy(strategy: &Field) {
    let rolling = strategy.child("rollingUpdate");
    match strategy["type"].text() {
        "Recreate" => rolling.forbid_if_set("may not be specified when strategy `type` is 'Recreate'"),
        "RollingUpdate" => {
            let (unavailable, surge) = (rolling.child("maxUnavailable"), rolling.child("maxSurge"));
            rollout::validate_count(&unavailable);
            rollout::validate_count(&surge);
            if rollout::magnitude(&unavailable) == 0 && rollout::magnitude(&surge) == 0 {
                unavailable.invalid("may not be 0 when `maxSurge` is 0");
            }
            rollout::validate_at_most_all(&unavailable);
        }
        _ => {
            let shown = internal::compact("UpdateStrategy", strategy);
            strategy.add(
                Reason::NotSupported,
                Some(shown),
                r#"supported values: "Recreate", "RollingUpdate""#,
            );
        }
    }
}
