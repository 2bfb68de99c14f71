//! The status that the server's own controllers give to a CustomResourceDefinition.

use std::collections::HashSet;

use shakedown_objects::{Value, format_time, object, quoted};

/// The definition with every name accepted that no other one of its group holds, and established if all are.
pub fn accept_names(definition: &Value, others: &[Value]) -> Value {
    let mut updated = definition.clone();
    if definition["spec"]["names"] != definition["status"]["acceptedNames"] {
        let (accepted, conflict) = negotiate(definition, others);
        updated["status"]["acceptedNames"] = accepted;
        match &conflict {
            Some((reason, message)) => set_condition(&mut updated, "NamesAccepted", false, reason, message),
            None => set_condition(&mut updated, "NamesAccepted", true, "NoConflicts", "no conflicts found"),
        }
    }
    if is_true(&updated, "NamesAccepted") && !is_true(&updated, "Established") {
        let message = "the initial names have been accepted";
        set_condition(&mut updated, "Established", true, "InitialNamesAccepted", message);
    } else if updated.condition("Established").is_null() {
        set_condition(&mut updated, "Established", false, "NotAccepted", "not all names are accepted");
    }
    updated
}

pub(super) fn is_true(definition: &Value, condition: &str) -> bool {
    definition.condition(condition)["status"] == "True"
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
    let old = definition.condition(condition_type);
    let since = old["lastTransitionTime"].as_str().filter(|_| old["status"] == status);
    let condition = object! {
        "type" => condition_type,
        "status" => status,
        "reason" => reason,
        "message" => message,
        "lastTransitionTime" => since.map_or_else(|| format_time(jiff::Timestamp::now()), str::to_owned),
    };
    let conditions = &mut definition["status"]["conditions"];
    match conditions.items_mut().iter_mut().find(|old| old["type"] == condition_type) {
        Some(old) => *old = condition,
        None => conditions.push(condition),
    }
}
