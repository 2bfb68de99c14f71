//! Storage classes, and the objects through which CSI drivers work.

use std::collections::HashSet;

use shakedown_objects::{Feature, Problems, Value, is_worded_as, list, metadata, names};

use super::namespaces::token_lifetime_fault;
use super::values::fill;
use super::{cells, resources, storage_drivers};
use crate::field::{Field, inspect};
use crate::table::{Column, age, or_none};
use crate::{Strategy, Traits, gated};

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

/// Of several classes that are marked as the default, the newest counts; of equally new ones, the first.
pub fn newest<'a>(classes: impl DoubleEndedIterator<Item = &'a Value>) -> Option<&'a Value> {
    classes.rev().max_by_key(|class| class["metadata"]["creationTimestamp"].text())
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
        inspect(class, problems, |class| {
            validate_provisioner(class, "provisioner");
            if let Some(policy) = class.filled("reclaimPolicy") {
                policy.one_of(&["Delete", "Retain"]);
            }
            class.child("volumeBindingMode").one_of(&["Immediate", "WaitForFirstConsumer"]);
            let (terms, mut seen) = (class.child("allowedTopologies"), HashSet::new());
            for term in terms.each() {
                let expressions = term.child("matchLabelExpressions");
                validate_topology(&expressions);
                if expressions.is_empty() || !seen.insert(expressions.value.to_string()) {
                    expressions.duplicate("");
                }
            }
        });
    }

    fn validate_update(&self, class: &Value, old: &Value, problems: &mut Problems) {
        self.validate_create(class, problems);
        inspect(class, problems, |class| {
            let fixed = ["parameters", "provisioner", "reclaimPolicy"];
            if is_worded_as(36) {
                fixed.iter().for_each(|field| class.child(field).immutable(&old[*field]));
            } else {
                refuse_updates(&fixed, class, old);
            }
            class.child("volumeBindingMode").immutable(old.at("volumeBindingMode"));
        });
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

fn validate_provisioner(class: &Field, field: &str) {
    let (provisioner, parameters) = (class.child(field), class.child("parameters"));
    if provisioner.require() {
        provisioner.check_text(&provisioner.text().to_lowercase(), names::qualified_name);
    }
    parameters.too_large(parameters.entries().count(), 512);
    if parameters[""].is_set() {
        parameters.invalid_as("", "field can not be empty.");
    }
    parameters
        .too_large(parameters.entries().map(|(key, value)| key.len() + value.text().len()).sum(), 256 << 10);
}

fn validate_topology(expressions: &Field) {
    let mut keys = HashSet::new();
    for expression in expressions.each() {
        let (values, mut seen) = (expression.child("values"), HashSet::new());
        values.require();
        values.each().filter(|value| !seen.insert(value.value.text())).for_each(|value| value.repeats());
        expression.child("key").check(names::qualified_name);
        if !keys.insert(expression.value["key"].text()) {
            expression.child("key").repeats();
        }
    }
}

fn refuse_updates(fields: &[&str], class: &Field, old: &Value) {
    for field in fields {
        class.child(field).frozen(&old[*field], format!("updates to {field} are forbidden."));
    }
}

pub(super) struct AttributesClass;

impl Strategy for AttributesClass {
    fn traits(&self) -> Traits {
        super::RETURNED
    }

    fn validate_create(&self, class: &Value, problems: &mut Problems) {
        inspect(class, problems, |class| {
            validate_provisioner(class, "driverName");
            class.child("parameters").require_because("must contain at least one key/value pair");
        });
    }

    fn validate_update(&self, class: &Value, old: &Value, problems: &mut Problems) {
        self.validate_create(class, problems);
        inspect(class, problems, |class| refuse_updates(&["driverName", "parameters"], class, old));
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
        if Feature::VolumeLimitScaling.is_on() {
            spec.set_default("preventPodSchedulingIfMissing", false);
        }
    }

    fn prepare_create(&self, driver: &mut Value) {
        let fields = [
            ("nodeAllocatableUpdatePeriodSeconds", Some(Feature::MutableCSINodeAllocatableCount)),
            ("serviceAccountTokenInSecrets", Some(Feature::CSIServiceAccountTokenSecrets)),
            ("preventPodSchedulingIfMissing", Some(Feature::VolumeLimitScaling)),
        ];
        gated::drop(&mut driver["spec"], &fields);
    }

    fn warnings(&self, driver: &Value, old: Option<&Value>) -> Vec<String> {
        let requests = &driver["spec"]["tokenRequests"];
        let is_new = requests.is_set() && old.is_none_or(|old| old["spec"]["tokenRequests"] != *requests);
        let is_due = is_new && driver["spec"]["serviceAccountTokenInSecrets"].is_null();
        let advice = "spec.serviceAccountTokenInSecrets is unset; if supported by this CSI driver, set to true to \
            prevent possible logging of tokens in volume attributes";
        Vec::from_iter((is_due && Feature::CSIServiceAccountTokenSecrets.is_on()).then(|| advice.to_owned()))
    }

    /// A driver has no generation until its spec first changes.
    fn prepare_update(&self, driver: &mut Value, old: &Value) {
        self.prepare_create(driver);
        if driver["spec"] != old["spec"] {
            driver["metadata"].set("generation", old["metadata"]["generation"].int() + 1);
        }
    }

    fn validate_create(&self, driver: &Value, problems: &mut Problems) {
        inspect(driver, problems, |driver| {
            let spec = driver.child("spec");
            spec.child("fsGroupPolicy").one_of(&["File", "None", "ReadWriteOnceWithFSType"]);
            if let Some(period) =
                spec.optional("nodeAllocatableUpdatePeriodSeconds").filter(|it| it.int() < 10)
            {
                period.invalid("must be greater than or equal to 10 seconds");
            }
            let (requests, mut audiences) = (spec.child("tokenRequests"), HashSet::new());
            for request in requests.each() {
                let lifetime = request.child("expirationSeconds");
                if !audiences.insert(request.value["audience"].text()) {
                    request.child("audience").repeats();
                } else if let Some(fault) = lifetime.as_int().and_then(token_lifetime_fault) {
                    lifetime.invalid(fault);
                }
            }
            let modes = spec.child("volumeLifecycleModes");
            modes.items().iter().for_each(|mode| modes.holding(mode).one_of(&["Persistent", "Ephemeral"]));
            if let Some(switch) =
                spec.optional("serviceAccountTokenInSecrets").filter(|_| requests.is_empty())
            {
                switch.invalid("serviceAccountTokenInSecrets is set but no tokenRequests are specified");
            }
        });
    }

    fn validate_update(&self, driver: &Value, old: &Value, problems: &mut Problems) {
        self.validate_create(driver, problems);
        inspect(driver, problems, |driver| {
            let attaches = driver.child("spec.attachedRequired").holding(&driver["spec"]["attachRequired"]);
            attaches.immutable(&old["spec"]["attachRequired"]);
            driver.child("spec.volumeLifecycleModes").immutable(old.at("spec.volumeLifecycleModes"));
        });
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
        inspect(node, problems, |node| {
            let (drivers, mut seen) = (node.child("spec.drivers"), HashSet::new());
            for driver in drivers.each() {
                storage_drivers::driver_name(&driver.child("name"));
                driver.child("nodeID").require();
                driver.non_negative(&["allocatable.count"]);
                if !seen.insert(driver.value["name"].text()) {
                    driver.child("name").repeats();
                }
                let mut keys = HashSet::new();
                for key in driver["topologyKeys"].items().iter().map(|key| driver.holding(key)) {
                    key.require();
                    if !keys.insert(key.value.text()) {
                        key.repeats();
                    }
                    key.check(names::qualified_name);
                }
            }
        });
    }

    fn validate_update(&self, node: &Value, old: &Value, problems: &mut Problems) {
        self.validate_create(node, problems);
        inspect(node, problems, |node| {
            let drivers = node.child("spec.drivers");
            for before in old["spec"]["drivers"].items() {
                let differs = |driver: &Value| {
                    let may_change =
                        |key: &str| key == "allocatable" && Feature::MutableCSINodeAllocatableCount.is_on();
                    ["nodeID", "topologyKeys", "allocatable"]
                        .iter()
                        .any(|key| !may_change(key) && driver[*key] != before[*key])
                };
                let changed =
                    drivers.items().iter().find(|driver| driver["name"] == before["name"] && differs(driver));
                changed.inspect(|driver| {
                    drivers.holding(driver).invalid_struct("NodeDriver", "field is immutable")
                });
            }
        });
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
        inspect(capacity, problems, |capacity| {
            capacity.child("nodeTopology").apply(metadata::validate_label_selector);
            capacity.child("storageClassName").check(names::dns_subdomain);
            resources::validate_amount("storage", &capacity.child("capacity"));
        });
    }

    fn validate_update(&self, capacity: &Value, old: &Value, problems: &mut Problems) {
        self.validate_create(capacity, problems);
        inspect(capacity, problems, |capacity| {
            capacity.child("nodeTopology").immutable(old.at("nodeTopology"));
            capacity.child("storageClassName").immutable(old.at("storageClassName"));
        });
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
        inspect(attachment, problems, |attachment| {
            let spec = attachment.child("spec");
            validate_attachment(&spec);
            if !is_worded_as(36) {
                storage_drivers::driver_name(&spec.child("attacher"));
            }
            spec.child("source.persistentVolumeName").check_if_set(names::dns_subdomain);
        });
    }

    fn validate_update(&self, attachment: &Value, old: &Value, problems: &mut Problems) {
        inspect(attachment, problems, |attachment| {
            let spec = attachment.child("spec");
            validate_attachment(&spec);
            if is_worded_as(36) {
                spec.child("source.persistentVolumeName").check_if_set(names::dns_subdomain);
            }
            if *spec != old["spec"] {
                spec.invalid_struct("AttachmentSpec", "field is immutable");
            }
        });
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

fn validate_attachment(spec: &Field) {
    const ONE: &str = "must specify exactly one of inlineVolumeSpec and persistentVolumeName";
    if is_worded_as(36) {
        storage_drivers::driver_name(&spec.child("attacher"));
    } else {
        spec.child("attacher").require();
    }
    let source = spec.child("source");
    if source.require_because(ONE) && source.entries().count() > 1 {
        source.forbidden(ONE);
    } else if let Some(name) = source.optional("persistentVolumeName") {
        name.require_because("must specify non empty persistentVolumeName");
    }
    spec.child("nodeName").check(names::dns_subdomain);
}
