//! Starts a CronJob's Jobs on time, and trims its history.

use std::sync::Arc;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use shakedown_kinds::workloads::schedule::{Schedule, time_zone};
use shakedown_objects::{Value, format_time, list, object};

use super::job::ending;
use crate::children::{controller_reference, object_reference};
use crate::runtime::{Api, CRON_JOBS, Cache, JOBS, Key, Queue, Result, Tolerate, controller_of};
use crate::time::{time_left, time_of};

struct Controller {
    api: Api,
    cron_jobs: Arc<Cache>,
    jobs: Arc<Cache>,
    queue: Queue,
}

pub(super) async fn run(api: Api) {
    let (cron_jobs, jobs, queue) = (api.cache(&CRON_JOBS), api.cache(&JOBS), Queue::new());
    let pending = queue.clone();
    cron_jobs.on_each(move |cron_job| pending.add(Key::of(cron_job)));
    let pending = queue.clone();
    jobs.on_each(move |job| {
        if controller_of(job).kind() == CRON_JOBS.kind {
            pending.add(Key::new(job.namespace(), controller_of(job)["name"].text()));
        }
    });
    let controller = Controller { api, cron_jobs, jobs, queue };
    controller.queue.work(&controller.api, |key| controller.sync(key)).await;
}

impl Controller {
    async fn sync(&self, key: Key) -> Result {
        let Some(stored) = self.cron_jobs.get(&key) else { return Ok(()) };
        let (mut cron_job, jobs) = (stored.clone(), self.jobs.controlled_by(&stored));
        let mut active = self.running(&stored);
        let successes = jobs
            .iter()
            .map(|job| job.at("status.completionTime"))
            .chain([stored.at("status.lastSuccessfulTime")]);
        cron_job["status"].set("lastSuccessfulTime", successes.filter_map(time_of).max().map(format_time));

        let started = self.start_if_due(&mut cron_job, &mut active).await;
        cron_job["status"].set("active", (!active.is_empty()).then_some(active));
        if cron_job != stored {
            self.api.update_part(&CRON_JOBS, "status", &cron_job).await?;
        }
        for (end, limit) in [("Complete", "successfulJobsHistoryLimit"), ("Failed", "failedJobsHistoryLimit")]
        {
            let mut history = jobs.clone();
            history.retain(|job| job.condition(end)["status"] == "True" && !job.is_being_deleted());
            history.sort_by_key(|job| time_of(job.at("status.startTime")));
            history.truncate(history.len().saturating_sub(stored["spec"][limit].int() as usize));
            for job in history {
                self.delete(&job).await?;
            }
        }
        started
    }

    fn job(&self, reference: &Value) -> Option<Value> {
        let key = Key::new(reference["namespace"].text(), reference["name"].text());
        self.jobs.get(&key).filter(|job| reference["uid"] == job.uid())
    }

    fn running(&self, cron_job: &Value) -> Vec<Value> {
        let mut references = cron_job.at("status.active").items().to_vec();
        references.retain(|reference| self.job(reference).is_some_and(|job| ending(&job).is_none()));
        references
    }

    async fn start_if_due(&self, cron_job: &mut Value, active: &mut Vec<Value>) -> Result {
        let Some(timetable) = Timetable::of(cron_job) else { return Ok(()) };
        let now = shakedown_clock::now();
        let due = timetable.latest(now);
        let next = timetable.next(due.unwrap_or(timetable.since));
        if let Some(wait) = next.map(|next| time_left(next, 0).unwrap_or_default()) {
            self.queue.add_after(Key::of(cron_job), wait);
        }
        let policy = cron_job.at("spec.concurrencyPolicy");
        let Some(due) = due.filter(|_| policy != "Forbid" || active.is_empty()) else { return Ok(()) };
        if policy == "Replace" {
            for job in active.iter().filter_map(|reference| self.job(reference)).collect::<Vec<_>>() {
                self.delete(&job).await?;
            }
            active.clear();
        }

        let wanted = job_for(cron_job, due, &timetable.zone);
        // It exists already if the status that followed its creation was not stored.
        let job = match self.jobs.get(&Key::of(&wanted)) {
            Some(job) if controller_of(&job)["uid"] != cron_job.uid() => return Ok(()),
            Some(job) => job,
            None => self.api.create(&JOBS, &wanted).await?,
        };
        if active.iter().all(|reference| reference["uid"] != job.uid()) {
            active.push(object_reference(&job));
        }
        cron_job["status"].set("lastScheduleTime", format_time(due));
        Ok(())
    }

