//! Steering pods, and the built-in controllers as actors.

use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::Pod;
use kube::Api;
use kube::runtime::wait::await_condition;
use serde_json::json;
use shakedown::{Cluster, Outcome, Requests, Verb};
use tokio::time::timeout;

use crate::support::DEADLINE;

#[tokio::test]
async fn a_job_outlives_a_failed_create_and_fails_when_its_pod_is_told_to() {
    let cluster = Cluster::start().await.unwrap();
    let creates = Requests::of::<Pod>().by("job-controller").verb(Verb::Create);
    cluster.fail(creates.clone(), 500);
    cluster.steer_pods(&[("job-name", "migrate")], Outcome::Run);

    let jobs: Api<Job> = Api::default_namespaced(cluster.client());
    let pod = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "migrate"}]});
    let job =
        json!({"metadata": {"name": "migrate"}, "spec": {"backoffLimit": 0, "template": {"spec": pod}}});
    jobs.create(&Default::default(), &serde_json::from_value(job).unwrap()).await.unwrap();
    let until = async |ready, failed| {
        let reached = |job: Option<&Job>| {
            let status = job.and_then(|job| job.status.clone()).unwrap_or_default();
            (status.ready, status.failed) == (ready, failed)
        };
        timeout(DEADLINE, await_condition(jobs.clone(), "migrate", reached)).await.unwrap().unwrap();
    };
    until(Some(1), None).await;

    cluster.steer_pods(&[("job-name", "migrate")], Outcome::Fail);
    until(Some(0), Some(1)).await;
    assert_eq!(cluster.count(creates), 2);
}
