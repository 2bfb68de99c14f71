//! Validation of `metadata`, and of the other structures that all kinds share.

use std::collections::{BTreeSet, HashSet};

use crate::{Path, Problems, Reason, Value, is_worded_as, names, quoted, split_api_version};

const METADATA: Path = Path::new("metadata");
const ANNOTATIONS_LIMIT: usize = 256 << 10;

/// Checks metadata by itself. A name must have been generated already.
pub fn validate_create(
    metadata: &Value,
    namespaced: bool,
    name_check: names::Check,
    problems: &mut Problems,
) {
    let prefix = metadata["generateName"].text();
    if !prefix.is_empty() {
        for complaint in name_check(&completed(prefix)) {
            problems.invalid(&METADATA.child("generateName"), prefix, complaint);
        }
    }
    match metadata["name"].text() {
        "" => problems.required(&METADATA.child("name"), "name or generateName is required"),
        name => problems.check(&METADATA.child("name"), name, name_check),
    }
    let path = METADATA.child("namespace");
    match (namespaced, metadata["namespace"].text()) {
        (true, "") => problems.required(&path, ""),
        (true, namespace) => problems.check(&path, namespace, names::dns_label),
        (false, "") => {}
        (false, _) => problems.forbidden(&path, "not allowed on this type"),
    }
    problems.non_negative(&METADATA.child("generation"), &metadata["generation"]);
    validate_attachments(metadata, problems);
    validate_finalizers(&metadata["finalizers"], &METADATA.child("finalizers"), problems);
}

