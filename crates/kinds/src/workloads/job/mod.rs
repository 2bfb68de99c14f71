//! Job.

mod indexes;
mod policies;
mod spec;
mod status;

use shakedown_objects::{Problems, Value, is_worded_as, list};

pub(super) use self::spec::{size_warning, validate_common};
use super::template;
use crate::field::inspect;
use crate::table::{self, Column};
use crate::{Strategy, Traits, gated};

const UID_LABEL: &str = "batch.kubernetes.io/controller-uid";

/// The labels that a job gives its pods, under their old names and their new ones.
fn generated_labels(job: &Value) -> [(&'static str, &str); 4] {
    [
        ("controller-uid", job.uid()),
        ("job-name", job.name()),
        (UID_LABEL, job.uid()),
        ("batch.kubernetes.io/job-name", job.name()),
    ]
}

fn is_indexed(spec: &Value) -> bool {
    spec["completionMode"] == "Indexed"
}

fn holds(job: &Value, condition: &str) -> bool {
    job["status"]["conditions"]
        .items()
        .iter()
        .any(|entry| entry["type"] == condition && entry["status"] == "True")
}

/// The defaults that a job shares with a cron job's template of one.
pub(super) fn default_common(spec: &mut Value) {
    template::default(&mut spec["template"]);
    for rule in spec.each_mut("podFailurePolicy.rules") {
        for pattern in
            rule.each_mut("onPodConditions").iter_mut().filter(|pattern| pattern["status"].is_empty())
        {
            pattern.set("status", "True");
        }
    }
}

pub(super) struct Job;

impl Strategy for Job {
    fn traits(&self) -> Traits {
        Traits { orphans_by_default: true, ..template::GENERATIONAL }
    }

    fn default(&self, job: &mut Value) {
        let spec = &mut job["spec"];
        if spec["parallelism"].is_null() {
            spec.set("parallelism", 1);
            spec.set_default("completions", 1);
        }
        spec.set_default("backoffLimit", if spec["backoffLimitPerIndex"].is_set() { i32::MAX } else { 6 });
        spec.set_default("completionMode", "NonIndexed");
        spec.set_default("suspend", false);
        spec.set_default("manualSelector", false);
        spec.set_default(
            "podReplacementPolicy",
            if spec["podFailurePolicy"].is_set() { "Failed" } else { "TerminatingOrFailed" },
        );
        default_common(spec);
        self.to_served(job);
    }

    /// A job without labels shows those of its template, however it came to be stored so.
    fn to_served(&self, job: &mut Value) {
        if job.labels().is_null() {
            let labels = job["spec"]["template"].labels().clone();
            job["metadata"].set("labels", labels);
        }
    }

    fn prepare_create(&self, job: &mut Value) {
        self.prepare_update(job, &Value::Null);
        if job["spec"]["manualSelector"].is_true() {
            return;
        }
        // A job whose labels are a default shares them with its template, additions included.
        let borrowed = job.labels().as_map().zip(job["spec"]["template"].labels().as_map());
        let follows_template = borrowed.is_some_and(|(own, pods)| own.is_shared_with(pods));
        let identity = job.clone();
        let labels = &mut job["spec"]["template"]["metadata"]["labels"];
        generated_labels(&identity).into_iter().for_each(|(key, value)| labels.set_default(key, value));
        if follows_template {
            job["metadata"]["labels"] = labels.clone();
        }
        job["spec"]["selector"]["matchLabels"].set_default(UID_LABEL, identity.uid());
    }

    fn prepare_update(&self, job: &mut Value, _old: &Value) {
        template::prepare(job);
        gated::drop(job, &[("spec.scheduling", None)]);
    }

    fn changes_generation(&self, job: &Value, old: &Value) -> bool {
        template::changes_spec(job, old)
    }

    fn validate_create(&self, job: &Value, problems: &mut Problems) {
        inspect(job, problems, |job| spec::validate(job, None));
    }

    fn validate_update(&self, job: &Value, old: &Value, problems: &mut Problems) {
        inspect(job, problems, |job| {
            if !is_worded_as(37) {
                spec::validate(job, Some(old));
            }
            spec::validate_update(&job.child("spec"), old);
        });
    }

    fn validate_subresource(&self, _subresource: &str, job: &Value, old: &Value, problems: &mut Problems) {
        inspect(job, problems, |job| status::validate(job, old));
    }

    fn warnings(&self, job: &Value, old: Option<&Value>) -> Vec<String> {
        let mut warnings = template::warnings(job, old, "spec.template");
        if template::is_new_generation(job, old) {
            warnings.extend(size_warning(&job["spec"], "spec"));
        }
        warnings
    }

    fn selectable(&self, job: &Value, field: &str) -> Option<String> {
        (field == "status.successful").then(|| job["status"]["succeeded"].int().to_string())
    }

    fn columns(&self) -> Vec<Column> {
        template::columns(["Status", "Completions", "Duration", "Age"].map(Column::text))
    }

    fn cells(&self, job: &Value) -> Value {
        let (spec, status) = (&job["spec"], &job["status"]);
        let first_of =
            |conditions: &[&'static str]| conditions.iter().copied().find(|condition| holds(job, condition));
        let state = first_of(&["Complete", "Failed"])
            .or(job.is_being_deleted().then_some("Terminating"))
            .or(first_of(&["Suspended", "FailureTarget", "SuccessCriteriaMet"]))
            .unwrap_or("Running");
        let goal = match (spec["completions"].as_int(), spec["parallelism"].int()) {
            (Some(completions), _) => completions.to_string(),
            (None, parallelism @ 2..) => format!("1 of {parallelism}"),
            (None, _) => "1".to_owned(),
        };
        let [start, end] =
            ["startTime", "completionTime"].map(|time| status[time].text().parse::<jiff::Timestamp>());
        let duration =
            start.map(|start| end.unwrap_or_else(|_| shakedown_clock::now()).duration_since(start).as_secs());
        let (progress, duration) =
            (format!("{}/{goal}", status["succeeded"].int()), duration.map(table::duration));
        template::row(list![job.name(), state, progress, duration.unwrap_or_default(), table::age(job)], spec)
    }
}
