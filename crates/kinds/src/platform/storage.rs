//! Storage classes, and the objects through which CSI drivers work.

use std::collections::HashSet;

use shakedown_objects::{Path, Problems, Value, list, names};

use super::field::{Field, fill, frozen, immutable};
use super::{cells, volumes};
use crate::table::{Column, age, or_none};
use crate::{Strategy, Traits};

const CONDITIONAL: Traits = Traits { unconditional_update: false, ..super::RETURNED };

const fn flag(name: &'static str) -> Column {
    Column::typed(name, "boolean", "")
}

/// Whether claims that name no class get this one.
pub fn is_default_class(class: &Value) -> bool {
    let keys =
        ["storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class"];
    keys.iter().any(|key| class.annotations()[*key] == "true")
}

pub(super) struct Class;

impl Strategy for Class {
    fn traits(&self) -> Traits {
        super::RETURNED
    }

    fn default(&self, class: &mut Value) {
        class.set_default("reclaimPolicy", "Delete");
        class.set_default("volumeBindingMode", "Immediate");
    }

    fn validate_create(&self, class: &Value, problems: &mut Problems) {
        validate_provisioner(class, "provisioner", problems);
        if let Some(policy) = Field::root(class).filled("reclaimPolicy") {
            policy.one_of(&["Delete", "Retain"], problems);
        }
        Field::of(class, "volumeBindingMode").one_of(&["Immediate", "WaitForFirstConsumer"], problems);
        let (terms, mut seen) = (Field::of(class, "allowedTopologies"), HashSet::new());
        for term in terms.each() {
            let expressions = term.child("matchLabelExpressions");
            validate_topology(&expressions, problems);
            if !seen.insert(expressions.to_string()) {
                problems.duplicate(&expressions.path, "");
            }
        }
    }

    fn validate_update(&self, class: &Value, old: &Value, problems: &mut Problems) {
        self.validate_create(class, problems);
        refuse_updates(&["parameters", "provisioner", "reclaimPolicy"], class, old, problems);
        immutable("volumeBindingMode", class, old, problems);
    }

    fn columns(&self) -> Vec<Column> {
        cells::named(&["Provisioner", "ReclaimPolicy", "VolumeBindingMode", "AllowVolumeExpansion", "Age"])
    }

    fn cells(&self, class: &Value) -> Value {
        list![
            format!("{}{}", class.name(), if is_default_class(class) { " (default)" } else { "" }),
            class["provisioner"].text(),
            class["reclaimPolicy"].text(),
            class["volumeBindingMode"].text(),
            class["allowVolumeExpansion"].is_true(),
            age(class)
        ]
    }
}

fn validate_provisioner(class: &Value, field: &str, problems: &mut Problems) {
    let (provisioner, parameters) = (Field::of(class, field), Field::of(class, "parameters"));
    if provisioner.require("", problems) {
        problems.check(&provisioner.path, &provisioner.text().to_lowercase(), names::qualified_name);
    }
    if parameters.entries().count() > 512 {
        return problems.too_long(&parameters.path, 512);
    }
    if parameters[""].is_set() {
        problems.invalid(&parameters.path, "", "field can not be empty.");
    }
    if parameters.entries().map(|(key, value)| key.len() + value.text().len()).sum::<usize>() > 256 << 10 {
        problems.too_long(&parameters.path, 256 << 10);
    }
}

fn validate_topology(expressions: &Field, problems: &mut Problems) {
    let mut keys = HashSet::new();
    for expression in expressions.each() {
        let (values, mut seen) = (expression.child("values"), HashSet::new());
        values.require("", problems);
        values
            .each()
            .filter(|value| !seen.insert(value.value.text()))
            .for_each(|value| value.duplicate(problems));
        expression.child("key").check(names::qualified_name, problems);
        if !keys.insert(expression.value["key"].text()) {
            expression.child("key").duplicate(problems);
        }
    }
}

fn refuse_updates(fields: &[&str], class: &Value, old: &Value, problems: &mut Problems) {
    for field in fields {
        frozen(field, &format!("updates to {field} are forbidden."), class, old, problems);
    }
}

pub(super) struct AttributesClass;

impl Strategy for AttributesClass {
    fn traits(&self) -> Traits {
        super::RETURNED
    }

    fn validate_create(&self, class: &Value, problems: &mut Problems) {
        validate_provisioner(class, "driverName", problems);
        Field::of(class, "parameters").require("must contain at least one key/value pair", problems);
    }

    fn validate_update(&self, class: &Value, old: &Value, problems: &mut Problems) {
        self.validate_create(class, problems);
        refuse_updates(&["driverName", "parameters"], class, old, problems);
    }

    fn columns(&self) -> Vec<Column> {
        cells::named(&["DriverName", "Age"])
    }

    fn cells(&self, class: &Value) -> Value {
        list![class.name(), class["driverName"].text(), age(class)]
    }
}

pub(super) struct Driver;

impl Strategy for Driver {
    fn traits(&self) -> Traits {
        CONDITIONAL
    }

    fn default(&self, driver: &mut Value) {
        let spec = &mut driver["spec"];
        spec.set_default("attachRequired", true);
        for flag in ["podInfoOnMount", "storageCapacity", "requiresRepublish", "seLinuxMount"] {
            spec.set_default(flag, false);
        }
        spec.set_default("fsGroupPolicy", "ReadWriteOnceWithFSType");
        fill(spec, "volumeLifecycleModes", list!["Persistent"]);
    }

