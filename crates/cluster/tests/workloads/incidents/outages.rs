use std::sync::{Arc, mpsc};

use futures::future::BoxFuture;
use shakedown_cluster::{Client, Incident, Refusal, RequestError, Scope};
use shakedown_gateway::{Call, Filter, Rule, Traffic, Upstream, Verdict};
use shakedown_objects::route::Verb;
use shakedown_objects::{json, object};

use super::{MAP, MAPS, create_map, outage};
use crate::support::{Bench, PODS, parse};

const STREAMING: &str = "sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";

/// Of the sorts of request that there are.
async fn refused(client: &Client) -> String {
    let answers = [
        ("discovery", client.get("/apis").await.is_err()),
        ("get", client.get(MAP).await.is_err()),
        ("patch", client.merge(MAP, &object! {}).await.is_err()),
        ("other", client.merge("/api/v1/namespaces/default", &object! {}).await.is_err()),
        ("watch", client.watch(&format!("{MAPS}?watch=1")).await.is_err()),
        ("stream", client.watch(&format!("{MAPS}?watch=1&{STREAMING}")).await.is_err()),
    ];
    answers.iter().filter(|(_, is_refused)| *is_refused).map(|(sort, _)| *sort).collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn an_outage_refuses_its_actors_within_its_scope_and_ends_their_watches_there() {
    for (scope, expected, ends_watch) in [
        (Scope::Everything, "discovery get patch other watch stream", true),
        (Scope::Writes("configmaps".into()), "patch", false),
        (Scope::Watches, "watch stream", true),
        (Scope::Discovery, "discovery", false),
    ] {
        let bench = Bench::start().await;
        let operator = bench.cluster.actor("operator");
        create_map(&operator, "a").await.unwrap();
        let mut events = operator.watch(&format!("{MAPS}?watch=1")).await.unwrap();
        // It is in force before its future is polled.
        let beginning = bench.incidents().begin(outage("operator", scope.clone(), Refusal::Unavailable));
        assert_eq!(refused(&operator).await, expected);
        assert_eq!(refused(&bench.user).await, "");
        assert_eq!(events.next().await.is_none(), ends_watch, "{scope:?}");
        beginning.await.unwrap().end().await;
        assert_eq!(refused(&operator).await, "");
    }
}

struct Unasked;

impl Rule for Unasked {
    fn before<'a>(&'a self, call: &'a Call, _: &'a Upstream) -> BoxFuture<'a, Verdict> {
        Box::pin(async { self.after(call) })
    }

    fn after(&self, call: &Call) -> Verdict {
        assert_ne!(call.actor.as_deref(), Some("user"));
        Verdict::Pass
    }
}

#[tokio::test]
async fn a_refused_request_is_traced_and_counted_and_no_rule_sees_it() {
    let bench = Bench::start().await;
    let (gateway, (sender, codes)) = (bench.cluster.gateway(), mpsc::channel());
    gateway.set_rule(Arc::new(Unasked));
    gateway.trace(move |traffic| {
        if let Traffic::Response { code: code @ 500.., .. } = traffic {
            sender.send(code).unwrap();
        }
    });
    let _outage = bench.begin(outage("user", Scope::Everything, Refusal::Unavailable)).await;
    assert_eq!(create_map(&bench.user, "a").await.unwrap_err().0, 503);
    assert_eq!(codes.try_iter().collect::<Vec<_>>(), [503]);
    assert_eq!(gateway.tracker().count(&Filter::new("user", Verb::Create, "configmaps")), 1);
}

#[tokio::test]
async fn a_request_that_comes_out_of_a_hold_meets_the_outage_and_each_outage_ends_by_itself() {
    let bench = Bench::start().await;
    let caught = bench.hold("user", Verb::Create);
    let answer = tokio::spawn(create_map(&bench.user, "a"));
    let held = caught.await.unwrap();
    let first = bench.begin(outage("user", Scope::Everything, Refusal::Quota)).await;
    let second = bench.begin(outage("user", Scope::Everything, Refusal::Webhook)).await;
    drop(held);
    assert_eq!(answer.await.unwrap().unwrap_err().0, 403);
    drop(first);
    assert_eq!(create_map(&bench.user, "a").await.unwrap_err().0, 400);
    drop(second);
    let nobody = Incident::Outage { actors: Vec::new(), scope: Scope::Everything, refusal: Refusal::Quota };
    let _outage = bench.begin(nobody).await;
    create_map(&bench.user, "a").await.unwrap();
}

