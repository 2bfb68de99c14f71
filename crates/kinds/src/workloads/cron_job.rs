//! CronJob.

use shakedown_objects::{Problems, Reason, Value, list};

use super::schedule::{self, Schedule};
use super::{job, pod, template};
use crate::field::{Field, inspect};
use crate::table::{self, Column, or_none};
use crate::{Strategy, Traits};

/// Leaves room in a label's value for the suffix that tells a cron job's jobs apart.
const MAX_NAME_LENGTH: usize = 52;

pub(super) struct CronJob;

impl Strategy for CronJob {
    fn traits(&self) -> Traits {
        template::GENERATIONAL
    }

    fn default(&self, cron_job: &mut Value) {
        let spec = &mut cron_job["spec"];
        spec.set_default("concurrencyPolicy", "Allow");
        spec.set_default("suspend", false);
        spec.set_default("successfulJobsHistoryLimit", 3);
        spec.set_default("failedJobsHistoryLimit", 1);
        job::default_common(&mut spec["jobTemplate"]["spec"]);
    }

    fn prepare_create(&self, cron_job: &mut Value) {
        cron_job.at_mut("spec.jobTemplate.spec.template.spec").into_iter().for_each(pod::drop_disabled);
    }

    fn prepare_update(&self, cron_job: &mut Value, _old: &Value) {
        self.prepare_create(cron_job);
    }

    fn changes_generation(&self, cron_job: &Value, old: &Value) -> bool {
        template::changes_spec(cron_job, old)
    }

    fn validate_create(&self, cron_job: &Value, problems: &mut Problems) {
        inspect(cron_job, problems, |cron_job| {
            validate_spec(&cron_job.child("spec"));
            if cron_job.name().len() > MAX_NAME_LENGTH {
                cron_job
                    .child("metadata.name")
                    .invalid(format_args!("must be no more than {MAX_NAME_LENGTH} characters"));
            }
        });
    }

    fn warnings(&self, cron_job: &Value, old: Option<&Value>) -> Vec<String> {
        let mut warnings = template::warnings(cron_job, old, "spec.jobTemplate.spec.template");
        if template::is_new_generation(cron_job, old) {
            warnings.extend(job::size_warning(cron_job.at("spec.jobTemplate.spec"), "spec.jobTemplate.spec"));
        }
        warnings
    }

    fn columns(&self) -> Vec<Column> {
        let [schedule, zone, last] = ["Schedule", "Timezone", "Last Schedule"].map(Column::text);
        let suspend = Column::typed("Suspend", "boolean", "");
        template::columns([schedule, zone, suspend, Column::integer("Active"), last, Column::AGE])
    }

    fn cells(&self, cron_job: &Value) -> Value {
        let (spec, status) = (&cron_job["spec"], &cron_job["status"]);
        let cells = list![
            cron_job.name(),
            spec["schedule"].text(),
            or_none(spec["timeZone"].text()),
            if spec["suspend"].is_true() { "True" } else { "False" },
            status["active"].items().len(),
            status.get("lastScheduleTime").map_or("<none>".to_owned(), table::since),
            table::age(cron_job),
        ];
        template::row(cells, &spec["jobTemplate"]["spec"])
    }
}

fn validate_spec(spec: &Field) {
    let times = spec.child("schedule");
    if times.require() {
        if let Err(cause) = times.text().parse::<Schedule>() {
            times.invalid(cause);
        }
        if times.text().contains("TZ") {
            times.invalid("cannot use TZ or CRON_TZ in schedule, use timeZone field instead");
        }
    }
    spec.non_negative(&["startingDeadlineSeconds"]);
    spec.child("timeZone").check_if_set(|name| match name {
        "" => vec!["timeZone must be nil or non-empty string".to_owned()],
        _ if name.eq_ignore_ascii_case("Local") => {
            vec![
                "timeZone must be an explicit time zone as defined in https://www.iana.org/time-zones"
                    .to_owned(),
            ]
        }
        _ => schedule::time_zone(name).err().into_iter().collect(),
    });
    spec.child("concurrencyPolicy").one_of(&["Allow", "Forbid", "Replace"]);
    let job = spec.child("jobTemplate.spec");
    job::validate_common(&job);
    if let Some(selector) = job.optional("selector") {
        selector.invalid_struct("LabelSelector", "`selector` will be auto-generated");
    }
    if job["manualSelector"].is_true() {
        job.child("manualSelector").add(
            Reason::NotSupported,
            Some("true".into()),
            r#"supported values: "nil", "false""#,
        );
    }
    spec.non_negative(&["successfulJobsHistoryLimit", "failedJobsHistoryLimit"]);
}
