//! StatefulSet.

use std::collections::BTreeSet;

use shakedown_objects::{Feature, Problems, Value, is_worded_as, list, names, object};

use super::{pod, rollout, same, template};
use crate::field::{Field, advise, inspect};
use crate::platform::claims;
use crate::table::{self, Column};
use crate::{Names, ScalePaths, Strategy, Traits};

const RETENTION: &str = "persistentVolumeClaimRetentionPolicy";
const CHANGEABLE: [&str; 7] = [
    "replicas",
    "ordinals",
    "template",
    "updateStrategy",
    "revisionHistoryLimit",
    RETENTION,
    "minReadySeconds",
];

pub(super) struct StatefulSet;

impl Strategy for StatefulSet {
    fn traits(&self) -> Traits {
        Traits { names: Names::Label, ..template::GENERATIONAL }
    }

    fn default(&self, set: &mut Value) {
        let spec = &mut set["spec"];
        spec.set_default("replicas", 1);
        spec.set_default("revisionHistoryLimit", 10);
        spec.set_default("podManagementPolicy", "OrderedReady");
        spec[RETENTION].set_default("whenDeleted", "Retain");
        spec[RETENTION].set_default("whenScaled", "Retain");
        let strategy = &mut spec["updateStrategy"];
        if strategy["type"].is_null() {
            strategy.set("type", "RollingUpdate");
            strategy.set_default("rollingUpdate", object! {});
        }
        if let Some(rolling) = strategy.get_mut("rollingUpdate") {
            rolling.set_default("partition", 0);
            if Feature::MaxUnavailableStatefulSet.is_on() {
                rolling.set_default("maxUnavailable", 1);
            }
        }
        for claim in spec.each_mut("volumeClaimTemplates") {
            claims::default(claim);
            claim.set("apiVersion", "v1");
            claim.set("kind", "PersistentVolumeClaim");
        }
        template::default(&mut spec["template"]);
    }

    fn prepare_create(&self, set: &mut Value) {
        template::prepare(set);
        if let Some(rolling) = set
            .at_mut("spec.updateStrategy.rollingUpdate")
            .filter(|_| !Feature::MaxUnavailableStatefulSet.is_on())
        {
            rolling.remove("maxUnavailable");
        }
    }

    fn prepare_update(&self, set: &mut Value, _old: &Value) {
        self.prepare_create(set);
    }

    fn changes_generation(&self, set: &Value, old: &Value) -> bool {
        template::changes_spec(set, old)
    }

    fn validate_create(&self, set: &Value, problems: &mut Problems) {
        inspect(set, problems, |set| validate_spec(&set.child("spec"), true));
    }

    fn validate_update(&self, set: &Value, old: &Value, problems: &mut Problems) {
        inspect(set, problems, |set| {
            let spec = set.child("spec");
            validate_spec(&spec, false);
            if is_worded_as(37) {
                let fixed = [
                    ("selector", "LabelSelector"),
                    ("volumeClaimTemplates", "Claim"),
                    ("serviceName", ""),
                    ("podManagementPolicy", ""),
                ];
                for (key, type_name) in
                    fixed.into_iter().filter(|(key, _)| !same(&spec[*key], &old["spec"][*key]))
                {
                    match spec.child(key) {
                        text if type_name.is_empty() => text.invalid("field is immutable"),
                        field => field.invalid_struct(type_name, "field is immutable"),
                    }
                }
                return;
            }
            let mut fixed = spec.value.clone();
            CHANGEABLE.iter().for_each(|key| fixed.set(key, &old["spec"][*key]));
            if !same(&fixed, &old["spec"]) {
                let [others @ .., last] = CHANGEABLE;
                spec.forbidden(format_args!(
                    "updates to statefulset spec for fields other than '{}' and '{last}' are forbidden",
                    others.join("', '")
                ));
            }
        });
    }

    fn validate_subresource(&self, _subresource: &str, set: &Value, old: &Value, problems: &mut Problems) {
        inspect(set, problems, |set| {
            let status = set.child("status");
            let parts = ["readyReplicas", "currentReplicas", "updatedReplicas", "availableReplicas"];
            status.non_negative(&["replicas"]);
            status.non_negative(&parts);
            status.non_negative(&["observedGeneration", "collisionCount"]);
            rollout::validate_within(&status, &parts, "replicas", "status.replicas");
            rollout::validate_within(
                &status,
                &["availableReplicas"],
                "readyReplicas",
                "status.readyReplicas",
            );
            rollout::validate_collisions(&status, old);
        });
    }

