//! What happens only when the cluster's clock has moved on.

use shakedown_cluster::{Outcome, PodRule};

use super::{JOBS, job};
use crate::support::{Bench, PODS, is_ready};

const CRON_JOBS: &str = "/apis/batch/v1/namespaces/default/cronjobs";

async fn with_pods_that(outcome: Outcome) -> Bench {
    let bench = Bench::start().await;
    bench.cluster.pods().add(PodRule { outcome: Some(outcome), ..PodRule::default() });
    bench
}

#[tokio::test(start_paused = true)]
async fn a_job_backs_off_for_ten_seconds_and_then_twice_as_long_each_time() {
    let bench = with_pods_that(Outcome::Fail).await;
    bench.create(JOBS, &job("work", "backoffLimit: 3")).await;
    for (pods, pause) in [(1, 10.0), (2, 20.0), (3, 40.0)] {
        bench.advance(pause - 3.0).await;
        assert_eq!(bench.list(PODS).await.len(), pods);
        bench.advance(3.0).await;
        assert_eq!(bench.list(PODS).await.len(), pods + 1);
    }
    assert_eq!(bench.get(JOBS, "work").await.condition("Failed")["reason"], "BackoffLimitExceeded");
}

#[tokio::test(start_paused = true)]
async fn a_job_fails_at_its_deadline_and_goes_after_its_time_to_live() {
    let bench = with_pods_that(Outcome::Run).await;
    bench.create(JOBS, &job("work", "activeDeadlineSeconds: 3600, ttlSecondsAfterFinished: 86400")).await;
    bench.advance(3570.0).await;
    assert!(bench.get(JOBS, "work").await.condition("Failed").is_null());
    bench.advance(31.0).await;
    assert_eq!(bench.get(JOBS, "work").await.condition("Failed")["reason"], "DeadlineExceeded");
    bench.advance(86_370.0).await;
    assert_eq!(bench.list(JOBS).await.len(), 1);
    bench.advance(31.0).await;
    assert_eq!(bench.list(JOBS).await.len(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_cron_job_starts_one_job_each_hour_and_keeps_the_last_three() {
    let bench = Bench::start().await;
    let template = job("work", "backoffLimit: 0");
    bench
        .create(
            CRON_JOBS,
            &format!(
                "{{metadata: {{name: work}}, spec: {{schedule: '0 * * * *', jobTemplate: {template}}}}}"
            ),
        )
        .await;
    let mut names = std::collections::BTreeSet::new();
    for hours in 1..=5 {
        bench.advance(3600.0).await;
        let jobs = bench.list(JOBS).await;
        names.extend(jobs.iter().map(|job| job.name().to_owned()));
        assert!(names.len() >= hours && jobs.len() == names.len().min(3), "{names:?} after {hours} hours");
    }
    assert!(names.len() <= 6, "{names:?}");
}

#[tokio::test(start_paused = true)]
async fn a_slow_pod_takes_seconds_to_start_and_stops_within_its_grace_period() {
    for (grace, seconds_to_stop) in [(30, 1.83), (1, 1.0)] {
        let bench = Bench::start().await;
        bench.cluster.pods().set_slow(true);
        let spec = format!("terminationGracePeriodSeconds: {grace}, containers: [{{name: app, image: app}}]");
        bench.create(PODS, &format!("{{metadata: {{name: app}}, spec: {{{spec}}}}}")).await;
        for (seconds, phase, readiness) in
            [(2.0, "Pending", false), (0.5, "Running", false), (1.5, "Running", true)]
        {
            bench.advance(seconds).await;
            let pod = bench.get(PODS, "app").await;
            assert_eq!((pod.at("status.phase").text(), is_ready(&pod)), (phase, readiness));
        }
        bench.delete(PODS, "app").await;
        bench.advance(seconds_to_stop - 0.1).await;
        assert_eq!(bench.list(PODS).await.len(), 1);
        bench.advance(0.1).await;
        assert_eq!(bench.list(PODS).await.len(), 0);
    }
}
