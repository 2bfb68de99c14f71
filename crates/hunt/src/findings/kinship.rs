//! Which findings with different ids show one bug.

use std::sync::LazyLock;

use regex::Regex;

use super::finding::Finding;
use crate::model::violation::Violation;
use crate::plan::{Fault, Plan};

/// Whether `finding` tells nothing that the simpler `known` does not.
pub(super) fn repeats(finding: &Finding, known: &Finding) -> bool {
    has_the_cause_of(&finding.plan, &known.plan) || symptom(&finding.violation) == symptom(&known.violation)
}

fn has_the_cause_of(Plan(own): &Plan, Plan(known): &Plan) -> bool {
    !known.is_empty() && known.iter().all(|fault| own.iter().any(|it| it == fault || is_like(it, fault)))
}

/// The same code handles a request in every step, and for every replica.
fn is_like(one: &Fault, other: &Fault) -> bool {
    let place = |fault: &Fault| {
        let trigger = fault.at.trigger()?;
        let name = trigger.name.as_ref()?.replace(|it: char| it.is_ascii_digit(), "");
        Some((trigger.request.clone(), name, trigger.edit.as_ref().map(|it| it.field.clone())))
    };
    let is_the_same_blow = one.kind == other.kind
        && one.through_step.is_some() == other.through_step.is_some()
        || one.hides_a_write() && other.hides_a_write();
    is_the_same_blow && place(one).is_some() && place(one) == place(other)
}

fn symptom(Violation { check, id, summary, details, .. }: &Violation) -> String {
    static POSITION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\[[0-9]+\]$").expect("the pattern is valid"));
    match (check.as_str(), id.split_once(" status.")) {
        // One write carries a whole status.
        ("lost-update", Some((object, _))) => format!("{object} status"),
        // The rule and why it is false, which may be the same for a later step.
        ("stuck", _) if details.len() > 2 => details[..2].concat(),
        // One helper copies the labels and annotations of every child.
        ("unapplied-change", _) if id.ends_with(" metadata") => summary.clone(),
        _ if id.contains(" status.") => POSITION.replace(id, "[]").into_owned(),
        _ => id.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(fault: &str, step: usize, verb: &str, name: &str) -> Plan {
        let at = serde_json::json!({ "after_step": step, "actor": "c", "verb": verb, "resource": "pods", "name": name, "skip": 0 });
        serde_json::from_str(&format!(r#"[{{"fault": {fault}, "at": {at}}}]"#)).unwrap()
    }

    #[test]
    fn a_fault_at_a_like_request_is_the_same_cause() {
        let known = plan(r#""lost-reply""#, 1, "create", "db-0");
        let is_alike = |fault, verb, name| has_the_cause_of(&plan(fault, 3, verb, name), &known);
        assert!(is_alike(r#""lost-reply""#, "create", "db-1"));
        assert!(is_alike(r#""late-write""#, "create", "db-0"));
        assert!(!is_alike(r#"{"error": 500}"#, "create", "db-0"));
        assert!(!is_alike(r#""lost-reply""#, "delete", "db-0"));
        assert!(!is_alike(r#""lost-reply""#, "create", "web-0"));
        assert!(!has_the_cause_of(&known, &Plan::default()));
    }

    #[test]
    fn one_symptom_may_show_in_several_places() {
        let count = |check: &str, subjects: [&str; 3]| {
            let symptoms =
                subjects.map(|it| symptom(&Violation::new(check, it, "wrong".to_owned(), Vec::new())));
            std::collections::BTreeSet::from(symptoms).len()
        };
        assert_eq!(count("lost-update", ["c A/* status.ready", "c A/* status.size", "c A/* spec.size"]), 2);
        assert_eq!(count("end-state", ["A/* status.nodes[1]", "A/* status.nodes[2]", "A/* status.size"]), 2);
        assert_eq!(count("unapplied-change", ["A/* metadata", "B/* metadata", "B/* spec.size"]), 2);
        let stuck = |step: &str, why: &str| {
            let details = ["is ready", why, step].map(String::from).into();
            symptom(&Violation::new("stuck", step, String::new(), details))
        };
        assert_eq!(stuck("at step 3", "no status"), stuck("at step 6", "no status"));
        assert_ne!(stuck("at step 3", "no status"), stuck("at step 6", "failed"));
    }
}