    fn warnings(&self, set: &Value, old: Option<&Value>) -> Vec<String> {
        advise(set, |set| {
            let spec = set.child("spec");
            if template::is_new_generation(set, old) {
                pod::warn(&spec.child("template"));
            }
            for claim in spec.child("volumeClaimTemplates").each() {
                let place = if old.is_some() { claim.child("Spec") } else { claim };
                claims::warn_of_sizes(&place.holding(&claim["spec"]));
            }
            if spec["revisionHistoryLimit"].int() < 0 {
                spec.child("revisionHistoryLimit")
                    .warn("a negative value retains all historical revisions; a value >= 0 is recommended");
            }
        })
    }

    fn columns(&self) -> Vec<Column> {
        [Column::NAME, Column::text("Ready"), Column::AGE]
            .into_iter()
            .chain(template::CONTAINER_COLUMNS)
            .collect()
    }

    fn cells(&self, set: &Value) -> Value {
        let ready = format!("{}/{}", set["status"]["readyReplicas"].int(), set["spec"]["replicas"].int());
        let [names, images] = template::container_cells(&set["spec"]["template"]);
        list![set.name(), ready, table::age(set), names, images]
    }

    fn scale_paths(&self) -> Option<ScalePaths<'_>> {
        Some(template::SCALE)
    }
}

/// What cannot change is checked only when the set is new.
fn validate_spec(spec: &Field, is_new: bool) {
    let management = spec.child("podManagementPolicy");
    if !matches!(management.text(), "OrderedReady" | "Parallel") {
        management.invalid("must be 'OrderedReady' or 'Parallel'");
    }
    validate_strategy(&spec.child("updateStrategy"));
    for occasion in ["whenDeleted", "whenScaled"] {
        spec.child(RETENTION).child(occasion).one_of(&["Retain", "Delete"]);
    }
    if is_new {
        spec.child("volumeClaimTemplates")
            .each()
            .for_each(|claim| claims::validate_spec(&claim.child("spec")));
    }
    spec.non_negative(&["replicas", "minReadySeconds", "ordinals.start"]);
    if is_new && !spec["serviceName"].is_empty() {
        spec.child("serviceName").check(names::dns_label);
    }
    let (selector, pods) = (spec.child("selector"), spec.child("template"));
    if template::validate_selector(&selector, "statefulset") {
        template::validate_match(&selector, &pods);
        pod::validate_template(&pods.holding(&as_the_controller_makes_it(spec)));
        // The real server makes these checks twice, and reports both rounds.
        pod::validate_template_metadata(&pods);
    } else {
        selector.invalid_struct("LabelSelector", "");
    }
    template::validate_endless(&pods, "StatefulSet");
}

/// The template with a volume for each claim, and without the fields that the controller overwrites.
fn as_the_controller_makes_it(spec: &Value) -> Value {
    let mut pods = spec["template"].clone();
    let claims: BTreeSet<_> = spec["volumeClaimTemplates"].items().iter().map(Value::name).collect();
    let claimed = claims
        .iter()
        .map(|name| object! { "name" => *name, "persistentVolumeClaim" => object! { "claimName" => *name } });
    let own = pods["spec"]["volumes"].items().iter().filter(|volume| !claims.contains(volume["name"].text()));
    let volumes: Value = claimed.chain(own.cloned()).collect();
    pods["spec"].set("volumes", volumes);
    pods["spec"].remove("hostname");
    pods["spec"].remove("subdomain");
    pods
}

fn validate_strategy(strategy: &Field) {
    let rolling = strategy.child("rollingUpdate");
    match strategy["type"].text() {
        "RollingUpdate" => {
            rolling.non_negative(&["partition"]);
            let limit = rolling.child("maxUnavailable");
            rollout::validate_count(&limit);
            if limit.is_set() && rollout::magnitude(&limit) == 0 {
                limit.invalid("cannot be 0");
            }
            rollout::validate_at_most_all(&limit);
        }
        "OnDelete" if rolling.is_null() => {}
        "OnDelete" => rolling
            .invalid_struct("StatefulSetRollingUpdate", "only allowed for updateStrategy 'RollingUpdate'"),
        _ => strategy.invalid_struct("StatefulSetUpdateStrategy", "must be 'RollingUpdate' or 'OnDelete'"),
    }
}
