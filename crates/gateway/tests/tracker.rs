//! The request tracker, in front of a server that accepts everything and counts it.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use futures::future::join_all;
use http::{Request, Response};
use shakedown_gateway::{Body, Client, Filter, Gateway};
use shakedown_objects::object;
use shakedown_objects::route::Verb;
use tokio::net::TcpListener;
use tokio::time::Instant;

#[derive(Clone, Default)]
struct Server(Arc<AtomicUsize>);

impl tower_service::Service<Request<Bytes>> for Server {
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = Ready<Result<Response<Body>, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: Request<Bytes>) -> Self::Future {
        self.0.fetch_add(1, SeqCst);
        ready(Ok(Response::default()))
    }
}

async fn start() -> (Gateway, Client, Server) {
    let server = Server::default();
    let gateway =
        Gateway::start(TcpListener::bind("127.0.0.1:0").await.unwrap(), server.clone(), None).unwrap();
    let client = gateway.add_actor("maker", "token");
    (gateway, client, server)
}

fn pod_creates() -> Filter {
    Filter::new("maker", Verb::Create, "pods")
}

async fn create_pod(client: Client) -> Option<u16> {
    client
        .create("/api/v1/namespaces/default/pods", &object! {})
        .await
        .err()
        .map(|error| error.code().unwrap())
}

#[tokio::test]
async fn the_second_of_three_fails_and_never_reaches_the_server() {
    let (gateway, client, server) = start().await;
    gateway.tracker().fail_nth(pod_creates(), 2, 500);
    let mut codes = Vec::new();
    for _ in 0..3 {
        codes.push(create_pod(client.clone()).await);
        assert_eq!(create_pod(gateway.add_actor("other", "token")).await, None);
        client.get("/api/v1/pods").await.unwrap();
    }
    assert_eq!(codes, [None, Some(500), None]);
    assert_eq!(gateway.tracker().count(&pod_creates()), 3);
    assert_eq!((gateway.tracker().count(&Filter::default()), server.0.load(SeqCst)), (9, 8));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn exactly_one_of_a_thousand_concurrent_requests_fails() {
    for nth in [0, 1, 2, 3, 500, 999, 1000] {
        let (gateway, client, _) = start().await;
        gateway.tracker().fail_nth(pod_creates(), nth, 503);
        let codes = join_all((0..1000).map(|_| tokio::spawn(create_pod(client.clone())))).await;
        assert_eq!(codes.into_iter().filter_map(Result::unwrap).collect::<Vec<_>>(), [503], "nth = {nth}");
        assert_eq!(gateway.tracker().count(&pod_creates()), 1000);
    }
}

#[tokio::test(start_paused = true)]
async fn the_peak_is_the_true_overlap_and_nothing_waits_unless_it_is_measured() {
    let (gateway, client, _) = start().await;
    let began = Instant::now();
    join_all((0..5).map(|_| create_pod(client.clone()))).await;
    assert_eq!(began.elapsed(), Duration::ZERO);

    let overlap = gateway.tracker().measure_overlap(pod_creates(), Duration::from_secs(1));
    for _ in 0..5 {
        create_pod(client.clone()).await;
    }
    assert_eq!(overlap.peak(), 1);
    join_all((0..7).map(|_| create_pod(client.clone()))).await;
    assert_eq!(overlap.peak(), 7);
}

/// A tracker that locks its checking and its counting one after the other, as Kubernetes' own once did.
#[derive(Default)]
struct TwoStepTracker(AtomicUsize);

impl TwoStepTracker {
    async fn fails(&self, nth: usize, yields: bool) -> bool {
        let due = self.0.load(SeqCst) + 1 == nth;
        if yields {
            tokio::task::yield_now().await;
        }
        self.0.fetch_add(1, SeqCst);
        due
    }
}

#[tokio::test]
async fn checking_and_counting_in_two_steps_loses_the_error_in_some_orders() {
    let mut delivered = Vec::new();
    for order in 0..8 {
        let flawed = TwoStepTracker::default();
        let failures = join_all((0..3).map(|request| flawed.fails(2, order >> request & 1 == 1))).await;
        delivered.push(failures.into_iter().filter(|failed| *failed).count());
    }
    assert!(delivered.contains(&0) && delivered.contains(&1), "{delivered:?}");
}
