//! The order, identity and revisions of a StatefulSet's pods.

use shakedown_cluster::Options;
use shakedown_gateway::Filter;
use shakedown_objects::route::Verb;

use super::world::{State, World};
use super::{CLAIM, POLICIES, SET, requests, stateful_set};
use crate::support::{is_ready, parse};

const REVISION: &str = "ControllerRevision";

pub(super) async fn running(policy: &str, spec: &str) -> World {
    let world = World::start().await;
    let set = world.create(SET, &stateful_set(policy, spec)).await;
    world.run_to(SET, &vec!["a"; set.at("spec.replicas").int() as usize]).await;
    world
}

#[tokio::test]
async fn ordered_pods_come_lowest_first_and_go_highest_first() {
    let world = World::start().await;
    world
        .create(
            SET,
            &stateful_set("OrderedReady", "{replicas: 3, template: {metadata: {finalizers: [a.io/hold]}}}"),
        )
        .await;
    for (count, pod) in [(1, "web-0"), (2, "web-1"), (3, "web-2")] {
        world.until(|state| state.status(SET, "replicas") == count).await;
        assert_eq!(world.sync_again().await.names("Pod").last(), Some(&pod));
        world.make_ready(pod).await;
    }
    world.until(|state| state.status(SET, "readyReplicas") == 3).await;
    world.change(SET, "{replicas: 0}").await;
    for pod in ["web-2", "web-1", "web-0"] {
        world.until(|state| state.get("Pod", pod).is_being_deleted()).await;
        let state = world.sync_again().await;
        assert_eq!(state.all("Pod").iter().filter(|pod| pod.is_being_deleted()).count(), 1);
        world.merge("Pod", pod, "metadata: {finalizers: null}").await;
    }
    assert_eq!(world.comings_and_goings(), ["+web-0", "+web-1", "+web-2", "-web-2", "-web-1", "-web-0"]);
}

#[tokio::test]
async fn min_ready_seconds_delay_each_step_up() {
    let state = running("OrderedReady", "{replicas: 3, minReadySeconds: 1}").await.state();
    for pair in state.all("Pod").windows(2) {
        let ready_since = pair[0].condition("Ready")["lastTransitionTime"].text();
        assert!(pair[1].at("metadata.creationTimestamp").text() > ready_since);
    }
}

#[tokio::test]
async fn every_pod_has_its_identity_and_claims_from_the_start() {
    for policy in POLICIES {
        let world = running(policy, "{replicas: 3}").await;
        world.set_image(SET, "b").await;
        world.run_to(SET, &["b"; 3]).await;
        world.replay(|_, state| {
            for pod in state.all("Pod") {
                let (labels, claim) = (pod.labels(), format!("data-{}", pod.name()));
                assert_eq!(pod.at("spec.hostname"), pod.name());
                assert_eq!(pod.at("spec.subdomain"), "peers");
                assert_eq!(labels["statefulset.kubernetes.io/pod-name"], pod.name());
                assert_eq!(format!("web-{}", labels["apps.kubernetes.io/pod-index"].text()), pod.name());
                assert!(state.get(REVISION, labels["controller-revision-hash"].text()).is_set());
                assert_eq!(pod.at("metadata.ownerReferences")[0]["uid"], state.get(SET, "web").uid());
                assert_eq!(pod.at("spec.volumes")[0].at("persistentVolumeClaim.claimName").text(), claim);
                assert_eq!(state.get(CLAIM, &claim).labels()["app"], "web");
            }
        });
    }
}

