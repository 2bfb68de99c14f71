//! Whatever a rule decides and whatever outage comes, the gateway keeps Kubernetes' guarantees.

use std::pin::Pin;
use std::sync::{Arc, Mutex};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shakedown_cluster::{Cluster, Incident, Options, Refusal, Scope};
use shakedown_gateway::{Call, Hold, Rule, Upstream, Verdict};
use shakedown_objects::{Value, object};
use tokio::task::yield_now;

const MAPS: &str = "/api/v1/namespaces/default/configmaps";
const COUNTER: &str = "/api/v1/namespaces/default/configmaps/counter";
const ROUNDS: usize = 12;

#[derive(Clone, Copy, Debug)]
enum Choice {
    Pass,
    /// For so many turns of the runtime.
    Wait(u8),
    Cut,
    Fail(u16),
    Refuse(Refusal),
    /// So many revisions before the counter was made.
    Past(u64),
}

fn refusal() -> impl Strategy<Value = Refusal> {
    prop::sample::select(vec![Refusal::Quota, Refusal::Webhook, Refusal::Unavailable, Refusal::StorageDown])
}

fn incident() -> impl Strategy<Value = Incident> {
    let scope =
        prop::sample::select(vec![Scope::Everything, Scope::Writes("configmaps".into()), Scope::Watches]);
    let actors = prop::sample::subsequence(vec!["reader".into(), "writer".into()], 1..=2);
    prop_oneof![
        (actors, scope, refusal()).prop_map(|(actors, scope, refusal)| Incident::Outage {
            actors,
            scope,
            refusal
        }),
        prop::sample::select(vec![None, Some(410), Some(500)]).prop_map(|error| Incident::BrokenWatches {
            actor: "reader".into(),
            resource: None,
            error
        }),
    ]
}

async fn pass(turns: u8) {
    for _ in 0..turns {
        yield_now().await;
    }
}

/// Each comes after so many turns of the runtime, and lasts as many.
async fn bring(cluster: &Cluster, incidents: Vec<(u8, Incident)>) {
    for (turns, incident) in incidents {
        pass(turns).await;
        let _ongoing = cluster.incidents(cluster.actor("other")).begin(incident).await;
        pass(turns).await;
    }
}

fn choice() -> impl Strategy<Value = Choice> {
    prop_oneof![
        4 => Just(Choice::Pass),
        3 => (1..30u8).prop_map(Choice::Wait),
        1 => Just(Choice::Cut),
        1 => prop::sample::select(vec![410, 429, 500, 504]).prop_map(Choice::Fail),
        1 => refusal().prop_map(Choice::Refuse),
        3 => (0..2u64).prop_map(Choice::Past),
    ]
}

/// Gives its verdicts in turn, whatever it is asked, and then lets everything pass.
struct Script(Mutex<Vec<Choice>>, u64);

impl Script {
    fn verdict(&self) -> Verdict {
        match self.0.lock().unwrap().pop().unwrap_or(Choice::Pass) {
            Choice::Pass => Verdict::Pass,
            Choice::Cut => Verdict::Cut,
            Choice::Fail(code) => Verdict::Fail(code),
            Choice::Refuse(refusal) => Verdict::Refuse(refusal),
            Choice::Past(back) => Verdict::AsOf(self.1 - back),
            Choice::Wait(turns) => {
                let (hold, verdict) = Hold::new();
                tokio::spawn(async move {
                    pass(turns).await;
                    drop(hold);
                });
                verdict
            }
        }
    }
}

impl Rule for Script {
    fn before<'a>(
        &'a self,
        _: &'a Call,
        _: &'a Upstream,
    ) -> Pin<Box<dyn Future<Output = Verdict> + Send + 'a>> {
        Box::pin(async { self.verdict() })
    }

    fn after(&self, _: &Call) -> Verdict {
        self.verdict()
    }

    fn event(&self, _: &Call) -> Verdict {
        self.verdict()
    }
}

