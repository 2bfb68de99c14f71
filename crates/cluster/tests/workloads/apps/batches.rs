//! The batches of a Parallel StatefulSet: their sizes, their errors, and how far their requests overlap.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use shakedown_cluster::Options;
use shakedown_gateway::{Call, Hold, Rule, Upstream, Verdict};
use shakedown_objects::route::Verb;
use tokio::sync::mpsc;

use super::world::{World, subject};
use super::{SET, requests, stateful_set, workload};
use crate::support::PATIENCE;

/// Holds each creation of a pod, and hands the hold to the test.
struct HoldCreates(mpsc::UnboundedSender<Hold>);

impl Rule for HoldCreates {
    fn before<'a>(
        &'a self,
        call: &'a Call,
        _: &'a Upstream,
    ) -> Pin<Box<dyn Future<Output = Verdict> + Send + 'a>> {
        let (hold, verdict) = Hold::new();
        if call.to_string() == "POST /api/v1/namespaces/default/pods" {
            self.0.send(hold).unwrap();
        }
        Box::pin(async { verdict })
    }
}

/// Each batch must be in flight as a whole, and no other request may join while one of it is left.
async fn check_batches(sizes: &[usize]) {
    let (world, (sender, mut holds)) = (World::start().await, mpsc::unbounded_channel());
    let gateway = world.cluster.gateway();
    gateway.set_rule(Arc::new(HoldCreates(sender)));
    let total: usize = sizes.iter().sum();
    world.create(SET, &workload(&format!("{{podManagementPolicy: Parallel, replicas: {total}}}"))).await;
    let mut started = 0;
    for size in sizes {
        let mut batch = Vec::new();
        while batch.len() < *size {
            batch.push(tokio::time::timeout(PATIENCE, holds.recv()).await.unwrap());
        }
        started += size;
        batch.truncate(1);
        world.until(|state| state.all("Pod").len() == started - 1).await;
        world.user.get("/version").await.unwrap();
        assert!(holds.is_empty(), "the batch of {size} has company");
        assert_eq!(
            gateway.tracker().count(&requests(Verb::Update, "statefulsets.apps")),
            0,
            "a sync has ended"
        );
    }
    world.until(|state| state.all("Pod").len() == total).await;
}

#[tokio::test]
async fn a_thousand_pods_take_one_sync_of_growing_batches() {
    check_batches(&[1, 2, 4, 8, 16, 32, 64, 128, 256, 489]).await;
}

#[tokio::test]
async fn no_batch_is_larger_than_500() {
    check_batches(&[1, 2, 4, 8, 16, 32, 64, 128, 256, 500, 500, 489]).await;
}

#[tokio::test]
async fn a_batch_with_failures_finishes_and_is_the_last_of_its_sync() {
    let world = World::start().await;
    for nth in [5, 6] {
        world.cluster.gateway().tracker().fail_nth(requests(Verb::Create, "pods"), nth, 500);
    }
    world.create(SET, &stateful_set("Parallel", "{replicas: 10}")).await;
    let last = world.until(|state| state.status(SET, "replicas") == 10).await;

    let mut after_first_sync = None;
    world.replay(|_, state| {
        if state.status(SET, "observedGeneration") == 1 {
            after_first_sync.get_or_insert_with(|| state.clone());
        }
    });
    let after_first_sync = after_first_sync.unwrap();
    assert_eq!((after_first_sync.all("Pod").len(), last.warnings("FailedCreate").len()), (5, 2));
    for pod in (0..7).map(|ordinal| format!("web-{ordinal}")) {
        let is_reported = last.warnings("FailedCreate").iter().any(|message| message.contains(&pod));
        assert_ne!(after_first_sync.get("Pod", &pod).is_set(), is_reported, "{pod}");
    }
}

#[tokio::test]
async fn the_second_create_fails_on_every_run() {
    for _ in 0..20 {
        let world = World::start().await;
        world.cluster.gateway().tracker().fail_nth(requests(Verb::Create, "pods"), 2, 500);
        world.create(SET, &stateful_set("Parallel", "{replicas: 3}")).await;
        assert_eq!(world.run_to(SET, &["a"; 3]).await.warnings("FailedCreate").len(), 1);
    }
}