/// Checks what an update does to metadata. It repeats some of [`validate_create`], as the real server does.
pub fn validate_update(metadata: &Value, old: &Value, problems: &mut Problems) {
    if old["deletionTimestamp"].is_set() {
        let known: HashSet<_> = old["finalizers"].texts().collect();
        let added: BTreeSet<_> =
            metadata["finalizers"].texts().filter(|name| !known.contains(name)).collect();
        if !added.is_empty() {
            let added = added.into_iter().map(quoted).collect::<Vec<_>>().join(", ");
            let rule = "no new finalizers can be added if the object is being deleted";
            let detail = format!("{rule}, found new finalizers []string{{{added}}}");
            problems.forbidden(&METADATA.child("finalizers"), detail);
        }
    }
    if metadata["resourceVersion"].is_empty() {
        problems.invalid(&METADATA.child("resourceVersion"), "", "must be specified for an update");
    }
    if metadata["generation"].int() < old["generation"].int() {
        problems.invalid(
            &METADATA.child("generation"),
            metadata["generation"].int(),
            "must not be decremented",
        );
    }
    for field in
        ["name", "namespace", "uid", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"]
    {
        problems.immutable(&METADATA.child(field), &metadata[field], &old[field]);
    }
    validate_attachments(metadata, problems);
}

/// A prefix as it is checked: it may end in a dash, which is replaced along with the letter before it.
fn completed(prefix: &str) -> String {
    let mut letters = prefix.chars();
    match (letters.next_back(), letters.next_back()) {
        (Some('-'), Some(_)) => format!("{}a", letters.as_str()),
        _ => prefix.to_owned(),
    }
}

fn validate_attachments(metadata: &Value, problems: &mut Problems) {
    validate_labels(&metadata["labels"], &METADATA.child("labels"), problems);
    validate_annotations(&metadata["annotations"], &METADATA.child("annotations"), problems);
    validate_owner_references(&metadata["ownerReferences"], &METADATA.child("ownerReferences"), problems);
}

pub fn validate_labels(labels: &Value, path: &Path, problems: &mut Problems) {
    for (key, value) in labels.entries() {
        problems.check(path, key, names::qualified_name);
        problems.check(path, value.text(), names::label_value);
    }
}

pub fn validate_annotations(annotations: &Value, path: &Path, problems: &mut Problems) {
    for (key, _) in annotations.entries() {
        problems.check(path, key, |key| names::qualified_name(&key.to_lowercase()));
    }
    if are_too_large(annotations) {
        problems.too_long(path, ANNOTATIONS_LIMIT);
    }
}

pub(crate) fn are_too_large(annotations: &Value) -> bool {
    annotations.entries().map(|(key, value)| key.len() + value.text().len()).sum::<usize>()
        > ANNOTATIONS_LIMIT
}

/// Checks `matchLabels` and `matchExpressions`. Null is fine.
pub fn validate_label_selector(selector: &Value, path: &Path, problems: &mut Problems) {
    validate_labels(&selector["matchLabels"], &path.child("matchLabels"), problems);
    let expressions = path.child("matchExpressions");
    for (position, expression) in selector["matchExpressions"].items().iter().enumerate() {
        let path = expressions.index(position);
        let values = path.child("values");
        match (expression["operator"].text(), expression["values"].is_empty()) {
            ("In" | "NotIn", true) => {
                problems.required(&values, "must be specified when `operator` is 'In' or 'NotIn'");
            }
            ("Exists" | "DoesNotExist", false) => {
                problems
                    .forbidden(&values, "may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
            }
            ("In" | "NotIn" | "Exists" | "DoesNotExist", _) => {}
            (other, _) => problems.invalid(&path.child("operator"), other, "not a valid selector operator"),
        }
        problems.check(&path.child("key"), expression["key"].text(), names::qualified_name);
        for (position, value) in expression["values"].texts().enumerate() {
            problems.check(&values.index(position), value, names::label_value);
        }
    }
}

pub fn validate_finalizers(finalizers: &Value, path: &Path, problems: &mut Problems) {
    for finalizer in finalizers.texts() {
        problems.check(path, finalizer, names::qualified_name);
    }
    if ["orphan", "foregroundDeletion"].iter().all(|policy| finalizers.texts().any(|name| name == *policy)) {
        problems.invalid(path, finalizers, "finalizer orphan and foregroundDeletion cannot be both set");
    }
}

/// Most built-in kinds also refuse a finalizer that has no domain and is not one of Kubernetes' own.
pub fn validate_finalizer_domain(finalizer: &str, path: &Path, problems: &mut Problems) {
    if !finalizer.contains('/') && !matches!(finalizer, "kubernetes" | "orphan" | "foregroundDeletion") {
        problems.invalid(
            path,
            finalizer,
            "name is neither a standard finalizer name nor is it fully qualified",
        );
    }
}

pub fn validate_owner_references(owners: &Value, path: &Path, problems: &mut Problems) {
    let mut controller = None;
    for (position, owner) in owners.items().iter().enumerate() {
        validate_owner(owner, &if is_worded_as(37) { path.index(position) } else { *path }, problems);
        if owner["controller"].is_true() {
            let this = format!("{}/{}", owner["kind"].text(), owner["name"].text());
            let Some(first) = &controller else {
                controller = Some(this);
                continue;
            };
            let all = owners.items().iter().map(shown_owner).collect::<Vec<_>>().join(",");
            let rule = "Only one reference can have Controller set to true";
            let detail = format!("{rule}. Found \"true\" in references for {first} and {this}");
            problems.add(Reason::Invalid, path, Some(format!("[{all}]")), detail);
            // Each such problem quotes the whole list, so a long list must not repeat it without end.
            if all.len() > ANNOTATIONS_LIMIT / owners.items().len() {
                return;
            }
        }
    }
}

fn validate_owner(owner: &Value, path: &Path, problems: &mut Problems) {
    const EMPTY: &str = "must not be empty";
    let (api_version, is_newer) = (owner["apiVersion"].text(), is_worded_as(37));
    let version = split_api_version(api_version).1;
    if api_version.is_empty() && is_newer {
        problems.required(&path.child("apiVersion"), EMPTY);
    } else if version.is_empty() || version.contains('/') {
        let rule =
            if is_newer { "must be <group>/<version> or <version>" } else { "version must not be empty" };
        problems.invalid(&path.child("apiVersion"), api_version, rule);
    }
    for field in ["kind", "name", "uid"].into_iter().filter(|field| owner[*field].is_empty()) {
        if is_newer {
            problems.required(&path.child(field), EMPTY)
        } else {
            problems.invalid(&path.child(field), "", EMPTY)
        }
    }
    if api_version == "v1" && owner["kind"] == "Event" {
        let rule = "/v1, Kind=Event is disallowed from being an owner";
        problems.add(Reason::Invalid, path, Some(shown_owner(owner)), rule);
    }
}

/// An owner reference with its fields in Go's order.
fn shown_owner(owner: &Value) -> String {
    let texts = ["apiVersion", "kind", "name", "uid"].map(|field| (field, Value::from(owner[field].text())));
    let flags = ["controller", "blockOwnerDeletion"].map(|field| (field, owner[field].clone()));
    let fields = texts.into_iter().chain(flags).filter(|(_, value)| value.is_set());
    format!(
        "{{{}}}",
        fields.map(|(field, value)| format!("\"{field}\":{value}")).collect::<Vec<_>>().join(",")
    )
}

/// Checks a list of `metav1.Condition`.
pub fn validate_conditions(conditions: &Value, path: &Path, problems: &mut Problems) {
    let mut seen = HashSet::new();
    for (position, condition) in conditions.items().iter().enumerate() {
        let path = path.index(position);
        let (condition_type, reason) = (condition["type"].text(), condition["reason"].text());
        if !seen.insert(condition_type) {
            problems.duplicate(&if is_worded_as(37) { path } else { path.child("type") }, condition_type);
        }
        match condition_type {
            "" if is_worded_as(37) => problems.required(&path.child("type"), "is required"),
            _ => problems.check(&path.child("type"), condition_type, names::qualified_name),
        }
        match &condition["status"] {
            status if status.is_empty() && is_worded_as(37) => problems.required(&path.child("status"), ""),
            status => problems.one_of(&path.child("status"), status, &["False", "True", "Unknown"]),
        }
        if condition["observedGeneration"].int() < 0 {
            let rule = "must be greater than or equal to zero";
            problems.invalid(&path.child("observedGeneration"), &condition["observedGeneration"], rule);
        }
        if condition["lastTransitionTime"].is_empty() {
            problems.required(&path.child("lastTransitionTime"), "");
        }
        match reason {
            "" => problems.required(&path.child("reason"), ""),
            _ => problems.check(&path.child("reason"), reason, names::condition_reason),
        }
        for (field, limit) in [("reason", 1 << 10), ("message", 32 << 10)] {
            if condition[field].text().len() > limit {
                problems.too_long(&path.child(field), limit);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_may_end_in_a_dash_and_a_name_may_not() {
        let mut problems = Problems::default();
        validate_create(
            &object! { "generateName" => "a-", "name" => "a-" },
            true,
            names::dns_label,
            &mut problems,
        );
        let fields: Vec<_> = problems.0.iter().map(|problem| problem.field.as_str()).collect();
        assert_eq!(fields, ["metadata.name", "metadata.namespace"]);
    }

    #[test]
    fn a_terminating_object_gains_no_finalizers() {
        let old = object! { "resourceVersion" => "1", "deletionTimestamp" => "2026-01-01T00:00:00Z" };
        let (mut new, mut problems) = (old.clone(), Problems::default());
        new["finalizers"].push("a.io/b");
        validate_update(&new, &old, &mut problems);
        assert!(problems.to_string().ends_with(r#"found new finalizers []string{"a.io/b"}"#), "{problems}");
    }
}