fn count(map: &Value) -> usize {
    map.at("data.count").text().parse().unwrap()
}

/// Adds one to a counter under a lock, until it reaches `ROUNDS`.
async fn write(cluster: &Cluster) {
    let (client, mut latest) = (cluster.actor("writer"), 0);
    loop {
        let Ok(list) = client.get(MAPS).await else { continue };
        assert!(list.revision() >= latest, "a consistent read went back");
        latest = list.revision();
        let map = &list["items"][0];
        if count(map) == ROUNDS {
            return;
        }
        let lock = object! { "resourceVersion" => map.resource_version() };
        let next = object! { "count" => (count(map) + 1).to_string(), "on" => map.resource_version() };
        if let Ok(stored) = client.merge(COUNTER, &object! { "metadata" => lock, "data" => next }).await {
            latest = stored.revision();
        }
    }
}

/// Follows the counter as an informer would, and sees each value from the one that it listed, once and in order.
async fn follow(cluster: &Cluster) {
    let client = cluster.actor("reader");
    'list: loop {
        let Ok(list) = client.get(&format!("{MAPS}?resourceVersion=0")).await else { continue };
        let (mut last, mut cursor) = (list["items"][0].clone(), list.revision());
        while last.is_null() || count(&last) < ROUNDS {
            let watch = client.watch(&format!("{MAPS}?watch=1&resourceVersion={cursor}")).await;
            let Ok(mut events) = watch else { continue };
            while let Some(event) = events.next().await {
                let map = &event["object"];
                if event["type"] == "ERROR" {
                    continue 'list;
                }
                assert_eq!(count(map), if last.is_null() { 0 } else { count(&last) + 1 });
                assert_eq!(
                    map.at("data.on").text(),
                    last.resource_version(),
                    "a precondition was passed over"
                );
                (last, cursor) = (map.clone(), map.revision());
                if count(map) == ROUNDS {
                    return;
                }
            }
        }
        return;
    }
}

#[tokio::test]
async fn a_streaming_list_of_any_version_is_served_from_the_past_and_goes_on() {
    let cluster = Cluster::start_with(Options::bare()).await.unwrap();
    let (user, named) = (cluster.actor("user"), |name| object! { "metadata" => object! { "name" => name } });
    let first = user.create(MAPS, &named("old")).await.unwrap().revision();
    user.create(MAPS, &named("new")).await.unwrap();
    let query = "watch=1&allowWatchBookmarks=true&sendInitialEvents=true&resourceVersionMatch=NotOlderThan";
    for (version, expected) in
        [("0", ["ADDED old", "BOOKMARK ", "ADDED new"]), ("", ["ADDED new", "ADDED old", "BOOKMARK "])]
    {
        cluster.gateway().set_rule(Arc::new(Script(Mutex::new(vec![Choice::Past(0)]), first)));
        let mut events = user.watch(&format!("{MAPS}?{query}&resourceVersion={version}")).await.unwrap();
        for expected in expected {
            let event = events.next().await.unwrap();
            assert_eq!(format!("{} {}", event["type"].text(), event["object"].name()), expected);
            assert_eq!(event["object"].kind(), "ConfigMap");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_verdicts_break_order_consistency_or_preconditions(
        choices in prop::collection::vec(choice(), 0..150),
        incidents in prop::collection::vec((1..20u8, incident()), 0..8),
    ) {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
            let cluster = Cluster::start_with(Options::bare()).await.unwrap();
            let counter = object! { "metadata" => object! { "name" => "counter" }, "data" => object! { "count" => "0" } };
            let first = cluster.actor("user").create(MAPS, &counter).await.unwrap().revision();
            cluster.gateway().set_rule(Arc::new(Script(Mutex::new(choices), first)));
            tokio::join!(write(&cluster), write(&cluster), follow(&cluster), bring(&cluster, incidents));
        });
    }
}
