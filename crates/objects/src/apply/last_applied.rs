//! The way from kubectl's client-side apply, which keeps its configuration in an annotation.

use super::check::{Duplicates, check};
use super::compare::compare;
use super::field_set::FieldSet;
use super::fields::claimed;
use super::node::Node;
use super::step::go_json;
use crate::{Value, json};

/// The only manager that gets this treatment.
pub(super) const MANAGER: &str = "kubectl";

const ANNOTATION: &str = "kubectl.kubernetes.io/last-applied-configuration";
const MAX_ANNOTATION_BYTES: usize = 256 * 1024;

/// The fields that still hold what kubectl last applied. It may take them from anyone without force.
pub(super) fn still_as_applied(live: &Value, node: Node) -> Option<FieldSet> {
    let last = json::parse(live.annotations()[ANNOTATION].text().as_bytes()).ok()?;
    (last.api_version() == live.api_version() && last.kind() == live.kind()).then_some(())?;
    check(&last, node, Duplicates::Refused).and(check(live, node, Duplicates::Refused)).ok()?;
    let changes = compare(Some(&last), Some(live), node)?;
    Some(claimed(&last, node).difference(&changes.written).difference(&changes.removed))
}

/// Keeps an existing annotation up to date, so that client-side apply can take over again.
pub(super) fn refresh(object: &mut Value, configuration: &Value) {
    if object.annotations()[ANNOTATION].is_empty() {
        return;
    }
    let mut configuration = configuration.clone();
    if let Some(annotations) = configuration.at_mut("metadata.annotations") {
        annotations.remove(ANNOTATION);
    }
    let annotations = &mut object["metadata"]["annotations"];
    annotations.set(ANNOTATION, go_json(&configuration) + "\n");
    if annotations.entries().map(|(key, text)| key.len() + text.text().len()).sum::<usize>()
        > MAX_ANNOTATION_BYTES
    {
        annotations.remove(ANNOTATION);
    }
}
