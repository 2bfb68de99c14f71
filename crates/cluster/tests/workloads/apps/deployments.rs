//! What holds all through a Deployment's rollout, and how a ReplicaSet meets a refusal.

use shakedown_gateway::Filter;
use shakedown_objects::route::Verb;

use super::workload;
use super::world::World;

const KIND: &str = "Deployment";

#[tokio::test]
async fn a_rollout_uses_its_limits_and_stays_within_them() {
    for (limits, extremes) in [
        ("{}", (6, 10)),
        ("{maxSurge: 0, maxUnavailable: 3}", (5, 8)),
        ("{maxSurge: 1, maxUnavailable: 0}", (8, 9)),
        ("{maxSurge: 0, maxUnavailable: 1%}", (7, 8)),
    ] {
        let world = World::start().await;
        world
            .create(KIND, &workload(&format!("{{replicas: 8, strategy: {{rollingUpdate: {limits}}}}}")))
            .await;
        world.run_to(KIND, &["a"; 8]).await;
        world.set_image(KIND, "b").await;
        world.until(|state| (state.ready_pods(), state.all("Pod").len()) == extremes).await;
        world.run_to(KIND, &["b"; 8]).await;
        assert_eq!(world.extremes_since(8).0, extremes.0, "{limits}");
        // The sets act by themselves, so the limit above is on what they want.
        world.replay(|_, state| {
            let wanted: i64 = state.all("ReplicaSet").iter().map(|set| set.at("spec.replicas").int()).sum();
            assert!(wanted <= extremes.1 as i64, "{limits}");
        });
    }
}

#[tokio::test]
async fn recreate_waits_until_the_old_pods_are_gone() {
    let world = World::start().await;
    world.create(KIND, &workload("{strategy: {type: Recreate}}")).await;
    let old = world.run_to(KIND, &["a"]).await.names("Pod")[0].to_owned();
    world.merge("Pod", &old, "metadata: {finalizers: [a.io/hold]}").await;
    world.set_image(KIND, "b").await;
    let state = world.until(|state| state.is_observed(KIND) && state.status(KIND, "replicas") == 0).await;
    assert_eq!(state.all("ReplicaSet").len(), 1);
    world.merge("Pod", &old, "metadata: {finalizers: null}").await;
    world.run_to(KIND, &["b"]).await;
}

#[tokio::test]
async fn a_refused_pod_shows_as_a_failure_until_a_retry_succeeds() {
    let world = World::start().await;
    world.cluster.gateway().tracker().fail_nth(
        Filter::new("replicaset-controller", Verb::Create, "pods"),
        2,
        403,
    );
    world.create("ReplicaSet", &workload("{replicas: 5}")).await;
    world.run_to("ReplicaSet", &["a"; 5]).await;
    let mut reasons = Vec::new();
    world.replay(|_, state| {
        reasons.push(state.get("ReplicaSet", "web").condition("ReplicaFailure")["reason"].text().to_owned());
    });
    reasons.dedup();
    assert_eq!(reasons, ["", "FailedCreate", ""]);
    assert_eq!(world.comings_and_goings().len(), 5);
}
