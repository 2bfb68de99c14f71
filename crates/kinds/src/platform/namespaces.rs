//! Namespaces and service accounts.

use shakedown_objects::{Problems, Value, is_worded_as, list, metadata, names, object, reworded};

use super::cells;
use super::values::fill;
use crate::field::{Field, inspect};
use crate::table::{Column, age};
use crate::{Names, Strategy, Traits};

pub(super) struct Namespace;

impl Strategy for Namespace {
    fn traits(&self) -> Traits {
        Traits { names: Names::Label, ..super::RETURNED }
    }

    fn default(&self, namespace: &mut Value) {
        if !namespace.name().is_empty() {
            namespace["metadata"]["labels"]["kubernetes.io/metadata.name"] = namespace.name().into();
        }
        fill(&mut namespace["status"], "phase", "Active");
    }

    fn prepare_create(&self, namespace: &mut Value) {
        // A generated name was not there to be made a label before.
        self.default(namespace);
        if !namespace["spec"]["finalizers"].texts().any(|finalizer| finalizer == "kubernetes") {
            namespace["spec"]["finalizers"].push("kubernetes");
        }
    }

    fn prepare_update(&self, namespace: &mut Value, old: &Value) {
        namespace.set("spec", &old["spec"]);
    }

    fn prepare_subresource(&self, subresource: &str, namespace: &mut Value, old: &Value) {
        if subresource == "finalize" {
            namespace.set("status", &old["status"]);
        }
    }

    fn validate_create(&self, namespace: &Value, problems: &mut Problems) {
        inspect(namespace, problems, |namespace| {
            let finalizers = namespace.child("spec.finalizers");
            for finalizer in finalizers.each() {
                validate_finalizer(finalizers.holding(&finalizer));
            }
        });
    }

    fn validate_subresource(&self, subresource: &str, namespace: &Value, _: &Value, problems: &mut Problems) {
        inspect(namespace, problems, |namespace| {
            let phase = namespace.child("status.Phase").holding(&namespace["status"]["phase"]);
            if subresource == "finalize" {
                namespace.child("spec.finalizers").each().for_each(|name| validate_finalizer(name));
            } else if namespace.is_being_deleted() && *phase != "Terminating" {
                phase.invalid("may only be 'Terminating' if `deletionTimestamp` is not empty");
            } else if !namespace.is_being_deleted() && *phase != "Active" {
                phase.invalid("may only be 'Active' if `deletionTimestamp` is empty");
            }
        });
    }

    fn selectable(&self, namespace: &Value, field: &str) -> Option<String> {
        (field == "status.phase").then(|| namespace.at(field).text().to_owned())
    }

    fn columns(&self) -> Vec<Column> {
        cells::named(&["Status", "Age"])
    }

    fn cells(&self, namespace: &Value) -> Value {
        list![namespace.name(), namespace["status"]["phase"].text(), age(namespace)]
    }
}

fn validate_finalizer(finalizer: Field) {
    finalizer.check(names::qualified_name);
    finalizer.apply(|name, path, problems| metadata::validate_finalizer_domain(name.text(), path, problems));
}

/// Why a service account's token cannot last that many seconds, if it cannot.
pub fn token_lifetime_fault(seconds: i64) -> Option<&'static str> {
    match seconds {
        ..600 => Some("may not specify a duration less than 10 minutes"),
        600..=0x1_0000_0000 => None,
        _ => Some("may not specify a duration larger than 2^32 seconds"),
    }
}

pub(super) struct ServiceAccount;

impl Strategy for ServiceAccount {
    fn traits(&self) -> Traits {
        super::RETURNED
    }

    fn prepare_create(&self, account: &mut Value) {
        for secret in account.each_mut("secrets") {
            *secret = object! { "name" => &secret["name"] };
        }
    }

    fn prepare_update(&self, account: &mut Value, _old: &Value) {
        self.prepare_create(account);
    }

    fn warnings(&self, account: &Value, old: Option<&Value>) -> Vec<String> {
        const KEY: &str = "kubernetes.io/enforce-mountable-secrets";
        let is_marked = |account: &Value| account.annotations()[KEY].is_set();
        let advice = "prefer separate namespaces to isolate access to mounted secrets";
        let is_new = is_marked(account) && !old.is_some_and(is_marked);
        Vec::from_iter(is_new.then(|| format!("metadata.annotations[{KEY}]: deprecated in v1.32+; {advice}")))
    }

    fn columns(&self) -> Vec<Column> {
        cells::named(reworded(35, &["Age"][..], &["Secrets", "Age"]))
    }

    fn cells(&self, account: &Value) -> Value {
        if is_worded_as(35) {
            return list![account.name(), age(account)];
        }
        list![account.name(), account["secrets"].items().len(), age(account)]
    }
}
