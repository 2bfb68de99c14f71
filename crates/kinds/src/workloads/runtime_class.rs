//! RuntimeClass, whose overhead and tolerations are parts of a pod.

use std::collections::HashSet;

use shakedown_objects::{Problems, Value, is_worded_as, list, metadata, names, reworded};

use super::pod;
use crate::field::inspect;
use crate::platform::cells;
use crate::platform::node_selector::retired_label;
use crate::platform::scheduling::CONDITIONAL;
use crate::table::{Column, age};
use crate::{Strategy, Traits};

pub(super) struct RuntimeClass;

impl Strategy for RuntimeClass {
    fn traits(&self) -> Traits {
        CONDITIONAL
    }

    fn validate_create(&self, class: &Value, problems: &mut Problems) {
        inspect(class, problems, |class| {
            if !is_worded_as(36) || class.child("handler").require() {
                class.child("handler").check(names::dns_label);
            }
            pod::validate_overhead(&class.child("overhead").holding(&class["overhead"]["podFixed"]));
            class.child("scheduling.nodeSelector").apply(metadata::validate_labels);
            let (tolerations, mut seen) = (class.child("scheduling.tolerations"), HashSet::new());
            pod::validate_tolerations(
                &reworded(35, tolerations, tolerations.child("tolerations")).holding(&tolerations),
            );
            for toleration in tolerations.each() {
                if !seen
                    .insert(["key", "operator", "value", "effect"].map(|key| toleration.value[key].text()))
                {
                    toleration.duplicate_struct("Toleration", "");
                }
            }
        });
    }

    fn validate_update(&self, class: &Value, old: &Value, problems: &mut Problems) {
        self.validate_create(class, problems);
        inspect(class, problems, |class| class.child("handler").immutable(old.at("handler")));
    }

    fn warnings(&self, class: &Value, _old: Option<&Value>) -> Vec<String> {
        let advice =
            class["scheduling"]["nodeSelector"].entries().filter_map(|(label, _)| retired_label(label));
        advice.map(|advice| format!("scheduling.nodeSelector: {advice}")).collect()
    }

    fn columns(&self) -> Vec<Column> {
        cells::named(&["Handler", "Age"])
    }

    fn cells(&self, class: &Value) -> Value {
        list![class.name(), class["handler"].text(), age(class)]
    }
}