/// These are the bodies that kube-apiserver 1.34.3 sent, given a quota and a webhook of those names.
#[tokio::test]
async fn a_quota_and_a_webhook_refuse_in_the_real_server_s_words() {
    let (bench, secrets) = (Bench::start().await, "/api/v1/namespaces/default/secrets");
    for (refusal, collection, real) in [
        (
            Refusal::Quota,
            secrets,
            r#"{"kind":"Status","apiVersion":"v1","metadata":{},"status":"Failure","message":"secrets \"a\" is forbidden: exceeded quota: injected-by-shakedown, requested: count/secrets=1, used: count/secrets=0, limited: count/secrets=0","reason":"Forbidden","details":{"name":"a","kind":"secrets"},"code":403}"#,
        ),
        (
            Refusal::Quota,
            "/apis/coordination.k8s.io/v1/namespaces/default/leases",
            r#"{"kind":"Status","apiVersion":"v1","metadata":{},"status":"Failure","message":"leases.coordination.k8s.io \"a\" is forbidden: exceeded quota: injected-by-shakedown, requested: count/leases.coordination.k8s.io=1, used: count/leases.coordination.k8s.io=0, limited: count/leases.coordination.k8s.io=0","reason":"Forbidden","details":{"name":"a","group":"coordination.k8s.io","kind":"leases"},"code":403}"#,
        ),
        (
            Refusal::Webhook,
            "/api/v1/namespaces/default/podtemplates",
            r#"{"kind":"Status","apiVersion":"v1","metadata":{},"status":"Failure","message":"admission webhook \"refusal.shakedown.invalid\" denied the request: this error was injected by shakedown","code":400}"#,
        ),
    ] {
        let _outage = bench.begin(outage("user", Scope::Everything, refusal)).await;
        let answer = bench.user.create(collection, &parse("metadata: {name: a}")).await;
        let Err(RequestError::Refused { code, status }) = answer else { panic!("{answer:?}") };
        assert_eq!(status, json::parse(real.as_bytes()).unwrap());
        assert_eq!(i64::from(code), status["code"].int());
    }

    // The real server names what it would have made, such as `a-9wfk4`.
    let _outage = bench.begin(outage("user", Scope::Everything, Refusal::Quota)).await;
    let answer = bench.user.create(secrets, &parse("metadata: {generateName: a-}")).await;
    let Err(RequestError::Refused { status, .. }) = answer else { panic!("{answer:?}") };
    assert_eq!(status.at("details.name").text().strip_prefix("a-").map(str::len), Some(5));
}

#[tokio::test]
async fn watches_break_with_an_error_or_just_so_and_only_those_that_are_named() {
    let bench = Bench::start().await;
    let break_them = |resource: Option<&str>, error| Incident::BrokenWatches {
        actor: "user".into(),
        resource: resource.map(Into::into),
        error,
    };
    let mut maps = bench.user.watch(&format!("{MAPS}?watch=1")).await.unwrap();
    let mut pods = bench.user.watch(&format!("{PODS}?watch=1")).await.unwrap();
    assert_eq!(bench.why_not(break_them(Some("secrets"), None)).await, "user is not watching secrets");

    bench.begin(break_them(Some("configmaps"), Some(500))).await;
    let last = maps.next().await.unwrap();
    assert_eq!((last["type"].text(), last.at("object.code").int()), ("ERROR", 500));
    assert_eq!(maps.next().await, None);

    bench.begin(break_them(None, None)).await;
    assert_eq!(pods.next().await, None);
    assert_eq!(bench.why_not(break_them(None, None)).await, "user is not watching anything");
}
