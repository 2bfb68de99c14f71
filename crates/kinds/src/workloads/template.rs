//! What the kinds that hold a pod template have in common, and the kind that is nothing else.

use shakedown_objects::selector::LabelSelector;
use shakedown_objects::{Problems, Value, list, metadata};

use super::{pod, same, warn_about_name};
use crate::field::{Field, advise, inspect};
use crate::table::{Column, or_none};
use crate::{ScalePaths, Strategy, Traits};

pub(super) const GENERATIONAL: Traits = Traits { has_generation: true, ..Traits::COMMON };
pub(super) const SCALE: ScalePaths = ScalePaths {
    spec_replicas: "spec.replicas",
    status_replicas: "status.replicas",
    selector: Some("spec.selector"),
};
pub(super) const CONTAINER_COLUMNS: [Column; 2] =
    [Column::text("Containers").wide(), Column::text("Images").wide()];
pub(super) const SELECTOR_COLUMN: Column = Column::text("Selector").wide();

pub(super) fn default(template: &mut Value) {
    pod::default_spec(&mut template["spec"]);
}

/// Prepares the template at `spec.template`.
pub(super) fn prepare(object: &mut Value) {
    object.at_mut("spec.template.spec").into_iter().for_each(pod::drop_disabled);
}

pub(super) fn changes_spec(object: &Value, old: &Value) -> bool {
    !same(&object["spec"], &old["spec"])
}

/// Whether a write is one that gets warnings about its template.
pub(super) fn is_new_generation(object: &Value, old: Option<&Value>) -> bool {
    old.is_none_or(|old| old["metadata"]["generation"] != object["metadata"]["generation"])
}

/// The warnings of a kind that names its pods after itself.
pub(super) fn warnings(object: &Value, old: Option<&Value>, template: &str) -> Vec<String> {
    advise(object, |object| {
        if old.is_none() {
            warn_about_name(object, "Pod names and hostnames");
        }
        if is_new_generation(object, old) {
            pod::warn(&object.child(template));
        }
    })
}

/// Checks a selector that must be there and say something, and tells whether it can be used.
pub(super) fn validate_selector(selector: &Field, kind: &str) -> bool {
    if selector.is_null() {
        selector.required("");
    } else if selector.is_empty() {
        selector.invalid(format_args!("empty selector is invalid for {kind}"));
    }
    selector.apply(metadata::validate_label_selector);
    LabelSelector::from_value(selector).is_ok()
}

/// A missing selector matches nothing.
pub(super) fn validate_match(selector: &Value, template: &Field) {
    let labels = template.child("metadata.labels");
    if selector.is_null()
        || LabelSelector::from_value(selector).is_ok_and(|selector| !selector.matches(&labels))
    {
        labels.invalid_as(labels.value, "`selector` does not match template `labels`");
    }
}

pub(super) fn validate_fixed_selector(object: &Field, old: &Value) {
    let selector = object.child("spec.selector");
    if *selector != old["spec"]["selector"] {
        selector.invalid_struct("LabelSelector", "field is immutable");
    }
}

/// The pods of these kinds run until they are deleted.
pub(super) fn validate_endless(template: &Field, kind: &str) {
    template.child("spec.restartPolicy").one_of(&["Always"]);
    let deadline = template.child("spec.activeDeadlineSeconds");
    deadline.forbid_if_set(format_args!("activeDeadlineSeconds in {kind} is not Supported"));
}

/// The selector and template of a replica set, or of the deployment that makes one.
pub(super) fn validate_selected(spec: &Field) {
    let (selector, template) = (spec.child("selector"), spec.child("template"));
    if validate_selector(&selector, "deployment") {
        validate_match(&selector, &template);
        pod::validate_template(&template);
        validate_endless(&template, "ReplicaSet");
    } else {
        selector.invalid_struct("LabelSelector", "invalid label selector");
    }
}

/// The cells of [`CONTAINER_COLUMNS`].
pub(super) fn container_cells(template: &Value) -> [Value; 2] {
    ["name", "image"].map(|key| {
        let containers = template["spec"]["containers"].items();
        containers.iter().map(|container| container[key].text()).collect::<Vec<_>>().join(",").into()
    })
}

/// A row that ends with the containers, images and selector of `spec`.
pub(super) fn row(mut cells: Value, spec: &Value) -> Value {
    container_cells(&spec["template"]).into_iter().for_each(|cell| cells.push(cell));
    cells.push(match LabelSelector::from_value(&spec["selector"]) {
        Ok(selector) => or_none(&selector.to_string()).to_owned(),
        Err(_) => "<error>".to_owned(),
    });
    cells
}

/// `Name`, the given columns, and those that [`row`] fills.
pub(super) fn columns<const COUNT: usize>(own: [Column; COUNT]) -> Vec<Column> {
    [Column::NAME].into_iter().chain(own).chain(CONTAINER_COLUMNS).chain([SELECTOR_COLUMN]).collect()
}

pub(super) fn labels_cell(labels: &Value) -> String {
    or_none(&LabelSelector::from_labels(labels).to_string()).to_owned()
}

pub(super) struct PodTemplate;

impl Strategy for PodTemplate {
    fn traits(&self) -> Traits {
        Traits { delete_returns_object: true, ..GENERATIONAL }
    }

    fn default(&self, object: &mut Value) {
        default(&mut object["template"]);
    }

    fn prepare_create(&self, object: &mut Value) {
        pod::drop_disabled(&mut object["template"]["spec"]);
    }

    fn prepare_update(&self, object: &mut Value, _old: &Value) {
        self.prepare_create(object);
    }

    fn changes_generation(&self, object: &Value, old: &Value) -> bool {
        !same(&object["template"], &old["template"])
    }

    fn validate_create(&self, object: &Value, problems: &mut Problems) {
        inspect(object, problems, |object| pod::validate_template(&object.child("template")));
    }

    fn warnings(&self, object: &Value, old: Option<&Value>) -> Vec<String> {
        if is_new_generation(object, old) {
            advise(object, |object| pod::warn(&object.child("template")))
        } else {
            Vec::new()
        }
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::NAME, Column::text("Containers"), Column::text("Images"), Column::text("Pod Labels")]
    }

    fn cells(&self, object: &Value) -> Value {
        let [names, images] = container_cells(&object["template"]);
        list![object.name(), names, images, labels_cell(object["template"].labels())]
    }
}
