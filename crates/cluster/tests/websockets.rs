//! The gateway treats a watch over a WebSocket like any other. The parity cases hold the wire to the real server's.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use futures::future::BoxFuture;
use shakedown_cluster::{Cluster, Options, RealCluster, Terms};
use shakedown_gateway::{Call, Gateway, Hold, Rule, Traffic, Upstream, Verdict};
use shakedown_objects::Value;
use shakedown_parity::{Client, Request, Response};
use shakedown_remote::Kubeconfig;
use tempfile::NamedTempFile;

/// A new cluster has four namespaces, so this has four events at once.
const WATCH: &str = "/api/v1/namespaces?watch=1";
const PATIENCE: Duration = Duration::from_secs(30);

/// Holds every event, and hands the hold to the test.
struct Holder(Sender<Hold>);

impl Rule for Holder {
    fn before<'a>(&'a self, _: &'a Call, _: &'a Upstream) -> BoxFuture<'a, Verdict> {
        Box::pin(async { Verdict::Pass })
    }

    fn event(&self, _: &Call) -> Verdict {
        let (hold, verdict) = Hold::new();
        let _ = self.0.send(hold);
        verdict
    }
}

fn hold_events(gateway: &Gateway) -> Receiver<Hold> {
    let (sender, holds) = mpsc::channel();
    gateway.set_rule(Arc::new(Holder(sender)));
    holds
}

fn trace(gateway: &Gateway) -> Receiver<String> {
    let (sender, traced) = mpsc::channel();
    gateway.trace(move |traffic| {
        let _ = sender.send(match traffic {
            Traffic::Request(call) => {
                format!("{} by {}", call.route.as_ref().unwrap().verb, call.actor.as_ref().unwrap())
            }
            Traffic::Response { code, .. } => code.to_string(),
            Traffic::Unanswered { .. } => "unanswered".into(),
            Traffic::Event { .. } => "event".into(),
            Traffic::Webhook { .. } => "webhook".into(),
        });
    });
    traced
}

async fn bare() -> Cluster {
    Cluster::start_with(Options::bare()).await.unwrap()
}

fn send(kubeconfig: String, request: Request) -> JoinHandle<Response> {
    thread::spawn(move || Client::new(&kubeconfig).unwrap().send(&request).unwrap())
}

fn summary(response: JoinHandle<Response>) -> Vec<String> {
    let tell = |message: &Value| {
        let event = message.get("text").or(message.get("binary"));
        match event.map(|event| (event["type"].text(), &event["object"])) {
            Some(("ERROR", status)) => format!("ERROR {}", status["code"]),
            Some((sort, object)) => format!("{sort} {}", object.name()),
            None => format!("close {}", message["close"]),
        }
    };
    response.join().unwrap().body["messages"].items().iter().map(tell).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rule_lags_expires_and_cuts_it() {
    let cluster = bare().await;
    let holds = hold_events(cluster.gateway());
    for accept in ["application/json", "application/vnd.kubernetes.protobuf"] {
        for (verdict, ending) in
            [(Verdict::Fail(410), &["ERROR 410", "close 1000"][..]), (Verdict::Cut, &["close 1000"])]
        {
            let mut request = Request::over_websocket(WATCH, usize::MAX);
            request.headers.push(("accept".into(), accept.into()));
            let watching = send(cluster.actor("operator").kubeconfig(), request);
            holds.recv_timeout(PATIENCE).unwrap().end(Verdict::Pass);
            holds.recv_timeout(PATIENCE).unwrap().end(verdict);
            assert_eq!(summary(watching), [&["ADDED default"], ending].concat());
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_lagging_watch_answers_pings() {
    let cluster = bare().await;
    let _holds = hold_events(cluster.gateway());
    let request = Request { says: vec!["ping".into()], ..Request::over_websocket(WATCH, 1) };
    let response = send(cluster.actor("operator").kubeconfig(), request).join().unwrap();
    assert_eq!(response.body["messages"][0]["pong"], "hello");
}

#[tokio::test(flavor = "multi_thread")]
async fn it_is_traced_until_its_client_hangs_up() {
    let cluster = bare().await;
    let traced = trace(cluster.gateway());
    send(cluster.actor("operator").kubeconfig(), Request::over_websocket(WATCH, 4)).join().unwrap();
    let seen: Vec<_> = traced.try_iter().collect();
    assert_eq!(seen, ["watch by operator", "200", "event", "event", "event", "event"]);
    // From here on, only an open watch would hold the first tracer, and with it the channel.
    cluster.gateway().trace(drop);
    assert_eq!(traced.recv_timeout(PATIENCE), Err(RecvTimeoutError::Disconnected));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_refused_handshake_is_traced_as_refused() {
    let cluster = bare().await;
    let (traced, mut request) = (trace(cluster.gateway()), Request::over_websocket(WATCH, 1));
    request.without.push("origin".into());
    send(cluster.actor("operator").kubeconfig(), request).join().unwrap();
    assert_eq!(Vec::from_iter(traced.try_iter()), ["watch by operator", "403"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn it_is_served_in_front_of_a_real_cluster() {
    let (server, kubeconfig) = (bare().await, NamedTempFile::new().unwrap());
    std::fs::write(&kubeconfig, server.actor("admin").kubeconfig()).unwrap();
    let kubeconfig = Kubeconfig::read(kubeconfig.path()).unwrap();
    let real = RealCluster::connect(kubeconfig, Terms::default()).await.unwrap();
    let visit = real.visit().await.unwrap();
    let holds = hold_events(visit.gateway());
    let watching = send(visit.actor("operator").kubeconfig(), Request::over_websocket(WATCH, usize::MAX));
    holds.recv_timeout(PATIENCE).unwrap().end(Verdict::Pass);
    holds.recv_timeout(PATIENCE).unwrap().end(Verdict::Fail(410));
    assert_eq!(summary(watching), ["ADDED default", "ERROR 410", "close 1000"]);
    assert_eq!(visit.failure(), None);
}
