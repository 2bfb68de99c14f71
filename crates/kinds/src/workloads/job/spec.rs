//! Validation of a job's spec, and of changes to it.

use shakedown_objects::selector::LabelSelector;
use shakedown_objects::{Feature, Value, metadata, names};

use super::{generated_labels, holds, is_indexed, policies};
use crate::field::Field;
use crate::workloads::{pod, same, template};

/// The indexes that a status can list however they are scattered.
const MAX_TRACKED: i64 = 100_000;
/// The limit on parallelism and on failed indexes in a job with more completions than can be tracked.
const MAX_IN_HUGE_JOB: i64 = 10_000;

pub(super) fn validate(job: &Field, old: Option<&Value>) {
    validate_generated_selector(job, old);
    let spec = job.child("spec");
    validate_with_selector(&spec);
    let completions = spec["completions"].int();
    if is_indexed(&spec) && completions > 0 {
        let last_host = format!("{}-{}", job.name(), completions - 1);
        if !names::dns_label(&last_host).is_empty() {
            job.child("metadata.name")
                .invalid(format_args!("will not able to create pod with invalid DNS label: {last_host}"));
        }
    }
}

fn validate_generated_selector(job: &Field, old: Option<&Value>) {
    let selector = job.child("spec.selector");
    if job["spec"]["manualSelector"].is_true() || selector.is_null() {
        return;
    }
    let labels = job.child("spec.template.metadata.labels");
    // A job that has got by without the labels' new names may go on doing so.
    let is_due = |key: &str| {
        !key.contains('/') || old.is_none_or(|old| old["spec"]["template"].labels()[key].is_set())
    };
    for (key, expected) in generated_labels(job).into_iter().filter(|(key, _)| is_due(key)) {
        match labels.key(key) {
            label if label.is_null() => label.required(format_args!("must be '{expected}'")),
            label if *label != expected => {
                label.invalid_as(labels.value, format_args!("must be '{expected}'"))
            }
            _ => {}
        }
    }
    let generated = Value::Map(generated_labels(job).into_iter().collect());
    if LabelSelector::from_value(&selector).is_ok_and(|selector| !selector.matches(&generated)) {
        selector.invalid_struct("LabelSelector", "`selector` not auto-generated");
    }
}

fn validate_with_selector(spec: &Field) {
    validate_common(spec);
    let selector = spec.child("selector");
    if selector.is_null() {
        selector.required("");
    }
    selector.apply(metadata::validate_label_selector);
    template::validate_match(&selector, &spec.child("template"));
}

