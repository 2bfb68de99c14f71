//! Holding, failing and counting.

use futures::future::join_all;
use k8s_openapi::api::core::v1::Secret;
use shakedown::{Requests, Verb};

use crate::support::{bare, create, maps, of_maps, refusal};

#[tokio::test]
async fn only_the_chosen_request_is_held_and_the_test_can_overtake_it() {
    let cluster = bare().await;
    let (operator, test) = (maps(&cluster, "operator"), maps(&cluster, "test"));
    let hold = cluster.hold(of_maps().by("operator").verb(Verb::Create).in_namespace("default").named("b"));
    create(operator.clone(), "a").await.unwrap();
    let late = tokio::spawn(create(operator, "b"));

    let held = hold.arrived().await.unwrap();
    assert_eq!(held.route().name, "b");
    create(test, "b").await.unwrap();
    held.release();
    assert_eq!(refusal(late.await.unwrap()), Some(409));
}

#[tokio::test]
async fn a_held_request_that_is_failed_stores_nothing() {
    let cluster = bare().await;
    let (maps, hold) = (maps(&cluster, "test"), cluster.hold(of_maps()));
    let answer = tokio::spawn(create(maps.clone(), "a"));
    hold.arrived().await.unwrap().fail(503);
    assert_eq!(refusal(answer.await.unwrap()), Some(503));
    assert_eq!(maps.get_opt("a").await.unwrap(), None);
}

#[tokio::test]
async fn a_write_whose_reply_is_lost_is_stored() {
    let cluster = bare().await;
    let (maps, hold) = (maps(&cluster, "test"), cluster.hold_reply(of_maps().verb(Verb::Create)));
    let answer = tokio::spawn(create(maps.clone(), "a"));
    let held = hold.arrived().await.unwrap();
    maps.get("a").await.unwrap();
    held.cut();
    assert!(matches!(answer.await.unwrap(), Err(kube::Error::Service(_))));
}

#[tokio::test]
async fn a_dropped_hold_holds_nothing_and_hides_no_later_one() {
    let cluster = bare().await;
    drop(cluster.hold(of_maps()));
    let hold = cluster.hold(of_maps());
    let answer = tokio::spawn(create(maps(&cluster, "test"), "a"));
    drop(hold.arrived().await.unwrap());
    answer.await.unwrap().unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_request_that_never_comes_is_named() {
    let cluster = bare().await;
    let hold = cluster.hold(of_maps().by("test").verb(Verb::Update).named("a").in_namespace("shop"));
    let error = hold.arrived().await.err().unwrap();
    assert_eq!(error.to_string(), "never came: update of configmaps a in shop by test");
}

#[tokio::test]
async fn the_nth_request_from_now_fails_and_all_are_counted() {
    let cluster = bare().await;
    let operator = maps(&cluster, "operator");
    create(operator.clone(), "earlier").await.unwrap();
    cluster.fail_nth(of_maps().verb(Verb::Create), 2, 429);
    let mut refusals = Vec::new();
    for name in ["a", "b", "c"] {
        refusals.push(refusal(create(operator.clone(), name).await));
    }
    assert_eq!(refusals, [None, Some(429), None]);
    assert_eq!(refusal(operator.get("b").await), Some(404));

    let counts = [
        of_maps(),
        of_maps().verb(Verb::Create),
        of_maps().named("b"),
        of_maps().by("test"),
        of_maps().subresource("status"),
        Requests::of::<Secret>(),
    ];
    assert_eq!(counts.map(|requests| cluster.count(requests)), [5, 4, 2, 0, 0, 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn exactly_one_of_many_concurrent_requests_fails() {
    let cluster = bare().await;
    let maps = maps(&cluster, "test");
    cluster.fail_nth(of_maps(), 20, 500);
    let answers =
        join_all((0..40).map(|number| tokio::spawn(create(maps.clone(), format!("m{number}"))))).await;
    assert_eq!(answers.into_iter().filter(|answer| answer.as_ref().unwrap().is_err()).count(), 1);
    assert_eq!(cluster.count(of_maps()), 40);
}

#[tokio::test]
#[should_panic = "there is no actor `operater`: call `client_for` first, or name one of controller-manager, operator, somebody-else, test"]
async fn a_misspelt_actor_is_refused() {
    let cluster = bare().await;
    cluster.client_for("operator");
    cluster.count(Requests::any().by("operater"));
}

#[tokio::test]
#[should_panic = "200 is not the HTTP status of an error"]
async fn a_success_cannot_be_injected() {
    bare().await.fail(Requests::any(), 200);
}
