//! DaemonSet.

use shakedown_objects::{Problems, Reason, Value, list, metadata};

use super::{pod, rollout, same, template};
use crate::field::{Field, advise, inspect};
use crate::internal;
use crate::table::{self, Column};
use crate::{Strategy, Traits};

/// Counts changes of the template. It was a field in older versions of the API.
const TEMPLATE_GENERATION: &str = "deprecated.daemonset.template.generation";

pub(super) struct DaemonSet;

impl Strategy for DaemonSet {
    fn traits(&self) -> Traits {
        template::GENERATIONAL
    }

    fn default(&self, set: &mut Value) {
        set["metadata"]["annotations"].set_default(TEMPLATE_GENERATION, "0");
        let spec = &mut set["spec"];
        spec.set_default("revisionHistoryLimit", 10);
        let strategy = &mut spec["updateStrategy"];
        strategy.set_default("type", "RollingUpdate");
        if strategy["type"] == "RollingUpdate" {
            strategy["rollingUpdate"].set_default("maxUnavailable", 1);
        }
        if let Some(rolling) = strategy.get_mut("rollingUpdate") {
            rolling.set_default("maxUnavailable", 0);
            rolling.set_default("maxSurge", 0);
        }
        template::default(&mut spec["template"]);
    }

    fn prepare_create(&self, set: &mut Value) {
        template::prepare(set);
        set_template_generation(set, template_generation(set).max(1));
    }

    fn prepare_update(&self, set: &mut Value, old: &Value) {
        template::prepare(set);
        let changed = !same(&set["spec"]["template"], &old["spec"]["template"]);
        set_template_generation(set, template_generation(old).saturating_add(changed.into()));
    }

    fn prepare_subresource(&self, _subresource: &str, set: &mut Value, old: &Value) {
        set_template_generation(set, template_generation(old));
    }

    fn changes_generation(&self, set: &Value, old: &Value) -> bool {
        template::changes_spec(set, old)
    }

    fn validate_create(&self, set: &Value, problems: &mut Problems) {
        inspect(set, problems, |set| {
            let spec = set.child("spec");
            let (selector, pods) = (spec.child("selector"), spec.child("template"));
            selector.apply(metadata::validate_label_selector);
            template::validate_match(&selector, &pods);
            if selector.is_set() && selector.is_empty() {
                selector.invalid("empty selector is invalid for daemonset");
            }
            pod::validate_template(&pods);
            template::validate_endless(&pods, "DaemonSet");
            spec.non_negative(&["minReadySeconds"]);
            validate_strategy(&spec.child("updateStrategy"));
            spec.non_negative(&["revisionHistoryLimit"]);
        });
    }

    fn validate_update(&self, set: &Value, old: &Value, problems: &mut Problems) {
        inspect(set, problems, |set| template::validate_fixed_selector(set, old));
        self.validate_create(set, problems);
    }

    fn validate_subresource(&self, _subresource: &str, set: &Value, old: &Value, problems: &mut Problems) {
        inspect(set, problems, |set| {
            let status = set.child("status");
            status.non_negative(&[
                "currentNumberScheduled",
                "numberMisscheduled",
                "desiredNumberScheduled",
                "numberReady",
                "observedGeneration",
                "updatedNumberScheduled",
                "numberAvailable",
                "numberUnavailable",
                "collisionCount",
            ]);
            rollout::validate_collisions(&status, old);
        });
    }

    fn warnings(&self, set: &Value, old: Option<&Value>) -> Vec<String> {
        if old.is_some_and(|old| template_generation(old) == template_generation(set)) {
            return Vec::new();
        }
        advise(set, |set| pod::warn(&set.child("spec.template")))
    }

    fn columns(&self) -> Vec<Column> {
        let [desired, current, ready, updated, available] =
            ["Desired", "Current", "Ready", "Up-to-date", "Available"].map(Column::integer);
        template::columns([
            desired,
            current,
            ready,
            updated,
            available,
            Column::text("Node Selector"),
            Column::AGE,
        ])
    }

    fn cells(&self, set: &Value) -> Value {
        let mut cells = list![set.name()];
        for count in [
            "desiredNumberScheduled",
            "currentNumberScheduled",
            "numberReady",
            "updatedNumberScheduled",
            "numberAvailable",
        ] {
            cells.push(set["status"][count].int());
        }
        cells.push(template::labels_cell(set.at("spec.template.spec.nodeSelector")));
        cells.push(table::age(set));
        template::row(cells, &set["spec"])
    }
}

fn template_generation(set: &Value) -> i64 {
    set.annotations()[TEMPLATE_GENERATION].text().parse().unwrap_or(0)
}

fn set_template_generation(set: &mut Value, generation: i64) {
    set["metadata"]["annotations"].set(TEMPLATE_GENERATION, generation.to_string());
}

fn validate_strategy(strategy: &Field) {
    match strategy["type"].text() {
        "OnDelete" => {}
        "RollingUpdate" => {
            let rolling = strategy.child("rollingUpdate");
            let [unavailable, surge] = ["maxUnavailable", "maxSurge"].map(|limit| rolling.child(limit));
            [unavailable, surge].iter().for_each(rollout::validate_count);
            [unavailable, surge].iter().for_each(rollout::validate_at_most_all);
            match (rollout::magnitude(&unavailable) != 0, rollout::magnitude(&surge) != 0) {
                (true, true) => surge.invalid("may not be set when maxUnavailable is non-zero"),
                (false, false) => unavailable.required("cannot be 0 when maxSurge is 0"),
                _ => {}
            }
        }
        _ => {
            let shown = internal::compact("UpdateStrategy", strategy);
            strategy.add(
                Reason::NotSupported,
                Some(shown),
                r#"supported values: "RollingUpdate", "OnDelete""#,
            );
        }
    }
}
