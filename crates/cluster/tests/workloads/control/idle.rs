use std::time::Duration;

use shakedown_gateway::Filter;

use super::{DEFINITIONS, JOBS, SERVICES, WIDGET_DEFINITION, job, settle};
use crate::support::{Bench, PODS};

const DEPLOYMENTS: &str = "/apis/apps/v1/namespaces/default/deployments";
const BUDGETS: &str = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";
const NAMESPACES: &str = "/api/v1/namespaces";

#[tokio::test(start_paused = true)]
async fn an_idle_cluster_makes_no_request() {
    let bench = Bench::start().await;
    let (selector, pod) = ("{matchLabels: {app: web}}", "{containers: [{name: app, image: app}]}");
    let spec = format!(
        "{{replicas: 2, selector: {selector}, template: {{metadata: {{labels: {{app: web}}}}, spec: {pod}}}}}"
    );
    bench.create(DEPLOYMENTS, &format!("{{metadata: {{name: web}}, spec: {spec}}}")).await;
    bench
        .create(
            BUDGETS,
            &format!("{{metadata: {{name: web}}, spec: {{maxUnavailable: 1, selector: {selector}}}}}"),
        )
        .await;
    bench
        .create(SERVICES, "{metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}")
        .await;
    bench.create(JOBS, &job("done", "completions: 2")).await;

    // These wait for something that never comes.
    let owner = "{apiVersion: example.com/v1, kind: Nothing, name: a, uid: a}";
    bench
        .create(PODS, &format!("{{metadata: {{name: stray, ownerReferences: [{owner}]}}, spec: {pod}}}"))
        .await;
    bench.create(NAMESPACES, "metadata: {name: stuck}").await;
    bench
        .create("/api/v1/namespaces/stuck/secrets", "metadata: {name: a, finalizers: [example.com/hold]}")
        .await;
    bench.delete(NAMESPACES, "stuck").await;
    bench.create(DEFINITIONS, WIDGET_DEFINITION).await;
    settle().await;
    bench.delete(DEFINITIONS, "widgets.example.com").await;
    settle().await;

    assert_eq!(bench.get(BUDGETS, "web").await.at("status.disruptionsAllowed").int(), 1);
    assert_eq!(bench.get(JOBS, "done").await.condition("Complete")["status"], "True");
    assert_eq!(bench.get(NAMESPACES, "stuck").await.condition("NamespaceContentRemaining")["status"], "True");
    let requests = || bench.cluster.gateway().tracker().count(&Filter::default());
    let before = requests();
    tokio::time::sleep(Duration::from_secs(7 * 24 * 3600)).await;
    assert_eq!(requests(), before);
}