    /// A driver has no generation until its spec first changes.
    fn prepare_update(&self, driver: &mut Value, old: &Value) {
        if driver["spec"] != old["spec"] {
            driver["metadata"].set("generation", old["metadata"]["generation"].int() + 1);
        }
    }

    fn validate_create(&self, driver: &Value, problems: &mut Problems) {
        let spec = Field::of(driver, "spec");
        spec.child("fsGroupPolicy").one_of(&["File", "None", "ReadWriteOnceWithFSType"], problems);
        let modes = spec.child("volumeLifecycleModes");
        modes
            .items()
            .iter()
            .for_each(|mode| problems.one_of(&modes.path, mode, &["Persistent", "Ephemeral"]));
    }

    fn validate_update(&self, driver: &Value, old: &Value, problems: &mut Problems) {
        self.validate_create(driver, problems);
        let [attaches, attached] = [driver, old].map(|driver| &driver["spec"]["attachRequired"]);
        problems.immutable(&Path::new("spec.attachedRequired"), attaches, attached);
        immutable("spec.volumeLifecycleModes", driver, old, problems);
    }

    fn columns(&self) -> Vec<Column> {
        let flags = ["AttachRequired", "PodInfoOnMount", "StorageCapacity"].map(flag);
        let rest =
            [Column::text("TokenRequests"), flag("RequiresRepublish"), Column::text("Modes"), Column::AGE];
        [Column::NAME].into_iter().chain(flags).chain(rest).collect()
    }

    fn cells(&self, driver: &Value) -> Value {
        let spec = &driver["spec"];
        let audiences = match spec["tokenRequests"].items() {
            [] => "<unset>".to_owned(),
            requests => cells::joined(requests.iter().map(|request| request["audience"].text()), ","),
        };
        list![
            driver.name(),
            &spec["attachRequired"],
            &spec["podInfoOnMount"],
            &spec["storageCapacity"],
            audiences,
            &spec["requiresRepublish"],
            or_none(&cells::joined(spec["volumeLifecycleModes"].texts(), ",")),
            age(driver)
        ]
    }
}

pub(super) struct DriverNode;

impl Strategy for DriverNode {
    fn traits(&self) -> Traits {
        CONDITIONAL
    }

    fn validate_create(&self, node: &Value, problems: &mut Problems) {
        let (drivers, mut seen) = (Field::of(node, "spec.drivers"), HashSet::new());
        for driver in drivers.each() {
            volumes::validate_driver_name(driver.child("name"), problems);
            driver.child("nodeID").require("", problems);
            problems.non_negative(&driver.path.child("allocatable.count"), &driver["allocatable"]["count"]);
            if !seen.insert(driver.value["name"].text()) {
                driver.child("name").duplicate(problems);
            }
            driver["topologyKeys"]
                .texts()
                .for_each(|key| problems.check(&driver.path, key, names::qualified_name));
        }
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::NAME, Column::integer("Drivers"), Column::AGE]
    }

    fn cells(&self, node: &Value) -> Value {
        list![node.name(), node["spec"]["drivers"].items().len(), age(node)]
    }
}

pub(super) struct Capacity;

impl Strategy for Capacity {
    fn traits(&self) -> Traits {
        Traits { unconditional_update: false, ..Traits::COMMON }
    }

    fn validate_create(&self, capacity: &Value, problems: &mut Problems) {
        Field::of(capacity, "nodeTopology").check_selector(problems);
        Field::of(capacity, "storageClassName").check(names::dns_subdomain, problems);
    }

    fn validate_update(&self, capacity: &Value, old: &Value, problems: &mut Problems) {
        self.validate_create(capacity, problems);
        immutable("nodeTopology", capacity, old, problems);
        immutable("storageClassName", capacity, old, problems);
    }

    fn columns(&self) -> Vec<Column> {
        cells::PLAIN.into()
    }

    fn cells(&self, capacity: &Value) -> Value {
        cells::plain(capacity)
    }
}

pub(super) struct Attachment;

impl Strategy for Attachment {
    fn traits(&self) -> Traits {
        CONDITIONAL
    }

    fn validate_create(&self, attachment: &Value, problems: &mut Problems) {
        const ONE: &str = "must specify exactly one of inlineVolumeSpec and persistentVolumeName";
        let spec = Field::of(attachment, "spec");
        spec.child("attacher").require("", problems);
        let source = spec.child("source");
        if source.require(ONE, problems) && source.entries().count() > 1 {
            source.forbid(ONE, problems);
        }
        spec.child("nodeName").check(names::dns_subdomain, problems);
        volumes::validate_driver_name(spec.child("attacher"), problems);
        source.child("persistentVolumeName").check_optional(names::dns_subdomain, problems);
    }

    fn validate_update(&self, attachment: &Value, old: &Value, problems: &mut Problems) {
        immutable("spec", attachment, old, problems);
    }

    fn columns(&self) -> Vec<Column> {
        let attacher = Column::typed("Attacher", "string", "name");
        vec![Column::NAME, attacher, Column::text("PV"), Column::text("Node"), flag("Attached"), Column::AGE]
    }

    fn cells(&self, attachment: &Value) -> Value {
        let [attacher, volume, node] = ["attacher", "source.persistentVolumeName", "nodeName"]
            .map(|path| attachment["spec"].at(path).text());
        list![
            attachment.name(),
            attacher,
            volume,
            node,
            attachment["status"]["attached"].is_true(),
            age(attachment)
        ]
    }
}
