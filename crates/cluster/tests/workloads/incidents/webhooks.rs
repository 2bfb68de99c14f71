//! Calls to webhooks: in the trace, in the gateway's dry runs, and slow or down.

use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use parking_lot::Mutex;
use shakedown_clock::Timing;
use shakedown_cluster::Incident;
use shakedown_gateway::{Call, Rule, Traffic, Upstream, Verdict};
use shakedown_objects::route::RequestId;
use shakedown_objects::{Value, list};
use shakedown_parity::ScriptedWebhook;
use tokio::time::timeout;

use super::{MAPS, create_map};
use crate::support::{Bench, PATIENCE, parse};

const WIDGETS: &str = "/apis/example.com/v2/namespaces/default/widgets";
const TIMEOUT_SECONDS: u64 = 30;

/// A cluster in which the user alone makes requests.
struct Hooked {
    bench: Bench,
    latest: Arc<Mutex<Option<RequestId>>>,
    /// Those that the latest request of the time has caused.
    calls: Arc<Mutex<Vec<String>>>,
}

impl Hooked {
    async fn start() -> Self {
        let bench = Bench::without(&shakedown_cluster::controller_names().collect::<Vec<_>>()).await;
        let hooked = Hooked { bench, latest: Arc::default(), calls: Arc::default() };
        let (latest, calls) = (hooked.latest.clone(), hooked.calls.clone());
        hooked.bench.cluster.gateway().trace(move |traffic| match traffic {
            Traffic::Request(call) => *latest.lock() = Some(call.id),
            Traffic::Webhook { request, webhook, outcome } if request == *latest.lock() => {
                calls.lock().push(format!("{webhook} {outcome}"));
            }
            _ => {}
        });
        hooked
    }

    /// It is `SORT.example.com`, and is asked about new ConfigMaps.
    async fn add(&self, sort: &str, script: &str, more: &str) -> ScriptedWebhook {
        let webhook = ScriptedWebhook::new(parse(script));
        let mut hook = parse(&format!(
            "{{name: {sort}.example.com, sideEffects: None, admissionReviewVersions: [v1], timeoutSeconds: {TIMEOUT_SECONDS},
              rules: [{{operations: [CREATE], apiGroups: [''], apiVersions: [v1], resources: [configmaps]}}], {more}}}"
        ));
        hook.set("clientConfig", webhook.client_config());
        let mut configuration = parse("metadata: {name: maps}");
        configuration.set("webhooks", list![hook]);
        let path = format!("/apis/admissionregistration.k8s.io/v1/{sort}webhookconfigurations");
        self.bench.user.create(&path, &configuration).await.unwrap();
        webhook
    }

    /// Stores one widget, which is served in `v2` through a webhook.
    async fn add_widget(&self) {
        let version = "served: true, schema: {openAPIV3Schema: {type: object}}";
        let mut definition = parse(&format!(
            "{{metadata: {{name: widgets.example.com}}, spec: {{
              group: example.com, scope: Namespaced, names: {{plural: widgets, kind: Widget}},
              conversion: {{strategy: Webhook, webhook: {{conversionReviewVersions: [v1]}}}},
              versions: [{{name: v1, storage: true, {version}}}, {{name: v2, storage: false, {version}}}]}}}}"
        ));
        let config = ScriptedWebhook::new(Value::Null).client_config();
        definition["spec"]["conversion"]["webhook"].set("clientConfig", config);
        self.bench
            .user
            .create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &definition)
            .await
            .unwrap();
        let widget = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}";
        self.bench.create(&WIDGETS.replace("v2", "v1"), widget).await;
    }

    fn calls(&self) -> Vec<String> {
        std::mem::take(&mut self.calls.lock())
    }

    fn is_waiting(&self) -> bool {
        self.latest
            .lock()
            .is_some_and(|request| self.bench.cluster.gateway().is_waiting_for_a_webhook(request))
    }

    /// Gives the seconds until the clock's next timer.
    async fn until_waiting(&self) -> u64 {
        let waiting = async {
            while !self.is_waiting() {
                tokio::task::yield_now().await;
            }
        };
        timeout(PATIENCE, waiting).await.unwrap();
        let clock = self.bench.cluster.clock();
        (clock.next_timer(Timing::Exact).unwrap() - clock.elapsed()).as_secs()
    }
}

fn delay(seconds: u64) -> Incident {
    Incident::Webhooks { delay: Some(Duration::from_secs(seconds)) }
}

const PATCHING: &str = "patch: [{op: add, path: /data, value: {by: hook}}]";

#[tokio::test]
async fn each_call_is_traced_once_with_its_request_and_its_outcome() {
    for (script, more, outcome, is_stored) in [
        ("{}", "", "allowed", true),
        ("response: {allowed: false}", "", "denied", false),
        ("code: 503", "", "failed: the server is currently unable to handle the request", false),
        (
            "code: 503",
            "failurePolicy: Ignore",
            "failed: the server is currently unable to handle the request",
            true,
        ),
    ] {
        let hooked = Hooked::start().await;
        hooked.add("mutating", PATCHING, "").await;
        hooked.add("validating", script, more).await;
        assert_eq!(create_map(&hooked.bench.user, "a").await.is_ok(), is_stored);
        assert_eq!(
            hooked.calls(),
            ["mutating.example.com patched", &format!("validating.example.com {outcome}")]
        );
    }
}