/// What holds for a job and for a cron job's template of one.
pub(in crate::workloads) fn validate_common(spec: &Field) {
    spec.non_negative(&[
        "parallelism",
        "completions",
        "activeDeadlineSeconds",
        "backoffLimit",
        "ttlSecondsAfterFinished",
        "backoffLimitPerIndex",
        "maxFailedIndexes",
    ]);
    if spec["maxFailedIndexes"].is_set() && spec["backoffLimitPerIndex"].is_null() {
        spec.child("backoffLimitPerIndex").required("when maxFailedIndexes is specified");
    }
    if let Some(manager) = spec.optional("managedBy") {
        validate_manager(&manager);
    }
    spec.child("completionMode").one_of_if_set(&["NonIndexed", "Indexed"]);
    if is_indexed(spec) {
        validate_indexed(spec);
    } else if spec["completionMode"].as_str().is_none_or(|mode| mode == "NonIndexed") {
        for limit in
            ["backoffLimitPerIndex", "maxFailedIndexes"].iter().filter_map(|name| spec.optional(name))
        {
            limit.invalid("requires indexed completion mode");
        }
    }
    let failure_policy = spec.child("podFailurePolicy");
    policies::validate_failure(&failure_policy, spec);
    match spec.optional("successPolicy") {
        Some(policy) if is_indexed(spec) => policies::validate_success(&policy, spec["completions"].int()),
        Some(policy) => policy.invalid_struct("SuccessPolicy", "requires indexed completion mode"),
        None => {}
    }
    let replacements = ["Failed", "TerminatingOrFailed"];
    spec.child("podReplacementPolicy").one_of_if_set(if failure_policy.is_set() {
        &replacements[..1]
    } else {
        &replacements
    });

    pod::validate_template(&spec.child("template"));
    let restart = spec.child("template.spec.restartPolicy");
    match restart.text() {
        "Always" => restart.required(r#"valid values: "OnFailure", "Never""#),
        "OnFailure" if failure_policy.is_set() => {
            restart.invalid(r#"only "Never" is supported when podFailurePolicy is specified"#);
        }
        _ => restart.one_of(&["OnFailure", "Never"]),
    }
}

fn validate_manager(manager: &Field) {
    manager.require_domain_path();
    manager.too_long(63);
}

fn validate_indexed(spec: &Field) {
    let [completions, parallelism, failures] =
        ["completions", "parallelism", "maxFailedIndexes"].map(|name| spec.child(name));
    let at_most = |count: &Field, limit: i64, when: &str| {
        if count.int() > limit {
            count.invalid(format_args!("must be less than or equal to {limit}{when}"));
        }
    };
    if completions.is_null() {
        completions.required("when completion mode is Indexed");
    }
    at_most(&parallelism, MAX_TRACKED, " when completion mode is Indexed");
    if completions.is_set() && failures.is_set() && failures.int() > completions.int() {
        failures.invalid("must be less than or equal to completions");
    }
    at_most(&failures, MAX_TRACKED, "");
    if completions.int() > MAX_TRACKED && spec["backoffLimitPerIndex"].is_set() {
        if failures.is_null() {
            failures.required(format_args!("must be specified when completions is above {MAX_TRACKED}"));
        }
        let when = format!(" when completions are above {MAX_TRACKED} and used with backoff limit per index");
        at_most(&parallelism, MAX_IN_HUGE_JOB, &when);
        at_most(&failures, MAX_IN_HUGE_JOB, &when);
    }
}

pub(in crate::workloads) fn size_warning(spec: &Value, path: &str) -> Option<String> {
    let is_huge = is_indexed(spec)
        && spec["completions"].int() > MAX_TRACKED
        && spec["parallelism"].int() > MAX_IN_HUGE_JOB;
    is_huge.then(|| {
        format!(
            "{path}: In Indexed Jobs with a number of completions higher than 10^5 and a parallelism higher than 10^4, \
             Kubernetes might not be able to track completedIndexes when a big number of indexes fail"
        )
    })
}

pub(super) fn validate_update(spec: &Field, old_job: &Value) {
    let old = &old_job["spec"];
    // The real server makes these checks a second time, and reports both rounds.
    validate_with_selector(spec);
    let completions = spec.child("completions");
    if !is_indexed(spec) {
        completions.immutable(&old["completions"]);
    } else if completions.is_set()
        && *completions != old["completions"]
        && *completions != spec["parallelism"]
    {
        completions.invalid("can only be modified in tandem with spec.parallelism");
    }
    let awaits_start = old["suspend"].is_true() && old_job["status"]["startTime"].is_null();
    let is_idle = old_job["status"]["active"].int() == 0
        && (awaits_start || old["suspend"].is_true() && holds(old_job, "Suspended"));
    let fixed = [
        ("selector", "LabelSelector"),
        ("template", "PodTemplateSpec"),
        ("completionMode", ""),
        ("podFailurePolicy", "PodFailurePolicy"),
        ("backoffLimitPerIndex", ""),
        ("managedBy", ""),
        ("successPolicy", "SuccessPolicy"),
    ];
    for (name, type_name) in fixed {
        let mut value = spec[name].clone();
        if name == "template"
            && Feature::MutableSchedulingDirectivesForSuspendedJobs.choose(is_idle, awaits_start)
        {
            restore_scheduling(&mut value, &old[name]);
        }
        if name == "template" && is_idle && Feature::MutablePodResourcesForSuspendedJobs.is_on() {
            restore_resources(&mut value["spec"], &old[name]["spec"]);
            if !same(&value["spec"], &old[name]["spec"]) {
                spec.child("template.spec").invalid_struct("PodSpec", "field is immutable");
            }
            continue;
        }
        if !same(&value, &old[name]) {
            spec.child(name).invalid_struct(type_name, "field is immutable");
        }
    }
}

/// Undoes the changes that a queue may make to the template of a job that has not started.
fn restore_scheduling(template: &mut Value, old: &Value) {
    pod::restore_node_choice(&mut template["spec"], &old["spec"]);
    for (part, key) in [
        ("spec", "tolerations"),
        ("spec", "schedulingGates"),
        ("metadata", "labels"),
        ("metadata", "annotations"),
    ] {
        template[part].set(key, &old[part][key]);
    }
}

fn restore_resources(spec: &mut Value, old: &Value) {
    for list in ["containers", "initContainers"] {
        for (container, old) in spec.each_mut(list).iter_mut().zip(old[list].items()) {
            container.set("resources", &old["resources"]);
        }
    }
}