    async fn delete(&self, job: &Value) -> Result {
        self.api
            .delete(&JOBS, job, object! { "propagationPolicy" => "Background" })
            .await
            .tolerate(&[404])
            .map(drop)
    }
}

fn job_for(cron_job: &Value, due: Timestamp, zone: &TimeZone) -> Value {
    let template = cron_job.at("spec.jobTemplate");
    let mut metadata = object! {
        "namespace" => cron_job.namespace(),
        "name" => format!("{}-{}", cron_job.name(), due.as_second() / 60),
        "labels" => template.labels(),
        "annotations" => template.annotations(),
        "ownerReferences" => list![controller_reference(cron_job)],
    };
    let local = due.display_with_offset(zone.to_offset(due)).to_string().replace("+00:00", "Z");
    metadata["annotations"].set("batch.kubernetes.io/cronjob-scheduled-timestamp", local);
    object! { "metadata" => metadata, "spec" => &template["spec"] }
}

struct Timetable {
    schedule: Schedule,
    zone: TimeZone,
    /// Times up to this one have been served, or are past their deadline.
    since: Timestamp,
}

impl Timetable {
    /// A CronJob that is suspended or being deleted has none.
    fn of(cron_job: &Value) -> Option<Self> {
        let spec = &cron_job["spec"];
        let served = time_of(cron_job.at("status.lastScheduleTime"))
            .or(time_of(cron_job.at("metadata.creationTimestamp")));
        let deadline = spec["startingDeadlineSeconds"].as_int().map(SignedDuration::from_secs);
        let timetable = Timetable {
            schedule: spec["schedule"].text().parse().ok()?,
            zone: spec["timeZone"].as_str().map_or(Ok(TimeZone::UTC), time_zone).ok()?,
            since: served
                .max(deadline.and_then(|deadline| shakedown_clock::now().checked_sub(deadline).ok()))?,
        };
        (!spec["suspend"].is_true() && !cron_job.is_being_deleted()).then_some(timetable)
    }

    fn next(&self, after: Timestamp) -> Option<Timestamp> {
        self.schedule.next(after, &self.zone)
    }

    /// Of the times that have been missed, only the latest is made up for.
    fn latest(&self, now: Timestamp) -> Option<Timestamp> {
        let next_due = |after: &Timestamp| self.next(*after).filter(|time| *time <= now);
        let first = next_due(&self.since)?;
        if let Schedule::Every(period) = self.schedule {
            let late = (now.as_second() - first.as_second()) % period.as_secs().max(1);
            return Timestamp::from_second(now.as_second() - late).ok();
        }
        // Looks back twice as far each time, since years may have been missed.
        let starts =
            (0..32).map_while(|doublings| now.checked_sub(SignedDuration::from_mins(1 << doublings)).ok());
        let recent = starts.take_while(|start| *start > first).find_map(|start| next_due(&start));
        std::iter::successors(recent.or(Some(first)), next_due).last()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_latest_missed_time_is_due() {
        let latest = |schedule: &str, since: &str| {
            let timetable = Timetable {
                schedule: schedule.parse().unwrap(),
                zone: TimeZone::UTC,
                since: since.parse().unwrap(),
            };
            timetable.latest("2025-03-05T10:17:30Z".parse().unwrap()).map(format_time)
        };
        assert_eq!(latest("*/5 * * * *", "1990-01-01T00:00:00Z").unwrap(), "2025-03-05T10:15:00Z");
        assert_eq!(latest("0 9 * * mon", "2025-01-01T00:00:00Z").unwrap(), "2025-03-03T09:00:00Z");
        assert_eq!(latest("@every 1h", "2025-03-01T00:20:00Z").unwrap(), "2025-03-05T09:20:00Z");
        assert_eq!(latest("*/5 * * * *", "2025-03-05T10:15:00Z"), None);
    }
}