#[tokio::test]
async fn a_conversion_is_traced_under_its_definition_and_can_be_down() {
    let hooked = Hooked::start().await;
    hooked.add_widget().await;
    hooked.bench.get(WIDGETS, "a").await;
    hooked.bench.user.watch(&format!("{WIDGETS}?watch=1")).await.unwrap();
    assert_eq!(hooked.calls(), ["widgets.example.com allowed"; 2]);

    let _down = hooked.bench.begin(Incident::Webhooks { delay: None }).await;
    assert_eq!(hooked.bench.user.get(WIDGETS).await.unwrap_err().code(), Some(500));
    assert!(matches!(&hooked.calls()[..], [call] if call.starts_with("widgets.example.com failed: Post ")));
}

/// Keeps what each write would store.
#[derive(Default)]
struct Inspector(Mutex<Vec<Option<Value>>>);

impl Rule for Inspector {
    fn before<'a>(&'a self, call: &'a Call, upstream: &'a Upstream) -> BoxFuture<'a, Verdict> {
        Box::pin(async {
            let stored = upstream.dry_run(call).await;
            self.0.lock().push(stored);
            Verdict::Pass
        })
    }
}

#[tokio::test]
async fn the_gateway_s_dry_run_asks_no_webhook_and_a_user_s_does() {
    let (hooked, inspector) = (Hooked::start().await, Arc::<Inspector>::default());
    let webhooks = [hooked.add("mutating", PATCHING, "").await, hooked.add("validating", "{}", "").await];
    hooked.bench.cluster.gateway().set_rule(inspector.clone());
    for (query, calls) in [("?dryRun=All", 1), ("", 2)] {
        assert_eq!(
            hooked.bench.create(&format!("{MAPS}{query}"), "metadata: {name: a}").await.at("data.by"),
            "hook"
        );
        assert_eq!(webhooks.each_ref().map(ScriptedWebhook::calls), [calls; 2]);
        assert_eq!(hooked.calls().len(), 2);
        let seen = inspector.0.lock().pop().flatten().unwrap();
        assert!(seen.name() == "a" && seen["data"].is_null(), "{seen}");
    }
}

#[tokio::test]
async fn the_gateway_s_own_conversions_are_not_traced_or_hindered() {
    let (hooked, inspector) = (Hooked::start().await, Arc::<Inspector>::default());
    hooked.add_widget().await;
    hooked.bench.cluster.gateway().set_rule(inspector.clone());
    let _down = hooked.bench.begin(Incident::Webhooks { delay: None }).await;
    let answer = hooked.bench.user.merge(&format!("{WIDGETS}/a"), &parse("metadata: {labels: {a: b}}")).await;
    assert_eq!((answer.unwrap_err().code(), hooked.calls().len()), (Some(500), 1));
    assert_eq!(inspector.0.lock().pop().flatten().unwrap().labels()["a"], "b");
}

#[tokio::test]
async fn a_webhook_that_is_down_refuses_connections_until_the_incident_ends() {
    let hooked = Hooked::start().await;
    let webhook = hooked.add("validating", "{}", "").await;
    let beginning = hooked.bench.incidents().begin(Incident::Webhooks { delay: None });
    let (code, message) = create_map(&hooked.bench.user, "a").await.unwrap_err();
    assert!(code == 500 && message.ends_with(": connect: connection refused"), "{message}");
    beginning.await.unwrap().end().await;
    create_map(&hooked.bench.user, "a").await.unwrap();
    assert_eq!(webhook.calls(), 1);
}

#[tokio::test]
async fn a_slow_call_is_made_after_its_delay_or_fails_at_its_time_out_on_the_cluster_s_clock() {
    for (seconds, wait, calls, ending) in
        [(25, 25, 1, "allowed"), (3600, TIMEOUT_SECONDS, 0, "context deadline exceeded")]
    {
        let hooked = Hooked::start().await;
        let webhook = hooked.add("validating", "{}", "").await;
        let _slow = hooked.bench.begin(delay(seconds)).await;
        let answer = tokio::spawn(create_map(&hooked.bench.user, "a"));
        assert!((wait - 4..wait).contains(&hooked.until_waiting().await));
        assert_eq!(webhook.calls(), 0);
        hooked.bench.cluster.clock().advance(Duration::from_secs(wait));
        assert_eq!((answer.await.unwrap().is_ok(), webhook.calls()), (calls == 1, calls));
        assert!(matches!(&hooked.calls()[..], [call] if call.ends_with(ending)) && !hooked.is_waiting());
    }
}

#[tokio::test]
async fn a_waiting_call_ends_with_its_client_and_goes_on_when_the_incident_ends() {
    let hooked = Hooked::start().await;
    hooked.add("validating", "{}", "").await;
    let slow = hooked.bench.begin(delay(3600)).await;
    let given_up = tokio::spawn(create_map(&hooked.bench.user, "a"));
    hooked.until_waiting().await;
    given_up.abort();
    assert!(given_up.await.is_err() && !hooked.is_waiting());
    assert_eq!(hooked.calls(), ["validating.example.com failed: context canceled"]);

    let answer = tokio::spawn(create_map(&hooked.bench.user, "a"));
    hooked.until_waiting().await;
    drop(slow);
    answer.await.unwrap().unwrap();
    assert_eq!(hooked.bench.cluster.clock().next_timer(Timing::Exact), None);
}