#[tokio::test]
async fn an_internal_error_fails_its_sync_and_later_ones_converge() {
    for policy in POLICIES {
        let world = World::start().await;
        let tracker = world.cluster.gateway().tracker();
        for verb in [Verb::Create, Verb::Update, Verb::Delete] {
            tracker.fail_nth(requests(verb, "pods"), 1, 500);
        }
        world.create(SET, &stateful_set(policy, "{replicas: 2}")).await;
        world.run_to(SET, &["a"; 2]).await;
        let index = "apps.kubernetes.io/pod-index";
        world.merge("Pod", "web-0", &format!("metadata: {{labels: {{{index}: '7'}}}}")).await;
        world.until(|state| state.get("Pod", "web-0").labels()[index] == "0").await;
        world.change(SET, "{replicas: 1}").await;
        let state = world.run_to(SET, &["a"]).await;
        for (reason, attempt) in [
            ("FailedCreate", "create Pod web-0"),
            ("FailedUpdate", "update Pod web-0"),
            ("FailedDelete", "delete Pod web-1"),
        ] {
            assert!(
                matches!(state.warnings(reason)[..], [only] if only.starts_with(attempt)),
                "{policy}: {reason}"
            );
        }

        // No event follows the failed write, so only the retry of a failed sync can make the second.
        let status_writes = requests(Verb::Update, "statefulsets.apps");
        let before = tracker.count(&status_writes);
        tracker.fail_nth(status_writes.clone(), 0, 500);
        world.sync_again().await;
        assert_eq!(tracker.count(&status_writes), before + 2);
    }
}

#[tokio::test]
async fn a_finished_pod_comes_back_with_its_name_and_claims() {
    for (policy, phase) in POLICIES.into_iter().flat_map(|policy| [(policy, "Failed"), (policy, "Succeeded")])
    {
        let world = running(policy, "{replicas: 2}").await;
        let before = world.state();
        let old = before.get("Pod", "web-0");
        world.merge("Pod", "web-0/status", &format!("status: {{phase: {phase}}}")).await;
        let after = world.until(|state| !["", old.uid()].contains(&state.get("Pod", "web-0").uid())).await;
        assert_eq!(after.get("Pod", "web-0").at("spec.volumes")[0], old.at("spec.volumes")[0]);
        assert_eq!(after.get(CLAIM, "data-web-0").uid(), before.get(CLAIM, "data-web-0").uid());
    }
}

#[tokio::test]
async fn an_update_replaces_one_pod_at_a_time_highest_first() {
    for policy in POLICIES {
        let world = running(policy, "{replicas: 3}").await;
        world.set_image(SET, "b").await;
        let update = world.run_to(SET, &["b"; 3]).await.get(SET, "web").at("status.updateRevision").clone();
        assert_eq!(
            world.comings_and_goings()[3..],
            ["-web-2", "+web-2", "-web-1", "+web-1", "-web-0", "+web-0"]
        );
        assert_eq!(world.extremes_since(3), (2, 3));
        world.until(|state| *state.get(SET, "web").at("status.currentRevision") == update).await;
    }
}

#[tokio::test]
async fn pods_below_the_partition_stay_at_the_old_revision() {
    let world =
        running("OrderedReady", "{replicas: 5, updateStrategy: {rollingUpdate: {partition: 3}}}").await;
    world.set_image(SET, "b").await;
    world.run_to(SET, &["a", "a", "a", "b", "b"]).await;
    world.delete("Pod", "web-0").await;
    world.run_to(SET, &["a", "a", "a", "b", "b"]).await;
    world.sync_again().await;
    assert_eq!(world.comings_and_goings()[5..], ["-web-4", "+web-4", "-web-3", "+web-3", "-web-0", "+web-0"]);
}

#[tokio::test]
async fn on_delete_replaces_only_what_the_user_deletes() {
    let world = running("OrderedReady", "{replicas: 2, updateStrategy: {type: OnDelete}}").await;
    world.set_image(SET, "b").await;
    assert_eq!(world.sync_again().await.images(), ["a", "a"]);
    world.delete("Pod", "web-0").await;
    world.run_to(SET, &["b", "a"]).await;
}

