use shakedown_cluster::{Outcome, PodRule};
use shakedown_gateway::Filter;
use shakedown_objects::object;
use shakedown_objects::route::Verb;

use super::{JOBS, job, settle};
use crate::support::{Bench, PODS};

#[tokio::test(start_paused = true)]
async fn each_pod_is_counted_once_whichever_write_fails() {
    for (verb, resource) in [(Verb::Create, "pods"), (Verb::Patch, "pods"), (Verb::Update, "jobs.batch")] {
        for (nth, mode) in (1..=3).flat_map(|nth| [(nth, "NonIndexed"), (nth, "Indexed")]) {
            let bench = Bench::start().await;
            let (tracker, writes) =
                (bench.cluster.gateway().tracker(), Filter::new("job-controller", verb, resource));
            tracker.fail_nth(writes.clone(), nth, 500);
            bench
                .create(
                    JOBS,
                    &job("work", &format!("completions: 5, parallelism: 2, completionMode: {mode}")),
                )
                .await;
            settle().await;

            let (job, pods) = (bench.get(JOBS, "work").await, bench.list(PODS).await);
            let case = format!("{mode}, {verb:?} {nth} of {resource}: {job}");
            assert!(tracker.count(&writes) > nth, "{case}");
            assert_eq!(job.condition("Complete")["status"], "True", "{case}");
            assert_eq!(
                (job.at("status.succeeded").int(), job.at("status.failed").int(), pods.len()),
                (5, 0, 5),
                "{case}"
            );
            assert_eq!(job.at("status.uncountedTerminatedPods"), &object! {}, "{case}");
            assert_eq!(pods.iter().flat_map(|pod| pod.finalizers()).count(), 0, "{case}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn pods_that_lower_parallelism_removes_do_not_count_as_failed() {
    let bench = Bench::start().await;
    bench.cluster.pods().add(PodRule { outcome: Some(Outcome::Run), ..PodRule::default() });
    bench.create(JOBS, &job("work", "parallelism: 4, backoffLimit: 0")).await;
    bench.until(JOBS, "work", |job| job.at("status.ready").int() == 4).await;
    bench.merge(JOBS, "work", "spec: {parallelism: 1}").await;
    settle().await;

    let status = &bench.get(JOBS, "work").await["status"];
    assert_eq!(["active", "ready", "terminating", "failed"].map(|count| status[count].int()), [1, 1, 0, 0]);
    assert_eq!(bench.list(PODS).await.len(), 1);
}
