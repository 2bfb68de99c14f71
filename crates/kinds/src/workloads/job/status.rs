//! Validation of a job's status, which must tell a story that a job controller could have made.

use std::collections::HashSet;

use shakedown_objects::{Feature, Reason, Value, is_worded_as};

use super::{holds, indexes, is_indexed};
use crate::field::Field;

pub(super) fn validate(job: &Field, old: &Value) {
    let status = job.child("status");
    status.non_negative(&["active", "succeeded", "failed", "ready", "terminating"]);
    validate_uncounted(&status.child("uncountedTerminatedPods"));
    validate_outcome(job, &status, old);
    validate_indexes(&status, &job["spec"], &old["status"]);
    if is_finished(job) && status["terminating"].int() > 0 {
        status.child("terminating").invalid("terminating>0 is invalid for finished job");
    }
    if status["ready"].is_set() && status["ready"].int() > status["active"].int() {
        status.child("ready").invalid("cannot set more ready pods than active");
    }
    if holds(job, "SuccessCriteriaMet") {
        exclude(job, "SuccessCriteriaMet", &["Failed", "FailureTarget"]);
    } else if holds(job, "Complete") && job["spec"]["successPolicy"].is_set() {
        refuse_conditions(
            job,
            "cannot set Complete=True for Job with SuccessPolicy unless SuccessCriteriaMet=True",
        );
    }
    validate_progress(job, &status, old);
}

fn is_finished(job: &Value) -> bool {
    holds(job, "Complete") || holds(job, "Failed")
}

fn refuse_conditions(job: &Field, detail: impl std::fmt::Display) {
    job.child("status.conditions").add(Reason::Invalid, None, detail);
}

fn exclude(job: &Field, condition: &str, others: &[&str]) {
    for other in others.iter().filter(|other| holds(job, other)) {
        refuse_conditions(job, format_args!("cannot set {condition}=True and {other}=true conditions"));
    }
}

fn validate_uncounted(pods: &Field) {
    let mut seen = HashSet::new();
    for list in ["succeeded", "failed"] {
        for uid in pods.child(list).each() {
            if uid.is_empty() {
                uid.invalid("must not be empty");
            } else if !seen.insert(uid.text().to_owned()) {
                uid.duplicate(uid.value);
            }
        }
    }
}

fn validate_outcome(job: &Field, status: &Field, old: &Value) {
    let (start, end) = (status.child("startTime"), status.child("completionTime"));
    if holds(job, "Complete") {
        exclude(job, "Complete", &["Failed", "FailureTarget"]);
        if end.is_null() {
            end.required("completionTime is required for Complete jobs");
        }
    } else if end.is_set() {
        end.invalid("cannot set completionTime when there is no Complete=True condition");
    }
    // Times are all in UTC and to the second, so their texts sort as they do.
    if end.is_set() && end.text() < start.text() {
        end.invalid("must be equal to or after `startTime`");
    }
    for (outcome, herald) in [("Failed", "FailureTarget"), ("Complete", "SuccessCriteriaMet")] {
        if holds(job, outcome) && !holds(job, herald) && !(outcome == "Failed" && holds(old, outcome)) {
            refuse_conditions(
                job,
                format_args!("cannot set {outcome}=True condition without the {herald}=true condition"),
            );
        }
    }
    if !is_finished(job) {
        return;
    }
    if status["active"].int() > 0 {
        status.child("active").invalid("active>0 is invalid for finished job");
    }
    let had_nothing_to_do =
        job["spec"]["suspend"].is_true() && job["spec"]["completions"].as_int() == Some(0);
    if start.is_null() && !had_nothing_to_do {
        start.required("startTime is required for finished job");
    }
    let uncounted = status.child("uncountedTerminatedPods");
    if !uncounted.is_empty() {
        uncounted.invalid_struct("UncountedPods", "must be empty for finished job");
    }
}

/// Lists that have not changed are let be, since `completions` may have shrunk under them.
fn validate_indexes(status: &Field, spec: &Value, old: &Value) {
    let changed = |name: &str| status[name] != old[name];
    let [completed, failed] = ["completedIndexes", "failedIndexes"].map(|name| {
        let parsed = indexes::parse(status[name].text(), spec["completions"].int());
        let applies = spec["completions"].is_set()
            && (name == "completedIndexes" || spec["backoffLimitPerIndex"].is_set());
        if let (Err(cause), true) = (&parsed, applies && changed(name)) {
            status.child(name).invalid(format_args!("error parsing {name}: {cause}"));
        }
        parsed.unwrap_or_default()
    });
    if !status["completedIndexes"].is_empty() && !is_indexed(spec) {
        status
            .child("completedIndexes")
            .invalid("cannot set non-empty completedIndexes when non-indexed completion mode");
    }
    let failures = status.child("failedIndexes");
    if failures.is_set() && spec["backoffLimitPerIndex"].is_null() {
        failures.invalid("cannot set non-null failedIndexes when backoffLimitPerIndex is null");
    }
    if let Some(index) = indexes::overlap(&completed, &failed) {
        failures.invalid(format_args!("failedIndexes and completedIndexes overlap at index: {index}"));
    }
}

fn validate_progress(job: &Field, status: &Field, old_job: &Value) {
    let (spec, old) = (&job["spec"], &old_job["status"]);
    let was_lost = |condition: &&str| holds(old_job, condition) && !holds(job, condition);
    for condition in ["Failed", "Complete", "FailureTarget"].into_iter().filter(was_lost) {
        refuse_conditions(job, format_args!("cannot disable the terminal {condition}=True condition"));
    }
    let is_elastic = is_indexed(spec) && spec["completions"] == spec["parallelism"];
    for counter in ["failed", "succeeded"] {
        if status[counter].int() < old[counter].int() && !(is_elastic && counter == "succeeded") {
            status.child(counter).invalid_number(format_args!("cannot decrease the {counter} counter"));
        }
    }
    if old["completionTime"].is_set() && status["completionTime"].is_set() {
        status.child("completionTime").immutable(&old["completionTime"]);
    }
    let resumes = holds(old_job, "Suspended") && job.condition("Suspended")["status"] == "False";
    let may_move = spec["suspend"].is_true() || resumes && Feature::JobsStartAgain.is_on();
    let start = status.child("startTime");
    if old["startTime"].is_set() && *start != old["startTime"] && !may_move {
        if is_worded_as(36) {
            start.invalid_as(start.value, "field is immutable for unsuspended job once set");
        } else {
            start.required("startTime cannot be removed for unsuspended job");
        }
    }
    if was_lost(&"SuccessCriteriaMet") {
        refuse_conditions(job, "cannot disable the SuccessCriteriaMet=True condition");
    }
}