#[tokio::test]
async fn max_unavailable_takes_that_many_pods_at_once_if_its_gate_is_on() {
    for (is_on, limit, taken) in [(true, "2", 2), (true, "59%", 2), (true, "1%", 1), (false, "2", 1)] {
        for policy in POLICIES {
            let mut options = Options::default();
            options.server.features.switch(shakedown_objects::Feature::MaxUnavailableStatefulSet, is_on);
            let world = World::start_with(options).await;
            let spec =
                format!("{{replicas: 5, updateStrategy: {{rollingUpdate: {{maxUnavailable: {limit}}}}}}}");
            let set = world.create(SET, &stateful_set(policy, &spec)).await;
            assert_eq!(set.at("spec.updateStrategy.rollingUpdate.maxUnavailable").is_set(), is_on);
            world.run_to(SET, &["a"; 5]).await;
            world.set_image(SET, "b").await;
            let state = world.until(|state| state.is_observed(SET)).await;
            assert_eq!(state.all("Pod").into_iter().filter(|pod| is_ready(pod)).count(), 5 - taken);
            world.run_to(SET, &["b"; 5]).await;
            assert_eq!(world.extremes_since(5), (5 - taken, 5));
        }
    }
}

/// The number and the image of each revision.
fn history(state: &State) -> Vec<(i64, &str)> {
    let revisions = state.all(REVISION).into_iter();
    let mut history: Vec<_> = revisions
        .map(|revision| (revision["revision"].int(), super::image(revision.at("data.spec.template"))))
        .collect();
    history.sort();
    history
}

#[tokio::test]
async fn an_old_template_gets_its_revision_back_and_pruning_spares_those_in_use() {
    let world = running("OrderedReady", "{replicas: 2, updateStrategy: {type: OnDelete}}").await;
    for image in ["b", "a"] {
        world.set_image(SET, image).await;
        world.sync_again().await;
    }
    assert_eq!(history(&world.state()), [(2, "b"), (3, "a")]);

    world.set_image(SET, "c").await;
    world.sync_again().await;
    world.delete("Pod", "web-1").await;
    world.run_to(SET, &["a", "c"]).await;
    for image in ["d", "e"] {
        world.set_image(SET, image).await;
        world.sync_again().await;
    }
    world.change(SET, "{revisionHistoryLimit: 1}").await;
    world.until(|state| history(state) == [(3, "a"), (4, "c"), (5, "d"), (6, "e")]).await;
    world.change(SET, "{revisionHistoryLimit: 0}").await;
    world.until(|state| history(state) == [(3, "a"), (4, "c"), (6, "e")]).await;
}

#[tokio::test]
async fn a_clash_of_names_raises_the_collision_count() {
    let taken = running("Parallel", "{replicas: 0}").await.state().names(REVISION)[0].to_owned();
    let world = World::start().await;
    world
        .create(
            REVISION,
            &parse(&format!("{{metadata: {{name: {taken}}}, revision: 1, data: {{other: 1}}}}")),
        )
        .await;
    world.create(SET, &stateful_set("Parallel", "{replicas: 0}")).await;
    let state = world.until(|state| state.is_observed(SET)).await;
    assert_eq!(state.status(SET, "collisionCount"), 1);
    assert_ne!(state.get(SET, "web").at("status.updateRevision").text(), taken);
}

#[tokio::test]
async fn ordinals_count_from_their_start_and_a_settled_set_causes_no_writes() {
    let world = running("OrderedReady", "{replicas: 2, ordinals: {start: 5}}").await;
    assert_eq!(world.state().names("Pod"), ["web-5", "web-6"]);
    let all = Filter { actor: Some("statefulset-controller".into()), ..Filter::default() };
    let before = world.cluster.gateway().tracker().count(&all);
    world.merge(SET, "web", "metadata: {labels: {touched: once}}").await;
    world.merge("Pod", "web-5", "metadata: {labels: {touched: once}}").await;
    world.sync_again().await;
    assert_eq!(
        world.cluster.gateway().tracker().count(&all),
        before + 1,
        "only the new generation is reported"
    );
}

#[tokio::test]
async fn a_set_that_is_being_deleted_makes_no_pods() {
    let world = running("Parallel", "{replicas: 1}").await;
    world.merge(SET, "web", "metadata: {finalizers: [a.io/hold]}").await;
    world.delete(SET, "web").await;
    world.until(|state| state.is_observed(SET)).await;
    world.delete("Pod", "web-0").await;
    world.until(|state| state.status(SET, "replicas") == 0).await;
    assert_eq!(world.comings_and_goings(), ["+web-0", "-web-0"]);
}
