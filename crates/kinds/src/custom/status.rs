//! The status that the server's own controllers give to a CustomResourceDefinition.

use std::collections::HashSet;

use shakedown_objects::{Value, object, quoted};

use super::definition::{Approval, approval, has_usable_authority};
use super::is_true;

const CLEANUP: &str = "customresourcecleanup.apiextensions.k8s.io";

/// The definition after the next write of the real server's controllers, or as it is if they would make none.
///
/// The first write accepts every name that none of `others` holds. If that is all of them, a second establishes it.
pub fn accept_names(definition: &Value, others: &[Value]) -> Value {
    const ACCEPTED: &str = "the initial names have been accepted";
    let mut updated = definition.clone();
    note_approval(&mut updated);
    if definition["spec"]["names"] != definition["status"]["acceptedNames"] {
        let (accepted, conflict) = negotiate(definition, others);
        updated["status"]["acceptedNames"] = accepted;
        match &conflict {
            Some((reason, message)) => set_condition(&mut updated, "NamesAccepted", false, reason, message),
            None => set_condition(&mut updated, "NamesAccepted", true, "NoConflicts", "no conflicts found"),
        }
        if conflict.is_none() && !is_true(definition, "Established") {
            set_condition(&mut updated, "Established", false, "Installing", ACCEPTED);
        } else if definition.condition("Established").is_null() {
            set_condition(&mut updated, "Established", false, "NotAccepted", "not all names are accepted");
        }
    } else if is_true(definition, "NamesAccepted") && !is_true(definition, "Established") {
        if has_usable_authority(&definition["spec"]) {
            set_condition(&mut updated, "Established", true, "InitialNamesAccepted", ACCEPTED);
        } else {
            let message = "The conversion webhook CABundle is invalid";
            set_condition(&mut updated, "Established", false, "InvalidCABundle", message);
        }
    }
    updated
}

fn note_approval(definition: &mut Value) {
    let Some((state, message)) = approval(definition) else { return };
    let reason = match state {
        Approval::Approved => "ApprovedAnnotation",
        Approval::Unapproved => "UnapprovedAnnotation",
        Approval::Missing => "MissingAnnotation",
        Approval::Invalid => "InvalidAnnotation",
    };
    let conforms = state == Approval::Approved;
    set_condition(definition, "KubernetesAPIApprovalPolicyConformant", conforms, reason, &message);
}

/// How far the deletion of a definition has come.
#[derive(Clone, Copy, PartialEq)]
pub enum Termination {
    Pending,
    InProgress,
    /// None of its objects is left.
    Completed,
}

impl Termination {
    /// Sets the `Terminating` condition, and the finalizer that keeps the definition until it is completed.
    pub fn record(self, definition: &mut Value) {
        // A later step that comes too late finds no finalizer, perhaps on a new definition of that name.
        if self != Termination::Pending && definition.finalizers().all(|finalizer| finalizer != CLEANUP) {
            return;
        }
        let (reason, message) = match self {
            Termination::Pending => (
                "InstanceDeletionPending",
                "CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon",
            ),
            Termination::InProgress => {
                ("InstanceDeletionInProgress", "CustomResource deletion is in progress")
            }
            Termination::Completed if is_true(definition, "Established") => {
                ("InstanceDeletionCompleted", "removed all instances")
            }
            Termination::Completed => ("NeverEstablished", "resource was never established"),
        };
        let goes_on = self != Termination::Completed;
        set_condition(definition, "Terminating", goes_on, reason, message);
        let others = definition.finalizers().filter(|finalizer| *finalizer != CLEANUP);
        let finalizers: Value = others.chain(goes_on.then_some(CLEANUP)).collect();
        definition["metadata"].set("finalizers", finalizers);
    }
}

/// The names to accept, and the reason and message of the last conflict.
fn negotiate(definition: &Value, others: &[Value]) -> (Value, Option<(&'static str, String)>) {
    let group = &definition["spec"]["group"];
    let rivals =
        others.iter().filter(|other| other["spec"]["group"] == *group && other.name() != definition.name());
    // A definition's own names count too: it cannot move one of them to another role.
    let held = rivals.chain([definition]).map(|holder| &holder["status"]["acceptedNames"]);
    let taken = |roles: &[&str]| -> HashSet<&str> {
        held.clone().flat_map(|names| roles.iter().flat_map(|role| one_or_many(&names[*role]))).collect()
    };
    let (resources, kinds) = (taken(&["plural", "singular", "shortNames"]), taken(&["kind", "listKind"]));

    let (wanted, mut accepted) =
        (&definition["spec"]["names"], definition["status"]["acceptedNames"].clone());
    let mut conflict = None;
    for (role, taken, reason) in [
        ("plural", &resources, "PluralConflict"),
        ("singular", &resources, "SingularConflict"),
        ("shortNames", &resources, "ShortNamesConflict"),
        ("kind", &kinds, "KindConflict"),
        ("listKind", &kinds, "ListKindConflict"),
    ] {
        let is_new = |name: &&str| one_or_many(&accepted[role]).all(|held| held != *name);
        let refused = one_or_many(&wanted[role]).filter(is_new).filter(|name| taken.contains(name));
        let messages: Vec<_> = refused.map(|name| format!("{} is already in use", quoted(name))).collect();
        match messages.as_slice() {
            [] => accepted.set(role, &wanted[role]),
            [only] => conflict = Some((reason, only.clone())),
            several => conflict = Some((reason, format!("[{}]", several.join(", ")))),
        }
    }
    accepted.set("categories", &wanted["categories"]);
    (accepted, conflict)
}

fn one_or_many(names: &Value) -> impl Iterator<Item = &str> {
    names.as_str().into_iter().chain(names.texts())
}

fn set_condition(definition: &mut Value, condition_type: &str, holds: bool, reason: &str, message: &str) {
    let status = if holds { "True" } else { "False" };
    definition.set_condition(
        object! { "type" => condition_type, "status" => status, "reason" => reason, "message" => message },
    );
}
