//! A DaemonSet follows its nodes, and updates within its limits.

use super::workload;
use super::world::World;
use crate::support::parse;

const KIND: &str = "DaemonSet";

async fn on_three_nodes(strategy: &str) -> World {
    let world = World::start().await;
    for name in ["x", "y", "z"] {
        world.create("Node", &parse(&format!("metadata: {{name: '{name}', labels: {{pool: own}}}}"))).await;
    }
    let pods =
        "{nodeSelector: {pool: own}, tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists}]}";
    world
        .create(KIND, &workload(&format!("{{updateStrategy: {strategy}, template: {{spec: {pods}}}}}")))
        .await;
    world.run_to(KIND, &["a"; 3]).await;
    world
}

#[tokio::test]
async fn an_update_uses_its_limits_and_stays_within_them() {
    for (limits, extremes) in
        [("{}", (2, 3)), ("{maxUnavailable: 50%}", (1, 3)), ("{maxUnavailable: 0, maxSurge: 2}", (3, 5))]
    {
        let world = on_three_nodes(&format!("{{rollingUpdate: {limits}}}")).await;
        world.set_image(KIND, "b").await;
        world.until(|state| (state.ready_pods(), state.all("Pod").len()) == extremes).await;
        world.run_to(KIND, &["b"; 3]).await;
        assert_eq!(world.extremes_since(3), extremes, "{limits}");
    }
}

#[tokio::test]
async fn on_delete_leaves_old_pods_alone() {
    let world = on_three_nodes("{type: OnDelete}").await;
    world.set_image(KIND, "b").await;
    let state = world.run_to(KIND, &["a"; 3]).await;
    assert_eq!(state.status(KIND, "updatedNumberScheduled"), 0);
}

#[tokio::test]
async fn pods_leave_the_nodes_that_no_longer_fit() {
    let world = on_three_nodes("{}").await;
    world.merge("Node", "x", "spec: {taints: [{key: busy, effect: NoSchedule}]}").await;
    let state = world.until(|state| state.status(KIND, "numberMisscheduled") == 1).await;
    assert_eq!((state.all("Pod").len(), state.status(KIND, "desiredNumberScheduled")), (3, 2));
    world.merge("Node", "x", "spec: {taints: [{key: busy, effect: NoExecute}]}").await;
    world.run_to(KIND, &["a"; 2]).await;
    world.merge("Node", "y", "metadata: {labels: {pool: other}}").await;
    world.run_to(KIND, &["a"]).await;
    world.delete("Node", "z").await;
    world.run_to(KIND, &[]).await;
}