#[tokio::test]
async fn a_sync_ends_when_its_set_changes() {
    let world = World::start().await;
    world.create(SET, &stateful_set("Parallel", &format!("{{replicas: {}}}", i32::MAX))).await;
    world.until(|state| state.all("Pod").len() > 1).await;
    world.change(SET, "{replicas: 1}").await;
    world.until(|state| state.is_observed(SET) && state.names("Pod") == ["web-0"]).await;
}

/// A change of size whose requests must overlap by at least `threshold`.
struct Scaling {
    from: usize,
    to: usize,
    threshold: usize,
}

impl Scaling {
    /// `None` for a threshold that serial requests would meet, or that the batches might miss.
    fn new(from: usize, to: usize, threshold: usize) -> Option<Self> {
        (2..=500.min(from.abs_diff(to) / 4)).contains(&threshold).then_some(Scaling { from, to, threshold })
    }

    fn cases() -> [Scaling; 4] {
        [(3, 30, 2), (10, 1, 2), (501, 0, 10), (0, 1000, 20)]
            .map(|(from, to, least)| Scaling::new(from, to, least).unwrap())
    }

    /// `resize` takes the pods from one number to another.
    async fn overlaps_enough(&self, world: &World, resize: impl AsyncFn(usize, usize)) -> bool {
        resize(0, self.from).await;
        let verb = if self.to > self.from { Verb::Create } else { Verb::Delete };
        let overlap = world
            .cluster
            .gateway()
            .tracker()
            .measure_overlap(requests(verb, "pods"), Duration::from_millis(1));
        resize(self.from, self.to).await;
        assert_eq!(world.state().all("Pod").len(), self.to);
        overlap.peak() >= self.threshold
    }
}

#[tokio::test]
async fn parallel_scaling_overlaps_and_takes_at_most_two_syncs() {
    for case in Scaling::cases() {
        let world = World::start().await;
        world.create(SET, &stateful_set("Parallel", "{replicas: 0}")).await;
        let resize = async |_, size: usize| {
            world.change(SET, &format!("{{replicas: {size}}}")).await;
            world.until(|state| state.is_observed(SET) && state.status(SET, "replicas") == size as i64).await;
        };
        assert!(case.overlaps_enough(&world, resize).await, "{} to {}", case.from, case.to);

        // Each sync that finds other pods than the last writes a status.
        let (mut syncs, last) = (0, world.state().status(SET, "observedGeneration"));
        world.replay(|change, _| {
            let written = subject(change);
            syncs +=
                usize::from(written.kind() == SET && written.at("status.observedGeneration").int() == last);
        });
        assert!((1..=2).contains(&syncs), "{} to {} took {syncs} syncs", case.from, case.to);
    }
}

#[tokio::test]
async fn a_serial_controller_fails_every_case() {
    for case in Scaling::cases() {
        let name = "statefulset-controller";
        let mut world = World::start_with(Options { without: vec![name.into()], ..Options::default() }).await;
        world.user = world.cluster.actor(name);
        let resize = async |from: usize, to: usize| {
            let mut pod = workload("{}").at("spec.template").clone();
            for ordinal in from..to {
                pod["metadata"].set("name", format!("web-{ordinal}"));
                world.create("Pod", &pod).await;
            }
            for ordinal in to..from {
                world.delete("Pod", &format!("web-{ordinal}")).await;
            }
        };
        assert!(!case.overlaps_enough(&world, resize).await, "{} to {}", case.from, case.to);
    }
}

#[test]
fn a_threshold_that_shows_nothing_or_asks_too_much_is_rejected() {
    for (from, to, threshold) in [(0, 1000, 1), (10, 1, 1), (10, 1, 3), (0, 4000, 501)] {
        assert!(Scaling::new(from, to, threshold).is_none());
    }
}
